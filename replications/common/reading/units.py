"""From the unit in which a column was saved to the study's own."""

import re

import pandas as pd

from replications.common.reading import headers
from replications.common.tables.cells import require, without_placeholders

# By our unit: how a header states another, its name, and its size in ours. The first match counts.
_OTHERS: dict[str, list[tuple[str, str, float]]] = {
    "W": [("kw|kilowatts?", "kilowatts", 1000)],
    "g/day": [("kg", "kilograms", 1000), ("lbs?|pounds?", "pounds", 453.59237)],
    "litres": [
        ("m3|m³|m\\^3", "cubic metres", 1000),
        ("ml", "millilitres", 0.001),
        (r"(?:uk|imp(?:erial)?)\W*gal(?:lons?)?", "imperial gallons", 4.54609),
        ("gal(?:lons?)?", "US gallons", 3.785411784),
    ],
}
_BEFORE_A_UNIT = r"[^(\[,]*(?:[(\[,_]|\bin)\s*(?:us\W*)?"
_DAY = 86_400  # seconds
_TIMES_TO_BE_SURE = 3


def converted(values: pd.Series, unit: str, header: str) -> tuple[pd.Series, str | None]:
    """The values in `unit`, and what they were converted from, if anything.

    >>> values, before = converted(pd.Series([0.85]), "g/day", "Daily gain (kg/day)")
    >>> values.tolist(), before
    ([850.0], 'kilograms')
    """
    # Rounded, so that 98.6 °F is 37 °C and not 36.99999999999999.
    if unit == "°C" and headers.states_fahrenheit(header):
        return ((values - 32) / 1.8).round(10), "Fahrenheit"
    if unit == "%" and 0 < values.max() <= 1:
        return (100 * values).round(10), "fractions"
    for spelt, name, size in _OTHERS.get(unit, []):
        if re.match(rf"{_BEFORE_A_UNIT}(?:{spelt})(?![^\W_])", header, re.IGNORECASE):
            return (size * values).round(10), name
    return values, None


def day_fractions(cells: pd.Series) -> pd.Series:
    """The cells that are a spreadsheet's times of day without their format, as times.

    >>> day_fractions(pd.Series(["0.1667", "0,5", "0", "16:30"])).tolist()
    ['04:00:00', '12:00:00', '00:00:00']
    """
    bare = without_placeholders(cells[~cells.str.contains(":", regex=False)]).dropna()
    texts = pd.Series(bare.unique(), dtype="str")
    values = pd.to_numeric(texts.str.replace(",", "."), errors="coerce")
    partial = values.between(0, 1, inclusive="neither")
    if not partial.any():
        return cells[:0]
    if values.dropna().between(0, 1, inclusive="left").all():
        if len(bare) < cells.count() or values.nunique() >= _TIMES_TO_BE_SURE:
            clocks = _as_clocks(values, decimals=max(texts.str.len().max() - 2, 3))
            return bare.map(dict(zip(texts, clocks, strict=True))).dropna().astype("str")
    elif values.max() > 1:
        # Among whole hours, 0.5 is half past midnight, but 0.1667 is a time that lost its format.
        partial &= (values % 0.25 != 0) & (values[values > 1] % 1 == 0).all()
    complaint = "could be hours, or a spreadsheet's fraction of a day; write it like 04:00"
    require(bare, ~bare.isin(texts[partial]), complaint)
    return cells[:0]


def _as_clocks(fractions: pd.Series, decimals: int) -> pd.Series:
    """To the minute, where the rest is only the rounding of the fraction."""
    seconds, minutes = _DAY * fractions, 60 * (_DAY * fractions / 60).round()
    seconds = seconds.round().mask((seconds - minutes).abs() <= _DAY / 10**decimals, minutes)
    return pd.to_datetime(seconds.clip(upper=_DAY - 1), unit="s").dt.strftime("%H:%M:%S")

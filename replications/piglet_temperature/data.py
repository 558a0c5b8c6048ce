"""The standard table, the rows of it that the models use, and their description."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema, duplicate_problems, refuse
from replications.piglet_temperature.settings import PigletSettings

INPUTS = ["hour", "heat", "air_temp", "globe_temp"]
TARGETS = ["rectal_temp", "skin_temp", "hair_temp"]
MIN_ROWS = 30
MIN_GROUPS = 3
MAX_ROWS = 100_000
MOST_LAMP_LEVELS = 10
OUTLIER_Z = 2.5


class Variable(NamedTuple):
    symbol: str
    name: str
    unit: str

    @property
    def axis(self) -> str:
        return f"{self.name} ({self.unit})"


VARIABLES = {
    "hour": Variable("Hour", "Time of measurement", "h"),
    "heat": Variable("Heat", "Lamp power", "W"),
    "air_temp": Variable("Ta", "Air temperature", "°C"),
    "globe_temp": Variable("Tg", "Black-globe temperature", "°C"),
    "humidity": Variable("RH", "Relative humidity", "%"),
    "rectal_temp": Variable("Tr", "Rectal temperature", "°C"),
    "skin_temp": Variable("Ts", "Skin temperature", "°C"),
    "hair_temp": Variable("Th", "Hair-coat temperature", "°C"),
}


def hour_of_day(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """
    >>> hour_of_day(pd.Series(["4", "4.5", "16:30", "4:30:00 PM"]), parsing.Dialect()).tolist()
    [4.0, 4.5, 16.5, 16.5]
    """
    cells = cells.str.replace(r"^\d{4}-\d\d-\d\d[ T]", "", regex=True)  # a time in a date's format
    on_clock = cells.str.match(r"\d{1,2}:\d\d")
    day = pd.Timestamp("2000-01-01")
    try:
        times = parsing.moment(f"{day:%Y-%m-%d} " + cells[on_clock], dialect).dt.tz_localize(None)
    except parsing.Unreadable as bad:
        raise parsing.Unreadable(cells[bad.cells.index], "is not a time of day") from bad
    return parsing.number(cells.mask(on_clock), dialect).fillna((times - day) / pd.Timedelta("1h"))


SCHEMAS = (
    Schema(
        "piglets",
        (
            Column("hour", hour_of_day, low=0, high=24, unit="h", blanks=True),
            Column("heat", low=0, high=5000, unit="W", blanks=True),
            Column("air_temp", low=-30, high=60, unit="°C", blanks=True),
            Column("globe_temp", low=-30, high=80, unit="°C", blanks=True),
            Column("rectal_temp", low=20, high=45, unit="°C", blanks=True),
            Column("skin_temp", low=5, high=50, unit="°C", blanks=True),
            Column("hair_temp", low=5, high=60, unit="°C", blanks=True),
            Column("humidity", low=0, high=100, unit="%", required=False, blanks=True),
            Column("pen", parsing.text, required=False),
            Column("piglet", parsing.text, required=False),
            Column("day", parsing.text, required=False),
        ),
        min_rows=MIN_ROWS,
        usual_key=("day", "pen", "piglet", "hour"),
    ),
)


def complete_rows(data: Data) -> tuple[pd.DataFrame, list[str]]:
    """Rows with every input and target, with their `lamp` and `stratum`, and notes on the rest."""
    table, file = data.tables["piglets"], data.file("piglets")
    if len(table) > MAX_ROWS:
        raise UserError(f"{file} has {len(table):,} rows, and the limit is {MAX_ROWS:,}.")
    rows = table.dropna(subset=INPUTS + TARGETS)
    labels = [name for name in ("day", "pen", "piglet") if name in rows]
    if {"piglet", "day"} <= set(labels):
        refuse(duplicate_problems(rows, [*labels, "hour"], file))
    if len(rows) < MIN_ROWS:
        raise UserError(
            f"{file}: too few rows: {len(rows)} have all of {', '.join(INPUTS + TARGETS)}, "
            f"and {MIN_ROWS} are needed."
        )
    refuse(
        f"{file}, column {name}: every value is the same, so there is nothing to predict."
        for name in TARGETS
        if rows[name].nunique() == 1
    )
    if rows[INPUTS].nunique().max() == 1:
        raise UserError(f"{file}: none of {', '.join(INPUTS)} varies, so nothing can predict.")
    if not data.own:  # the authors' folds follow the order of their file
        order = ["day", "hour", "heat", "pen", "piglet", *INPUTS[2:], *TARGETS]
        rows = rows.sort_values([name for name in order if name in rows], key=_natural)

    notes = []
    lamp = rows["heat"]
    if lamp.nunique() > MOST_LAMP_LEVELS:
        fifths = pd.qcut(lamp, 5, labels=False, duplicates="drop")
        lamp = lamp.groupby(fifths).transform("mean")
        notes.append("Heat has many values, so strata use its fifths. The models see every value.")
    rows = rows.assign(lamp=lamp, whole_hour=np.floor(rows["hour"]))
    rows["stratum"] = rows.groupby(["whole_hour", "lamp"]).ngroup()
    groups = "".join(f", {rows[name].nunique():,} {name}s" for name in labels)
    summary = (
        f"{len(rows):,} rows in {rows['stratum'].nunique()} strata of hour and heat{groups}. "
        f"Rows left out because an input or a temperature is missing: {len(table) - len(rows):,}."
    )
    return rows, [summary, *notes]


def _natural(column: pd.Series) -> pd.Series:
    """Sorts piglet 2 before piglet 10."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.str.rjust(int(column.str.len().max()))


class Description(NamedTuple):
    """Table 2: means, spreads, outliers and correlations."""

    summary: pd.DataFrame
    correlations: pd.DataFrame
    """Pearson's, each on the rows that have both values."""


def describe(rows: pd.DataFrame, outlier_z: float = OUTLIER_Z) -> Description:
    values = rows[[name for name in VARIABLES if name in rows]]
    mean, sd = values.mean(), values.std()
    outliers = ((values - mean).abs() > outlier_z * sd).sum()
    summary = {
        "n": values.count(),
        "mean": mean,
        "sd": sd,
        "sem": values.sem(),
        "outliers": outliers,
    }
    return Description(pd.DataFrame(summary), values.corr())


def groupings(rows: pd.DataFrame) -> dict[str, tuple[str, np.ndarray]]:
    """By protocol, what is held out. Without pens, lamp levels keep pen-mates together."""
    pens = (
        ("pens", rows["pen"])
        if "pen" in rows
        else ("lamp levels", rows["lamp"].map("{:g} W".format))
    )
    options = {"leak_free": pens, "leak_free_days": ("days", rows.get("day"))}
    return {
        protocol: (noun, groups.to_numpy(dtype=str))
        for protocol, (noun, groups) in options.items()
        if groups is not None and groups.nunique() >= MIN_GROUPS
    }


def check(data: Data, settings: PigletSettings) -> list[str]:
    return testable_rows(data)[1]


def testable_rows(data: Data) -> tuple[pd.DataFrame, list[str]]:
    rows, notes = complete_rows(data)
    if not (ways := groupings(rows)):
        raise UserError(
            f"{data.file('piglets')}: the fair test holds out whole pens or days, and needs "
            f"{MIN_GROUPS} of either. Add the column pen or day."
        )
    held = " and ".join(noun for noun, _ in ways.values())
    return rows, [*notes, f"The fair test can hold out {held}."]

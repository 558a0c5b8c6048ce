"""From the text of a column to its values, in the spellings that people and spreadsheets use.

Each parser takes stripped text, indexed by row, with empty cells as missing.
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from replications.common.tables.cells import (
    SPREADSHEET_ERRORS,
    Ambiguous,
    Dialect,
    require,
    without_placeholders,
)
from replications.common.tables.cells import Unreadable as Unreadable
from replications.common.tables.cells import once_each as once_each
from replications.common.tables.dates import date as date
from replications.common.tables.dates import day_or_moment as day_or_moment
from replications.common.tables.dates import moment as moment
from replications.common.tables.dates import stated_moment as stated_moment

_YES = ["1", "1.0", "yes", "y", "true", "t", "ja", "oui", "si", "sí", "sim", "sand", "wahr"]
_NO = ["0", "0.0", "no", "n", "false", "f", "nej", "nein", "nee", "non", "não", "falsk", "falsch"]
_WORDS_FOR_TRUTH = [word for word in _YES + _NO if len(word) > 1]  # F alone may be a sex
NOT_A_NUMBER = "is not a number"
_POWER, _WHOLE_DECIMAL = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]{2}"), re.compile(r"[0-9]+\.0")
_GUARD = re.compile(r"^'(?=[-=+@])")
_SHORTENED_FROM = 11  # the power of ten from which a spreadsheet rounds a number as it saves text


def text(cells: pd.Series, dialect: Dialect) -> pd.Series:
    return once_each(cells, _names)


def _names(distinct: pd.Series) -> pd.Series:
    cells = enumerate(distinct.tolist())
    names = {n: t for n, t in cells if isinstance(t, str) and t.lower() not in SPREADSHEET_ERRORS}
    numbers = {n: Decimal(t.replace(",", ".")) for n, t in names.items() if _POWER.fullmatch(t)}
    if shortened := [n for n, number in numbers.items() if _is_shortened(number)]:
        complaint = "is a long number that a spreadsheet has shortened; format the column as text"
        raise Unreadable(distinct.iloc[shortened], complaint)
    names |= {n: f"{number.normalize():f}" for n, number in numbers.items()}
    if all(map(_WHOLE_DECIMAL.fullmatch, names.values())):  # a program took them for decimals
        names = {n: t.removesuffix(".0") for n, t in names.items()}
    return pd.Series([names.get(n) and name(names[n]) for n in range(len(distinct))], dtype="str")


def _is_shortened(number: Decimal) -> bool:
    """An ear tag that was saved as 8.4E+14 has lost the digits that tell the animals apart."""
    return number.adjusted() >= max(_SHORTENED_FROM, len(number.as_tuple().digits))


def name(typed: str) -> str:
    """Identifiers stay as typed: 007 and NA are names. Only '=1+1 loses its guard, as in Excel."""
    return unicodedata.normalize("NFC", _GUARD.sub("", typed))


def number(cells: pd.Series, dialect: Dialect) -> pd.Series:
    with suppress(pa.ArrowInvalid):  # most columns need no more than this
        values = _floats(cells)
        if not np.isinf(values).any() and not _could_be_thousands(cells, ".", dialect):
            return values
    with suppress(pa.ArrowInvalid):  # and most others only have NA, or decimal commas
        filled = without_placeholders(cells)
        mark = "." if filled.str.contains(".", regex=False).any() else ","
        values = _floats(filled if mark == "." else filled.str.replace(",", ".", regex=False))
        sound = np.isfinite(values).sum() == filled.count()
        if sound and not _could_be_thousands(filled, mark, dialect):
            return values
    return once_each(cells, lambda distinct: _spelled_numbers(distinct, dialect))


def _floats(cells: pd.Series) -> pd.Series:
    texts = pa.array(cells, pa.large_string())
    texts[:100].cast(pa.float64())  # Arrow would try every cell before it gave up, and slowly
    values = texts.cast(pa.float64())
    return pd.Series(values.to_numpy(zero_copy_only=False), cells.index)


def _could_be_thousands(cells: pd.Series, mark: str, dialect: Dialect) -> bool:
    """Semicolons go with decimal commas, so there it is 1.500 that is in doubt, not 1,500."""
    if (mark == ".") != (dialect.separator == ";"):
        return False
    marked = cells[cells.str.contains(mark, regex=False)]
    # A logger that writes three decimals writes them on every row.
    if marked.empty or (mark == "." and len(marked) == cells.count()):
        return False
    grouped = rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}"
    return all(part.str.fullmatch(grouped).all() for part in (marked.iloc[:100], marked))


def _spelled_numbers(cells: pd.Series, dialect: Dialect) -> pd.Series:
    cells = _ungrouped(without_placeholders(cells).str.normalize("NFKC"))
    require(cells, cells.str.fullmatch(r"[-+−\d.,eE]+"), NOT_A_NUMBER)
    commas, points = (cells.str.contains(mark, regex=False) for mark in ",.")
    require(
        cells,
        ~commas | (not points.any()),
        "has a comma, and the column also has points; use one decimal mark and no "
        "thousands separator",
    )
    for mark, word, marked in [(",", "comma", commas), (".", "point", points)]:
        if not _could_be_thousands(cells, mark, dialect):
            continue
        if dialect.whole and not cells.dropna().str.endswith(f"{mark}000").all():
            cells = cells.str.replace(mark, "", regex=False)
        else:
            other = "point" if mark == "," else "comma"
            complaint = f"could hold a decimal {word} or a thousands separator"
            raise Ambiguous(cells[marked], f"{complaint}; use a decimal {other}, and no separator")
    plain = cells.str.replace(",", ".", regex=False).str.replace("−", "-", regex=False)
    require(
        cells,
        plain.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"),
        NOT_A_NUMBER,
    )
    values = _floats(plain)
    require(cells, np.isfinite(values), "is too large")
    return values


def _ungrouped(cells: pd.Series) -> pd.Series:
    """Without thousands separators that are sure: spaces, or the first of two marks in a cell."""
    for group, mark in [(",", "."), (".", ","), (" '", ".,")]:
        grouped = cells.str.fullmatch(rf"-?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{mark}]\d+)?")
        if (grouped & (cells.str.contains(f"[{mark}]") | (len(mark) > 1))).any():
            cells = cells.mask(grouped, cells.str.replace(f"[{group}]", "", regex=True))
    return cells


def number_or_text(cells: pd.Series, dialect: Dialect) -> pd.Series:
    """For a column that no schema names. Yes and no are 1 and 0.

    One with words among its numbers stays text, so that it matters only to those who use it.
    """
    try:
        return number(cells, dialect)
    except Unreadable as bad:
        if bad.complaint != NOT_A_NUMBER and mostly_numbers(cells):
            raise
    filled = once_each(cells, without_placeholders)
    if pd.Series(filled.dropna().unique(), dtype="str").str.lower().isin(_WORDS_FOR_TRUTH).all():
        return yes_no(filled, dialect).astype(float)
    return filled


def look_like_numbers(cells: pd.Series) -> pd.Series:
    return cells.str.fullmatch(r"[-+−]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?")


def mostly_numbers(cells: pd.Series) -> bool:
    """Numbers in brackets count, so that they are pointed out and not passed over as words."""

    def judge(texts: pd.Series) -> pd.Series:
        with suppress(pa.ArrowInvalid):
            if np.isfinite(values := _floats(texts)).sum() == texts.count():
                return 0 * values + 1
        bare = without_placeholders(texts).str.replace(
            r"^[(\[]\s*(.*?)\s*[)\]]$", r"\1", regex=True
        )
        return look_like_numbers(bare).astype(float).where(bare.notna())

    return bool(once_each(cells, judge).mean() > 0.5)


def yes_no(cells: pd.Series, dialect: Dialect) -> pd.Series:
    words = cells.str.lower()
    require(cells, words.isin(_YES + _NO), "is neither yes nor no")
    return words.isin(_YES).astype("boolean").mask(cells.isna())


def one_of(*choices: str) -> Callable[[pd.Series, Dialect], pd.Series]:
    """A parser for fixed words, in any letter case and with spaces or hyphens for underscores."""

    def parse(cells: pd.Series, dialect: Dialect) -> pd.Series:
        words = cells.str.lower().str.replace(r"[\s-]+", "_", regex=True)
        require(cells, words.isin(choices), f"is none of {', '.join(choices)}")
        return words

    return parse

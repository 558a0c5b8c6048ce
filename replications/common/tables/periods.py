"""Parsers of quarters and months, in the ways that people write them."""

import re
from contextlib import suppress
from typing import get_args

import numpy as np
import pandas as pd

from replications.common.tables import parsing
from replications.common.tables.cells import DateOrder
from replications.common.tables.dates import MONTHS

_WORD = r"(?:q|qtr|quarter|k|kv|kvt|kvartal|quartal|t)"
_GAP = r"[\s.,/_'’-]*"
_YEAR, _QUARTER = r"(?P<year>\d{4}|\d\d)", r"(?P<quarter>[1-4])"
_NAMED = (
    rf"{_YEAR}{_GAP}{_WORD}{_GAP}0?{_QUARTER}",
    rf"{_WORD}{_GAP}0?{_QUARTER}{_GAP}{_YEAR}",
    rf"{_QUARTER}(?:st|nd|rd|th)?{_GAP}{_WORD}{_GAP}{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}{_QUARTER}(?:st|nd|rd|th)?{_GAP}{_WORD}\.?",
)
_NUMBERED = (rf"(?P<year>\d{{4}})[\s.,/_:-]?{_QUARTER}", rf"{_QUARTER}[\s./-](?P<year>\d{{4}})")
_MONTHS = (r"(?P<year>\d{4})[-/m](?P<month>\d\d)", r"(?P<month>\d\d)[-/.](?P<year>\d{4})")
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*"
_NAMED_MONTHS = (
    rf"{_MONTH}(?:\.?\s*[-–]\s*(?P<last>{'|'.join(MONTHS)})[a-z]*)?{_GAP}{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}{_MONTH}\.?",
)
_ONE_MONTH = (*_MONTHS, rf"{_MONTH}{_GAP}(?P<year>\d{{4}})", _NAMED_MONTHS[1])
_BARE_NUMBER = (
    "is a number, where a date is needed; for days of a trial, add them to the date on which it "
    "began, and write the result like 2024-03-31"
)
_WITHOUT_YEAR = rf"(?:{_WORD}{_GAP})?\d\d?(?:\.0|st|nd|rd|th)?(?:{_GAP}{_WORD})?|[a-z\s.–-]+"
_DATES_TO_BE_SURE = 3
_LIKELY_YEARS = 20  # in a table; days that are taken for years span more
_DATE = r"\w+[-/., ]+\w+[-/., ]+\d+(?:[ t,].*)?"
_FIRST_YEAR, _LAST_YEAR = 1950, 2100


def quarter(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """A parser for a column of quarters. A month or a date stands for the quarter that it is in.

    >>> quarter(pd.Series(["Q3 2024", "2024-q4", "1Q25", "2025-04-01"]), parsing.Dialect()).tolist()
    ['2024Q3', '2024Q4', '2025Q1', '2025Q2']
    """
    if dialect.beside is not None:
        cells = _with_years(cells, dialect)
    distinct = cells.dropna().drop_duplicates()
    words = distinct.astype(object).str.lower()
    parts = _first_match(words, (*_NAMED, *_NUMBERED, *_MONTHS))
    if parts["month"].max() <= 4:
        complaint = "could be a month or a quarter; write 2024Q3"
        parsing.require(distinct, parts["month"].isna(), complaint)
    parts = parts.fillna(_first_match(words, _NAMED_MONTHS))
    months = parts["month"]
    one_quarter = ~((months + 2) // 3 - (parts["last"] + 2) // 3).abs().gt(0)
    parsing.require(distinct, one_quarter, "is not within one calendar quarter")
    parts["quarter"] = parts["quarter"].fillna((months.where(months.between(1, 12)) + 2) // 3)
    dated = parts["year"].isna() & words.str.fullmatch(_DATE).astype(bool)
    if dated.any():
        dates = _dates(distinct[dated], dialect)
        parts.loc[dated, "year"], parts.loc[dated, "quarter"] = dates.dt.year, dates.dt.quarter
    complaint = "is not a quarter; write it like 2024Q3, or give its year in a column year"
    parsing.require(distinct, parts["quarter"].notna(), complaint)
    year = parts["year"]
    year = year.mask(year < 100, year + np.where(year < 69, 2000, 1900))
    complaint = f"is not in the years {_FIRST_YEAR} to {_LAST_YEAR}"
    parsing.require(distinct, year.between(_FIRST_YEAR, _LAST_YEAR), complaint)
    names = [f"{y:.0f}Q{q:.0f}" for y, q in zip(year, parts["quarter"], strict=True)]
    return cells.map(dict(zip(distinct, names, strict=True))).astype("str")


def _with_years(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """Quarters or months that have their year in another column."""
    assert dialect.beside is not None
    partial = cells.str.lower().str.fullmatch(_WITHOUT_YEAR)
    years = dialect.beside[cells.index].str.removesuffix(".0")
    parsing.require(cells, ~partial | years.str.fullmatch(_YEAR), "has no year beside it")
    numbers = pd.to_numeric(cells[partial], errors="coerce")
    if "month" in dialect.header.lower() or numbers.between(5, 12).mean() > 0.25:
        spelt = numbers.map(dict(enumerate(MONTHS, 1)))
    else:
        spelt = numbers.map({number: f"Q{number}" for number in range(1, 5)})
    parsing.require(cells[partial], spelt.notna() | numbers.isna(), "is not a quarter")
    return cells.mask(partial, spelt.astype("str").reindex(cells.index).fillna(cells) + " " + years)


def _dates(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """Reports are dated on a month's first or last day, which settles the order of 22/09/30."""
    if dialect.date_order:
        return parsing.date(cells, dialect)
    readings = {}
    for order in get_args(DateOrder):
        with suppress(parsing.Unreadable):
            readings[order] = parsing.date(cells, dialect._replace(date_order=order))
    usual = {
        tuple(days): days
        for days in readings.values()
        if (days.dt.is_month_start | days.dt.is_month_end).all()
    }
    if len(usual) == 1 and len(cells) >= _DATES_TO_BE_SURE:
        return usual.popitem()[1]
    dates, other = parsing.date(cells, dialect), readings.get("year_first")
    if other is None or other.equals(dates) or tuple(dates) in usual:
        return dates
    if other.dt.year.max() - other.dt.year.min() < _LIKELY_YEARS:
        complaint = "could have its year first or last; add data.date_order=year_first or day_first"
        raise parsing.Unreadable(cells, complaint)
    return dates


def _first_match(words: pd.Series, patterns: tuple[str, ...]) -> pd.DataFrame:
    parts = pd.DataFrame(np.nan, index=words.index, columns=["year", "quarter", "month", "last"])
    numbers = {name: str(number) for number, name in enumerate(MONTHS, 1)}
    for pattern in patterns:
        found = words[parts["year"].isna()].str.extract(f"(?a)^{pattern}$")
        parts = parts.fillna(found.replace(numbers).astype(float))
    return parts


def any_time(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """A moment, or the beginning of a day, month or quarter.

    >>> [str(any_time(pd.Series([text]), parsing.Dialect())[0]) for text in ("2024Q3", "Mar 2024")]
    ['2024-07-01 00:00:00', '2024-03-01 00:00:00']
    """
    sample = {text.lower() for text in cells.iloc[:1000].dropna().tolist()}

    def like(patterns: tuple[str, ...]) -> int:
        return sum(any(re.fullmatch(p, text, re.ASCII) for p in patterns) for text in sample)

    if all(re.fullmatch(r"-?\d{1,4}(?:[.,]\d+)?", text) for text in sample):
        parsing.require(cells, cells.isna(), _BARE_NUMBER)
    if like(_NAMED):
        return parsing.once_each(cells, lambda some: _first_days(quarter(some, dialect)))
    if 2 * like(_ONE_MONTH) > len(sample):
        return parsing.once_each(cells, _months)
    return parsing.day_or_moment(cells, dialect)


def _first_days(quarters: pd.Series) -> pd.Series:
    return quarters.astype("period[Q]").dt.start_time.astype("datetime64[us]")


def _months(cells: pd.Series) -> pd.Series:
    parts = _first_match(cells.fillna("").astype(object).str.lower(), _ONE_MONTH)
    parsing.require(cells, parts["month"].between(1, 12), "is not a month; write it like 2024-03")
    return pd.to_datetime(parts[["year", "month"]].assign(day=1)).astype("datetime64[us]")

from calendar import month_name

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replications.common.tables import periods
from replications.common.tables.parsing import Dialect, Unreadable
from replications.herd_productivity import quarters

SPELLINGS = [
    *("{y}Q{q}", "{y}q{q}", "{y}-Q{q}", "{y} Q{q}", "{y}/Q{q}", "{y}_Q0{q}", "{y}K{q}", "{yy}Q{q}"),
    *("Q{q} {y}", "Q{q}-{y}", "Q{q}/{yy}", "Q{q} '{yy}", "Q{q}{y}", "Quarter {q}, {y}", "{q}Q{yy}"),
    *("{q}Q{y}", "{q}. kvartal {y}", "{q}th quarter {y}", "{y} {q}Q", "{y}-{q}", "{y}.{q}"),
    *("{y}{q}", "{q}/{y}", "{y}-{m:02}-01", "28/{m}/{y}", "{y}-{m:02}-15 00:00:00"),
    *("{name:.3}-{yy}", "{name} {y}", "{name:.3}. {y}", "{y}-{name:.3}", "{yy}/{m:02}/01"),
]


def parse(*cells, order=None):
    return periods.quarter(pd.Series(cells, dtype="str"), Dialect(",", order)).tolist()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_usual_spellings(spelling):
    dates = [(1999, 4), (2020, 1), (2024, 3), (2024, 3)]
    cells = [
        spelling.format(y=y, yy=str(y)[2:], q=q, m=3 * q, name=month_name[3 * q]) for y, q in dates
    ]
    assert parse(*cells) == ["1999Q4", "2020Q1", "2024Q3", "2024Q3"]


def test_months_stand_for_their_quarter_where_they_cannot_be_quarters():
    assert parse("2024-01", "2024-04", "07/2024", "2024M12") == [f"2024Q{q}" for q in "1234"]


def test_the_date_order_is_followed():
    assert parse("01/07/2024", order="day_first") == ["2024Q3"]
    assert parse("01/07/2024", order="month_first") == ["2024Q1"]


def test_a_span_of_months():
    assert parse("Jul-Sep 2022", "October – December 22") == ["2022Q3", "2022Q4"]
    with pytest.raises(Unreadable):
        parse("Jan-Jun 2022")


@pytest.mark.parametrize(
    "cells", [("22/09/30", "22/12/31", "23/03/31"), ("30/09/22", "31/12/22", "31/03/23")]
)
def test_the_ends_of_quarters_settle_the_date_order(cells):
    assert parse(*cells) == ["2022Q3", "2022Q4", "2023Q1"]


@pytest.mark.parametrize("cells", [("22/09/30",), ("22/09/28", "23/09/28", "24/09/27", "24/09/26")])
def test_a_year_that_may_be_first_is_asked_for(cells):
    with pytest.raises(Unreadable) as refusal:
        parse(*cells)
    assert "data.date_order" in refusal.value.complaint
    assert parse(*cells, order="year_first")[0] == "2022Q3"


@pytest.mark.parametrize(
    "cells", [("3", "4", "1"), ("Q3", "q4", "Q1"), ("9", "12", "3"), ("Jul", "Oct", "2023Q1")]
)
def test_the_year_may_stand_beside(cells):
    dialect = Dialect(beside=pd.Series(["2022", "2022.0", "23"]))
    assert periods.quarter(pd.Series(cells), dialect).tolist() == ["2022Q3", "2022Q4", "2023Q1"]


def test_empty_cells_stay_empty():
    assert pd.isna(parse("2024Q1", None)[1])
    assert pd.isna(parse(None)[0])


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        *((cell, "not a quarter") for cell in ("2024Q5", "Q3", "3", "2024", "2024.25", "2024-13")),
        ("spring", "not a quarter"),
        ("2024-03", "month or a quarter"),
        ("01/07/2024", "day-first or month-first"),
        ("2204Q1", "not in the years"),
    ],
)
def test_what_is_not_clearly_a_quarter_is_refused(cell, complaint):
    with pytest.raises(Unreadable) as refusal:
        parse("2024Q1", cell)
    assert complaint in refusal.value.complaint
    assert refusal.value.cells.to_dict() == {1: cell}


@given(st.integers(4 * 1950, 4 * 2100))
def test_numbers_follow_the_calendar(number):
    (name,), (after,) = (quarters.to_names(np.array([n])) for n in (number, number + 1))
    assert pd.Period(name) + 1 == pd.Period(after)
    assert quarters.to_numbers(pd.Series([name])) == [number]
    assert quarters.first_days(np.array([number]))[0] == pd.Period(name).start_time

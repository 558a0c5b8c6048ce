import numpy as np
import pandas as pd
import pytest

from replications.common import reading
from replications.common.reading.columns import Options
from replications.common.tables import parsing, periods
from replications.common.tables.schema import Column, Schema

COLUMNS = Column("unit", parsing.text), Column("time", periods.any_time)
SERIES = Schema("series", COLUMNS, ("unit", "time"), others=True)
HOURS = pd.date_range("2024-03-31", periods=4, freq="h")
PLAIN = pd.DataFrame({"unit": [7, 7, 8, 8], "time": HOURS, "steps": [1.5, np.nan, -3, 0.1]})


def read(given):
    return reading.read(given, [SERIES], Options())


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"time": pd.date_range("2024-03-31", periods=4, freq="h", tz="Europe/Oslo")},
        {"time": pd.date_range("2024-01-01", periods=4)},
        {"time": pd.date_range("2024-01-01", periods=4).date},
        {"time": pd.period_range("2024Q1", periods=4, freq="Q")},
        {"time": pd.period_range("2024-01", periods=4, freq="M")},
        {"time": pd.Categorical(HOURS), "unit": pd.Categorical(["a", "a", "Køge 2", "NA"])},
        {"unit": [840003123456780.0] * 2 + [840003123456790.0] * 2},
        {"steps": pd.array([1, None, 3, 4], "Int64")},
        {"steps": pd.array([0.1, None, 1e-9, 4e20], "Float64")},
        {"steps": pd.array([0.1, None, 3, 4], "float64[pyarrow]")},
        {"steps": np.array([0.1, 0.2, np.nan, 4], "float32")},
        {"steps": pd.array([True, None, False, True], "boolean")},
        {"steps": pd.Categorical([None] * 4)},
        {"steps": [1, "2.5", None, pd.NA]},
        {"time": [HOURS[0], HOURS[0], HOURS[2], pd.NaT], "steps": [1, 2, 3, 4]},
        {"time": [1, 2, 3, 4]},
    ],
    ids=lambda columns: "-".join(str(pd.Series(values).dtype) for values in columns.values()),
)
def test_a_frame_gives_the_tables_and_messages_of_its_file(columns, tmp_path):
    frame, file = PLAIN.assign(**columns), tmp_path / "series.csv"
    frame.to_csv(file, index=False)
    ours, theirs = read(frame.set_axis([9, 9, 3, 1])), read(file)
    assert ours.problems == [p.replace(str(file), "the data frame series") for p in theirs.problems]
    assert ours.notes == [n.replace(file.name, "the data frame series") for n in theirs.notes]
    assert ours.tables.keys() == theirs.tables.keys()
    if not ours.problems:
        pd.testing.assert_frame_equal(ours.tables["series"], theirs.tables["series"])


@pytest.mark.parametrize(
    "frame",
    [
        PLAIN.set_index(["unit", "time"]),
        PLAIN.set_index("unit", drop=False),
        PLAIN.set_index("time").rename_axis(None),
    ],
)
def test_an_index_with_a_name_or_with_times_is_a_column(frame):
    pd.testing.assert_frame_equal(read(frame).tables["series"], read(PLAIN).tables["series"])


def test_a_week_is_its_first_day_and_a_frame_that_is_not_read_is_named():
    weeks = PLAIN.assign(time=pd.period_range("2024-01-01", periods=4, freq="W"))
    found = read({"series": weeks, "unit": PLAIN})
    assert found.tables["series"]["time"].iloc[1] == pd.Timestamp("2024-01-08")
    assert found.notes[-1] == "Other data frames, not read: unit."

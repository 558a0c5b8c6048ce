import pandas as pd
import pytest

from replications.benchmark.tasks.alarm.cases import EVENTS
from replications.common import reading
from replications.common.errors import UserError
from replications.common.reading.clocks import zone_named
from replications.common.reading.columns import Options
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema

ZONE = "Europe/Copenhagen"
SPRING, AUTUMN = "2024-03-30 20:00", "2024-10-26 20:00"
SCHEMAS = [
    Schema(
        name,
        (Column("pen", parsing.text), Column("time", parsing.moment), Column("n")),
        key=("pen", "time"),
    )
    for name in ("first", "second")
]


def logged(start, every="30min"):
    times = pd.date_range(start, periods=30, freq=every, tz=ZONE)
    rows = [(pen, time, float(n)) for pen in "ab" for n, time in enumerate(times)]
    return pd.DataFrame(rows, columns=["pen", "time", "n"])


def on_the_wall(table):
    return table.assign(time=table["time"].dt.tz_localize(None))


@pytest.fixture
def read(tmp_path):
    def save_and_read(*tables, zone=None):
        for schema, table in zip(SCHEMAS, tables, strict=False):
            table.to_csv(tmp_path / schema.file, index=False)
        options = Options(zone=zone and zone_named(zone))
        return reading.read(tmp_path, SCHEMAS[: len(tables)], options)

    return save_and_read


def assert_steady(found, start, every="30min", table="first"):
    rows = found.tables[table]
    assert (rows["time"] == pd.Timestamp(start) + rows["n"] * pd.Timedelta(every)).all()


@pytest.mark.parametrize("start", [SPRING, AUTUMN])
@pytest.mark.parametrize("every", ["30min", "60min", "25min"])
def test_offsets_or_the_zone_give_one_steady_clock(read, start, every):
    table = logged(start, every)
    wall = on_the_wall(table)
    for given in (table, wall, wall[::-1]):
        found = read(given, zone=ZONE if given is not table else None)
        assert len(found.tables["first"]) == 60
        assert_steady(found, start, every)


@pytest.mark.parametrize("start", [SPRING, AUTUMN])
def test_a_change_of_clocks_without_a_zone_names_the_key(read, start):
    (problem,) = read(on_the_wall(logged(start))).problems
    assert "daylight saving" in problem
    assert "data.timezone=" in problem


@pytest.mark.parametrize(("units", "is_refused"), [("abcd", False), ("aaaa", True)])
def test_events_of_different_animals_may_skip_that_hour(tmp_path, units, is_refused):
    times = pd.Timestamp("2024-03-31 00:20") + pd.to_timedelta([0, 1, 3, 4], "h")
    pd.DataFrame({"unit": list(units), "time": times}).to_csv(tmp_path / EVENTS.file, index=False)
    assert bool(reading.read(tmp_path, [EVENTS], Options()).problems) == is_refused


def test_unsorted_rows_of_the_repeated_hour_are_left_out_and_counted(read):
    found = read(on_the_wall(logged(AUTUMN)).sample(frac=1, random_state=0), zone=ZONE)
    assert_steady(found, AUTUMN)
    assert "clocks repeated: 8." in found.notes[0]


def test_a_steady_clock_is_not_taken_for_the_zones(read):
    steady = on_the_wall(logged(SPRING).assign(time=lambda t: t["time"].dt.tz_convert("+01:00")))
    assert_steady(read(steady), SPRING)
    assert "skipped" in read(steady, zone=ZONE).problems[0]


def test_a_headers_offset_needs_the_other_files_zone(read):
    table = logged("2024-06-01 12:00")
    logger = on_the_wall(table.assign(time=table["time"].dt.tz_convert("+01:00")))
    logger = logger.rename(columns={"time": "Time, GMT+01:00"})
    assert "data.timezone=" in read(on_the_wall(table), logger).problems[0]
    found = read(on_the_wall(table), logger, zone=ZONE)
    pd.testing.assert_frame_equal(found.tables["first"], found.tables["second"])


@pytest.mark.parametrize("name", ["Mars/Olympus", "../etc", "GMT+25"])
def test_an_unknown_zone(name):
    with pytest.raises(UserError, match="is unknown"):
        zone_named(name)


def test_times_in_utc_go_on_the_farms_clock(read):
    table = logged(SPRING)
    assert_steady(read(table.assign(time=table["time"].dt.tz_convert("UTC")), zone=ZONE), SPRING)


def test_a_header_that_ends_in_utc_states_the_offset(tmp_path):
    (tmp_path / "first.csv").write_text("pen,time_utc,n\na,2024-06-01 10:00,0\n")
    found = reading.read(
        tmp_path, SCHEMAS[:1], Options({"time": "time_utc"}, zone=zone_named(ZONE))
    )
    assert_steady(found, "2024-06-01 12:00")

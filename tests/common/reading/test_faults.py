"""One animal's faults in `predict`'s input, and those of a file as a whole."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from replications.calving import data as calving
from replications.calving.exports import readers as calving_exports
from replications.common import reading
from replications.common.reading.columns import Options
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema
from replications.herd_productivity import data as herds
from replications.pig_activity import data as activity
from replications.pig_activity import exports as activity_exports

SENSORS = Schema(
    "sensors",
    (
        Column("pen", parsing.text),
        Column("time", parsing.moment),
        Column("count", low=0, high=2000, whole=True, blanks=True),
        Column("temp", low=-20, high=50, unit="°C", blanks=True),
    ),
    key=("pen", "time"),
)
HOURS = 40
SPRING, AUTUMN = "2024-03-31 02:00", "2024-10-27 02:00"
both_uses = pytest.mark.parametrize("forgiving", [False, True])


def logged(start="2024-06-01", every="h"):
    times = pd.date_range(start, periods=HOURS, freq=every).astype(str)
    rows = [(pen, time, n, 15 + n / 8) for pen in "abc" for n, time in enumerate(times)]
    return pd.DataFrame(rows, columns=["pen", "time", "count", "temp"], dtype=object)


@pytest.fixture
def read(tmp_path):
    def save_and_read(table, forgiving=True, schema=SENSORS, **saving):
        table.to_csv(tmp_path / schema.file, index=False, **saving)
        return reading.read(tmp_path, [schema], Options(forgiving=forgiving))

    return save_and_read


@pytest.mark.parametrize("rows", [[45], list(range(40, 80))])
@pytest.mark.parametrize(
    ("column", "cell"),
    [("temp", 85), ("temp", -127), ("temp", "Err, no probe"), ("count", "ERR"), ("count", 2.5)],
)
def test_a_faulty_cell_is_missing_and_named(read, rows, column, cell):
    faulty, empty = logged(), logged()
    faulty.loc[rows, column], empty.loc[rows, column] = cell, None
    found = read(faulty)
    pd.testing.assert_frame_equal(found.tables["sensors"], read(empty).tables["sensors"])
    (line,) = found.faults
    assert f"missing: {len(rows)} (pen b). " in line
    assert f"sensors.csv, column {column}, row {rows[0] + 2}: " in line
    assert f"Pen b: {line.partition('(pen b). ')[2]}" in found.notes[1]
    assert len(read(faulty, forgiving=False).problems) == 1


def test_text_with_a_point_among_decimal_commas(read):
    table = logged()
    table["temp"] = table["temp"].astype(str).str.replace(".", ",")
    table.loc[3, "temp"] = "n.c."
    temps = read(table, sep=";").tables["sensors"]["temp"]
    assert (temps.count(), temps.max()) == (119, 19.875)


def test_a_garbled_time_loses_its_row_and_a_doubtful_one_is_refused(read):
    table = logged()
    table.loc[40:79, "time"] = "ERR"
    found = read(table)
    assert (len(found.tables["sensors"]), found.lost) == (80, ["b"])
    table.loc[40:79, "time"] = [f"03/04/2024 10:{minute:02}" for minute in range(40)]
    assert "day-first or month-first" in read(table).problems[0]


def test_a_clock_reset_empties_the_times_that_come_twice(read):
    table = logged()
    table.loc[50:52, "time"] = table.loc[47:49, "time"].to_numpy()
    found = read(table)
    rows = found.tables["sensors"]
    assert len(rows) == 117
    assert rows.index[rows["count"].isna() & rows["temp"].isna()].tolist() == [49, 50, 51]
    assert "(pen b)" in found.faults[0]
    assert "a duplicate of row 49" in read(table, forgiving=False).problems[0]


def test_no_value_is_kept_of_one_pen_in_fahrenheit(read):
    table = logged()
    table.loc[40:79, "temp"] = np.linspace(45, 70, HOURS)
    counts = read(table).tables["sensors"].groupby("pen")["temp"].count()
    assert counts.tolist() == [HOURS, 0, HOURS]


def test_faults_of_the_whole_file_are_refused(read):
    table = logged()
    assert "Fahrenheit" in read(table.assign(temp=table["temp"] * 1.8 + 32)).problems[0]
    assert "Fahrenheit" in read(table.assign(temp=table["temp"] + 31)).problems[0]
    assert "not a number" in read(table.assign(count="many")).problems[0]
    assert "twice" in read(table.assign(pen="a", count=range(120))).problems[0]
    table["temp"] = table["temp"].map(round).astype(object)
    table.loc[3, "temp"] = "1,500"
    assert "thousands" in read(table).problems[0]


@pytest.mark.parametrize(
    ("deaths", "kept"), [([0.02] * 11 + [3], 11), ([0, 0, 0.2, 0.2, 0.6, 3] * 2, None)]
)
def test_one_mortality_in_per_cent_is_missing_and_a_column_of_them_is_refused(read, deaths, kept):
    quarters = [f"{year}Q{n}" for year in (2022, 2023) for n in (1, 2, 3)] * 2
    table = pd.DataFrame({"herd": list("aaaaaabbbbbb"), "quarter": quarters, "daily_gain": 800})
    found = read(table.assign(mortality=deaths), schema=replace(herds.SCHEMAS[0], min_rows=1))
    assert (None if found.problems else found.tables["herds"]["mortality"].count()) == kept


def moved(table, pens, night, hours):
    times = pd.to_datetime(table["time"])
    later = table["pen"].isin(list(pens)) & (times >= night)
    return table.assign(time=times.mask(later, times + pd.Timedelta(hours=hours)))


@both_uses
@pytest.mark.parametrize(
    ("night", "every", "hours"), [(SPRING, "2h", 1), (AUTUMN, "3h", -1), (AUTUMN, "h", -1)]
)
def test_the_other_pens_show_whether_clocks_changed(read, night, every, hours, forgiving):
    table = logged(pd.Timestamp(night) - pd.Timedelta(hours=12), every)
    problems = read(moved(table, "b", night, hours), forgiving).problems
    assert "daylight" not in str(problems)
    assert bool(problems) == (every == "h" and not forgiving)
    assert "daylight" in read(moved(table, "bc", night, hours), forgiving).problems[0]


def hoboware(name, times):
    head = [f'"Plot Title: {name}"', '#,Date Time,"X Accel, g","Y Accel, g","Z Accel, g"']
    return [*head, *(f"{n},{time},0.{n},0.5,0.5" for n, time in enumerate(times))]


def icetag(name, times):
    head = ["IceTag ID:,,1", f"Animal ID:,,{name}", "Date,Time,Standing,Lying"]
    return [*head, *(f"{time:%Y-%m-%d,%H:%M:%S},1:00.0,0:00.0" for time in times)]


def boris(name, times):
    head = "Observation id,Observation date,Total length,Subject,Behavior,Start (s),Stop (s)"
    return [head, *(f"{name},{times[0]},14400,{name},lying,{s},{s + 600}" for s in (60, 7000))]


@pytest.fixture
def read_exports(tmp_path):
    def save_and_read(form, change, bad="b", forgiving=True):
        times = pd.date_range("2024-03-31 00:00", periods=300, freq="min")
        for name in "abc":
            lines = change(form(name, times)) if name in bad else form(name, times)
            (tmp_path / f"{name}.csv").write_text("\n".join(lines))
        study, forms = (
            (activity, activity_exports) if form is hoboware else (calving, calving_exports)
        )
        return reading.read(
            tmp_path, study.SCHEMAS[:1], Options(forgiving=forgiving), forms.EXPORTS
        )

    return save_and_read


DAMAGES = {
    "empty": lambda lines: [],
    "first line only": lambda lines: lines[:1],
    "binary": lambda lines: [*lines[:3], "\0\0\0"],
    "open quote": lambda lines: [*lines[:-1], '"' + lines[-1], *lines[-2:]],
}


@pytest.mark.parametrize("form", [hoboware, icetag, boris])
@pytest.mark.parametrize("damage", DAMAGES)
def test_one_bad_export_blocks_no_other(read_exports, form, damage):
    found = read_exports(form, DAMAGES[damage])
    (table,) = found.tables.values()
    assert (set(table.iloc[:, 0]), found.lost, found.problems) == ({"a", "c"}, ["b"], [])
    assert found.faults[0].startswith("Exports left out: b.csv. ")
    assert read_exports(form, DAMAGES[damage], bad="bc").problems


def test_an_export_that_cannot_be_joined_or_has_text_for_a_time_is_left_out(read_exports):
    for stop in ("6", "ERR"):
        found = read_exports(boris, lambda rows, s=stop: [r.replace("7600", s) for r in rows])
        assert (set(found.tables["postures"]["cow"]), found.lost) == ({"a", "c"}, ["b"])


@pytest.mark.parametrize(("form", "value"), [(hoboware, "0.5"), (icetag, "0:00.0")])
def test_faulty_rows_of_an_export_cost_only_themselves(read_exports, form, value):
    def change(lines):
        twice = lines[91].removesuffix(value) + value.replace("0", "1", 1)
        return [*lines[:90], lines[90].removesuffix(value) + "ERR", twice, *lines[91:]]

    found = read_exports(form, change)
    sizes = next(iter(found.tables.values())).dropna().iloc[:, 0].value_counts()
    assert sizes["a"] - sizes["b"] == (2 if form is hoboware else 1)
    assert "missing: 3 (b). " in found.faults[0]
    assert not found.lost
    assert read_exports(form, change, forgiving=False).problems


@both_uses
@pytest.mark.parametrize("form", [hoboware, icetag])
def test_one_loggers_missing_hour_is_no_change_of_clocks(read_exports, form, forgiving):
    def change(lines):
        return [line for line in lines if "31 02:" not in line and "31,02:" not in line]

    found = read_exports(form, change, "b", forgiving)
    assert (found.problems, found.lost) == ([], [])
    assert "daylight" in read_exports(form, change, "bc", forgiving).problems[0]

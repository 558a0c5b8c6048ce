import numpy as np
import pandas as pd
import pytest

from replications.common import reading
from replications.common.reading.columns import Options, Tally, read_columns
from replications.common.reading.headers import find_header
from replications.common.reading.sheets import open_sheets
from replications.common.tables.parsing import moment
from replications.common.tables.schema import Column, Schema
from replications.pig_activity.data import SCHEMAS
from replications.pig_activity.exports import EXPORTS

TIMES = pd.date_range("2024-06-02 21:00", periods=30, freq="10min", unit="us")
AXES = np.random.default_rng(0).normal(size=(30, 3)).round(3)


def hoboware(path, sep=",", stamp="%m/%d/%y %I:%M:%S %p", ahead=1, decimal=".", gap=" "):
    """Our own rows, in the form that HOBOware writes."""
    clock = [f"Date Time, GMT+0{ahead}:00"]
    if sep in stamp:
        clock = ["Date", f"Time, GMT+0{ahead}:00"]
    axes = [f"{axis} Accel, g{gap}(LGR S/N: 42, SEN S/N: 42)" for axis in "XYZ"]
    header = sep.join(f'"{name}"' for name in ["#", *clock, *axes, "Stopped (LGR S/N: 42)"])
    stamps = (TIMES + pd.Timedelta(hours=ahead - 1)).strftime(stamp)
    rows = [
        sep.join([str(n), time, *(f"{v:.3f}".replace(".", decimal) for v in values), ""])
        for n, (time, values) in enumerate(zip(stamps, AXES, strict=True), 1)
    ]
    rows[1] += f"{sep}{sep}Series: X Accel, g (leg)"
    rows.append(sep.join(["31", stamps[-1], "", "", "", "Logged"]))
    path.write_text("\r\n".join([f'"Plot Title: {path.stem}"', header, *rows]), "utf-8-sig")


def read(path):
    return reading.read(path, SCHEMAS, Options(), EXPORTS)


def test_a_folder_of_exports_in_any_of_their_forms(tmp_path):
    hoboware(tmp_path / "007.csv")
    hoboware(tmp_path / "Køge.txt", sep="\t", stamp="%d/%m/%Y\t%H:%M:%S", gap="")
    hoboware(tmp_path / "NA.csv", sep=";", stamp="%y.%m.%d %H:%M:%S", ahead=2, decimal=",")
    (tmp_path / "notes.txt").write_text("Pig 007 lost its harness.")
    found = read(tmp_path)
    assert found.problems == []
    animals = dict(list(found.tables["acceleration"].groupby("animal")))
    assert list(animals) == ["007", "Køge", "NA"]
    for rows in animals.values():
        assert rows["time"].tolist() == TIMES.tolist()
        np.testing.assert_array_equal(rows[["x", "y", "z"]], AXES)
        assert rows.index[0] == 3
    assert "own events, skipped: 3." in found.notes[0]
    assert "not read: notes.txt" in found.notes[-1]


def test_one_animal_in_two_equal_files_is_read_once(tmp_path):
    hoboware(tmp_path / "a.csv")
    hoboware(tmp_path / "a.txt")
    assert read(tmp_path).tables["acceleration"]["time"].tolist() == TIMES.tolist()


def test_a_real_export_with_one_axis_is_refused(third_party):
    (problem,) = read(third_party("SAMPLES", "hobo/pendantG_Skinflats_L11.csv")).problems
    assert "no Y Accel and no Z Accel" in problem


@pytest.mark.parametrize(
    ("file", "column", "rows", "first_in_utc", "value"),
    [
        ("pendantG_Skinflats_L11.csv", "X Accel", 21_637, "2022-06-02 11:00", 0.1),
        ("myclim_20024354_fahrenheit.csv", "Temp", 52, "2021-04-08 21:00", 18.771),
        ("myclim_20024354_semicolon.txt", "Temp", 51, "2021-04-08 21:00", 18.771),
        ("myclim_6265.csv", "Temp", 49, "2019-11-05 13:00", 21.855),
        ("raindancer_20200416_A03_PRCP.csv", "Event", 801, "2019-03-26 23:00", 0),
    ],
)
def test_every_real_form_is_read(third_party, file, column, rows, first_in_utc, value):
    (sheet,) = open_sheets(third_party("SAMPLES", f"hobo/{file}"))
    schema = Schema("log", (Column("time", moment), Column("value", unit="°C", blanks=True)))
    options = Options({"time": "Date Time", "value": column})
    header = find_header(sheet, [column])
    table = read_columns(sheet, header, schema, options, Tally(), logger=True)
    assert len(table) == rows
    assert table["time"].is_monotonic_increasing
    assert table["time"].iloc[0] == pd.Timestamp(first_in_utc, tz="UTC")
    assert table["value"].iloc[0] == pytest.approx(value, abs=1e-3)


def edited(path, *changes):
    text = path.read_text("utf-8-sig")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ({}, {"time": ("Date Time", "Datum Zeit")}),
        ({}, {axis: (f"{axis.upper()} Accel", f"Acél. {axis}") for axis in "xyz"}),
        ({"stamp": "%d.%m.%Y,%H:%M"}, {"date": ("Date", "Datum"), "time": ("Time", "Zeit")}),
    ],
)
def test_columns_under_other_names_beside_a_file_with_the_usual_ones(tmp_path, form, names):
    hoboware(tmp_path / "a.csv", **form)
    hoboware(tmp_path / "b.csv")
    edited(tmp_path / "a.csv", *names.values())
    options = Options({key: theirs for key, (_, theirs) in names.items()})
    found = reading.read(tmp_path, SCHEMAS, options, EXPORTS)
    assert reading.problems_of([found], options) == []
    assert found.tables["acceleration"]["time"].tolist() == TIMES.tolist() * 2
    np.testing.assert_array_equal(found.tables["acceleration"][["x", "y", "z"]], [*AXES, *AXES])


@pytest.mark.parametrize("missing", ["NA", "n/a", "-"])
def test_a_reading_without_a_value_is_missing(tmp_path, missing):
    hoboware(tmp_path / "a.csv")
    edited(tmp_path / "a.csv", (f"{AXES[5, 0]:.3f}", missing))
    assert np.flatnonzero(read(tmp_path).tables["acceleration"]["x"].isna()).tolist() == [5]


@pytest.mark.parametrize(
    "stamp",
    [
        "%m/%d/%y %I:%M:%S odp.",
        "%m/%d/%y %I:%M:%S μμ",
        "%m/%d/%y 오후 %I:%M:%S",
        "%m/%d/%y 下午%I时%M分%S秒",
    ],
)
def test_am_and_pm_in_another_language_are_refused_with_the_remedy(tmp_path, stamp):
    hoboware(tmp_path / "a.csv", stamp=stamp)
    assert "choose 24-hour time" in read(tmp_path).problems[0]

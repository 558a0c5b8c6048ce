"""Names, headers, units and repeated rows, as people really save them."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replications.common import reading
from replications.common.reading import identifiers, units
from replications.common.reading.columns import Options, read_columns
from replications.common.reading.exports import Export
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema
from replications.piglet_temperature import data as piglets
from replications.piglet_temperature.predict import INPUT

COUNTS = Schema(
    "counts",
    (Column("cow", parsing.text), Column("time", parsing.moment), Column("steps", blanks=True)),
    key=("cow", "time"),
)
EVENTS = Schema(
    "events",
    (Column("cow", parsing.text), Column("event_time", parsing.stated_moment)),
    key=("cow", "event_time"),
)
BARN = Schema(
    "barn",
    (
        Column("hour", piglets.hour_of_day, low=0, high=24, unit="h"),
        Column("air_temp", required=False),
        Column("hair_temp", required=False),
        Column("feed_conversion", required=False),
        Column("pen", parsing.text, required=False),
    ),
)


def counts(cows, start="2024-05-01", freq="h", first=0):
    times = pd.date_range(start, periods=len(cows), freq=freq)
    return pd.DataFrame({"cow": cows, "time": times, "steps": first + np.arange(len(cows))})


def events(*cows):
    times = pd.date_range("2024-05-03 04:10", periods=len(cows), freq="D")
    return pd.DataFrame({"cow": cows, "event_time": times})


@pytest.fixture
def read(tmp_path):
    def read_frames(*frames, schemas=(COUNTS, EVENTS), **options):
        for frame, schema in zip(frames, schemas, strict=False):
            table = pd.concat(frame) if isinstance(frame, list) else pd.DataFrame(frame)
            table.to_csv(tmp_path / schema.file, index=False)
        return reading.read(tmp_path, schemas[: len(frames)], Options(**options))

    return read_frames


@pytest.mark.parametrize(
    ("usual", "rare"),
    [("H001", "h001"), ("Cow 1", "cow1"), ("01", "1"), ("7", "7.0"), ("Søby 2", "SØBY-02")],
)
def test_two_spellings_are_one_animal(read, usual, rare):
    found = read(counts([usual, rare, usual, usual, rare, usual]), events(rare, "other"))
    assert found.tables["counts"]["cow"].tolist() == [usual] * 6
    assert found.tables["events"]["cow"].tolist() == [usual, "other"]
    assert f"{rare!r} as {usual!r}" in found.notes[-1]


@pytest.mark.parametrize("names", [("1-12", "11-2"), ("1.1", "1.10"), ("A+", "A-"), ("10", "100")])
def test_other_names_are_not_spellings(read, names):
    assert read(counts(names)).tables["counts"]["cow"].tolist() == list(names)


@pytest.mark.parametrize("start", ["2024-05-01 00:00", "2024-05-01 00:25"])
def test_records_side_by_side_are_never_joined(read, start):
    found = read([counts(["007"] * 6), counts(["7"] * 6, start, first=10)], events("7"))
    assert found.tables["counts"]["cow"].value_counts().to_dict() == {"007": 6, "7": 6}
    assert found.problems == []
    (problem,) = read([counts(["A1"] * 6), counts(["a1"] * 6, start, first=10)]).problems
    assert "'A1' and 'a1' look like one name" in problem


def test_numbers_that_every_table_tells_apart_stay_two(read):
    found = read(counts(["007", "007", "7", "7"]), events("007", "7"))
    assert found.tables["events"]["cow"].tolist() == ["007", "7"]


def test_a_name_that_fits_two_animals_is_refused(read):
    (problem,) = read([counts(["007"] * 6), counts(["7"] * 6, first=10)], events("07")).problems
    assert "events.csv, column cow: '07' could be any of '007' and '7'" in problem


def test_a_copy_in_another_spelling_is_dropped(read):
    found = read([counts(["A1"] * 6), counts(["a1"] * 3)])
    assert found.tables["counts"]["steps"].tolist() == list(range(6))
    assert "dropped: 3" in found.notes[0]


def test_training_data_and_input_are_matched_in_any_spelling():
    new, training = counts(["01", "2"]), counts(["1", "3"])
    assert len(identifiers.stems(new).merge(identifiers.stems(training))) == 1
    (note,) = identifiers.shared_names({"counts": new}, {"counts": training}, [COUNTS])
    assert "such as '01' for '1': 1." in note


@given(st.lists(st.integers(0, 11), max_size=20))
def test_copies_never_change_a_table(tmp_path_factory, again):
    path, clean = tmp_path_factory.mktemp("copies") / "counts.csv", counts(["a", "b"] * 6)
    clean.iloc[[*range(12), *again]].to_csv(path, index=False)
    table = reading.read_tables({"counts": path}, [COUNTS])["counts"]
    assert table.to_numpy().tolist() == clean.to_numpy().tolist()


def test_without_a_key_measurements_can_be_copies_but_conditions_cannot(read):
    names = piglets.INPUTS + piglets.TARGETS
    rows = pd.DataFrame(dict.fromkeys(names, 20 + np.arange(32) / 10)).assign(pen="Pen A")
    twice = [rows, rows[:5], rows[5:8].assign(pen="pen a")]
    assert len(read(twice, schemas=piglets.SCHEMAS).tables["piglets"]) == 32
    assert len(read(twice, schemas=INPUT).tables["piglets"]) == 40


def test_downloads_pasted_together_with_their_headers(tmp_path):
    rows = counts(["a"] * 6)
    (tmp_path / "counts.csv").write_text(rows[:4].to_csv() + rows[2:].to_csv())
    found = reading.read(tmp_path, [COUNTS], Options())
    assert found.tables["counts"]["steps"].tolist() == list(range(6))
    assert (
        "header skipped: 1. Rows that repeat an earlier row exactly, dropped: 2" in found.notes[0]
    )


def test_an_overlap_on_an_autumn_sunday_is_no_change_of_clocks(read):
    rows = counts(["a"] * 12, "2024-10-12 20:00")
    assert len(read([rows, rows[3:]]).tables["counts"]) == 12


def test_the_hour_that_autumn_repeats_is_no_copy(read):
    zone = ZoneInfo("Europe/Copenhagen")
    rows = counts(["a"] * 8, pd.Timestamp("2024-10-26 23:00", tz=zone)).assign(steps=0)
    rows["time"] = rows["time"].dt.tz_localize(None)
    assert len(read(rows, zone=zone).tables["counts"]) == 8
    assert "data.timezone" in read(rows).problems[0]


@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
def test_a_change_of_clocks_is_seen_in_two_hourly_rows(read, start):
    zone = ZoneInfo("Europe/Copenhagen")
    rows = counts(["a"] * 24, pd.Timestamp(f"{start} 01:00", tz=zone), "2h")
    rows["time"] = rows["time"].dt.tz_localize(None)
    assert "data.timezone" in read(rows).problems[0]
    assert read(rows, zone=zone).tables["counts"]["time"].diff().nunique() == 1


def test_exports_that_overlap_in_any_encoding(tmp_path):
    def read_export(sheet, header, options, tally):
        return read_columns(sheet, header, replace(COUNTS, key=()), options, tally, logger=True)

    def read_all(*frames):
        for number, frame in enumerate(frames):
            frame.rename(columns={"cow": "Cow ID"}).to_csv(
                tmp_path / f"{number}.csv", encoding="utf-16"
            )
        export = Export("Logger", "counts", {"steps": "Steps"}, ("steps",), read_export)
        return reading.read(tmp_path, [COUNTS], Options(encoding="utf-16"), [export])

    rows = counts(["Køge"] * 6)
    assert (
        read_all(rows[:4], rows[2:]).tables["counts"].to_numpy().tolist()
        == rows.to_numpy().tolist()
    )
    (problem,) = read_all(rows[:4], rows[2:].assign(steps=9)).problems
    assert "1.csv both hold cow Køge, time 2024-05-01 02:00:00, with different values" in problem


@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        (["0.1667", "0.25", "0.6875"], [4, 6, 16.5]),
        (["0.166667", "16:30"], [4, 16.5]),
        (["0.5", "4", "16.5"], [0.5, 4, 16.5]),
        (["0", "1"], [0, 1]),
        (["1899-12-30 04:00:00"], [4]),
    ],
)
def test_hours_as_fractions_of_a_day(read, cells, hours):
    assert read({"hour": cells}, schemas=[BARN]).tables["barn"]["hour"].tolist() == hours


@pytest.mark.parametrize("cells", [["0.5"], ["0.1667", "5", "6"], ["0", "0.5", "1"]])
def test_hours_that_may_be_fractions_are_refused(read, cells):
    assert "fraction of a day" in read({"hour": cells}, schemas=[BARN]).problems[0]


@pytest.mark.parametrize("decimals", [4, 9])
def test_fractions_of_a_day_beside_a_date(read, decimals):
    rows = counts(["a"] * 200, freq="10min")
    days = rows["time"].dt.normalize()
    saved = rows.assign(
        Dato=days, time=((rows["time"] - days) / pd.Timedelta("24h")).round(decimals)
    )
    found = read(saved, columns={"date": "Dato"})
    assert found.tables["counts"]["time"].tolist() == rows["time"].tolist()


def times_of_events(clocks):
    days = pd.date_range("2024-01-01", periods=len(clocks)).strftime("%Y-%m-%d ")
    return parsing.stated_moment(pd.Series(days + pd.Index(clocks)), parsing.Dialect())


@pytest.mark.parametrize(
    "others", [["03:25"] * 15, [f"{hour}:00" for hour in range(5, 20)], ["03:25+01:00"]]
)
def test_more_midnights_than_chance_allows_are_named(others):
    with pytest.raises(parsing.Unreadable) as refusal:
        times_of_events(["00:00+02:00" if "+" in others[0] else "00:00:00"] * 10 + others)
    assert refusal.value.cells.index.tolist() == list(range(10))


@pytest.mark.parametrize(
    "clocks",
    [
        ["00:00", *["03:25"] * 24],
        ["00:00", "06:00", "12:00", "18:00"] * 25,
        [f"{hour}:{minute}" for hour in range(24) for minute in ("00", "30")] * 10,
    ],
)
def test_true_midnights_pass(clocks):
    assert len(times_of_events(clocks)) == len(clocks)


def test_a_header_in_other_words_is_read_and_said(read):
    saved = {"hour": [4], "Air temperature": [20], "Feed conversion ratio": [3], "Pen no.": ["a"]}
    found = read(saved, schemas=[BARN])
    assert list(found.tables["barn"]) == ["hour", "air_temp", "feed_conversion", "pen"]
    assert "The column Feed conversion ratio is read as feed_conversion." in found.notes


def test_an_unread_column_gets_a_hint_only_if_it_is_alike(read):
    saved = {"hour": [4], "air_temp": [20], "room_temp": [9], "FCR": [3], "pen mean": [1]}
    found = read(saved, schemas=[BARN])
    assert list(found.tables["barn"]) == ["hour", "air_temp"]
    assert "data.columns.feed_conversion=FCR" in found.notes[1]
    needy = replace(BARN, columns=(*BARN.columns[:2], Column("hair_temp")))
    assert "data.columns.hair_temp=NAME" in read(saved, schemas=[needy]).problems[0]


@pytest.mark.parametrize(("index", "columns"), [("time", "cow"), ("cow", "time")])
def test_a_wide_layout_is_named(read, index, columns):
    wide = counts(["Daisy", "Bella", "Rosa"]).pivot(index=index, columns=columns, values="steps")
    assert "reshape it to one row for each cow and time" in read(wide.reset_index()).problems[0]


@pytest.mark.parametrize(
    ("unit", "header", "saved", "ours"),
    [
        ("W", "Heat (kW)", 0.06, 60),
        ("g/day", "daily_gain [lb/d]", 2, 907.18474),
        ("g/day", "Daily gain (g/day)", 850, 850),
        ("g/day", "Daily gain (30-100 kg)", 850, 850),
        ("g/day", "Daily gain (g/day, kg basis)", 850, 850),
        ("litres", "water_flow, m³", 0.02, 20),
        ("litres", "water_flow (UK gal)", 1, 4.54609),
        ("litres", "water_flow (gallons)", 1, 3.785411784),
        ("%", "humidity", 0.55, 55),
    ],
)
def test_a_unit_in_the_header_is_converted(unit, header, saved, ours):
    assert units.converted(pd.Series([saved]), unit, header)[0].tolist() == pytest.approx([ours])


def test_names_that_a_spreadsheet_took_for_numbers(read):
    found = read(counts(["1E+00", "2.5E+01", "1E5", "8.40003123456789e+14"]))
    assert found.tables["counts"]["cow"].tolist() == ["1", "25", "1E5", "840003123456789"]
    assert "a spreadsheet has shortened" in read(counts(["a", "8.40003E+14"])).problems[0]


def test_a_spreadsheets_error_is_neither_a_value_nor_a_name(read):
    found = read(counts(["a", "a"]).assign(steps=["#DIV/0!", "１２"]))
    assert found.tables["counts"]["steps"].fillna(-1).tolist() == [-1, 12]
    assert "column cow, row 3: the cell is empty" in read(counts(["a", "#REF!"])).problems[0]


@pytest.mark.parametrize(("cells", "separator"), [(["1,008", "383"], ","), (["1.008", "383"], ";")])
def test_a_count_has_no_decimals(cells, separator):
    dialect = parsing.Dialect(separator, whole=True)
    assert parsing.number(pd.Series(cells), dialect).tolist() == [1008, 383]

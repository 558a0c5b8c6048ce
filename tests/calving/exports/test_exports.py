import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replications.calving.data import SCHEMAS
from replications.calving.exports.bouts import hourly_changes
from replications.calving.exports.readers import EXPORTS
from replications.common import reading
from replications.common.reading.columns import Options, Tally

START = pd.Timestamp("2024-03-04 22:40")
SECONDS = 13_200  # until 02:20
# Lying from and to, in seconds. The second is a flicker, and the next two are one bout.
BOUTS = [(1500, 2400), (3000, 3004), (4500, 5400), (5405, 6000), (9000, 9300), (9600, 9900)]
EXPECTED = {"2024-03-04 23:00:00": 3, "2024-03-05 00:00:00": 1, "2024-03-05 01:00:00": 4}


def read(path, columns=None, date_order=None, **keys):
    options = Options(columns or {}, date_order, export_keys=keys)
    return reading.read(path, SCHEMAS[:1], options, EXPORTS)


def counts(found, cow):
    assert found.problems == []
    rows = found.tables["postures"].query("cow == @cow")
    return dict(zip(rows["time"].astype(str), rows["posture_changes"], strict=True))


def icetag(path, animal="n/a", minutes=1, skip=()):
    """Our own cow, in the form that the sensor's program writes."""
    lying = np.zeros(SECONDS, dtype=int)
    for start, stop in BOUTS:
        lying[start:stop] = 1
    lines = ["IceTag ID:,,1,,,,", f"Animal ID:,,{animal},,,,", "First Record:,,04.03.2024,22:40:00"]
    lines += ["", "Date,Time,Motion Index,Standing,Lying,Steps,Lying Bouts"]
    for row, down in enumerate(lying.reshape(-1, 60 * minutes).sum(axis=1)):
        time = START + pd.Timedelta(minutes=row * minutes)
        spans = ",".join(f"{s // 60}:{s % 60:02}.0" for s in (60 * minutes - down, down))
        bouts = sum(start // (60 * minutes) == row for start, _ in BOUTS)
        lines += [f"{time:%d.%m.%Y,%H:%M:%S},0,{spans},0,{bouts}"] * (row not in skip)
    path.write_text("\n".join(lines))


def aggregated(path, states, subject="Daisy", date=START):
    head = "Observation id\tObservation date\tTotal length\tSubject\tBehavior\tStart (s)\tStop (s)"
    rows = [f"pen 1\t{date}\t{SECONDS}\t{subject}\t{name}\t{a}\t{b}" for name, a, b in states]
    path.write_text("\n".join([head, *rows, f"pen 1\t{date}\t{SECONDS}\t{subject}\tkick\t9\t9"]))


def tabular(path, marks):
    lines = ["Observation id\tpen 1", "", f"Observation date\t{START}", "Time offset (s)\t0.0", ""]
    lines += ["Time\tTotal length\tSubject\tBehavior\tStatus"]
    path.write_text("\n".join(lines + [f"{t}\t{SECONDS}\t\tLying down\t{m}" for t, m in marks]))


def test_all_three_forms_give_the_counts_without_the_false_bouts(tmp_path):
    icetag(tmp_path / "007.csv")
    icetag(tmp_path / "tag 2.csv", animal="Køge")
    aggregated(tmp_path / "video.tsv", [("lying", *bout) for bout in BOUTS])
    marks = [mark for bout in BOUTS for mark in zip(bout, ["START", "STOP"], strict=True)]
    tabular(tmp_path / "pen.tsv", marks)
    found = read(tmp_path)
    assert [counts(found, cow) for cow in ["007", "Køge", "Daisy", "pen 1"]] == [EXPECTED] * 4
    assert "not watched throughout: 8." in found.notes[0]
    assert sum(counts(read(tmp_path, shortest_bout_seconds=0), "Daisy").values()) == 12


def test_an_hour_with_missing_minutes_is_missing(tmp_path):
    icetag(tmp_path / "a.csv", skip=[90])
    assert list(counts(read(tmp_path), "a").values()) == [3, 4]


def test_where_standing_is_scored_unscored_time_was_not_watched(tmp_path):
    states = [("standing", 0, 1500), ("rest", 1501, 2400), ("standing", 2400, 5000)]
    aggregated(tmp_path / "a.tsv", [*states, ("standing", 6000, SECONDS)])
    assert list(counts(read(tmp_path, lying="[rest]"), "Daisy").values()) == [2, 0]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: icetag(path, minutes=10), "by the minute"),
        (lambda path: aggregated(path, [("rest", 0, 50)]), "data.lying="),
        (lambda path: aggregated(path, [("lying", 0, 50)], date="2024-03-04"), "no time of day"),
        (lambda path: tabular(path, [(5, "START"), (9, "START")]), "lacks its START or STOP"),
    ],
)
def test_an_export_that_cannot_give_counts_says_why(tmp_path, write, message):
    write(tmp_path / "a.csv")
    assert message in read(tmp_path).problems[0]


@given(st.lists(st.integers(1, 900), min_size=1, max_size=40), st.integers(1, 120))
def test_counts_equal_those_of_watching_each_second(lengths, shortest):
    ends = np.cumsum([*lengths, 3600])
    spans = pd.DataFrame({"start": [0, *ends[:-1]], "end": ends, "lying": np.arange(len(ends)) % 2})
    expected, believed = np.zeros(ends[-1] // 3600 + 2), None
    for start, end, lying in spans.itertuples(index=False):
        for second in range(start, end + 1):
            if second - start == shortest:
                expected[second // 3600] += believed is not None and believed != lying
                believed = lying
    rows = hourly_changes("a", pd.Timestamp("2024-01-01"), spans, shortest, Tally())
    assert len(rows) == (ends[-1] + 2) // 3600
    assert rows["posture_changes"].tolist() == expected[: len(rows)].tolist()


def test_real_leg_sensors_give_a_cows_usual_bouts(third_party):
    found = read(third_party("SAMPLES", "icetag"))
    bouts_a_day = 24 * found.tables["postures"].groupby("cow")["posture_changes"].mean() / 2
    assert len(bouts_a_day) == 2
    assert bouts_a_day.between(7, 13).all()
    assert "sensor's own count: 2,606." in found.notes[0]


@pytest.mark.parametrize("file", ["boris_aggregated.tsv", "boris_tabular.tsv"])
def test_real_video_scores_are_read_and_found_too_short(third_party, file):
    (problem,) = read(third_party("SAMPLES", f"boris/{file}"), lying="s").problems
    assert "Made 0 rows from BORIS exports" in problem
    assert "not watched throughout" in problem


def test_time_out_of_view_was_not_watched(tmp_path):
    states = [("lying", 0, 5000), ("out of view", 5000, 6000), ("lying", 6000, 9000)]
    aggregated(tmp_path / "a.tsv", [*states, ("standing", 9000, SECONDS)])
    assert counts(read(tmp_path), "Daisy") == {"2024-03-04 23:00:00": 0, "2024-03-05 01:00:00": 1}


@pytest.mark.parametrize("missing", ["NA", "n/a", "#N/A", "-", ""])
def test_minutes_without_a_value_are_missing(tmp_path, missing):
    icetag(file := tmp_path / "a.csv", animal=missing)
    row = "05.03.2024,00:10:00"
    file.write_text(re.sub(f"{row}.*", row + f",{missing}" * 5, file.read_text()))
    found = read(tmp_path)
    assert list(counts(found, "a").values()) == [3, 4]
    assert "Minutes without a posture: 1." in found.notes[0]


def test_a_leg_sensors_columns_under_other_names(tmp_path):
    icetag(file := tmp_path / "a.csv")
    text = file.read_text().replace("Date,Time", "Datum,Zeit")
    file.write_text(text.replace("Standing,Lying", "Stehen,Liegen"))
    names = {"date": "Datum", "time": "Zeit", "standing": "Stehen", "lying": "Liegen"}
    assert counts(read(tmp_path, columns=names), "a") == EXPECTED


@pytest.mark.parametrize("shared", [0, 45])
def test_downloads_of_one_cow_are_joined(tmp_path, shared):
    icetag(tmp_path / "1.csv", animal="Daisy", skip=range(100 + shared, 220))
    icetag(tmp_path / "2.csv", animal="Daisy", skip=range(100))
    assert counts(read(tmp_path, date_order="day_first"), "Daisy") == EXPECTED

"""One made-up cow, written in each of BORIS's layouts and modes."""

import csv
from collections import Counter
from itertools import pairwise
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from replications.calving.data import SCHEMAS
from replications.calving.exports.readers import EXPORTS
from replications.common import reading
from replications.common.reading.columns import Options
from replications.suite.check import check

HOUR = 3600
DATE = pd.Timestamp("2024-05-14 08:00")
LENGTH = 12 * HOUR
UNIX = 1_715_666_400  # DATE in Copenhagen
ZONE = ZoneInfo("Europe/Copenhagen")
BOUTS = [(400 + 3300 * n, 400 + 3300 * n + 900 + 130 * n) for n in range(12)]
LAYOUTS = [(year, form) for year in (2021, 2023, 2024) for form in ("aggregated", "tabular")]


def export(path, bouts=BOUTS, year=2024, form="aggregated", shift=None, offset=0, **details):
    """`shift` is what the events include, if not just the offset."""
    date, name = details.get("date", DATE), details.get("name", "pen")
    live, length = details.get("live", False), details.get("length", LENGTH)
    shift = offset if shift is None else shift
    states = [(a + shift, b + shift, *(rest or ["lying"])) for a, b, *rest in bouts]
    first, last = min(state[0] for state in states), max(state[1] for state in states)
    above, shared = [], {"Observation id": name, "Observation date": date}
    if year == 2021:
        video = "Media file" if form == "aggregated" else "Media file path"
        own = {video: "LIVE" if live else "a.mp4", "Total length": max(last, length * (not live))}
        if form == "tabular":
            kind = "Live observation" if live else "Media file(s)"
            above = [*shared.items(), [], [kind], [], ["Time offset (s)", offset], []]
        shared = own if above else shared | own
    else:
        coded = {2023: "Total duration", 2024: "Coding duration"}[year]
        shared |= {"Observation type": "Live observation" if live else "Media file"}
        shared |= {"Time offset (s)": offset} if year == 2024 else {}
        shared |= {
            coded if form == "aggregated" else "Observation duration": (
                details.get("coded", last - first)
            ),
            "Media duration (s)": "NA" if live else details.get("players", length),
        }
    rows = []
    for start, stop, behavior, *video in states:
        row = shared | {"Subject": details.get("cow", "Daisy"), "Behavior": behavior}
        row |= {"Media file name": video[0]} if video else {}
        if form == "aggregated":
            rows.append(row | {"Behavior type": "STATE", "Start (s)": start, "Stop (s)": stop})
        else:
            status = "Status" if year == 2021 else "Behavior type"
            rows += [row | {status: "START", "Time": start}, row | {status: "STOP", "Time": stop}]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([*above, rows[0], *(row.values() for row in rows)])


def read(path, zone=None, **keys):
    return reading.read(path, SCHEMAS[:1], Options(zone=zone, export_keys=keys), EXPORTS)


def counts(path, **options):
    """By hours from DATE."""
    found = read(path, **options)
    assert found.problems == []
    rows = found.tables["postures"]
    hours = (rows["time"] - DATE) // pd.Timedelta(hours=1)
    return dict(zip(hours, rows["posture_changes"], strict=True))


def expected(hours=range(12), bouts=BOUTS):
    changes = Counter((time + 30) // HOUR for bout in bouts for time in bout[:2])
    return {hour: changes[hour] for hour in hours}


def problem(path, **options):
    (only,) = read(path, **options).problems
    return only


@pytest.mark.parametrize(("year", "form"), LAYOUTS)
def test_every_layout(tmp_path, year, form):
    export(tmp_path / "a.csv", year=year, form=form)
    assert counts(tmp_path) == expected()


@pytest.mark.parametrize("form", ["aggregated", "tabular"])
@pytest.mark.parametrize("offset", [8 * HOUR, 90.5, -700, 30 * HOUR, UNIX])
def test_a_stated_offset_is_taken_off(tmp_path, form, offset):
    export(tmp_path / "a.csv", form=form, offset=offset)
    assert counts(tmp_path) == expected()


def test_an_offset_above_the_header_with_the_length_stretched_by_it(tmp_path):
    export(tmp_path / "a.csv", year=2021, form="tabular", offset=8 * HOUR)
    assert counts(tmp_path) == expected(range(10))


@pytest.mark.parametrize(
    ("year", "form", "hours"),
    [(2021, "aggregated", 10), (2023, "aggregated", 12), (2023, "tabular", 12)],
)
def test_an_offset_that_is_not_exported_is_asked_about(tmp_path, year, form, hours):
    export(tmp_path / "a.csv", year=year, form=form, offset=8 * HOUR)
    assert "data.event_times=time_of_day" in problem(tmp_path)
    assert counts(tmp_path, event_times="time_of_day") == expected(range(hours))


def test_an_offset_beside_a_date_at_midnight_is_asked_about(tmp_path):
    export(tmp_path / "a.csv", date=DATE.normalize(), offset=8 * HOUR)
    assert "its date is a midnight" in problem(tmp_path)
    assert counts(tmp_path, event_times="time_of_day") == expected()
    assert min(counts(tmp_path, event_times="elapsed")) == -8


def test_an_offset_that_was_set_after_the_coding_is_refused(tmp_path):
    export(tmp_path / "a.csv", offset=HOUR, shift=0)
    assert "comes before its Time offset" in problem(tmp_path)


def test_a_dated_offset_needs_the_zone_where_the_observation_date_is_that_of_coding(tmp_path):
    export(tmp_path / "a.csv", offset=UNIX, date="2024-06-03 10:41:07")
    assert "data.timezone=" in problem(tmp_path)
    assert counts(tmp_path, zone=ZONE) == expected()


def test_an_export_cut_to_the_videos_length_loses_what_the_offset_pushed_past_it(tmp_path):
    kept = [bout for bout in BOUTS if bout[1] + 2 * HOUR <= LENGTH]
    export(tmp_path / "a.csv", kept, offset=2 * HOUR, coded=LENGTH)
    assert counts(tmp_path) == expected(range(10))


@pytest.mark.parametrize(
    "players", ["43200.000|43200.000", "20000.000;23200.000", "21600;21600|50400|600;NA"]
)
def test_the_first_players_videos_give_the_length(tmp_path, players):
    export(tmp_path / "a.csv", players=players)
    assert counts(tmp_path) == expected()


@pytest.mark.parametrize(("year", "form"), LAYOUTS)
def test_live_observations_in_each_mode(tmp_path, year, form):
    def write(shift):
        export(tmp_path / "a.csv", year=year, form=form, live=True, shift=shift)

    write(0)
    assert counts(tmp_path) == expected(range(10))
    write(8 * HOUR)
    assert counts(tmp_path) == expected(range(1, 10))
    write(UNIX)
    assert "Unix times" in problem(tmp_path)
    assert counts(tmp_path, zone=ZONE) == expected(range(1, 10))


def test_a_live_observation_that_fits_both_modes_or_neither_is_asked_about(tmp_path):
    for date, shift in [("2024-05-14 01:00", HOUR), ("2024-05-14 17:23", 8 * HOUR)]:
        export(tmp_path / "a.csv", live=True, date=date, shift=shift)
        assert "data.event_times=elapsed" in problem(tmp_path)
    assert counts(tmp_path, event_times="time_of_day") == expected(range(1, 10))


def test_times_of_day_start_again_at_midnight(tmp_path):
    night = [(a + 20 * HOUR, b + 20 * HOUR) for a, b in BOUTS if not a < 4 * HOUR < b]
    marks = sorted(time % 86_400 for bout in night for time in bout)
    details = {"live": True, "date": "2024-05-14 20:00"}
    export(tmp_path / "a.csv", list(zip(marks[::2], marks[1::2], strict=True)), **details)
    hours = [(a - 8 * HOUR, b - 8 * HOUR) for a, b in night]
    assert counts(tmp_path, event_times="time_of_day") == expected(range(13, 22), hours)
    export(tmp_path / "a.csv", night, **details)  # as moved on by the user
    assert counts(tmp_path) == expected(range(13, 22), hours)
    marks = sorted([*marks, 86_390, 10])
    export(tmp_path / "a.csv", list(zip(marks[::2], marks[1::2], strict=True)), **details)
    assert "runs over midnight" in problem(tmp_path, event_times="time_of_day")


def test_videos_placed_by_their_creation_dates_are_not_joined_over_a_pause(tmp_path):
    bouts = [(*b, "lying", "a.mp4") for b in BOUTS[:4]] + [(*b, "lying", "b") for b in BOUTS[8:]]
    export(tmp_path / "a.csv", bouts, shift=UNIX, players="14400;14400")
    assert counts(tmp_path, zone=ZONE) == expected([1, 2, 8, 9])


@pytest.mark.parametrize("coded", [{}, {"coded": LENGTH}])
@pytest.mark.parametrize(
    ("kept", "hours"),
    [
        (BOUTS[4:], range(4, 12)),  # from 11:46, too late for that hour to count
        (BOUTS[10:], range(9, 12)),  # from 17:16
        (BOUTS[:5], range(4)),
        (BOUTS[:2] + BOUTS[9:], [0, 8, 9, 10, 11]),
    ],
)
def test_parts_of_a_video_that_were_not_coded_give_no_counts(tmp_path, kept, hours, coded):
    export(tmp_path / "a.csv", kept, **coded)
    assert counts(tmp_path) == expected(hours, kept)
    assert "seemingly not coded" in read(tmp_path).notes[0]


def test_other_behaviours_show_that_a_long_stand_was_coded(tmp_path):
    export(tmp_path / "a.csv", [(600, 900, "eating"), *BOUTS[4:]])
    assert counts(tmp_path) == expected(bouts=BOUTS[4:])


def test_the_export_of_an_interval_ends_with_its_events(tmp_path):
    export(tmp_path / "a.csv", BOUTS[2:], coded=BOUTS[-1][1] - BOUTS[0][0])
    assert counts(tmp_path) == expected(range(2, 10))


def test_a_state_that_lacks_its_first_or_last_mark_was_not_watched(tmp_path):
    export(file := tmp_path / "a.csv", form="tabular")
    header, _, *middle, _ = file.read_text().splitlines()
    file.write_text("\n".join([header, *middle]))
    assert counts(tmp_path) == expected(range(1, 10))


def test_marks_are_paired_by_their_modifiers(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Observation id,Observation date,Media duration (s),Subject,Behavior,Modifier #1,"
        "Behavior type,Time\n"
        + "".join(
            f"pen,{DATE},3600,Daisy,lying,{mark}\n"
            for mark in ["left,START,100", "right,START,900", "left,STOP,901", "right,STOP,2000"]
        )
    )
    assert counts(tmp_path) == {0: 2}


@pytest.mark.parametrize("form", ["aggregated", "tabular"])
@pytest.mark.parametrize("lost", [0, 5])
def test_a_file_for_each_observation_gives_the_hours_of_one_file(tmp_path, form, lost):
    cuts = [0, 2.25 * HOUR, 7.5 * HOUR, LENGTH]
    for number, (begin, end) in enumerate(pairwise(cuts)):
        bouts = [(max(a, begin) - begin, min(b, end - lost) - begin) for a, b in BOUTS]
        details = {"date": DATE + pd.Timedelta(seconds=begin), "length": end - lost - begin}
        own = [(a, b) for a, b in bouts if a < b]
        export(tmp_path / f"{9 - number}.csv", own, form=form, name=number, **details)
    assert counts(tmp_path) == expected(range(11 if lost else 12))


def test_a_file_in_which_the_cow_only_stood(tmp_path):
    export(tmp_path / "a.csv", [(0, HOUR, "lying")], length=HOUR)
    later = DATE + pd.Timedelta(hours=1)
    export(tmp_path / "b.csv", [(0, HOUR, "standing")], date=later, length=HOUR)
    assert counts(tmp_path) == {0: 0, 1: 1}


def test_an_observation_exported_twice_counts_once_and_two_that_differ_are_refused(tmp_path):
    export(tmp_path / "a.csv")
    export(tmp_path / "b.csv", form="tabular")
    assert counts(tmp_path) == expected()
    export(tmp_path / "b.csv", date=DATE + pd.Timedelta(hours=3))
    assert "two records of Daisy overlap in time" in problem(tmp_path)


def test_daily_videos_from_midnight(tmp_path):
    for day in range(3):
        export(tmp_path / f"{day}.csv", name=day, date=DATE.normalize() + pd.Timedelta(days=day))
    header, *_ = (tmp_path / "0.csv").read_text().splitlines()
    rows = [row for file in tmp_path.iterdir() for row in file.read_text().splitlines()[1:]]
    (tmp_path / "postures.csv").write_text("\n".join([header, *rows]))
    assert list(counts(tmp_path).values()) == list(expected().values()) * 3


@pytest.mark.parametrize("missing", ["", "NA", "n/a", "NaN", "-"])
def test_missing_values_in_any_spelling(tmp_path, missing):
    export(file := tmp_path / "a.csv", cow=missing, coded=missing)
    file.write_text(file.read_text().replace("Media file,0,", f"Media file,{missing},"))
    assert counts(tmp_path) == expected()
    assert set(read(tmp_path).tables["postures"]["cow"]) == {"pen"}


@pytest.mark.parametrize(
    "change",
    [("lying", "Lying."), ("lying", "ｌｙｉｎｇ"), (f",{LENGTH},", ",NA,"), (" (s)", "（s）")],
)
def test_one_cell_that_is_spelt_otherwise_changes_nothing(tmp_path, change):
    export(file := tmp_path / "a.csv", form="tabular", offset=HOUR)
    file.write_text(file.read_text().replace(*change, 1), encoding="utf-8")
    assert counts(tmp_path) == expected()


def test_pictures_without_times_are_refused(tmp_path):
    export(file := tmp_path / "a.csv", [(400, 1300)])
    file.write_text(file.read_text().replace("400,1300", "NA,NA"))
    assert "holds no time" in problem(tmp_path)


def test_the_keys_reach_the_reader(tmp_path):
    export(file := tmp_path / "a.csv", year=2023, offset=8 * HOUR)
    text = file.read_text().replace("Subject,Behavior,", "Kuh,Verhalten,")
    file.write_text(text.replace("Start (s)", "Beginn"))
    (tmp_path / "calvings.csv").write_text("Kuh,calving_time\nDaisy,2024-05-14 19:30\n")
    names = {"cow": "Kuh", "behavior": "Verhalten", "start": "Beginn"}
    words = [f"data.columns.{ours}={theirs}" for ours, theirs in names.items()]
    found = check("study=calving", f"data.path={tmp_path}", "data.event_times=time_of_day", *words)
    assert found.tables["postures"]["posture_changes"].tolist() == list(expected().values())


def test_a_point_event_is_no_sign_of_standing_where_standing_is_scored(tmp_path):
    states = [(0, 0, "kick"), (50, 1.5 * HOUR, "lying"), (1.5 * HOUR + 20, 2 * HOUR, "standing")]
    export(tmp_path / "a.csv", states, length=2 * HOUR)
    assert counts(tmp_path) == {1: 1}


@pytest.mark.parametrize(("year", "form"), [(2021, "tabular"), (2024, "aggregated")])
def test_a_subject_spelt_in_two_ways_is_refused(tmp_path, year, form):
    export(file := tmp_path / "a.csv", year=year, form=form)
    file.write_text(file.read_text().replace("Daisy", "daisy", 1))
    assert "'Daisy' and 'daisy'" in problem(tmp_path)

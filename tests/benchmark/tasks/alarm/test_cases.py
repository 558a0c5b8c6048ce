"""Labels, splits and thresholds, against brute force."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replications.benchmark.events import alarm_measures
from replications.benchmark.tasks.alarm.baselines import Ewma, auc
from replications.benchmark.tasks.alarm.cases import cases_of
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.benchmark.tasks.alarm.threshold import MOST_QUIET_TIME, Thresholds
from replications.common.data import Data
from replications.common.errors import UserError
from synthetic.alarm import generate

START, HOUR = pd.Timestamp("1969-12-30"), pd.Timedelta(hours=1)


@given(st.integers(0, 10**6), st.sampled_from([2, 24]), st.integers(1, 5), st.integers(1, 7))
def test_labels_follow_the_rule(seed, hours, history, half_steps):
    rng, step = np.random.default_rng(seed), hours * HOUR
    horizon = half_steps * step / 2
    rows = [(unit, START + n * step) for unit in "abc" for n in range(40) if rng.random() < 0.75]
    series = pd.DataFrame(rows, columns=["unit", "time"]).assign(x=rng.normal(size=len(rows)))
    # On and between the steps' edges, outside the records, and of a unit that has no rows.
    events = pd.DataFrame(
        {"unit": rng.choice(list("abz"), 12), "time": START + rng.integers(-4, 90, 12) * step / 2}
    )
    keys = {"step": f"{hours}h", "history": f"{history * hours}h", "horizon": f"{horizon / HOUR}h"}
    cases = cases_of(Data({"series": series, "events": events}), AlarmSettings(**keys))

    expected, warned, before = {}, set(), None
    for unit, time in rows:
        if not before or before[0] != unit or time - before[1] > (history + 1) * step:
            began = time
        before, known_at = (unit, time), time + step
        own = list(events["time"][events["unit"] == unit])
        if known_at - began >= history * step and not any(time <= at < known_at for at in own):
            near = {(unit, at) for at in own if known_at <= at < known_at + horizon}
            expected[unit, known_at], warned = bool(near), warned | near
    found = zip(cases.series.units[cases.unit], pd.to_datetime(cases.known_at), strict=True)
    assert dict(zip(found, cases.truth, strict=True)) == expected
    assert set(zip(cases.events["unit"], cases.events["time"], strict=True)) == warned


def test_events_that_cannot_be_used_are_told(posed):
    tables = generate(units=12, days=6, events_per_unit=2)
    more = {"unit": ["cow999", "cow001", "cow002"], "kind": ["illness", "illness", "Lameness"]}
    times = pd.to_datetime(["2025-03-07", "2031-01-01", "2025-03-07"])
    tables["events"] = pd.concat([pd.DataFrame(more | {"time": times}), tables["events"]])
    told = " ".join(posed(tables, event="ILLNESS").notes)
    assert "not in series.csv are left out: 1 (cow999)" in told
    assert "cow001 on 2031-01-01" in told
    assert "other kinds count as no event: 1" in told
    with pytest.raises(UserError, match=r"no heat\. Its kinds are: illness, Lameness"):
        posed(tables, event="heat")


@pytest.mark.parametrize(
    ("units", "keys", "message"),
    [
        (4, {}, "needs 5 cows with an event that can be warned of, and there are 4"),
        (9, {"history": "30d"}, "there are 0(?s:.*)no record as long as the history of 30 days"),
        (9, {"horizon": "9d"}, "needs 5 cows with quiet time, and there are 0"),
        (9, {"hold_out": "time"}, "12 events that can be warned of are needed, and there are 9"),
        (20, {"hold_out": "time", "horizon": "1d"}, "must be spread over the calendar"),
        (9, {"hold_out": "group", "group": "farm"}, "3 of them need an event .* 2 have one"),
    ],
)
def test_too_little_is_refused_with_the_number_needed(posed, units, keys, message):
    tables = generate(units=units, days=3, aligned=True)
    tables["units"]["farm"] = np.arange(units) % 2
    with pytest.raises(UserError, match=message):
        posed(tables, **keys)


@pytest.mark.parametrize("hold_out", ["unit", "group", "time"])
def test_nothing_that_is_held_out_sets_a_score_or_an_alarm(posed, held_out, hold_out):
    tables = generate(units=18, days=12, step_hours=6, events_per_unit=3)
    keys = {"hold_out": hold_out, "history": "2d", "folds": 3, "false_alarms": 20}
    task = posed(tables, **keys)
    first = held_out(task, ewma=Ewma())
    assert first["alarm"].any()

    shuffled = {name: table.sample(frac=1, random_state=0) for name, table in tables.items()}
    pd.testing.assert_frame_equal(held_out(posed(shuffled, **keys), ewma=Ewma()), first)

    part = task.split.part
    if hold_out != "time":
        whole = task.cases.unit if hold_out == "unit" else task.clusters[task.cases.unit]
        assert (pd.Series(part).groupby(whole).nunique() == 1).all()
    # Other answers in one tested part, and in time also all that is not settled by its start.
    hidden = (part == 2) | ~task.split.settled(task.cases, 2)
    if hold_out == "time":
        start = task.split.starts[2]
        assert hidden[task.cases.known_at + np.timedelta64(12, "h") > start].all()
    task.cases.truth[hidden] ^= True
    again, own = held_out(replace(task), ewma=Ewma()), part[task.tested] == 2
    columns = ["prediction", "alarm", "rings_at"]
    pd.testing.assert_frame_equal(again.loc[own, columns], first.loc[own, columns])
    assert not again["prediction"].equals(first["prediction"])


def test_diagnostics_of_very_many_cases_keep_all_warning_time(posed, held_out, monkeypatch):
    monkeypatch.setattr("replications.benchmark.tasks.alarm.problem._MOST_DIAGNOSED", 300)
    task = posed(generate(units=18, days=12, step_hours=6, events_per_unit=3), folds=3)
    whole, some = (held_out(own, ewma=Ewma()) for own in (task, task.with_inputs(task.inputs)))
    assert len(some) < 0.7 * len(whole)
    assert some["truth"].sum() == whole["truth"].sum()
    pd.testing.assert_frame_equal(some, whole[task.diagnosed][list(some)].reset_index(drop=True))
    assert f"score {len(some)} rows" in " ".join(task.notes)


def test_a_lesson_knows_of_no_event_after_its_period(posed):
    task = posed(generate(units=18, days=12, events_per_unit=3), hold_out="time")
    start, horizon = task.split.starts[2], task.cases.horizon.hours
    rows, outcomes = task.lesson(task.split.settled(task.cases, 2), start)
    hours_left = (start - task.cases.series.known_at[rows]) / np.timedelta64(1, "h")
    known = np.isfinite(outcomes.lead)
    assert (known & ~outcomes.truth).any()
    assert (horizon * outcomes.lead[known] < hours_left[known]).all()
    assert ((outcomes.lead < 1) == outcomes.truth).all()


def test_matching_leaves_age_no_signal(posed):
    tables = generate(units=60, days=20, step_hours=24, events_per_unit=0)
    series, late = tables["series"], np.random.default_rng(0).integers(12, 20, 40)
    series["age"] = series.groupby("unit").cumcount()
    times = series["time"].min() + pd.to_timedelta(late, unit="D")
    tables["events"] = pd.DataFrame({"unit": series["unit"].unique()[:40], "time": times})
    plain, matched = (posed(tables, history="4d", match=match).cases for match in (None, "age"))
    assert auc(plain.truth, plain.series.age[plain.rows]) > 0.6
    assert auc(matched.truth, matched.series.age[matched.rows]) == pytest.approx(0.5)
    assert matched.truth.sum() > 0.7 * plain.truth.sum()
    assert "age" not in matched.series.sensors


@given(st.integers(0, 10**6), st.sampled_from([1, 5, 12, 100]))
def test_the_threshold_is_the_lowest_that_keeps_the_rate(seed, rate):
    rng = np.random.default_rng(seed)
    record, day = np.divmod(np.arange(90), 30)
    event_at = rng.integers(3, 30, 3)
    truth = (day <= event_at[record]) & (day > event_at[record] - 3)
    scores = (rng.normal(size=90).cumsum() / 3 + rng.normal(size=90) + truth).round(1)
    rows = pd.DataFrame({"unit": record, "time": START + 24 * HOUR * day, "truth": truth})
    events = pd.DataFrame({"unit": range(3), "time": START + 24 * HOUR * event_at})
    watch = alarm_measures.Barn(events, 24, 72).watch(rows)[0]

    expected = np.inf
    for level in np.unique(scores)[::-1]:
        false = next(alarm_measures._counts(watch, scores >= level, [0])).false.sum()
        if (
            100 * false / (~truth).sum() > rate
            or (scores >= level)[~truth].mean() > MOST_QUIET_TIME
        ):
            break
        expected = level
    thresholds = Thresholds.of(scores, truth, record, 24)
    assert thresholds.at(rate) == expected
    assert ((thresholds.rings_at(scores) <= rate) == (scores >= expected)).all()

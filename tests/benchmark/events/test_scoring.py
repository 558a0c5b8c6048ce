import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from replications.benchmark.events import alarm_measures
from replications.benchmark.events.scoring import Events


def watched(scored, rings, events):
    """Hourly intervals that are known at hours 1, 2, …, with two hours of warning."""
    known, truth = np.arange(1, scored.shape[1] + 1), np.zeros(scored.shape, bool)
    for r, at in events:
        truth[r] |= (at - known >= 0) & (at - known < 2)
    unit, column = np.nonzero(scored)
    rows = pd.DataFrame({"unit": unit, "time": pd.to_datetime(known[column], unit="h")})
    rows = rows.assign(truth=truth[scored], prediction=0.0, alarm=rings[scored])
    events = pd.DataFrame([*events, (0, -9), (0, 99), (-1, 5)], columns=["unit", "time"])
    events["time"] = pd.to_datetime(events["time"], unit="h")
    return rows, Events("pens", barn=alarm_measures.Barn(events, 1, 2))


@given(st.integers(0, 10_000))
def test_alarm_measures_against_a_walk_through_each_alarm(seed):
    rng = np.random.default_rng(seed)
    scored, rings = rng.random((3, 15)) < 0.85, rng.random((3, 15)) < 0.45
    events = [(0, 6), (0, 7), (0, 15), (2, 4)]
    scored[0, 5] = True
    rows, kind = watched(scored, rings, events)
    truth = rows["truth"]
    rate = truth.sum() / (truth.sum() + 3 * (~truth).sum())
    alarms = []
    for r in range(3):
        hours = np.flatnonzero(scored[r]) + 1
        runs = itertools.groupby(hours, key=lambda hour, r=r: rings[r, hour - 1])
        alarms += [(r, list(run)) for ringing, run in runs if ringing]

    def warning(record, at):
        return [run for r, run in alarms if r == record and {at - 1, at} & set(run)]

    leads = [at - runs[0][0] for r, at in events if (runs := warning(r, at))]
    true = len({(r, run[0]) for r, at in events for run in warning(r, at)})
    scorable = sum(scored[r, at - 2 : at].any() for r, at in events)
    found = replace(kind, barn=kind.barn._replace(rate=rate)).measure(
        rows.sample(frac=1, random_state=seed)
    )
    expected = [
        len(leads) / scorable,
        2400 * (len(alarms) - true) / (~truth).sum(),
        true / (true + 3 * (len(alarms) - true)),
        np.mean(leads) if leads else np.nan,
    ]
    assert [found[m].value for m in alarm_measures.MEASURES] == pytest.approx(expected, nan_ok=True)


def test_alarms_at_random_score_their_chance_level():
    scored = np.ones((2000, 30), dtype=bool)
    rings = np.random.default_rng(0).random((2000, 10)).repeat(3, axis=1) < 0.2
    rows, kind = watched(scored, rings, [(r, 10 + r % 20) for r in range(2000)])
    found = kind.measure(rows)
    for name in alarm_measures.MEASURES:
        assert found[name].value == pytest.approx(found[f"{name}_by_chance"].value, rel=0.1)


def test_an_alarm_ends_with_its_record():
    rows, kind = watched(np.ones((2, 4), bool), np.ones((2, 4), bool), [(1, 4)])
    barn = kind.barn._replace(events=kind.barn.events.rename(columns={"unit": "record"}))
    found = replace(kind, barn=barn).measure(rows.assign(record=rows["unit"], unit="cow"))
    assert (found["predictive_value"].value, found["lead_hours"].value) == (0.5, 3)


def test_scores_and_pairs_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    cases = pd.DataFrame({"unit": np.arange(400) % 20, "truth": 1.0 * (rng.random(400) < 0.3)})
    runs = {
        (method, seed): gap * cases["truth"] + rng.normal(size=400)
        for method, seed, gap in [("weak", 1, 0.2), ("strong", 1, 2), ("strong", 2, 2)]
    }
    rows = pd.concat(
        cases.assign(method=method, seed_number=seed, prediction=said, alarm=said > 1)
        for (method, seed), said in runs.items()
    ).assign(protocol="leak_free", task="any")
    kind, truth = Events("pens"), cases["truth"]
    found = kind.scores(rows).set_index(["method", "metric"])["value"]
    for name, of in {
        "auc": lambda said: metrics.roc_auc_score(truth, said),
        "sensitivity": lambda said: metrics.recall_score(truth, said > 1),
        "specificity": lambda said: metrics.recall_score(truth, said > 1, pos_label=0),
        "precision": lambda said: metrics.precision_score(truth, said > 1),
    }.items():
        expected = np.mean([of(runs["strong", seed]) for seed in (1, 2)])
        assert found["strong", name] == pytest.approx(expected)
        if name != "precision":
            assert kind.paired(rows, name).values["strong"] == pytest.approx(expected)
    assert kind.paired(rows).difference("strong", "weak").p < 0.05

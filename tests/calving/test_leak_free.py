from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replications.benchmark.run import Run
from replications.calving import leak_free
from replications.calving.alarms import (
    LevelFilter,
    PoissonFilter,
    TrailingSum,
    best_threshold,
    fit_with_threshold,
)
from replications.calving.challenger import OwnBaseline
from replications.calving.data import align
from replications.calving.records import Records, labelled_windows
from replications.calving.report import fair_report
from replications.calving.study import STUDY
from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.suite.run import run

METHODS = {"hmm": LevelFilter(), "poisson_hmm": PoissonFilter(), "trailing_sum": TrailingSum()}


def herd(**settings):
    return align(Data(STUDY.generate(**settings)), 72, 12)[0]


def fair_test(records, methods=METHODS):
    run = Run(Data({}), None, methods, "fast", 0, Runner())
    return leak_free.fair_test(leak_free.HeldOutCows(records, 24, folds=5), methods, 5, run)


@pytest.mark.parametrize("method", METHODS.values())
def test_a_cows_later_counts_change_none_of_her_earlier_alarms(method):
    records = herd(cows=8, missing=0.1)
    counts = records.counts.copy()
    counts[3, 60:] += 30
    before, after = (
        leak_free.hold_out(method, r, 24, np.arange(8))
        for r in (records, replace(records, counts=counts))
    )
    np.testing.assert_array_equal(before.scores[3, :60], after.scores[3, :60])
    np.testing.assert_array_equal(before.alarms[3, :60], after.alarms[3, :60])
    assert np.nanmean(after.scores[3, 60:]) > np.nanmean(before.scores[3, 60:])


@pytest.mark.parametrize("method", METHODS.values())
def test_a_score_does_not_depend_on_when_recording_began(method):
    records = herd(cows=8)
    counts = records.counts.copy()
    counts[3, :30] = np.nan
    whole, late = (
        leak_free.hold_out(method, r, 24, np.arange(8)).scores[3]
        for r in (records, replace(records, counts=counts))
    )
    assert np.isnan(late[:53]).all()
    np.testing.assert_array_equal(late[53:], whole[53:])


def test_shuffled_counts_score_at_chance_while_the_clock_does_not():
    result = fair_test(herd(cows=200, effect=5))
    assert result.clock_auc.value > 0.9
    for name in METHODS:
        assert result.metrics[name]["auc"].low > 0.525
        assert result.shuffled[name].value == pytest.approx(0.5, abs=0.025)


def test_without_an_effect_nothing_beats_chance():
    for metrics in fair_test(herd(cows=300, effect=0)).metrics.values():
        assert metrics["auc"].value == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("method", [LevelFilter(), PoissonFilter(), OwnBaseline()])
@pytest.mark.parametrize("factor", [0.5, 0.73, 1.46, 2])
@pytest.mark.parametrize("whole", [False, True])
def test_a_scaled_sensor_gives_about_the_same_alarms(method, factor, whole):
    windows, calving = labelled_windows(herd(seed=1, cows=100), 24)
    fitted, threshold = fit_with_threshold(method, herd(), 24)
    scaled = (factor * windows).round() if whole else factor * windows
    before, after = (fitted.score(w) >= threshold for w in (windows, scaled))
    assert after[calving].mean() == pytest.approx(before[calving].mean(), abs=0.1)
    assert 1 / 1.5 < after[~calving].mean() / before[~calving].mean() < 1.5


def test_a_method_that_reads_the_gaps_is_flagged_on_shuffled_counts():
    class Gaps(TrailingSum):
        def score(self, windows):
            return np.isnan(windows).sum(axis=1)

    records = herd()
    records.counts[:, 59] = np.nan
    fair = fair_test(records, {"gaps": Gaps(), "sum": TrailingSum()})
    told = fair_report.finding(fair)
    assert told.count("Do not trust") == told.count("Do not trust the score of gaps") == 1


def test_records_shorter_than_the_window_get_no_fair_test():
    assert fair_test(herd(hours=30)) is None


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=30))
def test_the_threshold_is_the_lowest_that_keeps_the_specificity(rows):
    truth, scores = map(np.array, zip((True, 3), (False, 2), *rows, strict=True))
    allowed = [score for score in scores if 10 * (scores[~truth] >= score).sum() <= (~truth).sum()]
    assert best_threshold(truth, scores.astype(float)) == min(allowed, default=np.inf)


def test_measures_by_hand():
    records = Records.from_counts(np.ones((2, 12)), step_hours=2, calving_hours=6)
    alarms = np.array([[1, 1, 0, 1, 0, 0, 0, 0, 1, 1, 0, 1], [0] * 12], dtype=bool)
    records.counts[0, 2] = np.nan  # a gap, which does not end the first run of alarms
    test = leak_free.HeldOutCows(records, trailing_hours=2, folds=2)
    metrics = test.kind.measure(test.rows("mine", leak_free.HeldOut(1.0 * alarms, alarms)))
    expected = {
        "auc": (2 / 6 + 13 / 17) / 2,
        "sensitivity": 2 / 6,
        "specificity": 13 / 17,
        "precision": 2 / 6,
        "false_alarms_per_cow_day": 1 / (34 / 24),
        "calvings_warned": 1 / 2,
        "lead_hours": 6,  # from the onset of the alarm that runs on into the last 6 h
        "predictive_value": 2 / (2 + 1 * (14 * 24 - 6) / 17),
    }
    assert {name: metrics[name].value for name in expected} == pytest.approx(expected)


def test_the_other_herd(third_party, tmp_path):
    source = pd.read_csv(third_party("DATA", "borchers2017") / "hour.csv").dropna(how="all")
    outcome = run("study=calving", "data=borchers2017", "parallel.jobs=1", f"out={tmp_path}/out")
    assert outcome.article.data_notes[0].startswith(f"42 calvings of 37 cows, with {len(source):,}")
    auc = outcome.article.scores.query("metric == 'auc'").set_index(["protocol", "method"])
    assert auc.loc[("leak_free", "hmm"), "low"] > 0.5
    assert list(auc.xs("shuffled")["value"]) == pytest.approx([0.5] * 5, abs=0.03)
    # The trailing sum is one bin here, so it must be the file's own count at that hour.
    fair = outcome.article.predictions.query("protocol == 'leak_free'")
    rows = fair.query("method == 'trailing_sum' and truth == 1")
    assert rows["prediction"].sum() == 2 * source.query("hoursbefore > -12")["lyingbouts"].sum()

from itertools import product
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from replications.learners.classifiers import Activation
from replications.tail_biting import ann, ensemble, protocol, roc, windows
from replications.tail_biting.ensemble import Member
from replications.tail_biting.herd import SOURCES
from replications.tail_biting.report import printed
from replications.tail_biting.report.arithmetic import arithmetic
from replications.tail_biting.report.printed import Detections

scores = st.lists(st.integers(0, 200), min_size=1, max_size=30).map(lambda x: np.array(x) / 200)


@given(scores, scores)
def test_rank_auc_equals_scikit_learns(events, quiet):
    truth = np.arange(len(events) + len(quiet)) < len(events)
    assert roc.rank_auc(events, quiet) == pytest.approx(roc_auc_score(truth, [*events, *quiet]))


@given(scores, scores)
def test_thresholds_are_the_lowest_of_the_best(events, quiet):
    tried = [roc.at(events, quiet, step / 100) for step in range(1, 101)]
    assert roc.most_accurate(events, quiet) == max(tried, key=lambda a: a.accuracy)
    best = max(tried, key=lambda a: round(a.sensitivity + a.specificity, 9))
    assert roc.best_sum(events, quiet) == best


def test_the_papers_auc_averages_ties_and_stops_short_of_the_corners():
    # Above 0.2, specificity is 0.5, and sensitivity is 1 for 30 thresholds and 0.5 for 50.
    found = roc.paper_auc(np.array([0.5, 1.0]), np.array([0.2, 1.0]))
    assert found == pytest.approx(0.5 * (1 + 55 / 80) / 2)


def test_a_curve_of_one_specificity_has_an_undefined_area():
    found = roc.performance(np.array([0.5, 0.9]), np.array([0.001, 0.002]))
    assert np.isnan(found[:3]).all()
    assert found.rank_auc == 1


def test_all_25_printed_intervals_come_out():
    rows = [*printed.table1().itertuples(), *printed.table3().itertuples()]
    assert len(rows) == 25
    for row in rows:
        found = roc.hanley_mcneil(row.auc, row.events, row.quiet)
        assert found == pytest.approx((row.ci_low, row.ci_high), abs=0.001)


def test_the_printed_numbers_that_disagree():
    assert {claim.id for claim in arithmetic() if claim.verdict == "differs"} == {
        *("table1_alarm_errors", "table3_specificities")
    }
    agreeing = {claim.id: claim.replicated for claim in arithmetic()}
    assert (agreeing["table1_alarm_errors"], agreeing["table3_specificities"]) == (
        "10 agree",
        "11 agree",
    )


def test_random_alarms_catch_fewer_events_in_runs(published_herd):
    found = Detections.printed(printed.FOUR_SENSORS)
    assert found.p(found.independent) == pytest.approx(0.16, abs=0.005)
    noise = np.random.default_rng(0).random(published_herd.bitten.shape)
    alike = noise[:, :1] + noise / 1e9
    for scores, share in ((noise, found.independent), (alike, found.rate)):
        starts = [protocol.day_level(scores, published_herd)]
        assert found.in_runs(starts) == pytest.approx(share, abs=0.02)


def test_the_interval_over_starts_adds_their_variance():
    starts = [roc.Performance(auc, auc - 0.1, auc + 0.1, auc, None) for auc in (0.6, 0.8, np.nan)]
    margin = np.hypot(0.1, 1.96 * 0.02**0.5)
    assert protocol.mean_auc(starts)[:3] == pytest.approx((0.7, 0.7 - margin, 0.7 + margin))
    assert protocol.over_starts(start.auc for start in starts)[:3] == pytest.approx((0.7, 0.6, 0.8))


def test_a_restart_from_the_same_seed_is_the_same_network():
    rng = np.random.default_rng(0)
    pairs, days = rng.normal(size=(8, 2, 3, 12)), rng.normal(size=(3, 5, 12))
    search = ann.Search(ann.architectures(["Maxout"], [1]), 2, "fast")
    pens = {ann.NO_FOLD: np.array([True, False, True])}
    network = ann.develop(pairs, np.arange(8) % 2, days, pens, search, 0)
    same, other = ann.restart(network, days, search, [network.problem.seed, 1])
    np.testing.assert_array_equal(same.daily, network.daily)
    assert same.training == network.training
    assert np.nanmax(np.abs(other.daily - network.daily)) > 0.01


def test_fitting_returns_table_2(published_herd):
    assert printed.table2_agreement(ensemble.fit_fixed(published_herd, ~published_herd.test)) == 80
    assert (
        printed.table2_agreement(ensemble.fit_fixed(published_herd, published_herd.batch > 0)) < 10
    )
    by_week, by_risk = printed.events_behind_table2()
    np.testing.assert_allclose(by_week, [12, 9, 13, 9, 11, 7, 1, 2, 4, 3], atol=0.01)
    np.testing.assert_allclose(by_risk, [48, 50, 45], atol=0.01)


def test_the_grids():
    full, shared = (ann.architectures(get_args(Activation), [1, 2], s) for s in (False, True))
    assert (len(set(full)), len(set(shared))) == (48, 24)
    seconds = {8: (5, 8, 11), 12: (8, 12, 16), 16: (11, 16, 21)}
    sizes = {(a,) for a in seconds} | {(a, b) for a in seconds for b in seconds[a]}
    assert {architecture.hidden for architecture in full} == sizes
    assert full[0] == ("Rectifier", (8,))


def test_the_ensemble_equals_bayes_rule_on_the_joint_table():
    alarms = np.array(list(product([0.0, 1.0], repeat=2)))
    members = {
        "wf": Member(np.full(4, 0.3), 0.5, 0.6, 0.6),
        "af": Member(alarms[:, 0], 0.5, 0.8, 0.7),
        "fixed": Member(alarms[:, 1], 1.0, 0.9, 0.4),
    }
    bitten = 0.3 * np.outer([0.2, 0.8], [0.1, 0.9]).ravel()
    spared = 0.7 * np.outer([0.7, 0.3], [0.4, 0.6]).ravel()
    np.testing.assert_allclose(
        ensemble.posterior(members, "wf+af+fixed"), bitten / (bitten + spared)
    )


def test_a_perfect_member_gives_a_number_and_a_missing_one_none():
    found = ensemble.update(np.array([1.0, 0.5]), Member(np.array([0.0, np.nan]), 0.5, 1.0, 1.0))
    np.testing.assert_array_equal(found, [1, np.nan])


def test_the_combinations():
    every = ensemble.every_combination(SOURCES)
    assert len(set(every)) == 128
    assert ensemble.day_level_combinations(SOURCES) == list(printed.table3().index)
    assert ensemble.day_level_combinations(["ptslatted"]) == ["ptslatted", "ptslatted+fixed"]


def test_controls_are_matched_and_event_free(published_herd):
    herd = published_herd
    (first, second), test = ann.match(herd, 5, seed=0)[0]
    for cases in (first, second, test):
        own = np.maximum.accumulate(np.where(cases.event, np.arange(len(cases.pen)), 0))
        for fact in (herd.batch, herd.straw, herd.crowded):
            assert (fact[cases.pen] == fact[cases.pen[own]]).all()
        assert (cases.day == herd.bitten.argmax(axis=1)[cases.pen[own]]).all()
        assert (herd.bitten[cases.pen].any(axis=1) == cases.event).all()
        assert (herd.test[cases.pen] == (cases is test)).all()
    assert (first.pen != second.pen)[~first.event].mean() > 0.8
    assert set(np.diff(np.flatnonzero([*test.event, True])) - 1) <= {4, 5}


def test_windows_on_one_pen():
    daily = np.array([[1, 2, 9, np.nan, 3, 4, 5, 6, 7, 8.0]])
    events = np.arange(10)[None] == 5
    assert [list(side) for side in windows.as_published(daily, events).sides] == [
        [9],
        [1, 2, 4, 5, 6, 7, 8],
    ]
    assert [list(side) for side in windows.equal(daily, events).sides] == [[], [6, 7, 8]]
    assert list(windows.equal(np.nan_to_num(daily), events).sides[0]) == [9]


def test_noise_scores_three_quarters_as_published_and_a_half_with_equal_windows():
    rng = np.random.default_rng(0)
    noise, events = rng.random((2000, 70)), rng.random((2000, 70)) < 0.01
    assert roc.rank_auc(*windows.as_published(noise, events).sides) == pytest.approx(0.75, abs=0.02)
    assert roc.rank_auc(*windows.by_chance(noise)) == pytest.approx(0.75, abs=0.01)
    assert roc.rank_auc(*windows.equal(noise, events).sides) == pytest.approx(0.5, abs=0.02)


def test_table_4_counts_an_oracles_alarms(published_herd):
    herd = published_herd
    oracle = np.where(herd.test[:, None], 0.9 * windows.shifted(herd.bitten, -2) + 0.05, np.nan)
    found = protocol.day_level(oracle, herd)
    assert found.alarms["tail_biting", "day-3:day-1"] == (14, 14)
    assert found.alarms["tail_biting", "no_event"][0] == 0
    assert found.performance.best.quiet == 32 * 70 - 3 * 14

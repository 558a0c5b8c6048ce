"""The shared parts of `predict`: health, level, bounds and probabilities."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from replications.benchmark import prediction
from replications.benchmark.events import probability
from replications.benchmark.events.alarm_measures import Words
from replications.benchmark.events.predict import alarms_found
from replications.common.intervals import Estimate
from replications.common.safeguards import bounds, health, level


def test_the_bound_holds_95_percent_of_new_errors_even_from_few():
    errors = np.random.default_rng(0).exponential(size=(4000, 20))
    covered = np.mean([row[-1] <= bounds.error_bound(row[:-1]) for row in errors])
    assert covered == pytest.approx(0.95, abs=0.012)
    assert np.isnan(bounds.error_bound(errors[0, :18]))


def test_running_limits_use_only_errors_that_were_known_and_hold_95_percent():
    errors = np.random.default_rng(0).exponential(size=6000) * np.repeat([1, 5], 3000)
    errors[100:150] = np.nan
    low, high = bounds.running_limits(errors, delay=24, memory=500)
    assert np.isnan(low[: 38 + 24]).all() and (low[62], high[62]) == (
        min(errors[:39]),
        max(errors[:39]),
    )
    for settled in (slice(600, 3000), slice(3600, None)):
        assert ((low <= errors) & (errors <= high))[settled].mean() == pytest.approx(
            0.95, abs=0.012
        )


@given(
    st.lists(
        st.lists(st.sampled_from([0, 0, 1, 1, 2, np.nan]), min_size=12, max_size=12),
        min_size=1,
        max_size=3,
    )
)
def test_health_against_counting_each_stretch(rows):
    expected = np.full((len(rows), 12), health.State.SILENT)
    for unit, row in enumerate(rows):
        read = [(place, value) for place, value in enumerate(row) if not np.isnan(value)]
        for value, stretch in itertools.groupby(read, key=lambda pair: pair[1]):
            places = [place for place, _ in stretch]
            zero, stuck = value == 0 and len(places) >= 3, len(places) >= 4
            expected[unit, places] = health.State.ZERO if zero else health.State.STUCK * stuck
    units, limits = np.arange(len(rows))[:, None], health.Limits(6, 7, repeats=2)
    np.testing.assert_array_equal(health.states(np.array(rows, float), units, 2, limits), expected)


def test_a_day_is_judged_by_the_days_before_it_in_any_unit():
    hourly = np.random.default_rng(0).gamma(3, size=(2, 24 * 10))
    hourly[1, 5] = np.nan
    relative = level.against_earlier_days(hourly, 7)
    before = hourly[0, 24 : 24 * 8]
    assert relative[0, 24 * 8 + 3] == pytest.approx(
        (hourly[0, 195] - before.mean()) / before.std(ddof=1)
    )
    assert np.isnan(relative).sum(axis=1).tolist() == [24, 48]
    np.testing.assert_allclose(level.against_earlier_days(0.26 * hourly + 32, 7), relative)


def test_a_fixed_limit_tolerates_little_and_a_ratio_anything():
    rng = np.random.default_rng(0)
    truth = np.arange(4000) < 1000
    counts = rng.gamma(10, size=4000) * (1 + truth)
    assert level.tolerance(lambda by: by * counts > 14, truth) == pytest.approx((1 / 1.15, 1.15))
    assert level.tolerance(lambda by: by * counts > 14 * by, truth) == (0, np.inf)


def test_probabilities_recover_the_true_ones_on_any_scale():
    rng = np.random.default_rng(0)
    risk, new = rng.normal(size=20_000), np.array([-1.0, 0, 1.5, np.nan])
    truth = rng.random(len(risk)) < special.expit(2 * risk - 1)
    said = probability.curve(np.exp(3 * risk), truth, 1)(np.exp(3 * new))
    np.testing.assert_allclose(said, special.expit(2 * new - 1), atol=0.02)


def test_probabilities_from_records_picked_for_their_events_hold_at_the_stated_rate():
    rng = np.random.default_rng(0)
    truth = np.arange(20_000) % 4 == 0
    scores, new = rng.normal(size=len(truth)) + 1.5 * truth, np.array([0.0, 1, 2.5])
    weight = probability.quiet_weight(truth, 0.03)
    by_bayes = special.expit(special.logit(0.03) + 1.5 * new - 1.5**2 / 2)
    np.testing.assert_allclose(probability.curve(scores, truth, weight)(new), by_bayes, rtol=0.15)
    bands = probability.calibration(scores, truth, np.arange(len(truth)) // 100, weight)
    bands = bands[bands["Cases"] > 500]
    assert [e.value for e in bands["Happened (%)"]] == pytest.approx(
        list(bands["Stated (%)"]), rel=0.25
    )


def test_calibration_shows_probabilities_that_do_not_carry_over_to_other_units():
    unit = np.arange(3000) // 1000
    scores = np.random.default_rng(0).normal(size=3000)
    bands = probability.calibration(scores, (scores > 1) & (unit == 0), unit, 1)
    assert bands["Stated (%)"].iloc[-1] > 30 and bands["Happened (%)"].iloc[-1].value == 0


def test_a_score_that_is_worse_than_chance_gives_the_average():
    said = probability.curve(np.arange(8.0), np.arange(8) < 2, 1)(np.array([0.0, 9.0]))
    assert said == pytest.approx([0.25, 0.25], abs=1e-3)


def test_the_units_without_a_current_score_are_named_with_the_cause():
    rows = [("a", 1, ""), ("a", 9, ""), ("b", 1, ""), ("c", 2, ""), ("c", 9, "dead"), ("d", 8, "")]
    units, times, why = map(pd.Series, zip(*rows, strict=True))
    assert prediction.without_current_score(units, times, why, 1, "pens", "day {}") == [
        "No current score for 2 of 4 pens: c (dead; no score after day 2); "
        "b (the record has ended; no score after day 1)."
    ]


def test_one_clock_that_is_ahead_is_named_and_hides_no_alarm():
    rows = pd.DataFrame({"pen": [*"abcd"], "time": [9, 9, 30, 2], "why": ""})
    rows["alarm"] = pd.array([True, False, False, True], "boolean")
    stale, ahead = prediction.without_current_score(
        *(rows[c] for c in rows.columns[:3]), 1, "pens", "{}"
    )
    assert stale.startswith("No current score for 1 of 4 pens: d (")
    assert ahead.startswith("The rows of c run to 30, and all others end by 9")
    told = alarms_found(
        rows.rename(columns={"pen": "unit"}), Words("pen", "", "", ""), 1, "days", "{}"
    )
    assert "(9): pen a. Earlier records that end on an alarm: d." in told


@pytest.mark.parametrize(
    ("gain", "verdict"),
    [((1, 0.5, 2), None), ((1,), None), ((1, -1, 3), "not clearly better"), ((-1,), "no better")],
)
def test_a_method_is_told_apart_from_a_baseline_by_the_interval(gain, verdict):
    told = prediction.against_naive("it", "the mean", Estimate(*gain), "2 against 3")
    assert told == [f"On the training data, it is {verdict} than the mean: 2 against 3."] * bool(
        verdict
    )

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from replications.benchmark.simulation import Measure
from replications.common.intervals import Estimate
from replications.suite.synthesis import trials
from synthetic.fidelity import records, series
from synthetic.fidelity.statistics import Published, against_published, jackknife, over_units


def sample(seed, shift=0.0, slope=1.0, groups=10):
    rng = np.random.default_rng(seed)
    x = rng.normal(shift, 1, 30 * groups)
    y = slope * x + rng.normal(0, 0.3, len(x))
    return pd.DataFrame({"x": x, "y": y}, np.arange(len(x)) // 30)


@given(st.lists(st.integers(-50, 50), min_size=3, max_size=12))
def test_the_jackknife_of_a_mean_is_its_standard_error(values):
    rows = pd.DataFrame({"x": values})
    found = jackknife(pd.DataFrame.mean, rows, rows.index)["x"]
    assert found == pytest.approx((np.mean(values), stats.sem(values), len(values)), abs=1e-9)


@pytest.mark.parametrize("units", [1, np.inf])
def test_a_right_generator_misses_one_time_in_a_hundred(units):
    rng = np.random.default_rng(0)
    draws = pd.DataFrame(rng.normal(size=(8, 3000)))
    published = {n: Published(rng.normal() / np.sqrt(units), 9, units) for n in draws}
    found = against_published(over_units(draws), published)
    assert np.mean([not a.holds for a in found]) == pytest.approx(0.01, abs=0.006)


def test_autocorrelation_is_pandas_with_gaps():
    values = np.random.default_rng(0).normal(size=200).cumsum()
    values[[3, 50, 51]] = np.nan
    expected = [pd.Series(values).autocorr(lag) for lag in (1, 2, 3)]
    assert list(series.autocorrelation(values[None], 3)) == pytest.approx(expected)


def test_the_classifier_finds_a_difference_only_where_there_is_one():
    def auc(other):
        return roc_auc_score(*records.tell_apart(sample(0), other)[:2])

    assert auc(sample(1)) == pytest.approx(0.5, abs=0.07)
    assert auc(sample(1, slope=-1)) > 0.85


def test_training_on_wrong_data_costs_accuracy():
    alike, wrong = (records.transfer(sample(0), sample(1, slope=slope)) for slope in (1, 0))
    assert alike.synthetic_trained == pytest.approx(alike.real_trained, rel=0.1)
    assert wrong.synthetic_trained > 2 * wrong.real_trained


def test_distances_are_brute_forces_and_find_a_copy():
    real = sample(0, groups=3)
    made = pd.concat([sample(1, groups=3), real[:1]])
    gaps = (made.to_numpy()[:, None] - real.to_numpy()) / real.std().to_numpy()
    found = records.nearest(real, made).synthetic
    assert found == pytest.approx(np.linalg.norm(gaps, axis=2).min(axis=1))
    assert found[-1] == 0


def test_coverage_and_chance_can_fail():
    rows = pd.DataFrame({"low": 0.0, "high": 1.0, "fair_truth": [0.5] * 170 + [2] * 30})
    assert trials.against_nominal(trials.coverage(rows)) == "too low"
    assert trials.against_nominal(trials.coverage(rows[:180])) == "about 95 %"
    leak = Estimate(0.6, 0.58, 0.62)
    assert trials.against_chance(leak, Measure("", "", 0.5)) == "better than chance"
    assert trials.against_chance(leak, Measure("", "", 0.5, False)) == "worse than chance"
    assert trials.against_chance(leak, Measure("", "", 0.59)) == "at chance"

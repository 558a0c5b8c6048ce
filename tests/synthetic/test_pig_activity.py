import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from replications.common.data import Data
from replications.pig_activity.data import prepare
from replications.pig_activity.series import stationarity
from synthetic.pig_activity import generate


def herd_of(**settings):
    return prepare(Data(generate(**settings)))


def correlation(herd, lag):
    return np.mean([pd.Series(s.interpolated).autocorr(lag) for s in herd.series.values()])


@pytest.fixture(scope="module")
def herd():
    return herd_of()


def test_the_herd_has_the_published_size_and_some_gaps(herd):
    assert [len(series) for series in herd.series.values()] == [1728] * 20
    assert 0 < sum((~s.measured).sum() for s in herd.series.values()) < 0.03 * 20 * 1728
    whole = generate(pigs=1, missing=0)["acceleration"]
    assert len(whole) == 34_560
    assert set(whole["time"].diff().dropna()) == {pd.Timedelta(seconds=30)}


@pytest.mark.parametrize("seed", range(3))
def test_mean_and_sd_are_the_published_ones(seed):
    pooled = herd_of(seed=seed).pooled
    assert (round(pooled.mean(), 2), round(pooled.std(), 2)) == (1.02, 0.05)


def test_every_series_is_stationary_and_its_correlation_fades(herd):
    assert max(stationarity(s.interpolated).p for s in herd.series.values()) < 0.05
    assert correlation(herd, 1) > 0.4
    assert abs(correlation(herd, 18)) < 0.1


def test_there_is_a_daily_rhythm(herd):
    days = np.concatenate([s.interpolated.reshape(-1, 24, 6) for s in herd.series.values()])
    by_hour = days.mean(axis=(0, 2))
    assert min(by_hour[[8, 9, 17]]) > max(by_hour[[0, 2, 13, 22]]) + 0.1 * herd.pooled.std()


def test_the_animals_that_the_paper_describes_stand_out(herd):
    values = {name: series.interpolated for name, series in herd.series.items()}
    assert np.mean((values["2"] > 1) & (values["2"] < 1.1)) > 0.9
    peaks = pd.Series({name: (v.max() - v.mean()) / v.std() for name, v in values.items()})
    assert peaks["15"] > peaks.median()


def test_without_an_effect_the_past_says_nothing():
    herd = herd_of(effect=0, missing=0)
    for lag in (1, 2, 144):
        assert abs(correlation(herd, lag)) < 3 / np.sqrt(20 * 1728)


def test_settings_set_the_gaps_and_the_differences_between_pigs():
    rows = generate(missing=0.3)["acceleration"]
    assert len(rows) / (20 * 34_560) == pytest.approx(0.7, abs=0.04)
    herd = herd_of(between_share=0.75, missing=0, days=2)
    levels = [series.interpolated.mean() for series in herd.series.values()]
    assert np.var(levels) / herd.pooled.var() == pytest.approx(0.75, abs=0.01)
    with pytest.raises(ValidationError, match="pigs"):
        generate(pigs=0)

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from replications.piglet_temperature import printed
from replications.piglet_temperature.data import INPUTS, TARGETS, describe
from replications.piglet_temperature.study import STUDY


def piglets(**settings):
    return STUDY.generate(**settings)["piglets"]


@pytest.mark.parametrize("seed", range(20))
def test_every_seed_gives_table2(seed):
    rows = piglets(seed=seed)
    summary, correlations = describe(rows)
    assert (len(rows), rows["humidity"].count()) == (173, 132)
    assert rows.groupby(["hour", "heat"]).size().ge(3).sum() == 20
    for statistic in ("mean", "sd"):
        assert list(summary[statistic]) == pytest.approx(
            list(printed.summary()[statistic]), abs=0.002
        )
    gaps = (correlations - printed.correlations()).abs()
    assert gaps.drop(index="humidity", columns="humidity").max(axis=None) < 0.002
    assert gaps["humidity"].max() < 0.2


def test_pen_mates_share_their_environment():
    visits = piglets().groupby(["pen", "day", "hour"])[["heat", "air_temp", "globe_temp"]]
    assert visits.nunique().max(axis=None) == 1


def test_an_unadjusted_large_sample_tends_to_table2():
    summary, correlations = describe(piglets(pens=20, days=100, exact=False))
    assert list(summary["sd"] / printed.summary()["sd"]) == pytest.approx([1] * 8, abs=0.08)
    assert (correlations - printed.correlations()).abs().max(axis=None) < 0.1


def test_without_an_effect_neither_inputs_nor_pen_mates_tell_anything():
    rows = piglets(pens=20, days=50, effect=0, missing=0)
    for target in TARGETS:
        assert (
            LinearRegression().fit(rows[INPUTS], rows[target]).score(rows[INPUTS], rows[target])
            < 0.003
        )
        assert abs(np.corrcoef(rows[target][::2], rows[target][1::2])[0, 1]) < 0.05

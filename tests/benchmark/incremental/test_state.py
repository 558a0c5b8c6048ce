from functools import cache

import numpy as np
import pandas as pd
import pytest

from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm import predict as alarm
from replications.benchmark.tasks.alarm.baselines import Ewma, Logistic
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.benchmark.tasks.forecast import predict as forecast
from replications.benchmark.tasks.forecast.challenger import Challenger
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.common.data import Data
from replications.common.running.tasks import Runner
from synthetic.alarm import generate
from tests.benchmark.incremental.replay import assert_as_one_batch

KEY, SENSORS, DAY = ["unit", "time"], ["activity", "rumination"], pd.Timedelta(days=1)


def herd(seed, units=6, days=50, visits=False):
    tables = generate(seed=seed, units=units, days=days, events_per_unit=3, effect=3)
    series, rng = tables["series"][[*KEY, *SENSORS]], np.random.default_rng(seed)
    if visits:
        series = series.sample(frac=0.7, random_state=rng).sort_index()
        series["time"] += pd.to_timedelta(rng.integers(0, 7200, len(series)), "s")
    return tables | {"series": series}


@cache
def fitted(kind):
    data = Data(herd(0, units=12, days=20, visits=kind == "visits"))
    coarse = {"step": "6h", "sum": ["activity"]} if kind in ("visits", "sums") else {}
    predictor, method = alarm.PREDICTOR, Ewma() if kind == "sums" else Logistic()
    settings = AlarmSettings(history="1d", folds=3, **coarse)
    if kind == "forecast":
        predictor, method = forecast.PREDICTOR, Challenger()
        keys = {"target": "activity", "history": "2d", "horizon": "6h"}
        settings = ForecastSettings(**keys, origins=100, refits=1, training_cases=300)
    return predictor, predictor.fit(Run(data, settings, {"it": method}, "fast", 0, Runner()), "it")


def troubled(seed, visits):
    """With stuck and dead sensors, outages, a change of level, and cows that come and go."""
    tables, rng = herd(seed, visits=visits), np.random.default_rng(seed)
    series = tables["series"]
    day = (series["time"] - series["time"].min()) / DAY

    def stretch(longest, whole_herd=False):
        start, cow = rng.uniform(25, 50), series["unit"] == rng.choice(series["unit"])
        return day.between(start, start + rng.uniform(0, longest)) & (cow | whole_herd)

    series.loc[stretch(6, whole_herd=True), SENSORS] *= 3
    for value in (0, 7, 7, np.nan):
        series.loc[stretch(4), rng.choice(SENSORS)] = value
    absent = stretch(1) | stretch(2) | stretch(9) | stretch(1.5, whole_herd=True)
    absent |= (series["unit"] == "cow001") & (day < rng.uniform(0, 50))
    return {"series": series[~absent & (rng.random(len(series)) > 0.02)], "units": tables["units"]}


@pytest.mark.parametrize("kind", ["alarm", "sums", "visits", "forecast"])
@pytest.mark.parametrize("seed", range(3))
def test_any_split_with_late_and_repeated_rows_ends_as_one_batch(kind, seed):
    tables = troubled(seed, kind == "visits")
    state = assert_as_one_batch(*fitted(kind), tables, seed)
    assert len(state.tail) < 0.9 * len(tables["series"])

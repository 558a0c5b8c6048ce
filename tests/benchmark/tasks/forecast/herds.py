"""Small generated herds, posed as forecast problems."""

import pandas as pd

from replications.benchmark.run import Run
from replications.benchmark.tasks.forecast.problem import problem
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.common.data import Data
from replications.common.running.tasks import Runner
from synthetic.forecast import generate


def herd(**keys):
    return generate(**{"units": 10, "steps": 50} | keys)


def pose(tables, **keys):
    small = {"target": "intake", "history": "14d", "horizon": "3d", "refits": 2, "origins": 120}
    return problem(Data(tables), ForecastSettings(**small | keys))


def run_of(posed, methods=None, data=None):
    return Run(data, posed.settings, methods or {}, "fast", 0, Runner())


def forecasts(posed, **methods):
    run = run_of(posed)
    frames = list(posed.held_out(methods, run))
    assert not run.runner.failures, run.runner.failures[0].traceback
    return pd.concat(frames, ignore_index=True)


def mae(rows):
    return (rows["prediction"] - rows["truth"]).abs().groupby(rows["method"]).mean()

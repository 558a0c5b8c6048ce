import pandas as pd
import pytest

from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm.problem import problem
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.common.data import Data
from replications.common.running.tasks import Runner


@pytest.fixture(scope="session")
def posed():
    return lambda tables, **keys: problem(Data(tables), AlarmSettings(**keys))


@pytest.fixture(scope="session")
def held_out():
    def predictions(task, **methods):
        run = Run(Data({}), AlarmSettings(), methods, "fast", 0, Runner())
        frames = list(task.held_out(methods, run))
        assert [failure.traceback for failure in run.runner.failures] == []
        return pd.concat(frames, ignore_index=True)

    return predictions

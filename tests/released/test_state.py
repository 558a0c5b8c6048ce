"""A state that format 1 wrote must open in every later release, and carry on where it stopped."""

from pathlib import Path

import pandas as pd

from replications.benchmark.incremental.memory import Memory
from replications.benchmark.incremental.state import advance
from replications.benchmark.prediction import Prediction, Predictor
from replications.benchmark.tasks.layout import SERIES, UNITS
from replications.common.data import Data
from replications.suite.saved import state_file

FILE, HOUR = Path(__file__).with_name("format_1.state"), pd.Timedelta(hours=1)
MEMORY = Memory("series", ("unit", "time"), HOUR, needs=2 * HOUR, revises=2 * HOUR)
UNIT = pd.DataFrame({"unit": ["a"], "parity": [2.0]})


def sums(_, new):
    rows = new.tables["series"].merge(new.tables["units"])
    total = rows["x"].rolling(3).sum() * rows["parity"]
    rows = rows[["unit", "time"]].assign(total=total, alarm=total > 9, reason="")
    return Prediction("", rows, [], [], [], [], {}, "")


def hours(*numbers):
    times = pd.Timestamp("2027-01-01") + pd.Series(numbers) * HOUR
    return pd.DataFrame({"unit": "a", "time": times, "x": [float(n) for n in numbers]})


PREDICTOR = Predictor((SERIES, UNITS), (), None, sums, None, memory=lambda _: MEMORY)
FIRST = Data({"series": hours(0, 1, 2, 3), "units": UNIT})


def test_a_state_of_format_1_knows_its_readings_facts_and_results():
    state = state_file.read(FILE, "a sum").state
    repeat = advance(state, PREDICTOR, None, FIRST)
    assert repeat.is_repeat and repeat.found.rows["total"].tolist()[2:] == [6, 12]
    rows = advance(state, PREDICTOR, None, Data({"series": hours(3, 4)})).found.rows
    assert rows["total"].tolist() == [18]

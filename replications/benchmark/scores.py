"""The two long tables that every study fills: scores and held-out predictions."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from replications.common.intervals import Estimate

SCORE_KEY = ["protocol", "task", "method", "unit", "horizon", "metric"]
SCORE_COLUMNS = [*SCORE_KEY, "value", "low", "high", "n"]
PREDICTION_COLUMNS = ["protocol", "task", "method", "unit", "time", "truth", "prediction"]


class Score(NamedTuple):
    protocol: str
    task: str
    method: str
    metric: str
    estimate: Estimate
    unit: str = "all"
    horizon: int | None = None


def score_table(scores: Iterable[Score]) -> pd.DataFrame:
    rows = [
        (s.protocol, s.task, s.method, s.unit, s.horizon, s.metric, *s.estimate) for s in scores
    ]
    table = pd.DataFrame(rows, columns=SCORE_COLUMNS)
    return table.astype({"horizon": "Int64", "value": float, "n": "Int64"})

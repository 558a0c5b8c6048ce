"""Both protocols' results as the standard tables of scores and predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from replications.benchmark.scores import Score, score_table
from replications.calving.leak_free import FairTest
from replications.calving.protocol import METRICS, READING, Evaluation
from replications.calving.records import Records
from replications.common import intervals
from replications.common.intervals import Estimate

_TASK = "calving_state"


def scores(evaluation: Evaluation, fair: FairTest | None) -> pd.DataFrame:
    return score_table([*published_scores(evaluation), *(fair_scores(fair) if fair else [])])


def published_scores(evaluation: Evaluation) -> Iterator[Score]:
    """Of the first split, as fractions like those of the fair test."""
    for (decoder, truth, positive), rows in evaluation.by_record.groupby(READING, sort=False):
        for metric in METRICS:
            name = metric if positive == "calving" else f"{metric}_{positive}"
            by_cow = rows.groupby("cow", sort=False)[metric].mean() / 100
            value, low, high, n = intervals.mean(by_cow)
            bounded = Estimate(value, np.maximum(low, 0), np.minimum(high, 1), n)
            yield Score("paper", truth, decoder, name, bounded)


def fair_scores(fair: FairTest) -> Iterator[Score]:
    for method, metrics in fair.metrics.items():
        for metric, estimate in metrics.items():
            yield Score("leak_free", _TASK, method, metric, estimate)
        yield Score("shuffled", _TASK, method, "auc", shuffled_auc(fair, method))


def shuffled_auc(fair: FairTest, method: str) -> Estimate:
    return intervals.mean(fair.shuffled[method])


def predictions(evaluation: Evaluation, fair: FairTest | None, records: Records) -> pd.DataFrame:
    parts = [
        _rows("paper", decoder, seen, ~np.isnan(seen.counts), said, said)
        for decoder, (seen, said) in evaluation.first.decoded.items()
    ]
    return pd.concat(parts + (fair_predictions(fair, records) if fair else []), ignore_index=True)


def fair_predictions(fair: FairTest, records: Records) -> list[pd.DataFrame]:
    return [
        _rows("leak_free", method, records, fair.scored, *held_out)
        for method, held_out in fair.held_out.items()
    ]


def _rows(
    protocol: str,
    method: str,
    records: Records,
    scored: np.ndarray,
    prediction: np.ndarray,
    alarm: np.ndarray,
) -> pd.DataFrame:
    """`time` is the end of the interval, when its count is known."""
    row = np.nonzero(scored)[0]
    lead = (3600 * records.lead_hours[scored]).round().astype("timedelta64[s]")
    columns = {
        "protocol": protocol,
        "task": _TASK,
        "method": method,
        "unit": pd.array(records.cows, dtype="str")[row],
        "time": records.calving_times[row] - lead,
        "truth": records.calving[scored].astype(float),
        "prediction": prediction[scored].astype(float),
        "alarm": alarm[scored],
    }
    return pd.DataFrame(columns)

"""Both protocols' results as the standard tables of scores and predictions."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from replications.benchmark.scores import Score, score_table
from replications.common.intervals import Estimate
from replications.common.over_seeds import SEED_NUMBER
from replications.tail_biting import roc
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.herd import Herd
from replications.tail_biting.leak_free import FairTest, Judged, mean_metrics
from replications.tail_biting.protocol import Evaluation, mean_auc, over_starts
from replications.tail_biting.windows import Scored

DAY_LEVEL = "real_life"


def scores(evaluation: Evaluation, fair: FairTest) -> pd.DataFrame:
    return score_table([*_published_scores(evaluation), *fair_scores(fair.judged)])


def fair_scores(judged: Mapping[str, Sequence[Judged]]) -> Iterator[Score]:
    for method, by_seed in judged.items():
        for item in mean_metrics(by_seed).items():
            yield Score("leak_free", DAY_LEVEL, method, *item)


def paper_auc(performance: roc.Performance) -> Estimate:
    """With the paper's interval, which takes every case as independent."""
    return Estimate(*performance[:3], performance.best.events + performance.best.quiet)


def _metrics(starts: Sequence[roc.Performance], **more: Sequence[float]) -> dict[str, Estimate]:
    """Means over the random starts."""
    values: dict[str, Sequence[float]] = {
        "rank_auc": [start.rank_auc for start in starts],
        "sensitivity": [start.best.sensitivity for start in starts],
        "specificity": [start.best.specificity for start in starts],
        "alarm_error_rate": [start.best.error_rate for start in starts],
    }
    cases = paper_auc(starts[0]).n
    estimates = {"auc": mean_auc(starts)._replace(n=cases)} | {
        name: Estimate(over_starts(each).value, n=cases) for name, each in (values | more).items()
    }
    return {name: found for name, found in estimates.items() if not np.isnan(found.value)}


def _published_scores(evaluation: Evaluation) -> Iterator[Score]:
    for method in evaluation.day_level:
        starts = evaluation.days(method)
        metrics = _metrics(
            [start.performance for start in starts],
            chance_auc=[start.chance.auc for start in starts],
            chance_rank_auc=[start.chance.rank_auc for start in starts],
            false_alarms_per_100_pen_days=[
                100 * (1 - start.performance.best.specificity) for start in starts
            ],
        )
        yield from (Score("paper", DAY_LEVEL, method, *item) for item in metrics.items())
    for alarm_type, combinations in evaluation.pen_level.items():
        for method in combinations:
            metrics = _metrics(evaluation.pens(alarm_type, method))
            yield from (Score("paper", alarm_type, method, *item) for item in metrics.items())


def predictions(evaluation: Evaluation, fair: FairTest, herd: Herd) -> pd.DataFrame:
    parts = [
        _rows("paper", method, start.scored, start.performance.best.threshold, herd, number)
        for method in evaluation.day_level
        for number, start in enumerate(evaluation.days(method), 1)
        if number == 1 or method != FIXED
    ]
    return pd.concat(parts + fair_predictions(fair.judged, herd), ignore_index=True)


def fair_predictions(judged: Mapping[str, Sequence[Judged]], herd: Herd) -> list[pd.DataFrame]:
    test_pens = np.flatnonzero(herd.test)
    return [
        _rows("leak_free", method, scored._replace(pen=test_pens[scored.pen]), threshold, herd, n)
        for method, by_seed in judged.items()
        for n, (scored, threshold, _) in enumerate(by_seed, 1)
    ]


def _rows(
    protocol: str, method: str, scored: Scored, threshold: float, herd: Herd, number: int
) -> pd.DataFrame:
    """`time` is the midnight at which the score is known."""
    columns = {
        "protocol": protocol,
        "task": DAY_LEVEL,
        "method": method,
        "unit": pd.array(herd.names, dtype="str")[scored.pen],
        "time": herd.start[scored.pen] + (scored.day + 1) * np.timedelta64(1, "D"),
        "truth": scored.event.astype(float),
        "prediction": scored.score,
        "alarm": scored.score >= threshold,
        SEED_NUMBER: number,
    }
    return pd.DataFrame(columns)

"""From one data set's held-out predictions to each method's entry."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from replications.benchmark.kinds import Kind
from replications.benchmark.leaderboard.results import Entry, short_hash
from replications.benchmark.verdict import judge, overall
from replications.common.intervals import Estimate

_KEPT = (
    *("auc", "sensitivity", "specificity", "events_warned", "false_alarms_per_100_unit_days"),
    *("mae", "rmse", "coverage", "interval_score"),
)
FIXED, FIXED_SENSITIVITY = "80_percent", 0.8
"""A paper's method may ring so seldom that little can be told at its own sensitivity."""
_CASE = ("unit", "time", "horizon", "row", "truth")

Scores = dict[str, dict[str, Estimate]]
"""By method and measure."""


def answered(predictions: pd.DataFrame) -> pd.Series:
    """How many cases each method has."""
    return predictions.groupby("method", sort=False, observed=True)["prediction"].count()


def cases_hash(rows: pd.DataFrame) -> str:
    """Of one method's cases, whatever their order, and whatever a machine's last digits are."""
    cases = rows[[name for name in _CASE if name in rows]]
    lines = cases.astype({"truth": "float32"}).to_csv(index=False, lineterminator="\n")
    return short_hash(sorted(lines.splitlines()))


def scores_of(kind: Kind, predictions: pd.DataFrame, naive: Collection[str]) -> tuple[Scores, str]:
    """Each method's scores, with its skill over the best of the `naive` ones, and that one."""
    table, verdict = kind.scores(predictions), judge(kind, predictions, naive)
    scores: Scores = {name: {} for name in predictions["method"].unique()}
    for measure in _KEPT:
        for name, estimate in overall(table.astype({"n": float}), measure).items():
            scores[name][measure] = estimate
    best, perfect = verdict.naive, kind.metric.perfect or 0
    for name, own in scores.items():
        own["skill"] = Estimate(0.0) if name == best else verdict.paired.skill(name, best, perfect)
    return scores, best


def false_alarms_at(paper: str) -> str:
    return f"false_alarm_share_at_sensitivity_of_{paper}"


def false_alarm_share(rows: pd.DataFrame, sensitivity: float) -> float:
    """The share of quiet cases that ring where just this share of the others does.

    Tied scores are broken at random, so a constant score rings as often on both.

    >>> rows = pd.DataFrame({"truth": [0, 0, 1, 0, 1, 0], "prediction": [1, 2, 3, 4, 5, 6]})
    >>> false_alarm_share(rows, 0.5), false_alarm_share(rows.assign(prediction=0), 0.5)
    (0.25, 0.5)
    """
    false, true, _ = roc_curve(rows["truth"].astype(bool), rows["prediction"])
    reached = max(int(np.searchsorted(true, sensitivity - 1e-9)), 1)
    segment = slice(reached - 1, reached + 1)
    return float(np.interp(sensitivity, true[segment], false[segment])) if sensitivity else 0.0


def with_false_alarms(
    scores: Scores, predictions: pd.DataFrame, sensitivities: Mapping[str, float]
) -> Scores:
    """`sensitivities` are those that the papers' methods reached, by name."""
    if "auc" not in next(iter(scores.values())):
        return scores
    sensitivities = {**sensitivities, FIXED: FIXED_SENSITIVITY}
    by_method = dict(iter(predictions.groupby("method", observed=True)))
    return {
        name: own
        | {
            false_alarms_at(paper): Estimate(false_alarm_share(by_method[name], sensitivity))
            for paper, sensitivity in sensitivities.items()
        }
        for name, own in scores.items()
    }


def entries_of(
    scores: Scores, best: str, failures: Mapping[str, str], cpu_seconds: Mapping[str, float]
) -> dict[str, Entry]:
    """A method that failed has the scores of the `best` naive baseline."""
    return {
        name: Entry(
            scores=scores[best if name in failures else name],
            cpu_seconds=cpu_seconds.get(name, 0),
            failure=failures.get(name, ""),
        )
        for name in {**scores, **failures}
    }

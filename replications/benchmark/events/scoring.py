"""Scores warnings of an event from held-out predictions alone.

Beside `scores.PREDICTION_COLUMNS`, in which `time` is when a score is known and `truth` whether an
event follows in time, rows may have these columns:

- `alarm`: whether the score rings. Without it, there is only the AUC.
- `seed_number`: a method's scores are then means over its seeds.
- `record`, where a unit has several, such as a cow's calvings. No alarm runs on into the next.
- `cluster`: what the intervals are over, where that is not the unit but its pen, say.
- `quiet`: whether an alarm that begins here can be false. By default, wherever `truth` is 0.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.contests import AUC, Metric
from replications.benchmark.events import alarm_measures, probability
from replications.benchmark.events.alarm_measures import Barn, cluster_column
from replications.benchmark.scores import Score, by_method, score_table, side_by_side
from replications.common import intervals, over_seeds, paired
from replications.common.intervals import Estimate
from replications.common.over_seeds import SEED_NUMBER, OverSeeds

Metrics = dict[str, Estimate]


@dataclass(frozen=True)
class Events:
    """
    >>> rows = pd.DataFrame({"unit": list("aabb"), "truth": [0, 1, 0, 1]})
    >>> Events("cows").measure(rows.assign(prediction=[0.1, 0.4, 0.5, 0.9]))["auc"].value
    0.75
    """

    units: str
    """What the intervals are over, in the plural."""
    cross_validated: bool = False
    """Whether each held-out unit also trains the models that score the others."""
    baseline: str | None = "never"
    barn: Barn | None = None
    """With it, alarms also get the measures of `alarm_measures`."""
    metric: Metric = AUC

    def scores(self, predictions: pd.DataFrame) -> pd.DataFrame:
        key = ["protocol", "task"]
        tests: Iterable[tuple[Any, pd.DataFrame]]
        if (predictions[key].nunique(dropna=False) == 1).all():  # so that nothing is copied
            tests = [(tuple(predictions[key].iloc[0]), predictions)]
        else:
            tests = predictions.groupby(key, sort=False, observed=True)
        return score_table(
            score
            for (protocol, task), rows in tests
            for score in as_scores(str(protocol), str(task), self.metrics(rows))
        )

    def metrics(self, predictions: pd.DataFrame) -> dict[str, Metrics]:
        """By method, for one protocol and task, with intervals over both units and seeds."""
        return {
            method: mean_over_seeds([self.measure(rows) for rows in by_seed(own)])
            for method, own in by_method(predictions).items()
        }

    def measure(self, rows: pd.DataFrame) -> Metrics:
        """Of one method's rows under one seed."""
        return self.by_alarm(rows) | self.by_case(rows)

    def by_case(self, rows: pd.DataFrame) -> Metrics:
        truth, unit = rows["truth"].to_numpy(bool), pd.factorize(rows[cluster_column(rows)])[0]
        auc = {"auc": intervals.auc(truth, rows["prediction"], unit, self.cross_validated)}
        if "alarm" not in rows:
            return auc
        units = unit.max(initial=-1) + 1

        def share(cases: np.ndarray, among: np.ndarray, chance: float = -math.inf) -> Estimate:
            right, tried = (np.bincount(unit[x], minlength=units) for x in (cases & among, among))
            return intervals.proportion(right, tried, self.cross_validated, chance)

        rings = rows["alarm"].to_numpy(bool)
        specificity = share(~rings, ~truth)
        return auc | {
            "sensitivity": share(rings, truth, chance=1 - specificity.value),
            "specificity": specificity,
            "precision": share(truth, rings, chance=truth.mean()),
        }

    def by_alarm(self, rows: pd.DataFrame) -> Metrics:
        if self.barn is None or "alarm" not in rows:
            return {}
        watch, order = self.barn.watch(rows)
        rings, weight = rows["alarm"].to_numpy(bool)[order], self.quiet_weight(rows)
        return alarm_measures.measure(watch, rings, weight, self.cross_validated)

    def quiet_weight(self, rows: pd.DataFrame) -> float:
        """How many quiet cases each of these stands for, at the barn's rate of events."""
        rate = self.barn.rate if self.barn else None
        return probability.quiet_weight(rows["truth"].to_numpy(bool), rate)

    def paired(self, predictions: pd.DataFrame, metric: str | None = None) -> OverSeeds:
        """On the cases that all methods have: `auc`, `sensitivity` or `specificity`."""
        lined = side_by_side(predictions)
        truth = lined.case("truth").to_numpy(bool)
        unit, names = pd.factorize(lined.case(cluster_column(predictions)), sort=True)
        if (metric := metric or self.metric.name).endswith("auc"):
            found = paired.aucs(truth, lined.table(), unit)
        else:
            among = {"sensitivity": truth, "specificity": ~truth}[metric]
            right = lined.table("alarm").astype(bool).eq(truth, axis=0)[among].groupby(unit[among])
            found = paired.ratios(right.sum(), right.size())
        by_unit = found.by_unit.set_axis(np.asarray(names)[found.by_unit.index])
        found = replace(found, by_unit=by_unit, is_cross_validated=self.cross_validated)
        return OverSeeds.of(found, lined.methods)


def by_seed(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """One method's rows, a frame for each of its seeds."""
    if SEED_NUMBER not in rows:
        return [rows]
    return [own for _, own in rows.groupby(SEED_NUMBER, dropna=False)]


def mean_over_seeds(each: Sequence[Metrics]) -> Metrics:
    def highest(name: str) -> float:
        return math.inf if name.startswith("false_alarms") or "hours" in name else 1

    return {n: over_seeds.combine([own[n] for own in each], 0, highest(n)) for n in each[0]}


def as_scores(protocol: str, task: str, metrics_of: Mapping[str, Metrics]) -> list[Score]:
    return [
        Score(protocol, task, method, *item)
        for method, metrics in metrics_of.items()
        for item in metrics.items()
    ]

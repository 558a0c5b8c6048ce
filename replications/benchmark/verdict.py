"""What paired tests show of several methods: whether any beats the naive ones, and which is best.

Every family of tests is corrected by Holm's method.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from replications.benchmark.contests import Metric
from replications.benchmark.kinds import Kind
from replications.benchmark.scores import PREDICTION_COLUMNS, joined
from replications.common.intervals import Estimate, critical
from replications.common.over_seeds import SEED_NUMBER, OverSeeds
from replications.common.paired import Paired, holm

LEVEL = 0.05
MOST = 2 / 3
"""The share of a method's gain over the naive baseline that counts as most of it."""
SLIGHT = 0.1
"""The share of a rival's distance from a perfect score under which a lead is slight."""
_SCORED = [*PREDICTION_COLUMNS, SEED_NUMBER, "horizon", "row", "cluster"]


class Gain(NamedTuple):
    """A paired difference, positive where the first of the two is better."""

    estimate: Estimate
    p: float
    """Two-sided. NaN with too few units."""

    @property
    def clear(self) -> bool:
        return self.p < LEVEL and self.estimate.value > 0

    @property
    def clear_loss(self) -> bool:
        return self.p < LEVEL and self.estimate.value < 0


def gain(paired: OverSeeds, metric: Metric, first: str, second: str) -> Gain:
    found, p = paired.difference(*((first, second) if metric.higher_is_better else (second, first)))
    if paired.mean.is_auc and paired.values[second] == 0.5:  # no AUC is further from chance
        found = found._replace(low=max(found.low, -0.5), high=min(found.high, 0.5))
    return Gain(found, p)


def corrected[K](gains: Mapping[K, Gain]) -> dict[K, Gain]:
    p_values = holm([own.p for own in gains.values()])
    return {key: gains[key]._replace(p=float(p)) for key, p in zip(gains, p_values, strict=True)}


def against(paired: Paired | OverSeeds, higher_is_better: bool, reference: str) -> dict[str, Gain]:
    """Every other method's gain over `reference`, on one measure. It beats it if that is `clear`.

    This is the one rule for "beats", in the index, the reports and the comparisons.
    """
    pairs = {name: (name, reference) for name in paired.values.index.drop(reference)}
    order = 1 if higher_is_better else -1
    return corrected({name: Gain(*paired.difference(*two[::order])) for name, two in pairs.items()})


def over_chance(auc: Estimate) -> Gain:
    """Its p is under 0.05 just when the AUC's interval, made on the logit scale, leaves out 0.5.

    >>> round(over_chance(Estimate(0.7, 0.5, 0.85, 20)).p, 6)
    0.05
    """
    centre, end = scipy.special.logit([auc.value, auc.low if auc.value > 0.5 else auc.high])
    t = critical(auc.n - 1) * centre / (centre - end) if auc.low < auc.high else np.nan
    p = 1.0 if auc.value == 0.5 else float(2 * scipy.special.stdtr(auc.n - 1, -abs(t)))
    return Gain(Estimate(auc.value - 0.5, auc.low - 0.5, auc.high - 0.5, auc.n), p)


def bare(predictions: pd.DataFrame, **labels: str) -> pd.DataFrame:
    """Without alarms, intervals and whatever else a ranking does not need, and relabelled."""
    kept = [name for name in _SCORED if name in predictions]
    categories = {
        name: pd.Categorical([label]).repeat(len(predictions))
        for name, label in labels.items()
        if name in predictions and predictions[name].dtype == "category"
    }
    return predictions[kept].assign(**labels | categories)


def gain_between(kind: Kind, first: pd.DataFrame, second: pd.DataFrame) -> Gain:
    """Of one method's predictions over another's, from any protocol."""
    both = joined([bare(first, method="a"), bare(second, method="b")])
    return gain(kind.paired(both), kind.metric, "a", "b")


def overall(scores: pd.DataFrame, metric: str) -> dict[str, Estimate]:
    """By method, from one protocol's rows of `scores.csv`."""
    rows = scores[
        (scores["metric"] == metric) & (scores["unit"] == "all") & scores["horizon"].isna()
    ]
    return {row.method: Estimate(row.value, row.low, row.high, row.n) for row in rows.itertuples()}


@dataclass(frozen=True)
class Verdict:
    metric: Metric
    paired: OverSeeds
    order: list[str]
    """All methods, the best first. A naive one goes before its equals."""
    naive: str
    """The best of the naive baselines."""
    over_naive: dict[str, Gain]
    """For the other methods, the best first. A p value is of beating every naive baseline."""
    behind: dict[str, Gain]
    """The first method's gain over each of the others."""

    @property
    def best(self) -> str | None:
        """Of the methods that are not naive."""
        return next(iter(self.over_naive), None)

    @property
    def signal(self) -> bool:
        return any(own.clear for own in self.over_naive.values())

    @property
    def tied(self) -> list[str]:
        """The methods that are not clearly worse than the first."""
        return [name for name, own in self.behind.items() if not own.clear]

    @property
    def tested(self) -> bool:
        """False with too few units."""
        return any(not np.isnan(own.p) for own in self.behind.values())


def judge(kind: Kind, predictions: pd.DataFrame, baselines: Collection[str]) -> Verdict:
    """For one protocol and task. At least one of the naive `baselines` must have predictions."""
    return verdict_on(kind.paired(predictions), kind.metric, baselines)


def verdict_on(paired: OverSeeds, metric: Metric, baselines: Collection[str]) -> Verdict:
    losses = paired.values * (-1 if metric.higher_is_better else 1)
    order = sorted(losses.index, key=lambda name: (losses[name], name not in baselines))
    naive = [name for name in order if name in baselines]

    def over_all_naive(name: str) -> Gain:
        gains = [gain(paired, metric, name, baseline) for baseline in naive]
        if gains[0].estimate.value <= 0 and not np.isnan(gains[0].p):
            return gains[0]._replace(p=1.0)
        return gains[0]._replace(p=float(np.max([own.p for own in gains])))

    return Verdict(
        metric,
        paired,
        order,
        naive[0],
        corrected({name: over_all_naive(name) for name in order if name not in baselines}),
        corrected({name: gain(paired, metric, order[0], name) for name in order[1:]}),
    )


class Rival(NamedTuple):
    """Something that should not be able to match a method, such as the clock alone."""

    score: Estimate
    over_naive: Gain
    lead: Gain
    """The method's gain over it."""

    def explains(self, metric: Metric) -> bool:
        """Whether it has most of the method's gain, and the method's lead is unclear or slight."""
        own, lead = self.over_naive.estimate.value, self.lead.estimate.value
        room = abs(self.score.value - (metric.perfect or 0))
        outdone = self.lead.clear and lead >= SLIGHT * room
        return self.over_naive.clear and own >= MOST * (own + lead) and not outdone

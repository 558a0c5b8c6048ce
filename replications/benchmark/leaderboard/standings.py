"""Sums up one task's rounds, with each data set counting once.

Skill and win rate are those of fev (Shchur et al. 2025). Its bootstrap over data sets would be too
narrow with five or seven, so confidence intervals follow the rule of `common.intervals`, with sets
as the units.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from replications.benchmark.contests import AUC, Metric
from replications.benchmark.leaderboard.results import Round
from replications.common import intervals
from replications.common.intervals import Estimate

_ERRORS = {"mae": "a mean absolute error (MAE)", "rmse": "a root mean squared error (RMSE)"}
_MOST_RATIO = 100
"""So that one absurd error does not decide a geometric mean."""


@dataclass(frozen=True)
class Standings:
    rounds: Sequence[Round]

    @property
    def metric(self) -> Metric:
        return self.rounds[0].metric

    @property
    def is_auc(self) -> bool:
        return self.metric == AUC

    @cached_property
    def ranked(self) -> list[str]:
        """The methods that are in every round, the best first."""
        first, *others = (one.entries for one in self.rounds)
        names = [name for name in first if all(name in entries for entries in others)]
        return sorted(names, key=lambda name: -self.skill(name).value)

    def half(self, unseen: bool) -> Standings:
        return Standings([one for one in self.rounds if one.unseen == unseen])

    def values(self, method: str | None, measure: str | None = None) -> np.ndarray:
        """In each round. With no method, those of its best naive baseline."""
        return np.array([one.score(method or one.baseline, measure).value for one in self.rounds])

    def mean(self, method: str, measure: str | None = None) -> Estimate:
        """Of a share or an AUC."""
        return _within(intervals.mean(self.values(method, measure)), 0, 1)

    def lead(self, method: str, rival: str | None, measure: str | None = None) -> Estimate:
        """The mean difference in AUC, or else the share by which the error is smaller.

        That share is one minus the geometric mean of the errors' ratios.
        """
        own, theirs = self.values(method, measure), self.values(rival, measure)
        if self.is_auc:
            return _within(intervals.mean(own - theirs), -1, 1)
        logs = intervals.mean(np.log(np.clip(own / theirs, 1 / _MOST_RATIO, _MOST_RATIO)))
        value, high, low = (1 - math.exp(x) for x in logs[:3])
        return _within(Estimate(value, low, high, logs.n), -math.inf, 1)

    def skill(self, method: str) -> Estimate:
        """The share of the best naive baseline's distance from a perfect score that is removed."""
        if not self.is_auc:
            return self.lead(method, None)
        removed = 1 - (1 - self.values(method)) / (1 - self.values(None))
        return _within(intervals.mean(removed), -1, 1)

    def wins(self, method: str, rival: str | None) -> np.ndarray:
        """In each round 1 or 0, or a half for a tie."""
        ahead = np.round(self.values(method) - self.values(rival), 10)
        return (np.sign(ahead if self.metric.higher_is_better else -ahead) + 1) / 2

    def win_rate(self, method: str) -> Estimate:
        """The share of its meetings with every other method, in every round, that it wins."""
        if not (rivals := [name for name in self.ranked if name != method]):
            return Estimate(math.nan)
        won = np.sum([self.wins(method, rival) for rival in rivals], axis=0)
        return intervals.proportion(won, np.full(len(won), len(rivals)))

    def cpu_seconds(self, method: str) -> float:
        return sum(one.entries[method].cpu_seconds for one in self.rounds)

    def in_words(self, method: str) -> str:
        """As it follows "has"."""
        if self.is_auc:
            return (
                f"{'a mean' if len(self.rounds) > 1 else 'an'} AUC of {self.mean(method).value:.2f}"
            )
        skill = self.skill(method).value
        side = "below" if skill >= 0 else "above"
        return (
            f"{_ERRORS[self.metric.name]} {100 * abs(skill):.1f} % {side} the best naive baseline's"
        )

    def summary(self, method: str) -> dict[str, Estimate]:
        found = {"mean_auc": self.mean(method)} if self.is_auc else {}
        found |= {"skill": self.skill(method), "win_rate": self.win_rate(method)}
        for measure in self.rounds[0].entries[method].scores:
            if measure == "coverage" or measure.startswith("false_alarm_share"):
                found[f"mean_{measure}"] = self.mean(method, measure)
            elif measure == "interval_score":
                found["interval_skill"] = self.lead(method, None, measure)
        return found | {"cpu_seconds": Estimate(self.cpu_seconds(method))}


def percent(share: Estimate) -> Estimate:
    return Estimate(100 * share.value, 100 * share.low, 100 * share.high, share.n)


def _within(estimate: Estimate, lowest: float, highest: float) -> Estimate:
    """A method that is the same as its rival in every set has no interval."""
    low, high = np.clip(estimate[1:3], lowest, highest).tolist()
    if low == high:
        low = high = math.nan
    return estimate._replace(low=low, high=high)


def long_table(rounds: Sequence[Round]) -> pd.DataFrame:
    """`leaderboard.csv`: every score on every set, and then the summaries over sets."""
    rows = [
        (one.task, one.data, one.target, _part(one.unseen), name, measure, *estimate, note, mark)
        for one in rounds
        for name, entry in one.entries.items()
        for measure, estimate in (
            entry.scores | {"cpu_seconds": Estimate(entry.cpu_seconds)}
        ).items()
        for note, mark in [(_note(entry.failure, entry.copied), one.fingerprint)]
    ]
    for task in dict.fromkeys(one.task for one in rounds):
        whole = Standings([one for one in rounds if one.task == task])
        parts = {"all": whole} | {_part(unseen): whole.half(unseen) for unseen in (False, True)}
        rows += [
            (task, "summary", "", part, name, measure, *estimate, "", "")
            for part, standings in parts.items()
            if standings.rounds
            for name in standings.ranked
            for measure, estimate in standings.summary(name).items()
        ]
    key = ["task", "data", "target", "part", "method", "metric"]
    table = pd.DataFrame(rows, columns=[*key, *Estimate._fields, "note", "fingerprint"])
    return table.astype({"n": "Int64"})


def _part(unseen: bool) -> str:
    return "unseen" if unseen else "development"


def _note(failure: str, copied: bool) -> str:
    return "failed: counted as the baseline" if failure else "published" if copied else ""

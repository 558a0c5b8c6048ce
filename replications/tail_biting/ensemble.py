"""The fixed probability (section 2.3.4) and the Bayesian ensemble (section 2.3.5).

The first is a logistic regression on treatments and week. The second joins it with the sensors'
networks, in a combination that is named like `wf+af+fixed`.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import special

from replications.tail_biting import roc
from replications.tail_biting.ann import Cases
from replications.tail_biting.herd import Herd

FIXED = "fixed"
EARLY_DAYS = 6 * 7
LATE_THRESHOLDS = np.arange(10, 101) / 10_000
SUREST_RATE = 0.99
"""A training sensitivity or specificity of 1 would make Bayes' rule divide 0 by 0."""
PRINTED = (
    *("wf", "ptsolid", "wf+ptsolid", "wf+fixed", "wf+ptsolid+fixed", "wf+af", "af+wf"),
    *("wf+af+fixed", "ptsolid+wf", "ptsolid+fixed", "ptsolid+wf+fixed"),
    *("wf+af+ptsolid+ptslatted", "wf+af+ptsolid+ptslatted+fixed"),
)
"""The combinations of Tables 3 and 4."""


class FixedModel(NamedTuple):
    week_logits: np.ndarray
    """For a docked, uncrowded pen with straw."""
    risk_logits: np.ndarray
    """For undocked tails, no straw and crowding; 0 for one that does not vary in training."""

    def weekly(self, risks: np.ndarray) -> np.ndarray:
        return special.expit((risks @ self.risk_logits)[:, None] + self.week_logits)

    def daily(self, herd: Herd) -> np.ndarray:
        """Pens by days. Weeks beyond the training pens' last take its probability."""
        week = np.arange(herd.bitten.shape[1]) // 7
        by_day = self.weekly(risks_of(herd)).take(week, axis=1, mode="clip")
        return np.where(herd.present, by_day, np.nan)


class FixedThresholds(NamedTuple):
    early: float
    late: float
    alarms: roc.Alarms


def threshold_on(days: np.ndarray, early: float, late: float) -> np.ndarray:
    return np.where(days < EARLY_DAYS, early, late)


def risks_of(herd: Herd) -> np.ndarray:
    return np.column_stack([~herd.docked, ~herd.straw, herd.crowded]).astype(float)


def fit_fixed(herd: Herd, pens: np.ndarray) -> FixedModel:
    """One row per pen and week. Repeat events count, as Table 2 shows that they did."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    firsts = np.arange(0, herd.days[pens].max(), 7)
    bitten = np.logical_or.reduceat(herd.bitten[pens], firsts, axis=1)
    pen, week = np.nonzero(firsts < herd.days[pens, None])
    risks = risks_of(herd)[pens]
    varies = np.ptp(risks, axis=0) > 0
    X = np.column_stack([np.eye(len(firsts))[week], risks[pen][:, varies]])
    with warnings.catch_warnings():
        # A week without an event has no finite estimate; its probability rightly tends to 0.
        warnings.simplefilter("ignore")
        logits = GLM(bitten[pen, week].astype(float), X, Binomial()).fit().params
    risk_logits = np.zeros(risks.shape[1])
    risk_logits[varies] = logits[len(firsts) :]
    return FixedModel(logits[: len(firsts)], risk_logits)


def fixed_thresholds(
    daily: np.ndarray,
    cases: Cases,
    choose: Callable[[np.ndarray, np.ndarray, np.ndarray], roc.Alarms],
) -> FixedThresholds:
    """One threshold for weeks 1 to 6 and one for later weeks, by the week of the event.

    A period without both kinds of pen takes the other's threshold.
    """
    probability, early = daily[cases.pen, cases.day], cases.day < EARLY_DAYS
    found = [
        choose(probability[period & cases.event], probability[period & ~cases.event], grid)
        for period, grid in ((early, roc.THRESHOLDS), (~early, LATE_THRESHOLDS))
        if len(set(cases.event[period])) == 2
    ] or [choose(probability[cases.event], probability[~cases.event], roc.THRESHOLDS)]
    return fixed_alarms(daily, cases, found[0].threshold, found[-1].threshold)


def fixed_alarms(daily: np.ndarray, cases: Cases, early: float, late: float) -> FixedThresholds:
    margin = daily[cases.pen, cases.day] - threshold_on(cases.day, early, late)
    return FixedThresholds(early, late, roc.at(margin[cases.event], margin[~cases.event], 0))


class Member(NamedTuple):
    """One model's probabilities, NaN where it has none, and its record in training."""

    probability: np.ndarray
    threshold: float | np.ndarray
    sensitivity: float
    specificity: float


def every_combination(sources: Iterable[str]) -> list[str]:
    """Every ordered subset of the sources, without and with the fixed probability last.

    >>> every_combination(["wf", "af"])[:6]
    ['wf', 'wf+fixed', 'af', 'af+fixed', 'wf+af', 'wf+af+fixed']
    """
    sources = list(sources)
    orders = (order for n in range(len(sources)) for order in permutations(sources, n + 1))
    return ["+".join((*order, *last)) for order in orders for last in ((), (FIXED,))]


def day_level_combinations(sources: Iterable[str]) -> list[str]:
    """The printed combinations that these sources allow, and all of the sources together."""
    sources = list(sources)
    printed = [name for name in PRINTED if set(name.split("+")) <= {*sources, FIXED}]
    return list(dict.fromkeys([*printed, "+".join(sources), "+".join([*sources, FIXED])]))


def update(prior: np.ndarray, member: Member) -> np.ndarray:
    """Equations 14 to 19: only whether the member raises an alarm counts."""
    sensitivity, specificity = np.clip(member[2:], 1 - SUREST_RATE, SUREST_RATE)
    alarm = member.probability >= member.threshold
    bitten = prior * np.where(alarm, sensitivity, 1 - sensitivity)
    spared = (1 - prior) * np.where(alarm, 1 - specificity, specificity)
    return np.where(np.isnan(member.probability), np.nan, bitten / (bitten + spared))


def posterior(members: Mapping[str, Member], combination: str) -> np.ndarray:
    """The first member gives the prior, and each later one updates it."""
    first, *later = combination.split("+")
    probability = members[first].probability
    for name in later:
        probability = update(probability, members[name])
    return probability

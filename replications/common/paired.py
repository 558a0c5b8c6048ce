"""Paired comparisons of methods that were scored on the same animals, pens or herds.

A difference has one term for each unit, like a single score, and the same rule of `intervals`.
An interval leaves out zero just when p is under 0.05. Under `MIN_UNITS` units there is the value,
and no interval or test.

>>> errors = pd.DataFrame({"new": [1.0, 2.0, 2.0, 3.0, 4.0], "old": [2.0, 2.5, 3.5, 4.0, 5.0]})
>>> means(errors).difference("new", "old").estimate.text()
'-1.00 (-1.44 to -0.56)'
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from replications.common import intervals
from replications.common.intervals import MIN_UNITS, Estimate, Linearised


class Difference(NamedTuple):
    estimate: Estimate
    p: float
    """Two-sided and uncorrected; NaN with too few units."""


class _Sample(NamedTuple):
    """One data set. Both arrays end in an axis of methods."""

    observed: np.ndarray
    terms: np.ndarray
    units: int


@dataclass(frozen=True)
class Paired:
    """Made by `means`, `ratios` or `aucs`."""

    by_unit: pd.DataFrame
    """Each unit's own score, with a column for each method."""
    samples: tuple[_Sample, ...]
    is_auc: bool = False
    is_cross_validated: bool = False

    @property
    def units(self) -> int:
        return sum(sample.units for sample in self.samples)

    @property
    def values(self) -> pd.Series:
        return pd.Series(self._observed, self.by_unit.columns)

    def estimate(self, method: Hashable, perfect: float | None = None) -> Estimate:
        """One method's score. Given the perfect score, the interval stays on this side of it."""
        value, own = self._score(method)
        if perfect is None and not self.is_auc:
            return self._test(value, own, gain=math.inf).estimate
        if value == perfect or (self.is_auc and not 0 < value < 1):
            return Estimate(value, n=self.units)
        if self.is_auc:
            logit = scipy.special.logit(value)
            ends = scipy.special.expit(
                self._test(logit, own / (value * (1 - value)), logit).estimate[1:3]
            )
        else:
            gap = value - (perfect or 0)
            logs = self._test(0, own / gap, gain=math.inf).estimate[1:3]
            ends = np.sort(value - gap + gap * np.exp(logs))
        # Where no unit differs from the others, nothing shows how far off the score may be.
        low, high = map(float, ends) if ends[0] < ends[1] else (math.nan, math.nan)
        return Estimate(value, low, high, self.units)

    def difference(self, first: Hashable, second: Hashable) -> Difference:
        """The first method's score minus the second's."""
        (a, of_first), (b, of_second) = self._score(first), self._score(second)
        return self._test(a - b, of_first - of_second, gain=abs(a - b))

    def skill(
        self, method: Hashable, baseline: Hashable, perfect: float = 0, power: float = 1
    ) -> Estimate:
        """The share of the baseline's distance from a perfect score that the method removes.

        `power=2` turns the skill in RMSE into that in MSE. The interval is made on the log scale.
        """
        (a, own), (b, naive) = self._score(method), self._score(baseline)
        a, b = a - perfect, b - perfect
        if not a * b > 0:
            return Estimate(1.0 if a == 0 != b else math.nan, n=self.units)
        *logs, units = self._test(math.log(a / b), own / a - naive / b, math.log(b / a)).estimate
        value, high, low = (float(1 - np.exp(power * x)) for x in logs)
        return Estimate(value, low, high, units)

    def terms(self, method: Hashable) -> np.ndarray:
        """Each unit's part in the error of a method's score."""
        slopes = self._score(method)[1] / len(self.samples)
        return np.concatenate([sample.terms @ slopes for sample in self.samples])

    def cross_validated(self) -> Paired:
        """With the wider intervals that are due where held-out units train each other's models."""
        return replace(self, is_cross_validated=True)

    def averaged(self, groups: Mapping[Hashable, Sequence[Hashable]]) -> Paired:
        """Each group's mean score, such as a method's over its seeds."""
        shares = np.array([self.by_unit.columns.isin(group) for group in groups.values()], float)
        shares = shares.T / shares.sum(axis=1)
        samples = (_Sample(s.observed @ shares, s.terms @ shares, s.units) for s in self.samples)
        by_unit = pd.DataFrame(self.by_unit.to_numpy() @ shares, self.by_unit.index, list(groups))
        return replace(self, by_unit=by_unit, samples=tuple(samples))

    @property
    def _observed(self) -> np.ndarray:
        return np.mean([sample.observed for sample in self.samples], axis=0)

    def _score(self, method: Hashable) -> tuple[float, np.ndarray]:
        """Its value, and its slope in each method's score."""
        place, slopes = self.by_unit.columns.get_loc(method), np.zeros(self.by_unit.shape[1])
        slopes[place] = 1
        return float(self._observed[place]), slopes

    def _test(self, value: float, slopes: np.ndarray, gain: float) -> Difference:
        """Of a function of the scores with these `slopes`, which beats chance by `gain`."""
        units, sizes, used = self.units, np.array([s.units for s in self.samples]), slopes != 0
        untested = Difference(Estimate(value, n=units), math.nan)
        if units < MIN_UNITS or sizes.min() < 2:
            return untested
        terms = (s.terms[:, used] @ slopes[used] / len(sizes) for s in self.samples)
        variances = np.square([*map(intervals.standard_error, terms, sizes, strict=True)])
        error = math.sqrt(variances.sum())
        if not math.isfinite(error):
            return untested
        rounding = 1e-12 * np.abs(self._observed * slopes)[used].max(initial=0)
        if error <= rounding:
            if abs(value) <= rounding:
                return Difference(Estimate(0.0, 0.0, 0.0, units), 1.0)
            # The same gap in every unit shows no spread, so only its sign is tested.
            return untested._replace(p=2.0 ** (1 - units))
        freedom = 1 / np.sum((variances / variances.sum()) ** 2 / (sizes - 1))  # Satterthwaite's
        margin = intervals.critical(freedom) * error
        if self.is_cross_validated:
            # A p value supposes that chance is all there is.
            error *= math.sqrt(intervals.widening(margin, sizes.min(), gain=0))
            margin *= math.sqrt(intervals.widening(margin, sizes.min(), gain))
        p = float(2 * scipy.special.stdtr(freedom, -abs(value) / error))
        return Difference(Estimate(value, value - margin, value + margin, units), p)


def means(values: pd.DataFrame) -> Paired:
    """Of one value for each unit (row) and method. A unit that any method lacks is left out."""
    values = values.dropna()
    return ratios(values, np.ones(len(values)))


def ratios(sums: pd.DataFrame, counts: ArrayLike, root: bool = False) -> Paired:
    """Pooled scores, from each unit's (row's) sum for each method and its count of cases.

    Sums of squared errors with `root` give the RMSE.
    """
    sample = _side_by_side([intervals.pooled(own, counts) for _, own in sums.items()])
    by_unit = sums / np.asarray(counts, dtype=float)[:, None]
    if not root:
        return Paired(by_unit, (sample,))
    roots = np.sqrt(sample.observed)
    terms = sample.terms / np.where(roots > 0, 2 * roots, 1)
    return Paired(by_unit**0.5, (_Sample(roots, terms, sample.units),))


def aucs(truth: ArrayLike, scores: pd.DataFrame, units: ArrayLike) -> Paired:
    """The rank AUC of pooled rows, with a column of `scores` for each method.

    A unit's own score is how its events rank among all quiet rows.
    """
    event = np.asarray(truth, dtype=bool)
    labels, unit = intervals.numbered(units)
    found, own = [], []
    for _, column in scores.items():
        placed = intervals.placements(event, column.to_numpy(float))
        found.append(intervals.ranked(event, placed, unit))
        own.append(placed[event])
    of_events = pd.DataFrame(np.transpose(own), labels[unit[event]], scores.columns)
    return Paired(of_events.groupby(level=0).mean(), (_side_by_side(found),), is_auc=True)


def across(repeats: Sequence[Paired]) -> Paired:
    """The mean score over independent data sets, whose units are never paired with each other's."""
    methods = repeats[0].by_unit.columns
    if not all(repeat.by_unit.columns.equals(methods) for repeat in repeats):
        raise ValueError("Every data set needs the same methods, in the same order.")
    by_unit = pd.concat([repeat.by_unit for repeat in repeats], ignore_index=True)
    samples = tuple(sample for repeat in repeats for sample in repeat.samples)
    return replace(repeats[0], by_unit=by_unit, samples=samples)


def _side_by_side(scores: Sequence[Linearised]) -> _Sample:
    values, terms, units = zip(*scores, strict=True)
    return _Sample(np.array(values), np.column_stack(terms), min(units))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's corrected p values. A NaN stays one, and is not counted as a test.

    statsmodels' version collects garbage in every call, which takes a tenth of a second.
    """
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected

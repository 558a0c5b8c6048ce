"""Scores of methods that depend on their seed, so that no result is one lucky draw.

The value is the mean over seeds. Its interval is for what one more run would score on new units:
by Rubin's rules, it adds the variance between seeds to the sampling variance over units.

>>> combine([Estimate(0.8, 0.7, 0.9, 30), Estimate(0.8, 0.7, 0.9, 30)]).text()
'0.80 (0.70 to 0.90)'
>>> combine([Estimate(x, x - 0.1, x + 0.1, 30) for x in (0.75, 0.8, 0.85)]).text()
'0.80 (0.61 to 0.99)'
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from replications.common import paired
from replications.common.intervals import Estimate
from replications.common.paired import Difference, Paired
from replications.common.seeds import derive_seed

SEED_NUMBER = "seed_number"
"""The column of the predictions that tells a method's seeds apart, from 1."""


def seeds(seed: int, count: int) -> list[int]:
    """The run's own comes first, so that its fits are those that `predict` delivers."""
    return [seed, *(derive_seed(seed, "another seed", number) for number in range(1, count))]


def repeat[M](
    run: Callable[[Mapping[str, M], int], Mapping[str, np.ndarray]],
    methods: Mapping[str, M],
    seeds: Sequence[int],
) -> dict[str, list[np.ndarray]]:
    """Each method's results, by seed. One that the second seed leaves unchanged has just one."""
    found = {name: [result] for name, result in run(methods, seeds[0]).items()}
    noisy = {name: method for name, method in methods.items() if name in found}
    for seed in seeds[1:]:
        for name, result in run(noisy, seed).items():
            if len(found[name]) > 1 or not np.array_equal(result, found[name][0], equal_nan=True):
                found[name].append(result)
        noisy = {name: method for name, method in noisy.items() if len(found[name]) > 1}
    return found


def combine(
    by_seed: Sequence[Estimate], lowest: float = -math.inf, highest: float = math.inf
) -> Estimate:
    """One estimate from those of each seed, all on the same units. Undefined ones are left out."""
    defined = [estimate for estimate in by_seed if not math.isnan(estimate.value)]
    if len(set(defined)) < 2:
        return (defined or by_seed)[0]
    values = np.array([estimate.value for estimate in defined])
    mean, margins = float(values.mean()), [e for e in defined if not math.isnan(e.low)]
    if not margins:
        return Estimate(mean, n=defined[0].n)
    below, above = np.sqrt(np.mean([np.subtract(e[1:3], e.value) ** 2 for e in margins], axis=0))
    sampling = Estimate(mean, mean - below, mean + above, min(e.n for e in margins))
    _, low, high, n = _widened(Difference(sampling, math.nan), [values]).estimate
    return Estimate(mean, max(low, lowest), min(high, highest), n)


def _widened(sampling: Difference, draws: Sequence[np.ndarray]) -> Difference:
    """`draws` are independent sources of noise: the values that each one's seeds give."""
    value, low, high, units = sampling.estimate
    noisy = [x for x in draws if np.ptp(x) > 0]
    if not noisy or math.isnan(low):
        return sampling
    # One more run differs from the mean by its own noise, and by that of the mean.
    between = [(1 + 1 / len(x)) * x.var(ddof=1) for x in noisy]
    freedoms = np.array([units, *map(len, noisy)]) - 1

    def side(margin: float) -> tuple[float, float]:
        """The wider margin on one side of the value, and the p that goes with it."""
        variances = np.array([(margin / scipy.special.stdtrit(units - 1, 0.975)) ** 2, *between])
        satterthwaite = variances.sum() ** 2 / np.sum(variances**2 / freedoms)
        # A little noise adds degrees of freedom, which must not narrow the interval.
        freedom, error = min(satterthwaite, units - 1), math.sqrt(variances.sum())
        p = 2 * scipy.special.stdtr(freedom, -abs(value) / error)
        return float(scipy.special.stdtrit(freedom, 0.975) * error), float(p)

    (below, p_if_positive), (above, p_if_negative) = side(value - low), side(high - value)
    estimate = Estimate(value, value - below, value + above, units)
    p = p_if_positive if value > 0 else p_if_negative
    return Difference(estimate, float(np.fmax(p, sampling.p)))


@dataclass(frozen=True)
class OverSeeds:
    """Like `Paired`, for each method's mean over its seeds. Made by `of` or `across`."""

    mean: Paired
    draws: Sequence[Mapping[Hashable, np.ndarray]]
    """For each data set and method, the score of each seed."""

    @classmethod
    def of(cls, by_seed: Paired, methods: Sequence[Hashable]) -> OverSeeds:
        """`methods` says whose each of the columns of `by_seed` is."""
        columns = by_seed.values.groupby(pd.Index(methods, tupleize_cols=False), sort=False)
        mean = by_seed.averaged({name: list(own.index) for name, own in columns})
        return cls(mean, [{name: own.to_numpy() for name, own in columns}])

    @classmethod
    def across(cls, data_sets: Sequence[OverSeeds]) -> OverSeeds:
        draws = [draws for data_set in data_sets for draws in data_set.draws]
        return cls(paired.across([data_set.mean for data_set in data_sets]), draws)

    @property
    def values(self) -> pd.Series:
        return self.mean.values

    def scores(self, method: Hashable) -> np.ndarray:
        """Of every seed in every data set."""
        return np.concatenate([draws[method] for draws in self.draws])

    def estimate(self, method: Hashable, perfect: float | None = None) -> Estimate:
        sampling = Difference(self.mean.estimate(method, perfect), math.nan)
        found = _widened(sampling, [*self._with_each_seed(method)]).estimate
        if perfect is None:
            return found
        if found.value < perfect:
            return found._replace(high=min(found.high, perfect))
        return found._replace(low=max(found.low, perfect))

    def difference(self, first: Hashable, second: Hashable) -> Difference:
        draws = [*self._with_each_seed(first), *self._with_each_seed(second)]
        return _widened(self.mean.difference(first, second), draws)

    def skill(
        self, method: Hashable, baseline: Hashable, perfect: float = 0, power: float = 1
    ) -> Estimate:
        own, naive = self.values[[method, baseline]] - perfect
        with np.errstate(divide="ignore", invalid="ignore"):
            left = [((x - perfect) / naive) ** power for x in self._with_each_seed(method)]
            by_baseline = [(own / (x - perfect)) ** power for x in self._with_each_seed(baseline)]
            # The mean of the seeds' skills, which in MSE is not quite the skill of their mean RMSE.
            gap = sum(x.mean() - (own / naive) ** power for x in left)
            *of_mean, units = self.mean.skill(method, baseline, perfect, power)
            sampling = Estimate(*(float(x - gap) for x in of_mean))._replace(n=units)
            found = _widened(Difference(sampling, math.nan), left + by_baseline).estimate
        return found._replace(high=min(found.high, 1))

    def _with_each_seed(self, method: Hashable) -> Iterator[np.ndarray]:
        """The overall score, were one seed to stand for all those of one data set."""
        for draws in self.draws:
            yield self.values[method] + (draws[method] - draws[method].mean()) / len(self.draws)

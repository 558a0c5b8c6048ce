"""How many units a next trial needs, from the spread between the units of this one.

The interval rule of `common.intervals` is run forward: the same terms, for more or fewer units.
"""

import bisect
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from replications.common import intervals
from replications.common.paired import Paired

POWER = 0.8
ASSURANCE = 0.95
"""How sure the safe number is meant to be of covering the true spread between units."""
FEWEST, MOST = 10, 10**6
"""Units that carry the variance: for an AUC, those with an event."""


class Need(NamedTuple):
    """Units in all, with events as common as in this trial. Infinite beyond `MOST`."""

    likely: float
    safe: float


class _Spread(NamedTuple):
    sd: float
    """The standard error, were there a single unit."""
    skew: float
    """What skewness adds to that, as a share. It falls in proportion to the number of units."""
    doubt: float
    """The factor that takes `sd` to its upper confidence limit."""

    def error(self, n: int) -> float:
        return self.sd / math.sqrt(n) * (1 + self.skew / n)


def for_width(paired: Paired, method: str, width: float) -> Need | None:
    """For a 95 % interval of the method's AUC or error that is `width` from end to end.

    None where this trial shows no spread: with too few units, or a perfect score.
    """
    value = float(paired.values[method])

    def enough(spread: _Spread, n: int) -> bool:
        slope = value * (1 - value) if paired.is_auc else value
        margin = intervals.critical(n - 1) * spread.error(n) / slope
        centre = special.logit(value) if paired.is_auc else math.inf
        if paired.is_cross_validated:
            margin *= math.sqrt(intervals.widening(margin, n, gain=centre))
        if paired.is_auc:
            return special.expit(centre + margin) - special.expit(centre - margin) <= width
        return margin <= math.asinh(width / value / 2)

    return _need(paired.terms(method), paired.units, enough)


def for_difference(paired: Paired, first: str, second: str, difference: float) -> Need | None:
    """For a paired test to show this true difference, between methods as alike as these two."""

    def enough(spread: _Spread, n: int) -> bool:
        error = spread.error(n)
        if paired.is_cross_validated:
            error *= math.sqrt(intervals.widening(error, n, gain=0))
        return (intervals.critical(n - 1) + special.stdtrit(n - 1, POWER)) * error <= difference

    return _need(paired.terms(first) - paired.terms(second), paired.units, enough)


def typical_rival(paired: Paired, method: str, others: list[str]) -> str | None:
    """The one whose difference from the method has the middle spread, or the larger of two.

    The runner-up is often a near copy of the best method, and would promise too small a trial.
    """
    spreads = {name: np.linalg.norm(paired.terms(method) - paired.terms(name)) for name in others}
    unlike = sorted((name for name in others if spreads[name] > 0), key=lambda n: spreads[n])
    return unlike[len(unlike) // 2] if unlike else None


def _need(terms: np.ndarray, n: int, enough: Callable[[_Spread, int], bool]) -> Need | None:
    if n < intervals.MIN_UNITS or not np.linalg.norm(terms) > 1e-12:
        return None
    spread = _spread(terms, n)

    def smallest(own: _Spread) -> float:
        sizes = range(FEWEST, MOST + 1)
        place = bisect.bisect_left(sizes, True, key=lambda size: enough(own, size))
        return math.ceil(sizes[place] * len(terms) / n) if place < len(sizes) else math.inf

    return Need(smallest(spread), smallest(spread._replace(sd=spread.sd * spread.doubt)))


def _spread(terms: np.ndarray, n: int) -> _Spread:
    plain = intervals.standard_error(terms, n, skewed=False)
    skew = n * (intervals.standard_error(terms, n) / plain - 1)
    # A variance that a few units dominate has fewer degrees of freedom (Satterthwaite 1946).
    shares = terms**2 / np.sum(terms**2)
    freedom = 2 / max(np.sum(shares**2) - 1 / len(terms), 2 / (n - 1))
    doubt = math.sqrt(freedom / special.chdtri(freedom, ASSURANCE))
    return _Spread(plain * math.sqrt(n), skew, doubt)

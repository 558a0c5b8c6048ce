"""95 % intervals over independent units: animals, pens, herds or days.

One rule serves every score and paired difference. Its error is written as a sum of one term for
each unit (the infinitesimal jackknife). The interval is Student's t on those terms, widened for
their skewness by `standard_error`, and for cross-validation by `widening`.
With fewer than `MIN_UNITS` units there is the value and no interval.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

MIN_UNITS = 5
Z95 = 1.959963984540054
"""The standard normal's 97.5th percentile."""
_SKEW = Z95 * (Z95**4 + 2 * Z95**2 - 3) / 18
"""What skewness adds to the 95 % point of |t|, in its Edgeworth expansion (Hall 1988)."""


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan
    n: float = math.nan
    """Independent units behind the value."""

    def text(self, digits: int = 2, scale: float = 1) -> str:
        """
        >>> Estimate(0.741, 0.66, 0.81).text(0, scale=100)
        '74 (66 to 81)'
        """
        if math.isnan(self.value):
            return "undefined"
        value, low, high = (f"{x * scale:z.{digits}f}" for x in self[:3])
        return value if math.isnan(self.low) else f"{value} ({low} to {high})"


class Linearised(NamedTuple):
    """A score, whose error is the sum of one centred term for each unit."""

    value: float
    terms: np.ndarray
    n: int
    """The units that carry the variance, which need not be all."""


def critical(freedom: float) -> float:
    return float(scipy.special.stdtrit(freedom, 0.975))


def standard_error(terms: np.ndarray, n: int, skewed: bool = True) -> float:
    """Enlarged where a few units outweigh the rest: a symmetric bootstrap-t in closed form."""
    if not (size := math.sqrt(np.sum(terms**2))):
        return 0.0
    skew = float(np.sum((terms / size) ** 3)) if skewed else 0
    return size * math.sqrt(n / (n - 1)) * (1 + _SKEW * skew**2 / critical(n - 1))


def widening(margin: float, n: int, gain: float) -> float:
    """What cross-validation multiplies the variance by, given the half-width without it.

    Each held-out unit also trains the models that score the others. That doubles the variance
    where they have learned only noise, so it stays doubled until the `gain` over chance is clear
    even so. From there the addition falls with the square of the gain, as the noise's share in what
    was learned does. Its floor is for one unit's sway over a fit, which falls as 1 / n.

    >>> widening(0.1, 50, gain=0.1), widening(0.1, 50, 0.2), widening(0.1, 50, math.inf)
    (2.0, 1.5, 1.1)
    """
    is_clear = gain > math.sqrt(2) * margin
    noise = 2 * (margin / gain) ** 2 if is_clear else 1.0
    return 1 + max(noise, min(MIN_UNITS / n, 1.0))


def _margin(terms: np.ndarray, n: int, cross_validated: bool, gain: float = math.inf) -> float:
    margin = critical(n - 1) * standard_error(terms, n)
    return margin * math.sqrt(widening(margin, n, gain) if cross_validated else 1)


def mean(values: ArrayLike, cross_validated: bool = False) -> Estimate:
    """The mean of one value per unit. Units without a value are left out."""
    x = np.asarray(values, dtype=float)
    x = x[~np.isnan(x)]
    value = float(x.mean()) if len(x) else math.nan
    if len(x) < MIN_UNITS:
        return Estimate(value, n=len(x))
    margin = _margin((x - value) / len(x), len(x), cross_validated)
    return Estimate(value, value - margin, value + margin, len(x))


def pooled(numerators: ArrayLike, denominators: ArrayLike) -> Linearised:
    """The ratio of sums over units."""
    top, bottom = np.asarray(numerators, dtype=float), np.asarray(denominators, dtype=float)
    if bottom.sum() == 0:
        return Linearised(math.nan, np.zeros(len(top)), 0)
    value, n = float(top.sum() / bottom.sum()), np.count_nonzero((bottom > 0) | (top > 0))
    return Linearised(value, (top - value * bottom) / bottom.sum(), int(n))


def ratio(
    numerators: ArrayLike,
    denominators: ArrayLike,
    cross_validated: bool = False,
    chance: float = math.inf,
) -> Estimate:
    """A ratio of non-negative sums over units, such as a mean squared error or a rate.

    The interval is made on the log scale, so it stays above zero; a ratio of zero has none.
    `chance` is the higher ratio of a method that has learned nothing, where that is known.
    """
    value, terms, n = pooled(numerators, denominators)
    if n < MIN_UNITS or value == 0:
        return Estimate(value, n=n)
    gain = math.log(chance / value)
    factor = math.exp(_margin(terms / value, n, cross_validated, gain))
    return Estimate(value, value / factor, value * factor, n)


def proportion(
    successes: ArrayLike,
    trials: ArrayLike,
    cross_validated: bool = False,
    chance: float = -math.inf,
) -> Estimate:
    """A pooled share: Wilson's interval at the sample size that clustering leaves.

    `chance` is the lower share of a method that has learned nothing, where that is known.
    """
    share, terms, n = pooled(successes, trials)
    if n < MIN_UNITS:
        return Estimate(share, n=n)
    # Wilson's interval allows for the skewness of a share by itself.
    t, error = critical(n - 1), standard_error(terms, n, skewed=False)
    size = min(float(np.sum(np.asarray(trials))), share * (1 - share) / max(error**2, 1e-300))
    if share in (0, 1):
        size = n  # the clustering cannot be seen, so each unit counts once
    elif cross_validated:
        size /= widening(t * math.sqrt(share * (1 - share) / size), n, share - chance)
    centre = (share + t**2 / (2 * size)) / (1 + t**2 / size)
    half = t * math.sqrt(share * (1 - share) / size + t**2 / (4 * size**2)) / (1 + t**2 / size)
    return Estimate(share, min(share, max(centre - half, 0)), max(share, min(centre + half, 1)), n)


def placements(event: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each row, the share of the other class's rows with which it is in the right order."""
    # Only the events' scores are ranked, since quiet rows may be millions.
    levels, level, events = np.unique(scores[event], return_inverse=True, return_counts=True)
    # A row at a level has an odd place, and one between two levels an even one.
    place = levels.searchsorted(scores)
    tied = np.append(levels, np.nan)[place] == scores
    place *= 2
    place += tied
    near = np.zeros(2 * len(levels) + 1, dtype=int)
    near[1::2] = events
    quiet = np.bincount(place[~event], minlength=len(near))
    beats = (quiet.cumsum() - quiet / 2) / (quiet.sum() or 1)
    beaten = 1 - (near.cumsum() - near / 2) / (near.sum() or 1)
    placed = beaten[place]
    placed[event], placed[np.isnan(scores)] = beats[2 * level + 1], np.nan
    return placed


def ranked(event: np.ndarray, placed: np.ndarray, unit: np.ndarray) -> Linearised:
    """The AUC from `placements`, with DeLong's terms summed within units numbered from 0.

    Only as many units count as have the rarer class.
    """
    n = min(int(np.count_nonzero(np.bincount(unit[side]))) for side in (event, ~event))
    value = float(placed[event].mean()) if n and not np.isnan(placed).any() else math.nan
    terms = placed - value
    for side in (event, ~event):
        np.divide(terms, side.sum(), out=terms, where=side)
    return Linearised(value, np.bincount(unit, terms), n)


def numbered(units: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The units in order, and each row's place among them."""
    names = np.asarray(units)
    is_small = names.dtype.kind == "i" and 0 <= names.min(initial=0) <= names.max(initial=0) < 1e7
    if is_small and (rows := np.bincount(names)).all():  # already so, and there may be millions
        return np.arange(len(rows)), names
    return np.unique(names, return_inverse=True)


def auc(
    truth: ArrayLike, scores: ArrayLike, units: ArrayLike, cross_validated: bool = False
) -> Estimate:
    """The rank AUC of pooled rows. Its interval is made on the logit scale: 0 and 1 have none."""
    event = np.asarray(truth, dtype=bool)
    unit = numbered(units)[1]
    value, terms, n = ranked(event, placements(event, np.asarray(scores, dtype=float)), unit)
    if n < MIN_UNITS or not 0 < value < 1:
        return Estimate(value, n=n)
    logit = scipy.special.logit(value)
    margin = _margin(terms / (value * (1 - value)), n, cross_validated, logit)
    low, high = scipy.special.expit([logit - margin, logit + margin])
    return Estimate(value, float(low), float(high), n)

"""Low, medium and high activity (section 2.3), and the chain that they follow (section 2.4)."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from replications.common.safeguards.level import Moments, moments

LEVELS = ("L", "M", "H")
LOW, MEDIUM, HIGH, MISSING = range(4)
STATED_CUTS = (0, 1)
"""Standard deviations above the mean: the rule that the paper states."""
TABLE5_CUTS = (1, 2)
"""The unstated rule that gives the three-hour levels of its Table 5."""


def to_levels(
    counts: np.ndarray, cuts: tuple[int, int] = STATED_CUTS, of: Moments | None = None
) -> np.ndarray:
    """A count that equals a cut is medium. The moments are each row's own unless given.

    >>> to_levels(np.array([0, 2, np.nan, 9, 1]), of=Moments(2, 3)).tolist()
    [0, 1, 3, 2, 0]
    """
    mean, sd = moments(counts) if of is None else of
    levels = (counts >= mean + cuts[0] * sd).astype(np.int8) + (counts > mean + cuts[1] * sd)
    return np.where(np.isnan(counts), np.int8(MISSING), levels)


def co_occurrence(levels: np.ndarray, within: np.ndarray) -> np.ndarray:
    """How often each level follows each other, in pairs of one row that both lie `within`."""
    counted = within & (levels != MISSING)
    pairs = (3 * levels[:, :-1] + levels[:, 1:])[counted[:, :-1] & counted[:, 1:]]
    return np.bincount(pairs, minlength=9).reshape(3, 3)


def normalise(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)


def is_irreducible(pairs: np.ndarray) -> bool:
    """Whether every level leads to every other, which makes the stationary vector unique."""
    return bool(pairs.all()) or connected_components(pairs, connection="strong")[0] == 1


def stationary(transitions: np.ndarray) -> np.ndarray:
    """The distribution that an irreducible chain leaves unchanged.

    >>> stationary(np.array([[0.9, 0.1], [0.3, 0.7]])).round(2).tolist()
    [0.75, 0.25]
    """
    n = len(transitions)
    return np.linalg.solve((np.eye(n) - transitions + 1).T, np.ones(n))

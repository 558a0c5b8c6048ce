"""The marginal likelihood of a random line with AR(1) errors, in time linear in the rows.

For one group, with Z the rows (1, t) and R[i, j] = rho^|step i - step j|,

    y ~ N(Z beta, s^2 (Z L L' Z' + R)).

No matrix of a group's size is ever formed. With c = rho^gap between neighbouring rows,

    a' R^-1 b = sum(a b) + sum(c / (2 - 2c) diff(a) diff(b)) - sum(c / (2 + 2c) pair(a) pair(b)),

where pair adds two neighbours. These sums are taken once, by gap. Woodbury's identity then leaves
one 2 x 2 factorisation, which all groups with the same pattern of steps and times share. The sums
are added up by pattern beforehand, so a step of the search takes no longer for more such groups.
"""

import math
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

# Of small matrices, one for each pattern on the last axis.
_times = partial(np.einsum, "ijp,jkp->ikp")
_applied = partial(np.einsum, "ijp,jp->ip")
_IDENTITY = np.eye(2)[..., None]


class Whitened(NamedTuple):
    """Sums at one rho, or their slopes in rho, by pattern. u is a group's Z' R^-1 y."""

    zz: np.ndarray
    u: np.ndarray
    uu: np.ndarray
    yy: float
    log_determinant: float


class Profile(NamedTuple):
    """The likelihood at the best beta and s for a given L and rho."""

    loglik: float
    beta: np.ndarray
    beta_information: np.ndarray
    """Times 1 / s^2."""
    variance: float
    gradient: np.ndarray
    """Of `loglik`, by the entries of L."""
    by_rho: float
    """Its slope in rho, if that was asked for."""


class Likelihood:
    """Rows must be sorted by group and step, with the groups numbered from 0."""

    def __init__(self, y: np.ndarray, group: np.ndarray, step: np.ndarray, time: np.ndarray):
        follows = np.diff(group, prepend=-1) == 0
        later, starts = np.flatnonzero(follows), np.flatnonzero(~follows)
        gap = np.where(follows, np.diff(step, prepend=0), 0)
        kind, self.gaps = pd.factorize(gap[later], sort=True)
        self.rows, self.gap_counts = len(y), np.bincount(kind)
        self.pattern = _patterns(np.column_stack([gap, time]), starts)
        self.sizes = np.bincount(self.pattern)

        # A cell holds a group's sum for one term: of its rows, or of diffs or pairs at one gap.
        kinds, terms = len(self.gaps), 1 + 2 * len(self.gaps)
        cell, cells = pd.factorize(group[later].astype(np.int64) * kinds + kind)
        whose, which = np.divmod(cells, kinds)
        owner = np.concatenate([np.arange(len(starts)), whose, whose])
        term = np.concatenate([np.zeros(len(starts), int), 1 + which, 1 + kinds + which])

        def parts(x: np.ndarray) -> list[np.ndarray]:
            this, before = x[later], x[later - 1]
            return [x, this - before, this + before]

        def sums(a: list[np.ndarray], b: list[np.ndarray]) -> np.ndarray:
            each = zip([group, cell, cell], a, b, strict=True)
            return np.concatenate([np.bincount(by, first * second) for by, first, second in each])

        one, t, values = parts(np.ones(len(y))), parts(time), parts(y)
        self._yy = np.bincount(term, sums(values, values), terms)
        zz = [
            sums(a, b) / self.sizes[self.pattern[owner]] for a, b in [(one, one), (one, t), (t, t)]
        ]
        u = [sums(one, values), sums(t, values)]
        self._forms = _quadratic_forms(zz, u, owner, self.pattern, term, terms)
        self.independent = self.whiten(0.0)

    def whiten(self, rho: float) -> Whitened:
        c = rho**self.gaps
        weights = _weights(c)
        log_determinant = self.gap_counts @ np.log1p(-(c**2))
        return self._sums(weights, weights[:, None] * weights, log_determinant)

    def _slopes(self, rho: float) -> Whitened:
        c, dc = rho**self.gaps, self.gaps * rho ** (self.gaps - 1)
        slopes = np.concatenate([[0], dc / (2 * (1 - c) ** 2), -dc / (2 * (1 + c) ** 2)])
        half = slopes[:, None] * _weights(c)
        return self._sums(slopes, half + half.T, self.gap_counts @ (-2 * c * dc / (1 - c**2)))

    def _sums(self, weights: np.ndarray, products: np.ndarray, log_determinant: float) -> Whitened:
        sums = (self._forms @ products.ravel()).reshape(8, -1)
        zz, uu = sums[[0, 1, 1, 2, 5, 6, 6, 7]].reshape(2, 2, 2, -1)
        return Whitened(zz, sums[3:5], uu, self._yy @ weights, log_determinant)

    def profile(self, factor: np.ndarray, rho: float, by_rho: bool = False) -> Profile:
        """`factor` is L, the random effects' covariance factor in units of s."""
        zz, u, uu, yy, log_determinant = self.whiten(rho) if rho else self.independent
        both_sides = (factor[:, None, :, None] * factor[:, None]).reshape(4, 4)
        inner = _IDENTITY + (both_sides.T @ zz.reshape(4, -1)).reshape(zz.shape)
        inverse, determinant = _invert(inner)
        posterior = (both_sides @ inverse.reshape(4, -1)).reshape(zz.shape)
        shrink = _IDENTITY - _times(zz, posterior)
        information = _times(shrink, zz) @ self.sizes
        score = _applied(shrink, u).sum(axis=1)
        beta = np.linalg.solve(information, score)
        squares = yy - np.vdot(posterior, uu) - beta @ score
        variance = max(float(squares) / self.rows, 1e-300)
        deviance = self.rows * (1 + math.log(2 * math.pi * variance))
        deviance += log_determinant + float(self.sizes @ np.log(determinant))

        fitted = beta @ zz
        left = u - self.sizes * fitted
        scatter = uu - u[:, None] * fitted - fitted[:, None] * left
        pull = np.einsum("ijp,kjp->ik", _times(shrink, scatter), shrink) / variance - information
        slope = math.nan
        if by_rho:
            # The mean line and each group's own are at their best, so only the sums' change counts.
            d, line = self._slopes(rho), beta[:, None]
            lines = _times(_times(posterior, scatter), posterior)
            lines += line[:, None] * (self.sizes * line + 2 * _applied(posterior, left))
            d_squares = d.yy + np.vdot(d.zz, lines) - np.vdot(d.uu, posterior)
            d_squares -= 2 * np.vdot(d.u, line - _applied(posterior, fitted))
            d_logs = d.log_determinant + np.vdot(d.zz, self.sizes * posterior)
            slope = -float(d_squares / variance + d_logs) / 2
        return Profile(-deviance / 2, beta, information, variance, pull @ factor, slope)


def _weights(c: np.ndarray) -> np.ndarray:
    return np.concatenate([[1], c / (2 - 2 * c), -c / (2 + 2 * c)])


def _quadratic_forms(
    zz: list[np.ndarray],
    u: list[np.ndarray],
    owner: np.ndarray,
    pattern: np.ndarray,
    term: np.ndarray,
    terms: int,
) -> sparse.csr_array:
    """Takes the products of two weights to each pattern's sums of the cells' zz, u and u u'.

    The first weight is 1, so the first products are the weights themselves.
    """
    slot, slots = pd.factorize(pattern[owner] * terms + term)
    of_pattern, of_term = np.divmod(slots, terms)
    entries = [(np.bincount(slot, x), of_pattern, of_term) for x in (*zz, *u)]
    a, b = (sparse.csr_array((x, (owner, slot))) for x in u)
    for products in ((first.T @ second).tocoo() for first, second in [(a, a), (a, b), (b, b)]):
        low, high = np.sort(of_term[np.array(products.coords)], axis=0)
        entries.append((products.data, of_pattern[products.row], low * terms + high))
    shape = pattern.max() + 1, terms**2
    forms = [sparse.csr_array((x, (row, column)), shape) for x, row, column in entries]
    return sparse.vstack(forms, format="csr")


def _patterns(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A number for each group, which is the same where their rows are."""
    text, edges = rows.tobytes(), [*(starts * rows[0].nbytes).tolist(), rows.nbytes]
    return pd.factorize(np.array([text[a:b] for a, b in pairwise(edges)], dtype=object))[0]


def _invert(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverses and determinants of symmetric 2 x 2 matrices: LAPACK's overhead would dominate."""
    determinant = matrices[0, 0] * matrices[1, 1] - matrices[0, 1] ** 2
    return matrices[::-1, ::-1] * (2 * _IDENTITY - 1) / determinant, determinant

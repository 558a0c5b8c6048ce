"""The marginal likelihood of a random line with AR(1) errors, in time linear in the rows.

For one group, with Z the rows (1, t) and R[i, j] = rho^|step i - step j|,

    y ~ N(Z beta, s^2 (Z L L' Z' + R)).

No matrix of a group's size is ever formed. With c = rho^gap between neighbouring rows,

    a' R^-1 b = sum(a b) + sum(c / (2 - 2c) diff(a) diff(b)) - sum(c / (2 + 2c) pair(a) pair(b)),

where pair adds two neighbours. These sums are taken once, by gap. Woodbury's identity then leaves
one 2 x 2 factorisation, which all groups with the same pattern of steps and times share.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse


class Whitened(NamedTuple):
    """Sums at one rho, by pattern. u is a group's Z' R^-1 y."""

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


class Likelihood:
    """Rows must be sorted by group and step, with the groups numbered from 0."""

    def __init__(self, y: np.ndarray, group: np.ndarray, step: np.ndarray, time: np.ndarray):
        follows = np.diff(group, prepend=-1) == 0
        later, starts = np.flatnonzero(follows), np.flatnonzero(~follows)
        gap = np.where(follows, np.diff(step, prepend=0), 0)
        self.rows = len(y)
        self.gaps, kind, self.gap_counts = np.unique(
            gap[later], return_inverse=True, return_counts=True
        )
        self.pattern = _patterns(np.column_stack([gap, time]), starts)
        _, examples, self.sizes = np.unique(self.pattern, return_index=True, return_counts=True)

        term = np.concatenate([np.zeros(len(y), int), 1 + kind, 1 + len(self.gaps) + kind])
        owner = np.concatenate([group, group[later], group[later]])
        shape = (len(starts), 1 + 2 * len(self.gaps))

        def terms(x: np.ndarray) -> np.ndarray:
            return np.concatenate([x, x[later] - x[later - 1], x[later] + x[later - 1]])

        def sums(a: np.ndarray, b: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((a * b, (owner, term)), shape=shape)

        z, y = [terms(np.ones(len(y))), terms(time)], terms(y)
        self._zz = sparse.vstack([sums(a, b)[examples] for a in z for b in z], format="csr")
        self._zy = sparse.vstack([sums(a, y) for a in z], format="csr")
        self._yy = np.bincount(term, y * y, shape[1])
        self.independent = self.whiten(0.0)

    def whiten(self, rho: float) -> Whitened:
        c = rho**self.gaps
        weights = np.concatenate([[1], c / (2 - 2 * c), -c / (2 + 2 * c)])
        a, b = (self._zy @ weights).reshape(2, -1)
        totals = np.column_stack(
            [np.bincount(self.pattern, x) for x in (a, b, a * a, a * b, b * b)]
        )
        return Whitened(
            zz=(self._zz @ weights).reshape(4, -1).T.reshape(-1, 2, 2),
            u=totals[:, :2, None],
            uu=totals[:, [2, 3, 3, 4]].reshape(-1, 2, 2),
            yy=self._yy @ weights,
            log_determinant=self.gap_counts @ np.log1p(-(c**2)),
        )

    def profile(self, factor: np.ndarray, rho: float) -> Profile:
        """`factor` is L, the random effects' covariance factor in units of s."""
        zz, u, uu, yy, log_determinant = self.whiten(rho) if rho else self.independent
        sizes = self.sizes[:, None, None]
        inverse, determinant = _invert(np.eye(2) + factor.T @ zz @ factor)
        posterior = factor @ inverse @ factor.T
        shrink = np.eye(2) - zz @ posterior
        information = (sizes * shrink @ zz).sum(axis=0)
        score = (shrink @ u).sum(axis=0)
        beta = np.linalg.solve(information, score)
        squares = yy - np.vdot(posterior, uu) - np.vdot(beta, score)
        variance = max(float(squares) / self.rows, 1e-300)
        deviance = self.rows * (1 + math.log(2 * math.pi * variance))
        deviance += log_determinant + float(self.sizes @ np.log(determinant))

        fitted = zz @ beta
        scatter = uu - u * fitted.mT - fitted * (u - sizes * fitted).mT
        pull = (shrink @ scatter @ shrink.mT).sum(axis=0) / variance - information
        return Profile(-deviance / 2, beta[:, 0], information, variance, pull @ factor)


def _patterns(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A number for each group, which is the same where their rows are."""
    seen: dict[bytes, int] = {}
    blocks = zip(starts.tolist(), [*starts[1:].tolist(), len(rows)], strict=True)
    return np.array([seen.setdefault(rows[a:b].tobytes(), len(seen)) for a, b in blocks])


def _invert(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverses and determinants of symmetric 2 x 2 matrices: LAPACK's overhead would dominate."""
    determinant = matrices[:, 0, 0] * matrices[:, 1, 1] - matrices[:, 0, 1] ** 2
    adjugate = matrices[:, ::-1, ::-1] * np.array([[1, -1], [-1, 1]])
    return adjugate / determinant[:, None, None], determinant

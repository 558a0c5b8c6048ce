"""The linear mixed model: a random level and trend for each group, and AR(1) errors.

In R's nlme, the fullest of the four candidates is
`lme(y ~ time, random = ~time | group, correlation = corAR1(form = ~step | group), method = "ML")`.
"""

import math
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, optimize

from replications.herd_productivity.likelihood import Likelihood

Criterion = Literal["bic", "bic_sas"]

# Which of (L[0, 0], L[1, 0], L[1, 1], rho) each candidate estimates.
_FREE = {"intercept": [0], "intercept_ar1": [0, 3], "slope": [0, 1, 2], "slope_ar1": [0, 1, 2, 3]}
MODELS = tuple(_FREE)

# The search is over arcsinh L and arctanh rho. A lasting difference between groups can be put down
# to the random line or to a high rho, which can make two maxima, so it starts once on each side.
_STARTS = np.array([[1.0, 0.0, 0.5, 0.1], [0.3, 0.0, 0.1, 1.2]])
_LIMITS = np.array([9.0, 9.0, 9.0, 4.5])
_GRADIENT_TOLERANCE = 1e-5  # of the log-likelihood per row
_NEGLIGIBLE = 0.01  # a standard deviation, as a share of another


class Parameters(NamedTuple):
    """The mean line, the spread of the groups' lines about it at time 0, and the errors."""

    intercept: float
    slope: float
    sd_level: float
    sd_trend: float
    cov: float
    sd_residual: float
    rho: float = 0.0


class Convergence(NamedTuple):
    converged: bool
    iterations: int
    gradient: float
    """The largest derivative of the log-likelihood per row, where the search ended."""
    boundary: tuple[str, ...]
    """How the estimate lies on the edge of the parameter space; empty if it does not."""


class Fit(NamedTuple):
    model: str
    parameters: Parameters
    """Those that the model lacks are 0."""
    covariance: np.ndarray
    """Of `parameters`, from the observed information. At a boundary, only the mean line has one."""
    loglik: float
    rows: int
    groups: int
    convergence: Convergence

    @property
    def estimated(self) -> list[str]:
        lacking = [] if self.model.startswith("slope") else ["sd_trend", "cov"]
        lacking += [] if self.model.endswith("ar1") else ["rho"]
        return [name for name in Parameters._fields if name not in lacking]

    @property
    def standard_errors(self) -> Parameters:
        return Parameters(*np.sqrt(np.diag(self.covariance)).tolist())

    @property
    def bic(self) -> float:
        """As in nlme, where the sample size is the number of rows."""
        return -2 * self.loglik + len(self.estimated) * math.log(self.rows)

    @property
    def bic_sas(self) -> float:
        """As in SAS's PROC MIXED, where it is the number of groups."""
        return -2 * self.loglik + len(self.estimated) * math.log(self.groups)


def select(fits: Mapping[str, Fit], criterion: Criterion = "bic") -> Fit:
    return min(fits.values(), key=lambda fit: getattr(fit, criterion))


class MixedModel:
    """Maximum-likelihood fits to a long table, whose rows may come in any order.

    `step` counts periods in whole numbers, so that errors either side of a missing period
    correlate by rho^2. `time` is the regressor, and `step` by default. Rows without `y` drop out.
    Where all gaps are even, the data cannot give the sign of rho, and it is taken to be positive.

    >>> weights = pd.DataFrame({
    ...     "pig": list("aaaabbbcccc"),
    ...     "week": [1, 2, 3, 4, 1, 2, 4, 1, 2, 3, 4],
    ...     "kg": [26, 33, 38, 46, 30, 35, 50, 22, 29, 36, 41],
    ... })
    >>> fit = MixedModel(weights, y="kg", group="pig", step="week").fit("intercept")
    >>> round(fit.parameters.slope, 1), fit.convergence.converged
    (6.6, True)
    """

    def __init__(
        self, table: pd.DataFrame, *, y: str, group: str, step: str, time: str | None = None
    ) -> None:
        values, groups, steps, times = _sorted_columns(table, y, group, step, time or step)
        self._groups = int(groups[-1]) + 1
        # The search runs on standardised times and least-squares residuals, so units cannot matter.
        centre, spread = times.mean(), times.std()
        times = (times - centre) / spread
        self._to_users_time = np.array([[1, -centre / spread], [0, 1 / spread]])
        self._line = np.array([values.mean(), times @ (values - values.mean()) / len(times)])
        residuals = values - self._line[0] - self._line[1] * times
        self._scale = float(residuals.std())
        if self._scale <= 1e-12 * np.abs(values).max():
            raise ValueError(f"{y} does not vary about its mean line.")
        self._likelihood = Likelihood(residuals / self._scale, groups, steps, times)

    def fit_all(self, errors: bool = True) -> dict[str, Fit]:
        return {model: self.fit(model, errors) for model in MODELS}

    def fit(self, model: str = "slope_ar1", errors: bool = True) -> Fit:
        """Without `errors`, which forecasts do not need, only the mean line has a covariance."""
        if model not in _FREE:
            raise ValueError(f"Unknown model {model!r}. Choose from {', '.join(MODELS)}.")
        free, rows = _FREE[model], self._likelihood.rows
        starts = _STARTS[: 2 if model.endswith("ar1") else 1]
        # Even gaps fit rho and -rho alike. So where most are even, each sign has its own maximum,
        # and where all are, the positive one is assumed.
        odd = np.average(self._likelihood.gaps % 2, weights=self._likelihood.gap_counts)
        if model.endswith("ar1") and 0 < odd < 0.5:
            starts = np.vstack([starts, starts * [1, 1, 1, -1]])
        lowest = -_LIMITS * [1, 1, 1, odd > 0]
        searches = [
            optimize.minimize(
                self._loss,
                start[free],
                args=(free,),
                jac=True,
                method="L-BFGS-B",
                bounds=optimize.Bounds(lowest[free], _LIMITS[free]),
                options={"ftol": 1e-14, "gtol": 1e-8, "maxiter": 300},
            )
            for start in starts
        ]
        best = min(searches, key=lambda search: search.fun)
        gradient = float(np.abs(best.jac * (np.abs(best.x) < _LIMITS[free])).max())
        boundary = _boundary(*_unpack(best.x, free), model)
        return Fit(
            model,
            Parameters(*self._parameters(best.x, free).tolist()),
            self._covariance(best.x, free, whole=errors and not boundary),
            -rows * (float(best.fun) + math.log(self._scale)),
            rows,
            self._groups,
            Convergence(gradient < _GRADIENT_TOLERANCE, best.nit, gradient, boundary),
        )

    def _loss(self, point: np.ndarray, free: list[int]) -> tuple[float, np.ndarray]:
        """Minus the log-likelihood per row, and its gradient."""
        factor, rho = _unpack(point, free)
        profile = self._likelihood.profile(factor, rho, by_rho=3 in free)
        (level, _), (shared, trend) = profile.gradient * np.hypot(1, factor)
        gradient = np.array([level, shared, trend, profile.by_rho * (1 - rho**2)])
        return -profile.loglik / self._likelihood.rows, -gradient[free] / self._likelihood.rows

    def _parameters(self, point: np.ndarray, free: list[int]) -> np.ndarray:
        factor, rho = _unpack(point, free)
        profile = self._likelihood.profile(factor, rho)
        sd_residual = self._scale * math.sqrt(profile.variance)
        line = self._to_users_time @ (self._line + self._scale * profile.beta)
        level, trend = sd_residual * self._to_users_time @ factor
        spread = [math.hypot(*level), math.hypot(*trend), level @ trend]
        return np.array([*line, *spread, sd_residual, rho])

    def _covariance(self, point: np.ndarray, free: list[int], whole: bool) -> np.ndarray:
        profile, rows = self._likelihood.profile(*_unpack(point, free)), self._likelihood.rows
        line = profile.variance * self._scale**2 * np.linalg.inv(profile.beta_information)
        variances = np.full((5, 5), np.nan)
        if whole:
            hessian = rows * jacobian(lambda x: self._loss(x, free)[1], point)
            hessian = (hessian + hessian.T) / 2
            if np.linalg.eigvalsh(hessian).min() > 0:
                slopes = jacobian(lambda x: self._parameters(x, free)[2:], point)
                # The log of s was profiled out. Given the rest, its variance is 1 / (2 rows).
                by_log_s = self._parameters(point, free)[2:] * [1, 1, 2, 1, 0]
                variances = slopes @ np.linalg.solve(hessian, slopes.T)
                variances += np.outer(by_log_s, by_log_s) / (2 * rows)
        return linalg.block_diag(self._to_users_time @ line @ self._to_users_time.T, variances)


def jacobian(
    function: Callable[[np.ndarray], np.ndarray],
    point: np.ndarray,
    step: float | np.ndarray = 1e-3,
) -> np.ndarray:
    """Central differences, with one column for each coordinate."""
    shifts = np.eye(len(point)) * step
    return np.column_stack(
        [(function(point + h) - function(point - h)) / (2 * h.sum()) for h in shifts]
    )


def _unpack(point: np.ndarray, free: list[int]) -> tuple[np.ndarray, float]:
    full = np.zeros(4)
    full[free] = point
    return np.sinh([[full[0], 0], [full[1], full[2]]]), math.tanh(full[3])


def _boundary(factor: np.ndarray, rho: float, model: str) -> tuple[str, ...]:
    level, trend = np.linalg.norm(factor, axis=1)
    trends, varies = model.startswith("slope"), min(level, trend) >= _NEGLIGIBLE
    edges = {
        "no level variance": level < _NEGLIGIBLE,
        "no trend variance": trends and trend < _NEGLIGIBLE,
        "correlation of ±1": varies and abs(factor[1, 1]) < _NEGLIGIBLE * trend,
        "no residual variance": max(level, trend) > 1000,
        "rho at its limit": abs(rho) > 0.999,
    }
    return tuple(edge for edge, reached in edges.items() if reached)


def _sorted_columns(
    table: pd.DataFrame, y: str, group: str, step: str, time: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    table = table[table[y].notna()]
    groups = pd.factorize(table[group], sort=True)[0]
    values, steps, times = (table[name].to_numpy(dtype=float) for name in (y, step, time))
    if (groups < 0).any() or not np.isfinite([values, steps, times]).all():
        raise ValueError(f"Every row needs a {group}, and a finite {y}, {step} and {time}.")
    if (steps != steps.round()).any():
        raise ValueError(f"{step} must count periods in whole numbers.")
    places = groups * (np.ptp(steps) + 1 if len(steps) else 0) + steps
    order = np.argsort(places, kind="stable")  # which is quick on rows that are in order
    values, groups, steps, times = values[order], groups[order], steps[order], times[order]
    same_group = np.diff(groups) == 0
    if len(repeats := np.flatnonzero(same_group & (np.diff(steps) == 0))):
        row = table.iloc[order[repeats[0]]]
        raise ValueError(f"{group} {row[group]} has {step} {row[step]} twice.")
    if same_group.all() or not np.diff(times)[same_group].any():
        raise ValueError(f"Too few rows: {group} needs two values, and one of them two times.")
    return values, groups, steps.astype(int), times

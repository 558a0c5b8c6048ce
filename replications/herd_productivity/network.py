"""The conditional Gaussian network of one trait, and exact inference in it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from replications.herd_productivity.mixed_model import Fit, Parameters, jacobian
from replications.herd_productivity.quarters import QUARTERS_PER_YEAR

_CELLS_AT_ONCE = 2**21


class Node(NamedTuple):
    """Normal, with mean `intercept` plus the weighted sum of its parents."""

    name: str
    label: str
    intercept: float
    parents: Mapping[str, float]
    variance: float


class TrendGivenLevel(NamedTuple):
    trend_intercept: float
    trend_slope: float
    trend_residual_sd: float


class Posterior(NamedTuple):
    """One row for each case, and one column for each node asked about."""

    mean: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True)
class Network:
    nodes: tuple[Node, ...]
    """Parents come before their children."""
    reports: tuple[str, ...]
    """The nodes of the past quarters' reports, oldest first."""
    future_levels: tuple[str, ...]
    future_reports: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [node.name for node in self.nodes]

    @cached_property
    def joint(self) -> tuple[np.ndarray, np.ndarray]:
        """The prior mean and covariance of all nodes."""
        names, identity = self.names, np.eye(len(self.nodes))
        arcs = np.array([[node.parents.get(name, 0.0) for name in names] for node in self.nodes])
        paths = linalg.solve_triangular(identity - arcs, identity, lower=True)
        intercepts, variances = np.array([(node.intercept, node.variance) for node in self.nodes]).T
        return paths @ intercepts, paths * variances @ paths.T

    def positions(self, names: Sequence[str]) -> np.ndarray:
        known = self.names
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"There is no node {unknown[0]}. The nodes are {', '.join(known)}.")
        return np.array([known.index(name) for name in names], dtype=int)

    def posterior(self, evidence: Mapping[str, float]) -> pd.DataFrame:
        """The mean and sd of every node, given values for any of them.

        >>> network = build(Parameters(800, 0, 40, 0, 0, 30))
        >>> network.posterior({"DG4": 900}).loc["Herd"].round(1).tolist()
        [864.0, 24.0]
        """
        mean, sd = self.infer(np.array([list(evidence.values())]), list(evidence), self.names)
        return pd.DataFrame({"mean": mean[0], "sd": sd[0]}, index=self.names)

    def infer(self, values: np.ndarray, given: Sequence[str], asked: Sequence[str]) -> Posterior:
        """`values` has a row for each case and a column for each of `given`; NaN is unobserved."""
        prior, covariance = self.joint
        columns, targets = self.positions(given), self.positions(asked)
        mean, sd = np.empty((2, len(values), len(targets)))
        observed = ~np.isnan(values)
        packed = np.ascontiguousarray(np.packbits(np.pad(observed, ((0, 0), (0, 1))), axis=1))
        keys = packed.view(f"V{packed.shape[1]}")[:, 0]
        _, examples, pattern = np.unique(keys, return_index=True, return_inverse=True)
        among, across = covariance[columns][:, columns], covariance[columns][:, targets]
        surprise = np.where(observed, values - prior[columns], 0)
        size = _CELLS_AT_ONCE // (among.size + 1) + 1
        for first in range(0, len(examples), size):
            # One system for each pattern of gaps, in which an unobserved node stands apart.
            seen = observed[examples[first : first + size], :, None]
            system, shared = np.where(seen & seen.mT, among, np.eye(len(among))), seen * across
            gain = np.linalg.solve(system, shared)
            variance = covariance[targets, targets] - (gain * shared).sum(axis=1)
            cases = np.flatnonzero((pattern >= first) & (pattern < first + size))
            own = pattern[cases] - first
            mean[cases] = prior[targets] + np.einsum("cg,cgt->ct", surprise[cases], gain[own])
            sd[cases] = np.sqrt(np.maximum(variance, 0))[own]
        return Posterior(mean, sd)


def trend_given_level(p: Parameters) -> TrendGivenLevel:
    slope = p.cov / p.sd_level**2 if p.sd_level else 0.0
    variance = max(p.sd_trend**2 - slope * p.cov, 0)
    return TrendGivenLevel(p.slope - slope * p.intercept, slope, math.sqrt(variance))


def numbers(p: Parameters) -> list[float]:
    """The five numbers that the source prints of a network, then the residual sd and rho."""
    return [
        float(x) for x in (p.intercept, p.sd_level, *trend_given_level(p), p.sd_residual, p.rho)
    ]


def numbers_with_errors(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """A fit's `numbers`, and their standard errors by the delta method.

    An error is 0 where the model lacks the number. At a boundary, only the mean level has one.
    """

    def of(values: np.ndarray) -> np.ndarray:
        return np.array(numbers(Parameters(*values)))

    point, errors = np.array(fit.parameters), np.array(fit.standard_errors)
    if np.isnan(errors).any():
        return of(point), np.array([errors[0], *[np.nan] * (len(point) - 1)])
    slopes = jacobian(of, point, 1e-4 * np.where(errors > 0, errors, 1))
    return of(point), np.sqrt(np.diag(slopes @ fit.covariance @ slopes.T))


def build(
    parameters: Parameters,
    *,
    prefix: str = "DG",
    quarters: int = 4,
    ahead: int = 1,
    future_variance: float = 0.0,
    future_reports: bool = True,
) -> Network:
    """The network of a mixed model whose time is in years since the latest quarter.

    `<prefix>1` to `<prefix><quarters>` are the reports, the last being the latest.
    `<prefix>Future` is the next quarter's underlying level, as in the source, and `<prefix>Next`
    its report. Further quarters `ahead` add 2, 3, ... to those two names.
    """
    trend = trend_given_level(parameters)
    on_level = {"Herd": trend.trend_slope} if trend.trend_slope else {}
    nodes = [
        Node("Herd", "Current level", parameters.intercept, {}, parameters.sd_level**2),
        Node("Trend", "Yearly change", trend.trend_intercept, on_level, trend.trend_residual_sd**2),
    ]
    suffixes = ["" if step == 1 else str(step) for step in range(1, ahead + 1)]
    past = tuple(f"{prefix}{i}" for i in range(1, quarters + 1))
    levels = tuple(f"{prefix}Future{suffix}" for suffix in suffixes)
    coming = tuple(f"{prefix}Next{suffix}" for suffix in suffixes) if future_reports else ()
    previous = None
    for step, name in enumerate(past + coming, 1 - quarters):
        nodes.append(_report(name, step, previous, parameters))
        previous = name
    for step, name in enumerate(levels, 1):
        parents = {"Herd": 1.0, "Trend": step / QUARTERS_PER_YEAR}
        nodes.append(Node(name, f"Level, quarter {step:+}", 0.0, parents, future_variance))
    return Network(tuple(nodes), past, levels, coming)


def _report(name: str, step: int, previous: str | None, parameters: Parameters) -> Node:
    """Its line, plus rho times the previous report's departure from the line."""
    rho = parameters.rho if previous else 0.0
    parents = {"Herd": 1 - rho, "Trend": (step - rho * (step - 1)) / QUARTERS_PER_YEAR}
    if previous and rho:
        parents[previous] = rho
    label = f"Report, quarter {step:+}" if step else "Report, latest quarter"
    return Node(name, label, 0.0, parents, parameters.sd_residual**2 * (1 - rho**2))

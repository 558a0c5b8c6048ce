"""The challenger: one median regression for all units, on summaries of each case's own window.

A fitted one is a few short arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from replications.benchmark.tasks.forecast.adapters import all_rows, measured_rows
from replications.benchmark.tasks.forecast.median_regression import coefficients
from replications.benchmark.tasks.forecast.past import Forecast, Forecaster, Past, Training
from replications.benchmark.tasks.forecast.spread import Spread
from replications.benchmark.tasks.forecast.summaries import by_phase, mean, median, otherwise

_HALF_LIVES, _MEDIANS = (0.5, 1.5, 4), (3, 7, 21)
_LONG_HALF_LIVES = (12, 40, 150)
_TAMED = 4
"""Readings count for at most so many of the window's mean deviations."""
_BORROWED = 0.3
_MAJOR, _MINOR = 1.5, 0.5
"""The sizes of inputs, which set how freely the ridge lets their coefficients grow."""


class _Inputs(NamedTuple):
    """Measured from `level`, in `scale`."""

    by_case: np.ndarray
    by_phase: np.ndarray
    """Cases by phases by inputs."""
    level: np.ndarray
    scale: np.ndarray


@dataclass(eq=False, repr=False)
class Challenger(Forecaster):
    penalty: float = 20
    most_rows: int = 20_000

    label = "Challenger"
    description = (
        "One ridge regression for all units, with an absolute-error loss, so it gives a median. "
        "Its inputs are a unit's fading means, recent medians and rhythm, the other units' mean "
        "and rhythm, and recent changes in the other sensors, all measured from its own level in "
        "its own spread. Coefficients change smoothly with the steps ahead, and a shock that units "
        "share counts once. Its intervals come from its errors on the latest training cases."
    )
    has_intervals = True
    cost = 0.5

    def fit(self, training: Training) -> Self:
        past, (case, step) = training.past, measured_rows(training, self.most_rows)
        deviations = _deviations(training.thinned(500).past.target)[1]
        self.typical_ = float(np.median(deviations) or deviations.mean() or 1)
        inputs = _inputs(past, self.typical_)
        X, scale = _rows(past, inputs, case, step), inputs.scale[case]
        y = ((training.future[case, step] - inputs.level[case]) / scale).astype(np.float32)
        origins = training.origins[case]

        def solve(rows: np.ndarray | slice) -> np.ndarray:
            # The rows of one case are much alike, so more of them need a larger penalty.
            penalty = self.penalty * np.sqrt(len(y[rows]) / len(np.unique(case[rows])))
            return coefficients(X[rows], y[rows], scale[rows], origins[rows], step[rows], penalty)

        later, errors = origins >= training.cut, np.full(training.future.shape, np.nan)
        said = X[later] @ solve(origins + step < training.cut)
        errors[case[later], step[later]] = (y[later] - said) * scale[later]
        tried = np.unique(case[later])
        self.spread_ = Spread.fit(past[tried], errors[tried])
        self.coefficients_ = solve(slice(None))
        return self

    def predict(self, past: Past) -> Forecast:
        inputs = _inputs(past, self.typical_)
        case, step = all_rows(past)
        batches = np.array_split(np.arange(len(case)), len(case) // self.most_rows + 1)
        parts = [
            _rows(past, inputs, case[some], step[some]) @ self.coefficients_ for some in batches
        ]
        said = np.concatenate(parts).reshape(len(past), -1)
        return self.spread_.around(past, inputs.level[:, None] + inputs.scale[:, None] * said)


def _deviations(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median, and the mean distance from it."""
    centre = median(window)[:, None]
    return centre, mean(np.abs(window - centre))[:, None]


def _inputs(past: Past, typical: float) -> _Inputs:
    centre, spread = _deviations(past.target)
    scale = (1 - _BORROWED) * spread + _BORROWED * typical
    raw, others = (((x - centre) / scale).astype(np.float32) for x in (past.target, past.others))
    own, history = raw.clip(-_TAMED, _TAMED), past.history
    lives = [*_HALF_LIVES, *(life for life in _LONG_HALF_LIVES if life < history / 2), np.inf]
    means = _fading(own, lives)
    level = means[:, 2:3]
    herd = mean(others)[:, None].astype(np.float32)
    others = (others - herd).clip(-_TAMED, _TAMED)
    herd_lately = _fading(others, _HALF_LIVES)

    major = [np.delete(means, 2, axis=1) - level, np.ones_like(level)]
    usual = [raw[:, -1:].clip(-15, 15) - level, -level, herd_lately]
    usual += [median(raw[:, -steps:]).clip(-15, 15)[:, None] - level for steps in _MEDIANS]
    usual.append((herd + herd_lately[:, -1:] - level).clip(-_TAMED, _TAMED))
    now, phased = means[:, :2] - level, np.empty((len(past), past.season, 0), np.float32)
    if past.season > 1:
        phased, lately = _rhythms(own, others, past.season)
        usual.append(lately)
        now = now - lately[:, :1]
    # A jump does not last as a drift does, and a smooth series carries on more than a rough one.
    changes = np.abs(np.diff(own))
    rough = _fading(changes, [3, np.inf]) - 1
    minor = [np.abs(now), np.abs(level), (now[:, :1] - 1).clip(0), (now[:, :1] + 1).clip(max=0)]
    minor += [rough[:, :1], 2 * rough[:, 1:] * np.hstack([now, means[:, -1:] - level])]
    minor += [_fading(_standard(x), [0.5, 3]) for x in past.windows[:, 1:].transpose(1, 0, 2)]
    by_case = np.hstack([_MAJOR * np.hstack(major), *usual, _MINOR * np.hstack(minor)])
    return _Inputs(otherwise(by_case, 0), phased, (centre + level * scale)[:, 0], scale[:, 0])


def _rows(past: Past, inputs: _Inputs, case: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Every input, and its product with up to two smooth curves over the steps ahead."""
    harmonics = np.arange(1, min(3, past.season // 2) + 1)
    angles = 2 * np.pi * np.arange(past.season)[:, None] * harmonics / past.season
    waves = _MINOR * np.hstack([np.sin(angles), np.cos(angles)])
    X = np.hstack(
        [
            inputs.by_case[case],
            inputs.by_phase[case, step % past.season],
            waves[(past.phase[case] + step) % past.season],
        ],
        dtype=np.float32,
    )
    ahead = np.arange(1.0, past.horizon + 1)
    shapes = [ahead**0, np.log(ahead), 1 / ahead][: 1 + (past.horizon > 1) + (past.horizon > 4)]
    curves = np.linalg.qr(np.column_stack(shapes))[0][:, 1:] * np.sqrt(past.horizon) * _MINOR
    return np.hstack([X, *(X * curve[step, None] for curve in curves.T.astype(np.float32))])


def _weights(steps: int, half_lives: Sequence[float]) -> np.ndarray:
    """Steps by half-lives. The floor keeps single precision out of its slow, tiny numbers."""
    weights = 0.5 ** (np.arange(steps)[::-1, None] / np.array(half_lives))
    return weights.clip(1e-12).astype(np.float32)


def _fading(values: np.ndarray, half_lives: Sequence[float]) -> np.ndarray:
    """Means in which a reading's weight halves every so many steps; 0 without any."""
    weights, read = _weights(values.shape[1], half_lives), ~np.isnan(values)
    return np.where(read, values, 0) @ weights / (read.astype(np.float32) @ weights + 1e-20)


def _standard(window: np.ndarray) -> np.ndarray:
    swings = window - mean(window)[:, None]
    return (swings / (1.25 * mean(np.abs(swings))[:, None] + 1e-12)).clip(-3, 3).astype(np.float32)


def _rhythms(own: np.ndarray, others: np.ndarray, season: int) -> tuple[np.ndarray, np.ndarray]:
    """Each phase's usual departure from the recent level, and the rhythms' part in that level."""
    weights = otherwise(by_phase(_weights(own.shape[1], _HALF_LIVES).T, season), 0).sum(axis=2).T
    weights /= weights.sum(axis=0)
    apart = np.abs(np.arange(season)[:, None] - np.arange(season))
    apart = np.minimum(apart, season - apart)
    widths = [0.2] if season < 12 else [season / 24, max(season / 144, 0.3)]
    kernels = [np.exp(-0.5 * (apart / w).clip(max=7) ** 2).astype(np.float32) for w in widths]
    phased, lately = [], []
    for values in (own, others):
        cycles = by_phase(_without_trend(values), season)
        cycles = cycles - mean(cycles.transpose(0, 2, 1)).astype(np.float32)[:, None]
        totals = otherwise(cycles, 0).sum(axis=2)
        counts = (~np.isnan(cycles)).sum(axis=2, dtype=np.float32)
        for kernel in kernels:
            profile = totals @ kernel / (counts @ kernel + 0.5)
            part = profile @ weights
            phased.append(_MAJOR * (profile - part[:, -1:]))
            lately.append(part[:, 0] - part[:, -1])
        lately.append(part[:, -1])
        if values is own:
            phased += [otherwise(x, 0) - profile for x in (cycles[:, :, -1], median(cycles))]
    return np.stack(phased, axis=2), np.column_stack(lately)


def _without_trend(values: np.ndarray) -> np.ndarray:
    time, read = np.linspace(-1, 1, values.shape[1], dtype=np.float32), ~np.isnan(values)
    powers = np.column_stack([time**0, time, time**2])
    count, total, squares = (read.astype(np.float32) @ powers).T
    level, product = (np.where(read, values, 0) @ powers[:, :2]).T
    middle = total / np.maximum(count, 1)
    slope = (product - middle * level) / np.maximum(squares - middle * total, 1e-3)
    return values - slope[:, None] * time

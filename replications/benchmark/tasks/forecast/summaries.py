"""Statistics of windows with gaps, along the last axis. Each row's come from that row alone."""

import numpy as np


def mean(values: np.ndarray) -> np.ndarray:
    """NaN, without a warning, where nothing was measured."""
    measured = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(measured, values, 0).sum(axis=-1) / measured.sum(axis=-1)


def median(values: np.ndarray) -> np.ndarray:
    """
    >>> median(np.array([[1, np.nan, 9, 2], [np.nan] * 4])).tolist()
    [2.0, nan]
    """
    ordered, count = np.sort(values), np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2], axis=-1)
    return np.take_along_axis(ordered, middle, axis=-1).mean(axis=-1)


def otherwise(values: np.ndarray, fallback: np.ndarray | float) -> np.ndarray:
    return np.where(np.isnan(values), fallback, values)


def carried(values: np.ndarray) -> np.ndarray:
    """A gap takes the reading before it, or else the first one.

    >>> carried(np.array([np.nan, 2, np.nan, 3])).tolist()
    [2.0, 2.0, 2.0, 3.0]
    """
    measured = ~np.isnan(values)
    first = measured.argmax(axis=-1, keepdims=True)
    places = np.where(measured, np.arange(values.shape[-1]), first)
    return np.take_along_axis(values, np.maximum.accumulate(places, axis=-1), axis=-1)


def latest(values: np.ndarray) -> np.ndarray:
    back = np.isnan(values[..., ::-1]).argmin(axis=-1, keepdims=True)
    return np.take_along_axis(values, -1 - back, axis=-1)[..., 0]


def roughness(values: np.ndarray) -> np.ndarray:
    """The mean size of a change from one reading to the next."""
    return mean(np.abs(values[..., 1:] - carried(values)[..., :-1]))


def by_phase(values: np.ndarray, season: int) -> np.ndarray:
    """Cases by phases by cycles, oldest first. Phase 0 is that of the first step ahead.

    >>> by_phase(np.array([[1.0, 2, 3]]), 2).tolist()
    [[[nan, 2.0], [1.0, 3.0]]]
    """
    padded = np.pad(values, ((0, 0), (-values.shape[1] % season, 0)), constant_values=np.nan)
    return padded.reshape(len(values), -1, season).transpose(0, 2, 1)

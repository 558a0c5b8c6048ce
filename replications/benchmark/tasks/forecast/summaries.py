"""Statistics of windows with gaps, along the last axis. Each row's come from that row alone."""

import numpy as np


def mean(values: np.ndarray) -> np.ndarray:
    """NaN, without a warning, where nothing was measured."""
    gaps, zeroed = np.isnan(values), values.copy(order="K")
    np.copyto(zeroed, 0, where=gaps)
    with np.errstate(invalid="ignore"):
        count = values.shape[-1] - gaps.sum(axis=-1, dtype=np.int32)
        return zeroed.sum(axis=-1) / count.astype(float)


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
    whole, steps = values.copy(), values.shape[-1]
    gaps = np.flatnonzero(np.isnan(whole))
    # Only the gaps are visited, in runs that never reach over into the next row.
    begins = np.flatnonzero((np.diff(gaps, prepend=-2) > 1) | (gaps % steps == 0))
    first, lengths = gaps[begins], np.diff(begins, append=len(gaps))
    source = np.where(first % steps, first - 1, first + lengths % steps)
    whole.put(gaps, whole.take(source).repeat(lengths))
    return whole


def latest(values: np.ndarray) -> np.ndarray:
    last = values[..., -1].copy()
    lacking = values[gaps := np.isnan(last)]
    last[gaps] = lacking[np.arange(len(lacking)), -1 - np.isnan(lacking[:, ::-1]).argmin(axis=1)]
    return last


def roughness(values: np.ndarray) -> np.ndarray:
    """The mean size of a change from one reading to the next."""
    changes = values[..., 1:] - carried(values)[..., :-1]
    return mean(np.abs(changes, out=changes))


def by_phase(values: np.ndarray, season: int) -> np.ndarray:
    """Cases by phases by cycles, oldest first. Phase 0 is that of the first step ahead.

    >>> by_phase(np.array([[1.0, 2, 3]]), 2).tolist()
    [[[nan, 2.0], [1.0, 3.0]]]
    """
    padded = np.pad(values, ((0, 0), (-values.shape[1] % season, 0)), constant_values=np.nan)
    return padded.reshape(len(values), -1, season).transpose(0, 2, 1)

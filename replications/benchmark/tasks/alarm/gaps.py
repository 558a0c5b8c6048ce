"""Sums and means over the steps of windows that have gaps.

NumPy is several times quicker at a plain sum than at one that skips values. So the gaps are found
once, and hold zeros from then on.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np


def total(values: np.ndarray) -> np.ndarray:
    """Along the first axis and in its order, so that no case's sum depends on its batch."""
    return values.sum(axis=0) if values[:1].size != 1 else values.cumsum(axis=0)[-1]


@dataclass(frozen=True)
class Gapped:
    """Steps come first. A summary is NaN where it has too few readings.

    >>> steps = Gapped.of(np.array([[1.0, np.nan], [np.nan, np.nan], [5, 2]]))
    >>> steps.mean.tolist(), steps[:2].mean.tolist(), steps.spread.round(1).tolist()
    ([3.0, 2.0], [1.0, nan], [2.8, nan])
    """

    zeroed: np.ndarray
    gaps: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """From values with NaN in their gaps."""
        return cls.in_place(values.copy())

    @classmethod
    def in_place(cls, values: np.ndarray) -> Self:
        found = cls(values, np.isnan(values))
        found.zeroed.put(found._places, 0)
        return found

    @classmethod
    def apart(cls, first: Self, second: Self) -> Self:
        """The first minus the second, where both have a reading."""
        found = cls(first.zeroed - second.zeroed, first.gaps | second.gaps)
        found.zeroed.put(found._places, 0)
        return found

    def holding(self, values: np.ndarray) -> Self:
        """Other values with the same gaps, which are zeroed in place."""
        values.put(self._places, 0)
        other = type(self)(values, self.gaps)
        other.__dict__.update(_places=self._places, count=self.count)
        return other

    def __len__(self) -> int:
        return len(self.gaps)

    def __getitem__(self, steps: slice) -> Self:
        return type(self)(self.zeroed[steps], self.gaps[steps])

    @cached_property
    def _places(self) -> np.ndarray:
        return np.flatnonzero(self.gaps)

    @cached_property
    def count(self) -> np.ndarray:
        missing = self.gaps.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(self)))
        return float(len(self)) - missing

    @cached_property
    def mean(self) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return total(self.zeroed) / self.count

    @property
    def spread(self) -> np.ndarray:
        """The standard deviation."""
        squares, count = self.zeroed - self.mean, self.count
        variance = self.holding(np.square(squares, out=squares)).mean
        return np.sqrt(variance * count / np.where(count > 1, count - 1, np.nan))

    def since_earlier_days(self, day: int) -> Self:
        """Each of the last steps, up to a day's, less the mean at that time on the days before."""
        steps = min(day, len(self) - day)
        latest, *days = (self[end - steps : end] for end in range(len(self), steps - 1, -day))
        sums, counts = np.zeros(latest.gaps.shape), np.zeros(latest.gaps.shape, dtype=np.int16)
        for earlier in days:
            sums += earlier.zeroed
            counts += ~earlier.gaps
        sums /= np.maximum(counts, 1)
        return self.apart(latest, type(self)(sums, counts == 0))

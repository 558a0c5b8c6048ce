"""Rows of the w + h matrix (Figure 4), kept as positions in the series until they are needed."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from replications.common.safeguards.bounds import bounded


@dataclass(frozen=True, eq=False)
class Rows:
    """
    >>> rows = Rows.of(np.arange(6.0), window=3, horizon=2)
    >>> rows.inputs.tolist(), rows.targets.tolist()
    ([[0.0, 1.0, 2.0], [1.0, 2.0, 3.0]], [[3.0, 4.0], [4.0, 5.0]])
    """

    values: np.ndarray
    scorable: np.ndarray
    """For each value, whether it counts as a target."""
    origins: np.ndarray
    """For each row, the position of its first target. They ascend."""
    window: int
    horizon: int
    memory: int | None = None
    """How many steps back the bounds look, if not to the start."""

    @classmethod
    def of(
        cls, values: np.ndarray, window: int, horizon: int, scorable: np.ndarray | None = None
    ) -> Self:
        scorable = np.ones(len(values), dtype=bool) if scorable is None else scorable
        return cls(values, scorable, np.arange(window, len(values) - horizon + 1), window, horizon)

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return replace(self, origins=self.origins[rows])

    @property
    def inputs(self) -> np.ndarray:
        return self.values[self.origins[:, None] + np.arange(-self.window, 0)]

    @property
    def target_positions(self) -> np.ndarray:
        return self.origins[:, None] + np.arange(self.horizon)

    @property
    def targets(self) -> np.ndarray:
        return self.values[self.target_positions]

    @property
    def scored(self) -> np.ndarray:
        return self.scorable[self.target_positions]

    @property
    def used(self) -> np.ndarray:
        """The series up to the last target."""
        return self.values[: self.origins[-1] + self.horizon]

    def bounded(self, forecasts: np.ndarray) -> np.ndarray:
        """Kept near the range of the values before each row's origin, and not below zero."""
        if self.memory is None:
            edges = [edge.accumulate(self.values) for edge in (np.minimum, np.maximum)]
        else:
            recent = pd.Series(np.where(self.scorable, self.values, np.nan)).rolling(self.memory, 1)
            edges = [recent.min().to_numpy(), recent.max().to_numpy()]
        seen = (edge[self.origins - 1, None] for edge in edges)
        return bounded(forecasts, *seen).clip(0)

    def digest(self) -> bytes:
        """Equal for rows that hold the same numbers, whatever follows them in the series."""
        shape = np.array([self.window, self.horizon, len(self)])
        return hashlib.sha256(
            shape.tobytes() + self.origins.tobytes() + self.used.tobytes()
        ).digest()


class Past(NamedTuple):
    """Rows of one animal's series, and when that series begins."""

    start: np.datetime64
    rows: Rows


class Test(NamedTuple):
    """The name of a set of scored rows: its protocol in scores.csv, and whose rows they are."""

    protocol: str
    animal: str


class Split(NamedTuple):
    """What a protocol asks of every method, for one animal and one window."""

    protocol: str
    animal: str
    train: Rows
    tests: Mapping[Test, Rows]
    stacking: Sequence[tuple[Rows, Rows]]
    """For the meta-learner: rows that the base learners are fitted on, and rows they forecast."""

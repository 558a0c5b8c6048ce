"""What a study tells the suite about its generator."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.common.data import Data, Tables
from replications.common.intervals import Estimate
from synthetic.fidelity.parameters import Source
from synthetic.fidelity.statistics import Published, Statistic


class View(NamedTuple):
    """A data set in the forms that real and generated data are compared in."""

    series: Mapping[str, np.ndarray]
    """By name and unit of measure: animals by regular steps, with NaN where a value is missing."""
    hours: np.ndarray | None
    """The hour of the day of each of those cells."""
    step: str
    lags: int
    records: pd.DataFrame
    """Numbers that describe a reading or a stretch of time, indexed by pen or animal."""
    record: str
    """What one record is, in words."""
    problems: Mapping[str, pd.DataFrame]
    """Like `records`, with a last column to predict from the others."""


class Twin(NamedTuple):
    """What makes the generator imitate a data set: never a row, a name or a date of it."""

    parameters: Any
    sizes: Mapping[str, Any]
    """Values for the keys of `data.generator`."""
    notes: tuple[str, ...] = ()
    """What the twin does not imitate."""


@dataclass(frozen=True)
class Fidelity:
    parameters: Any
    """The generator's default `parameters`, a frozen dataclass."""
    sources: Mapping[str, Source]
    """By dotted name or pattern; the first match counts."""
    published: Mapping[str, Published]
    statistics: Callable[[Data], Mapping[str, Statistic]]
    """Under the names of `published`, for real or generated data."""
    view: Callable[[Data], View]
    estimate: Callable[[Data], Twin]
    parts: Callable[..., Iterator[Tables]] | None = None
    """The rows of `Study.generate` a few animals at a time, where all would not fit in memory."""
    other_herd: Mapping[str, Statistic] = field(default_factory=dict)
    """`statistics` of the real herd that gave the parameters which the study does not print."""
    limits: str = ""
    """Which errors in the generator the check can find, and which it cannot."""


class Trial(NamedTuple):
    """One score from one generated data set.

    A truth is what that protocol's final model really achieves on a large fresh sample.
    """

    paper: float = math.nan
    paper_truth: float = math.nan
    """A general task has no published protocol."""
    fair: Estimate = Estimate(math.nan)
    fair_truth: float = math.nan


class Measure(NamedTuple):
    label: str
    meaning: str
    chance: float | None = None
    higher_is_better: bool = True


@dataclass(frozen=True)
class Calibration:
    method: str
    """The cheap method that is repeated, and what it keeps of the protocol, in words."""
    trial: Callable[..., Mapping[Any, Trial]]
    """From a seed, an effect, a size and any `reference` to a `Trial` for each measure."""
    measures: Mapping[str, Measure]
    unit: str
    """What a size counts, in the plural."""
    size: int
    """As published."""
    other_sizes: tuple[int, ...]
    effects: tuple[float, ...] = (0, 0.5, 1, 2)
    sizing_effect: float = 1.0
    """One of `effects`, at which the sizes are compared."""
    reference: Callable[[int, float], Any] | None = None
    """From a seed and an effect to what all trials share, such as a costly fresh sample."""
    published: str = ""
    """What in the published protocol could bias its score, in a sentence. A task has none."""
    proviso: str = ""
    """A few words without which naming the study as biased, or as unbiased, would mislead."""
    every_method: bool = False
    """Whether `trial` takes the configured `methods`, and has keys of (measure, method)."""

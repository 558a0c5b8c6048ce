"""Statistics with their sampling error, and whether two of them agree."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

LEVEL = 0.99
_MOST_BLOCKS = 25


class Statistic(NamedTuple):
    value: float
    se: float = 0.0
    """Zero for what the design fixes, such as a count of animals."""
    units: int = 0
    """Independent units behind the standard error."""


class Published(NamedTuple):
    value: float
    digits: int
    units: float = math.inf
    """How many units it describes, where the generator treats it as a sample and not as exact."""


class Agreement(NamedTuple):
    name: str
    reference: float
    generated: float
    tolerance: float
    other_herd: bool = False
    """Whether the reference stands in for one that the study does not print."""

    @property
    def holds(self) -> bool:
        return abs(self.generated - self.reference) <= self.tolerance + 1e-9


def over_units(values: pd.DataFrame) -> dict[str, Statistic]:
    """The mean of each column, which holds one value for each unit."""
    return {name: Statistic(x.mean(), x.sem(), x.count()) for name, x in values.items()}


def jackknife(
    measure: Callable[[pd.DataFrame], pd.Series], rows: pd.DataFrame, units: ArrayLike
) -> dict[str, Statistic]:
    """Any statistics of the rows, with errors from leaving out each unit, or block of units."""
    block = pd.factorize(np.asarray(units))[0] % _MOST_BLOCKS
    n = block.max() + 1
    without = pd.DataFrame([measure(rows[block != b]) for b in range(n)])
    errors = without.std(ddof=0) * math.sqrt(n - 1)
    return {name: Statistic(value, errors[name], n) for name, value in measure(rows).items()}


def _margin(se: float, units: int) -> float:
    return float(scipy.stats.t.ppf((1 + LEVEL) / 2, units - 1) * se) if se else 0.0


def against_published(
    generated: Mapping[str, Statistic], published: Mapping[str, Published]
) -> list[Agreement]:
    """The tolerance is the margin of sampling error, plus printed rounding."""
    found = []
    for name, printed in published.items():
        value, se, units = generated.get(name, Statistic(math.nan))
        margin = _margin(se * math.sqrt(1 + units / printed.units), units)
        found.append(Agreement(name, printed.value, value, margin + 0.5 * 10.0**-printed.digits))
    return found


def against_real(
    generated: Mapping[str, Statistic], real: Mapping[str, Statistic]
) -> list[Agreement]:
    """The tolerance is the margin of the two samples' errors together. Sizes are not compared."""
    return [
        Agreement(
            name,
            theirs.value,
            ours.value,
            _margin(math.hypot(ours.se, theirs.se), min(ours.units, theirs.units)),
        )
        for name, theirs in real.items()
        if theirs.units and math.isfinite(theirs.value) and (ours := generated.get(name))
    ]

"""Every pen's stay on one grid of days, counted from its start."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from replications.common.safeguards.level import against_earlier_days

SOURCES = {
    "wf": "water_flow",
    "af": "activations",
    "ptsolid": "temp_solid",
    "ptslatted": "temp_slatted",
}
"""The paper's name of each data source, and its column in sensors.csv."""
SQUARE_ROOTED = ("wf", "af")
KINDS = ("tail_biting", "fouling", "diarrhoea")
WARNING_DAYS = 3
"""An alarm is in time on this many days before an event."""
OWN_DAYS = 7


@dataclass(frozen=True)
class Herd:
    """The first axis of every array is the pen. A pen used in two batches counts as two."""

    names: np.ndarray
    batch: np.ndarray
    """Numbered from 0 in the order of their starts. The last is the test batch."""
    batch_names: np.ndarray
    start: np.ndarray
    days: np.ndarray
    """Length of the stay."""
    docked: np.ndarray
    straw: np.ndarray
    crowded: np.ndarray
    readings: Mapping[str, np.ndarray]
    """By source: pens by hours from midnight, on the modelled scale, NaN where missing."""
    events: Mapping[str, np.ndarray]
    """By kind: pens by days."""
    states: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By source: the worst `health.State` of each pen's day."""

    @property
    def test(self) -> np.ndarray:
        return self.batch == self.batch.max()

    @property
    def bitten(self) -> np.ndarray:
        return self.events["tail_biting"]

    @property
    def present(self) -> np.ndarray:
        """Pens by days: whether the day is part of the stay."""
        return np.arange(self.bitten.shape[1]) < self.days[:, None]


def at_own_level(herd: Herd) -> Herd:
    """For the fair test and `predict`: each day's readings against the pen's own days before."""
    relative = {name: against_earlier_days(x, OWN_DAYS) for name, x in herd.readings.items()}
    return replace(herd, readings=relative)

"""What a comparison must know of a study's scores.

Scores that no contest covers, such as those of a diagnostic, are never ranked.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Metric(NamedTuple):
    name: str
    """As in `scores.csv`."""
    label: str
    higher_is_better: bool = False
    perfect: float | None = 0
    """The best possible score, where there is one."""


AUC = Metric("auc", "AUC", higher_is_better=True, perfect=1)


@dataclass(frozen=True)
class Contest:
    """One metric under one protocol. Each of its tasks is ranked apart."""

    protocol: str
    title: str
    metric: Metric
    baseline: str | None
    """The naive method that skill is measured against."""
    method_settings: tuple[str, ...]
    """Keys under `study`, or branches of them, that leave this protocol's test as it is.

    Runs that differ in any other key under `study` are never ranked together.
    """
    pairing: Literal["auc", "rmse", "unit_scores"] | None = None
    """How the metric is rebuilt from units: from the predictions, or as their scores' mean."""
    cross_validated: bool = False
    """Whether each held-out unit also trains the models that score the others."""
    units: str = "animals"
    skill: Literal["pooled", "squared", "by_unit"] = "pooled"
    """As in the study's report: from the score, from its square, or a mean of the units' skills."""
    seed_picks_cases: bool = False
    """Whether another seed tests on other rows of the same data."""
    tasks: tuple[str, ...] | None = None
    """All of the protocol's tasks unless given."""
    caveat: str = ""

    def covers(self, protocol: str, task: str) -> bool:
        return protocol == self.protocol and (self.tasks is None or task in self.tasks)

    def is_method_setting(self, key: str) -> bool:
        return any(f"{key}.".startswith(f"study.{name}.") for name in self.method_settings)

"""What a comparison must know of a study's scores.

Scores that no contest covers, such as those of a diagnostic, are never ranked.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from replications.benchmark.kinds import Kind


class Metric(NamedTuple):
    name: str
    """As in `scores.csv`."""
    label: str
    higher_is_better: bool = False
    perfect: float | None = 0
    """The best possible score, where there is one."""


AUC = Metric("auc", "AUC", higher_is_better=True, perfect=1)


def _spaced(name: str) -> str:
    return name.replace("_", " ")


class Names(NamedTuple):
    """From those in `scores.csv` to those for a reader."""

    method: Callable[[str], str] = str
    task: Callable[[str], str] = _spaced
    paper: str | None = None
    """The method that stands for the paper."""
    naive: tuple[str, ...] = ()
    """Where the report sets that method against the best of several baselines."""
    terms: Mapping[str, str] = {}
    """What the words and abbreviations in those names mean."""


class Unpaired(NamedTuple):
    """In the place of a kind, for a score that the stored predictions do not give."""

    metric: Metric
    baseline: str | None = None
    units: str = "animals"


@dataclass(frozen=True)
class Contest:
    """A kind's metric under one protocol. Each of its tasks is ranked apart."""

    protocol: str
    title: str
    kind: Kind | Unpaired
    method_settings: tuple[str, ...] = ()
    """Keys under `study` or `task`, or branches of them, that leave this protocol's test as it is.

    Runs that differ in any other such key are never ranked together.
    """
    by_largest: tuple[str, ...] = ()
    """Keys of lists, of which only the largest value is a part of the test."""
    seed_picks_cases: bool = False
    """Whether another seed tests on other rows of the same data."""
    tasks: tuple[str, ...] | None = None
    """All of the protocol's tasks unless given."""
    caveat: str = ""

    def covers(self, protocol: str, task: str) -> bool:
        return protocol == self.protocol and (self.tasks is None or task in self.tasks)

    def is_method_setting(self, key: str) -> bool:
        within = f"{key.partition('.')[2]}."
        return any(within.startswith(f"{name}.") for name in self.method_settings)

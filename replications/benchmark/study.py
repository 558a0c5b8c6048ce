"""The contract between a study and the suite.

A study is a package `replications.<name>` whose module `study` defines `STUDY`. A general task
meets the same contract.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from replications.benchmark.barring import without_look_ahead
from replications.benchmark.contests import Contest
from replications.benchmark.prediction import Predictor
from replications.benchmark.run import Engine, Run, Settings
from replications.benchmark.simulation import Calibration, Fidelity
from replications.common.article import Article
from replications.common.data import Data, PublicData, Tables
from replications.common.reading.exports import Export
from replications.common.tables.schema import Schema


class Adapted(NamedTuple):
    """The paper's method as an entrant of a general task, and so of the leaderboard."""

    task: str
    method: str
    nearest: tuple[str, ...] = ()
    """The public data sets that are closest to the paper's purpose."""
    own_data: bool = False
    """Whether the task's only set is the study's own."""


@dataclass(frozen=True, kw_only=True)
class Study[S: Settings, R]:
    name: str
    title: str
    citation: str = ""
    """Of the paper. A general task has none."""
    settings: type[S]
    engines: Mapping[Engine, str] = field(default_factory=dict)
    """What each engine runs on; empty where the choice changes nothing."""
    baselines: tuple[str, ...] = ()
    """A task's naive methods. They always run, and `only` may name them too."""

    schemas: tuple[Schema, ...]
    exports: Sequence[Export] = ()
    """Instruments' own forms of those tables."""
    public_data: tuple[PublicData, ...] = ()
    check: Callable[[Data, S], list[str]]
    """Notes on what would be used and left out. Raises `UserError` if the data are not enough."""

    compute: Callable[[Run[S]], R]
    """Every fit and score, as plain data."""
    report: Callable[[Run[S], R], Article]
    """The words, tables and figures for those results. It fits nothing."""
    exhibits: tuple[str, ...] = ()
    """The paper's tables and figures in its order: every article must account for each."""
    contests: Sequence[Contest]
    """How runs are ranked in a comparison."""
    predictor: Predictor
    entrant: Adapted | None = None

    generate: Callable[..., Tables]
    """Called with `seed`, `effect` and the keys of `data.generator`."""
    generator_notes: tuple[str, ...]
    """What in the generated data is published, estimated or assumed."""
    fidelity: Fidelity | None = None
    """None where the generator imitates no particular data."""
    calibration: Calibration

    @property
    def is_task(self) -> bool:
        return not self.citation

    @property
    def subject(self) -> str:
        """The word that names it in a command."""
        return f"{'task' if self.is_task else 'study'}={self.name}"

    def replicate(self, run: Run[S]) -> Article:
        return without_look_ahead(lambda given: self.report(given, self.compute(given)), run)

"""The contract between a study and the suite.

A study is a package `replications.<name>` whose module `study` defines `STUDY`. A general task
meets the same contract. That module only declares: it names each `Part`, and a command imports
the parts that it uses. So `list` and `check` load no learner and no plotting.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from replications.benchmark.contests import Contest, Names
from replications.benchmark.run import Engine, Run, Settings
from replications.common.data import Data, PublicData, Tables
from replications.common.tables.schema import Schema

if TYPE_CHECKING:
    from replications.benchmark.prediction import Predictor
    from replications.benchmark.simulation import Calibration, Fidelity
    from replications.common.article import Article
    from replications.common.reading.exports import Export


class Part[T]:
    """A field that may be given as "module:name", which is then imported when it is read."""

    def __init__(self, *default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, study: object, part: T | str) -> None:
        vars(study)[self._name] = part

    def __get__(self, study: object, owner: type | None = None) -> T:
        if study is None:  # how a dataclass asks for the default
            if not self._default:
                raise AttributeError(self._name)
            return self._default[0]
        part = vars(study)[self._name]
        return resolve_name(part) if isinstance(part, str) else part


class Adapted(NamedTuple):
    """The paper's method as an entrant of a general task, and so of the leaderboard."""

    task: str
    method: str
    nearest: tuple[str, ...] = ()
    """The public data sets that are closest to the paper's purpose."""
    own_data: bool = False
    """Whether the task's only set is the study's own."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    name: str
    title: str
    citation: str = ""
    """Of the paper. A general task has none."""
    settings: Part[type[Settings]] = Part()
    engines: Mapping[Engine, str] = field(default_factory=dict)
    """What each engine runs on; empty where the choice changes nothing."""
    baselines: tuple[str, ...] = ()
    """A task's naive methods. They always run, and `only` may name them too."""

    schemas: tuple[Schema, ...]
    exports: Part[Sequence[Export]] = Part(())
    """Instruments' own forms of those tables."""
    public_data: tuple[PublicData, ...] = ()
    check: Part[Callable[[Data, Any], list[str]]] = Part()
    """Notes on what would be used and left out. Raises `UserError` if the data are not enough."""

    compute: Part[Callable[[Run], Any]] = Part()
    """Every fit and score, as plain data."""
    report: Part[Callable[[Run, Any], Article]] = Part()
    """The words, tables and figures for those results. It fits nothing."""
    exhibits: tuple[str, ...] = ()
    """The paper's tables and figures in its order: every article must account for each."""
    contests: Part[Sequence[Contest]] = Part()
    """How runs are ranked in a comparison."""
    names: Part[Names] = Part(Names())
    """How a comparison calls its methods and tasks."""
    predictor: Part[Predictor] = Part()
    entrant: Adapted | None = None

    generate: Part[Callable[..., Tables]] = Part()
    """Called with `seed`, `effect` and the keys of `data.generator`."""
    generator_notes: Part[tuple[str, ...]] = Part()
    """What in the generated data is published, estimated or assumed."""
    fidelity: Part[Fidelity | None] = Part(None)
    """None where the generator imitates no particular data."""
    calibration: Part[Calibration] = Part()

    def __getstate__(self) -> dict[str, Any]:
        """The parts themselves, since a cache key sees code and not its names."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    @property
    def is_task(self) -> bool:
        return not self.citation

    @property
    def subject(self) -> str:
        """The word that names it in a command."""
        return f"{'task' if self.is_task else 'study'}={self.name}"

    def replicate(self, run: Run) -> Article:
        from replications.benchmark.barring import without_look_ahead

        return without_look_ahead(lambda given: self.report(given, self.compute(given)), run)

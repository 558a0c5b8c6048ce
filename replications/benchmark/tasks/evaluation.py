"""The fair test of a general task, and the repeats that explain its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import pandas as pd

from replications.benchmark.kinds import Benchmark, Kind
from replications.benchmark.run import Run

FAIR = "leak_free"


class Words(NamedTuple):
    """The user's own names for things. That of the units is the kind's."""

    target: str
    """As it follows "predicts": "calving within 12 h", "intake up to 7 days ahead"."""
    split: str
    """A sentence or two on how the fair test holds data out."""
    inputs: str = "sensors"
    clock: str = "the time of day, the date and the time since the record began"
    """What `clock_alone` is given."""
    kept: str = ""
    """What a method still sees with no inputs at all, such as "the past of intake"."""


class Problem(Benchmark, Protocol):
    """One data set with its fair split, for one target.

    A variant scores the same cases, under the same `unit`, `time`, `horizon` and `row`. Only its
    `prediction` is used, so it need not fit thresholds or intervals.
    """

    @property
    def words(self) -> Words: ...

    @property
    def notes(self) -> Sequence[str]:
        """What was analysed, with the settings in force, and all that was left out."""

    @property
    def inputs(self) -> Sequence[str]:
        """The sensors or columns whose worth is compared."""

    @property
    def baselines(self) -> Mapping[str, Any]:
        """The naive methods, which run whatever `only` says."""

    @property
    def probe(self) -> Any:
        """A quick method with a `description`, fitted for each input alone and left out."""

    def with_inputs(self, inputs: Sequence[str]) -> Benchmark:
        """The same split with only these inputs. It is given none only if `words.kept` is set."""

    def random_split(self) -> Benchmark:
        """The careless test: rows are dealt into folds at random."""

    def clock_alone(self) -> tuple[Benchmark, Any] | None:
        """The same split with no input but time, and the method for it. None without times."""


@dataclass(frozen=True)
class Evaluation:
    kind: Kind
    words: Words
    notes: Sequence[str]
    fair: pd.DataFrame
    """The predictions of the fair test."""
    scores: pd.DataFrame


def evaluate(problem: Problem, run: Run) -> Evaluation:
    fair = pd.concat(problem.held_out({**problem.baselines, **run.methods}, run), ignore_index=True)
    return Evaluation(problem.kind, problem.words, problem.notes, fair, problem.kind.scores(fair))

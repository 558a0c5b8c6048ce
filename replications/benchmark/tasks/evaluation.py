"""The fair test of a general task, and the repeats that explain its result.

A user's method takes two tests: the fair one and the random split. The clock and the inputs are
tried with the task's own quick methods, so that more sensors mean no more fits of the user's.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from replications.benchmark.kinds import Benchmark, Kind
from replications.benchmark.run import Run
from replications.benchmark.scores import by_method, joined
from replications.benchmark.tasks.inputs import Worth, compare_inputs
from replications.benchmark.verdict import (
    Gain,
    Rival,
    Verdict,
    bare,
    corrected,
    gain_between,
    judge,
    overall,
)
from replications.common.errors import UserError
from replications.common.intervals import Estimate
from replications.common.running.tasks import Runner

FAIR, RANDOM_SPLIT, CLOCK = "leak_free", "random_split", "clock_alone"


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
    setup: str = ""
    """For a manuscript, in the past tense: the step, and what a method saw."""


class Problem(Benchmark, Protocol):
    """One data set with its fair split, for one target.

    A variant scores the `diagnosed` cases, under the same `unit`, `time`, `horizon` and `row`.
    Only its `prediction` is used, so it need not fit thresholds or intervals.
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

    @property
    def diagnosed(self) -> np.ndarray | slice:
        """Which of a method's predictions the variants have too."""

    def with_inputs(self, inputs: Sequence[str]) -> Benchmark:
        """The same split with only these inputs. It is given none only if `words.kept` is set."""

    def random_split(self) -> Benchmark:
        """The careless test: rows are dealt into folds at random."""

    def clock_alone(self) -> tuple[Benchmark, Any] | None:
        """The same split with no input but time, and the method for it. None without times."""


class Careless(NamedTuple):
    """A method's result in a random split of rows."""

    score: Estimate
    flattery: Gain


@dataclass(frozen=True)
class Evaluation:
    kind: Kind
    words: Words
    notes: Sequence[str]
    methods: Mapping[str, Any]
    """All that were tried, with the naive baselines."""
    failed: Mapping[str, str]
    """Why a method has no predictions."""
    fair: pd.DataFrame
    """The predictions of the fair test."""
    scores: pd.DataFrame
    """Of the fair test."""
    verdict: Verdict
    careless: Mapping[str, Careless]
    clock: Rival | None
    """Against the best method."""
    worth: Worth | None
    diagnostics: Sequence[pd.DataFrame]
    """The predictions of the random split and of the clock alone."""
    diagnostic_scores: Sequence[pd.DataFrame]

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Each method's fair score, by the measure that ranks them."""
        return overall(self.scores, self.kind.metric.name)

    @property
    def labels(self) -> dict[str, str]:
        """Each method's name for a reader: its `label`, unless another has the same."""
        own = {name: str(getattr(method, "label", name)) for name, method in self.methods.items()}
        counts = Counter(own.values())
        return {name: label if counts[label] == 1 else name for name, label in own.items()}


def evaluate(problem: Problem, run: Run) -> Evaluation:
    kind, methods = problem.kind, {**problem.baselines, **run.methods}
    probe = _probe(problem, methods, run.settings.probe)
    fair = _predictions(problem, methods, run)
    of = by_method(fair) if len(fair) else {}
    causes = {failure.method: failure.cause for failure in reversed(run.runner.failures)}
    failed = {n: causes.get(n, "It gave no predictions.") for n in methods if n not in of}
    if all(name in failed for name in problem.baselines):
        raise UserError("\n".join(f"{name} failed: {cause}" for name, cause in failed.items()))
    _sparing(problem, run).stop_workers()
    verdict = judge(kind, fair, problem.baselines)
    scores = kind.scores(fair)
    of = {name: rows[problem.diagnosed] for name, rows in of.items()}
    with _sparing(problem, run).set_aside(fair) as fetch:
        del fair
        explained = _explained(problem, methods, probe, verdict, of, run)
        _sparing(problem, run).stop_workers()
        fair = fetch()
    return Evaluation(
        kind, problem.words, problem.notes, methods, failed, fair, scores, verdict, *explained
    )


def _sparing(problem: Problem, run: Run) -> Runner:
    """The runner to save memory with: an idle one, unless the cases are too many to diagnose."""
    return Runner() if isinstance(problem.diagnosed, slice) else run.runner


class _Explained(NamedTuple):
    """The last fields of an `Evaluation`."""

    careless: Mapping[str, Careless]
    clock: Rival | None
    worth: Worth | None
    diagnostics: Sequence[pd.DataFrame]
    diagnostic_scores: Sequence[pd.DataFrame]


def _explained(
    problem: Problem,
    methods: Mapping[str, Any],
    probe: Any,
    verdict: Verdict,
    of: Mapping[str, pd.DataFrame],
    run: Run,
) -> _Explained:
    """`of` has each method's fair predictions for the `diagnosed` cases."""
    kind, naive = problem.kind, of[verdict.naive]
    diagnostics, scores = [], []

    def diagnose(protocol: str, variant: Benchmark, tried: Mapping[str, Any]) -> dict[str, Any]:
        """The score and the predictions of each method that does not fail."""
        if not tried or (rows := _predictions(variant, tried, run)).empty:
            return {}
        diagnostics.append(rows := bare(rows, protocol=protocol))
        scores.append(kind.scores(rows))
        found = overall(scores[-1], kind.metric.name)
        return {name: (found[name], own) for name, own in by_method(rows).items() if name in found}

    mixed = diagnose(
        RANDOM_SPLIT, problem.random_split(), {n: methods[n] for n in verdict.over_naive}
    )
    flattery = corrected({n: gain_between(kind, rows, of[n]) for n, (_, rows) in mixed.items()})
    clock = None
    if timed := problem.clock_alone():
        for score, rows in diagnose(CLOCK, timed[0], {"clock": timed[1]}).values():
            best = of[verdict.best or verdict.naive]
            clock = Rival(score, gain_between(kind, rows, naive), gain_between(kind, best, rows))
    del timed  # its inputs are as long as the data
    _sparing(problem, run).stop_workers()
    keeps = bool(problem.words.kept)
    worth = compare_inputs(
        problem.with_inputs, problem.inputs, probe, None if keeps else naive, run
    )
    careless = {name: Careless(mixed[name][0], own) for name, own in flattery.items()}
    scores += [worth.scores] if worth else []
    return _Explained(careless, clock, worth, diagnostics, scores)


def method_named(name: str, problem: Problem, run: Run) -> Any:
    """For `predict`, which may apply a naive baseline too."""
    if name not in (methods := {**problem.baselines, **run.methods}):
        raise UserError(f"The baseline {name} does not apply to these data.")
    return methods[name]


def _predictions(benchmark: Benchmark, methods: Mapping[str, Any], run: Run) -> pd.DataFrame:
    return joined(benchmark.held_out(methods, run))


def _probe(problem: Problem, methods: Mapping[str, Any], name: str | None) -> Any:
    if name is None:
        return problem.probe
    if name not in methods:
        raise UserError(f"task.probe: this run has no method {name}. It has {', '.join(methods)}.")
    return methods[name]

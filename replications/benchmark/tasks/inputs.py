"""Which inputs matter: the fair test again, with each one alone and each one left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from replications.benchmark.kinds import Benchmark
from replications.benchmark.run import Run
from replications.benchmark.verdict import Gain, bare, corrected, gain_between, overall
from replications.common.data import Data
from replications.common.intervals import Estimate
from replications.common.methods import MethodError
from replications.common.running.tasks import Runner, Task

ALL, NONE, ALONE, LEFT_OUT = "all_inputs", "no_inputs", "input_alone", "input_left_out"
"""The protocols in `scores.csv`. Under the last two, `method` holds the input's name."""
_PROBE = "probe"


class Trial(NamedTuple):
    score: Estimate
    worth: Gain
    """What the input adds: alone, to none at all; or else to all the others."""


@dataclass(frozen=True)
class Worth:
    probe: Any
    inputs: Sequence[str]
    with_all: Estimate
    with_none: Estimate | None
    """None where an input alone is set against the naive baseline."""
    alone: Mapping[str, Trial]
    """The best first."""
    left_out: Mapping[str, Trial]
    """Each from these inputs together: all, or the best `task.most_left_out` of them."""
    scores: pd.DataFrame


def compare_inputs(
    with_inputs: Callable[[Sequence[str]], Benchmark],
    inputs: Sequence[str],
    probe: Any,
    naive: pd.DataFrame | None,
    run: Run,
) -> Worth | None:
    """An input alone is set against the `naive` predictions, or else the probe with no input.

    None if there is nothing to compare, or the probe fails.
    """
    if len(inputs) < (1 if naive is None else 2):
        return None
    # Each variant is one task, which runs its folds by itself.
    inner = Run(Data({}), run.settings, {}, run.engine, run.seed, Runner())
    kind, tables = with_inputs(inputs).kind, list[pd.DataFrame]()

    def references(title: str, kept: Mapping[str, Sequence[str]]) -> dict[str, pd.DataFrame]:
        tasks = {
            protocol: Task(partial(_probed, with_inputs(own), probe, inner, protocol, _PROBE))
            for protocol, own in kept.items()
        }
        return run.runner.run(title, tasks, optional=True)

    def trials(protocol: str, kept: Mapping[str, Sequence[str]], against: Any) -> dict[str, Trial]:
        tasks = {
            name: Task(partial(_trial, with_inputs(own), probe, inner, protocol, name, against))
            for name, own in kept.items()
        }
        title = "Each input alone" if protocol == ALONE else "Each input left out"
        done = run.runner.run(title, tasks, optional=True)
        tables.extend(table for table, _ in done.values())
        # Those that were not tried count too, since the others were picked on the same data.
        untried = dict.fromkeys(inputs, Gain(Estimate(0.0), 1.0))
        gains = corrected(untried | {name: own for name, (_, own) in done.items()})
        return {n: Trial(overall(done[n][0], kind.metric.name)[n], gains[n]) for n in done}

    wanted = {ALL: inputs} | ({NONE: ()} if naive is None else {})
    if len(ends := references("All inputs together", wanted)) < len(wanted):
        return None
    scores = {protocol: kind.scores(rows) for protocol, rows in ends.items()}
    of_ends = {key: overall(own, kind.metric.name)[_PROBE] for key, own in scores.items()}
    tables += scores.values()
    alone = trials(ALONE, {n: [n] for n in inputs}, ends[NONE] if naive is None else bare(naive))
    alone = dict(sorted(alone.items(), key=lambda item: -item[1].worth.estimate.value))

    # Leaving out each of many inputs takes a time that grows with the square of their number.
    best = [name for name in inputs if name in list(alone)[: run.settings.most_left_out]]
    together = ends if len(best) > 1 else {}
    if 1 < len(best) < len(inputs):
        together = references("The best inputs together", {ALL: best})
    others = {name: [other for other in best if other != name] for name in best}
    left_out = trials(LEFT_OUT, others, together[ALL]) if together else {}
    every = pd.concat(tables, ignore_index=True)
    every = every[(every["unit"] == "all") & every["horizon"].isna()]
    return Worth(probe, inputs, of_ends[ALL], of_ends.get(NONE), alone, left_out, every)


def _probed(variant: Benchmark, probe: Any, run: Run, protocol: str, name: str) -> pd.DataFrame:
    run = replace(run, runner=Runner())
    batches = [bare(rows) for rows in variant.held_out({_PROBE: probe}, run) if len(rows)]
    if not batches:
        raise MethodError(next((f.cause for f in run.runner.failures), "It gave no predictions."))
    return bare(pd.concat(batches, ignore_index=True), protocol=protocol, method=name)


def _trial(
    variant: Benchmark, probe: Any, run: Run, protocol: str, name: str, against: pd.DataFrame
) -> tuple[pd.DataFrame, Gain]:
    """Only the scores are kept, so that memory does not grow with the number of inputs."""
    rows = _probed(variant, probe, run, protocol, name)
    with_it, without = (rows, against) if protocol == ALONE else (against, rows)
    return variant.kind.scores(rows), gain_between(variant.kind, with_it, without)

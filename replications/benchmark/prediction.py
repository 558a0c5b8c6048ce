"""What a study hands to `herdbench predict`, and the pieces that the studies share."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replications.benchmark.incremental.memory import Memory
from replications.benchmark.run import Run
from replications.common.article import Item
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.intervals import Estimate
from replications.common.report.words import some_of
from replications.common.running.attempts import Crash, attempt
from replications.common.running.tasks import Failure, Runner, Task
from replications.common.tables.schema import Schema
from replications.learners.threads import one_thread

FLAG = "outside_training"
ENDED = "the record has ended"
MOST_NAMED = 50


class Panel(NamedTuple):
    """One plot: a line with an optional band, observations, a threshold and marked points."""

    label: str
    x: np.ndarray
    line: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    observed: np.ndarray | None = None
    marked: np.ndarray | None = None
    """Alarms on the line, or unusual observations."""
    joined: bool = True
    """False where the rows are not a series, and are drawn as points."""
    x_label: str = ""


class Prediction(NamedTuple):
    method: str
    rows: pd.DataFrame
    """With the columns `reason` and `FLAG`, and the fair test's errors in columns `fair_…`."""
    first: Sequence[str]
    """The first line's sentences: who has no current score, and whether the method is of no use."""
    summary: Sequence[str]
    """What was found, and how far to trust it."""
    errors: Sequence[Item]
    notes: Sequence[str]
    """How the columns are made, and what was left out."""
    panels: Mapping[str, Sequence[Panel]]
    """By the title of each animal, pen or herd."""
    caption: str


class About(NamedTuple):
    """What a model's card says of it, without any new data."""

    method: str
    predicts: str
    """A sentence."""
    needs: Sequence[str]
    """Sentences on the step, the history, and any columns beyond those of the input's schemas."""
    error: Sequence[Item]
    """The measured error in a sentence or two, with any warning first, and then its tables."""
    notes: Sequence[str] = ()
    """How the columns are made, and what was left out in training."""


class Predictor[M](NamedTuple):
    input: tuple[Schema, ...]
    """The tables of new data."""
    defaults: tuple[str, ...]
    """The method to use where the user names none, and then the paper's."""
    fit: Callable[[Run, str], M]
    """From the training run and a method's name. It gives plain data, with no training row."""
    apply: Callable[[M, Data], Prediction]
    about: Callable[[M], About]
    memory: Callable[[M], Memory] | None = None
    """For `state=`. None where each row is predicted from itself alone."""
    on_h2o: tuple[str, ...] = ()
    """The methods that `engine=original` fits on H2O."""


def in_this_process[T](title: str, method: str, call: Callable[[], T]) -> T:
    """For a final fit and its use: a user's fitted method may survive no worker and no cache."""
    return Runner().run_method(title, {method: Task(call, method=method)})[method]


def final_fits[K: Hashable, T](title: str, tasks: Mapping[K, Task[T]], run: Run) -> dict[K, T]:
    """Built-in methods' fits are cached and shared among the workers. A user's stay here."""
    kinds = {type(run.methods[str(task.method)]) for task in tasks.values()}
    built_in = all(kind.__module__.startswith("replications.") for kind in kinds)
    return (run.runner if built_in else Runner()).run_method(title, tasks)


def answers[T](method: str, call: Callable[[], T]) -> T:
    """A fitted method's, for new rows. A `Runner` would take longer than an hour's rows do."""
    if isinstance(outcome := attempt(one_thread(call)), Crash):
        raise UserError(f"New rows: the method failed ({method}): {outcome.cause}")
    return outcome.result


def refuse_failure(failures: Sequence[Failure], method: str) -> None:
    """A run lists a failed method and goes on, but a prediction has no other."""
    if failures:
        raise UserError(f"The method {method} failed in {failures[0].stage}: {failures[0].cause}")


def outside(values: ArrayLike, training: ArrayLike) -> np.ndarray:
    """
    >>> outside([0, 2, np.nan, 9], [1, np.nan, 3]).tolist()
    [True, False, False, True]
    """
    new, seen = np.asarray(values, dtype=float), np.asarray(training, dtype=float)
    return (new < np.nanmin(seen)) | (new > np.nanmax(seen))


def reasons(*causes: tuple[ArrayLike, ArrayLike]) -> np.ndarray:
    """For the column `reason`: each row's first cause that holds, given as (whether, text).

    >>> reasons(([True, False, False], "a"), ([True, True, False], "b")).tolist()
    ['a', 'b', '']
    """
    holds, texts = zip(*causes, strict=True)
    return np.select([np.asarray(x) for x in holds], [np.asarray(x, object) for x in texts], "")


def shared_end(ends: pd.Series) -> Any:
    """The latest of the units' last times, but one among three or more: its clock may be wrong."""
    return ends.sort_values().iloc[-2 if len(ends) > 2 else -1]


def without_current_score(
    units: pd.Series, times: pd.Series, why: pd.Series, step: Any, noun: str, when: str
) -> list[str]:
    """A sentence on the units whose silence means nothing. Each unit's rows are in time order.

    They are those whose last row has a reason, and those whose rows end over `step` before the
    others' do. `when` formats a time.
    """
    is_last, causes = ~units.duplicated(keep="last").to_numpy(), why.to_numpy(dtype=object)
    names, ends, last = units[is_last], times[is_last], causes[is_last]
    now = shared_end(ends)
    last[(ends < now - step).to_numpy() & (last == "")] = ENDED
    is_ahead = (ends > now + step).to_numpy()
    ahead = [
        f"The rows of {unit} run to {when.format(time)}, and all others end by {when.format(now)}: "
        "either its clock is wrong, or the others have no current score."
        for unit, time in zip(names[is_ahead], ends[is_ahead], strict=True)
    ]
    if not len(lacking := last[last != ""]):
        return ahead
    told, is_scored = [], causes == ""
    for reason in sorted(dict.fromkeys(lacking), key=lambda reason: reason == ENDED):
        own = names[last == reason]
        latest = times[is_scored & units.isin(own).to_numpy()].max()
        since = "" if pd.isna(latest) else f"; no score after {when.format(latest)}"
        told.append(f"{some_of(own, MOST_NAMED)} ({reason}{since})")
    named = "; ".join(told)
    return [f"No current score for {len(lacking):,} of {len(last):,} {noun}: {named}.", *ahead]


def against_naive(what: str, baseline: str, gain: Estimate, scores: str) -> list[str]:
    """A sentence for the first line, unless the method's `gain` over the baseline is above zero."""
    if gain.value > 0 and not gain.low <= 0:
        return []
    verdict = "not clearly better" if gain.value > 0 else "no better"
    return [f"On the training data, {what} is {verdict} than {baseline}: {scores}."]

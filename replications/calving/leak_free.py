"""The fair test: cows held out, only the past in view, and thresholds from the training cows."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.events import alarm_measures, probability
from replications.calving.alarms import Alarm, Never, as_alarms
from replications.calving.data import MIN_COWS
from replications.calving.records import Records, labelled_windows, scorable, trailing
from replications.calving.settings import STAY_DAYS
from replications.common import intervals
from replications.common.errors import UserError
from replications.common.folds import group_folds
from replications.common.intervals import Estimate
from replications.common.methods import answer, call, refuse_taken
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards.look_ahead import held_out_answer
from replications.common.seeds import derive_rng

STAGE = "Held-out cows"
SPECIFICITY = 0.9


class HeldOut(NamedTuple):
    """For each interval of each record, from the model that never saw its cow."""

    scores: np.ndarray
    alarms: np.ndarray


class FairTest(NamedTuple):
    scored: np.ndarray
    held_out: dict[str, HeldOut]
    metrics: dict[str, dict[str, Estimate]]
    shuffled: pd.DataFrame
    """AUC on counts shuffled within records: a column for each method, a row for each shuffle."""
    clock_auc: Estimate
    """What the time since recording began would score, if a method were let to see it."""
    assumed: tuple[float, float]
    """The hours of the calving state, and the days of a stay."""


def fair_test(
    records: Records,
    methods: Mapping[str, Alarm],
    *,
    trailing_hours: float,
    folds: int,
    shuffles: int,
    stay_days: float = STAY_DAYS,
    seed: int,
    runner: Runner,
    title: str = STAGE,
) -> FairTest | None:
    """None where too few records are long enough to fill a window before the calving state.

    A method that fails is left out, and the runner lists it.
    """
    refuse_taken(methods, ["never"])
    width = records.steps(trailing_hours)
    methods = {**as_alarms(methods, width, seed), "never": Never()}
    scored = scorable(records, width)
    if records.cows_in_both_states(scored) < MIN_COWS:
        return None
    fold = group_folds(records.cows, folds, derive_rng(seed, "folds"))
    tasks = {n: Task(partial(hold_out, m, records, width, fold)) for n, m in methods.items()}
    held_out = runner.run(title, tasks, optional=True)
    checks = {
        (name, n): Task(partial(_shuffled_auc, methods[name], records, width, fold, seed, n))
        for name in held_out
        for n in range(shuffles)
    }
    aucs = runner.run("Shuffled counts", checks, optional=True)
    shuffled = {name: [aucs.get((name, n), np.nan) for n in range(shuffles)] for name in held_out}
    return FairTest(
        scored,
        held_out,
        {name: measure(records, scored, result, stay_days) for name, result in held_out.items()},
        pd.DataFrame(shuffled),
        _auc(records, scored, records.age),
        (records.calving_hours, stay_days),
    )


def hold_out(
    method: Alarm, records: Records, width: int, fold: np.ndarray, scores_only: bool = False
) -> HeldOut:
    """`scores_only` is for repeats of a test that the method has passed."""
    scored = scorable(records, width)
    row, windows = np.nonzero(scored)[0], trailing(records, width)
    truth = records.calving[scored]
    scores, limits = np.empty(len(row)), np.full(len(row), np.inf)
    for number in np.unique(fold[row]):
        held = fold[row] == number
        fitted = deepcopy(method)
        call(fitted, "fit", records.select(fold != number))
        scores[held] = (answer if scores_only else held_out_answer)(fitted, "score", windows[held])
        if not scores_only:
            limits[held] = best_threshold(truth[~held], answer(fitted, "score", windows[~held]))
    result = HeldOut(np.full(scored.shape, np.nan), np.zeros(scored.shape, dtype=bool))
    result.scores[scored], result.alarms[scored] = scores, scores >= limits
    return result


def fit_and_score(
    method: Alarm, records: Records, width: int, windows: np.ndarray
) -> tuple[np.ndarray, float]:
    """The scores of other cows' `windows`, and the threshold that the training records give."""
    fitted, threshold = fit_with_threshold(method, records, width)
    return held_out_answer(fitted, "score", windows) if len(windows) else np.empty(0), threshold


def fit_with_threshold(method: Alarm, records: Records, width: int) -> tuple[Alarm, float]:
    fitted = deepcopy(method)
    call(fitted, "fit", records)
    seen, truth = labelled_windows(records, width)
    return fitted, best_threshold(truth, answer(fitted, "score", seen))


def best_threshold(truth: np.ndarray, scores: np.ndarray) -> float:
    """The lowest score from which to alarm that keeps the `SPECIFICITY`; infinite if none does.

    The threshold with the most sensitivity plus specificity would jump from herd to herd where
    the signal is weak, and a test of one would then say little about the next.
    """
    quiet = np.sort(scores[~truth])
    highest_spared = quiet[math.ceil(SPECIFICITY * len(quiet) - 1e-9) - 1] if len(quiet) else np.inf
    return float(scores[scores > highest_spared].min(initial=np.inf))


def quiet_weight(records: Records, truth: np.ndarray, stay_days: float) -> float:
    """Records are a cow's last days, and each of their quiet intervals stands for this many."""
    if (rate := records.calving_hours / (24 * stay_days)) >= 1:
        raise UserError("study.stay_days must be longer than study.calving_hours.")
    return probability.quiet_weight(truth, rate)


def measure(
    records: Records, scored: np.ndarray, held_out: HeldOut, stay_days: float = STAY_DAYS
) -> dict[str, Estimate]:
    """By interval and by alarm, with 95 % intervals over cows."""
    cow, calvings = records.cow_numbers, np.arange(len(records.cows))

    def share(cells: np.ndarray, among: np.ndarray, chance: float = -math.inf) -> Estimate:
        hits, cases = (np.bincount(cow, part.sum(axis=1)) for part in (cells & among, among))
        return intervals.proportion(hits, cases, cross_validated=True, chance=chance)

    near, far, alarms = scored & records.calving, scored & ~records.calving, held_out.alarms
    watch = alarm_measures.Watch.of(
        scored,
        cow,
        -records.lead_hours,
        far,
        records.step_hours,
        (calvings, np.zeros(len(calvings))),
        records.calving_hours,
    )
    weight = quiet_weight(records, records.calving[scored], stay_days)
    barn = alarm_measures.measure(watch, alarms[scored], weight, cross_validated=True)
    *false, cows = barn["false_alarms_per_100_unit_days"]
    specificity = share(~alarms, far)
    return barn | {
        "auc": _auc(records, scored, held_out.scores),
        "sensitivity": share(alarms, near, chance=1 - specificity.value),
        "specificity": specificity,
        "precision": share(near, alarms, chance=near.sum() / scored.sum()),
        # Under the names that release 0.1.0 documents.
        "false_alarms_per_cow_day": Estimate(*(rate / 100 for rate in false))._replace(n=cows),
        "calvings_warned": barn["events_warned"],
        "warned_by_chance": barn["events_warned_by_chance"],
        "warning_hours": barn["lead_hours"],
    }


def shuffle(records: Records, rng: np.random.Generator) -> Records:
    """Each record's counts in a random order, with its gaps left in place."""
    counted = ~np.isnan(records.counts)
    row = np.nonzero(counted)[0]
    counts = records.counts.copy()
    counts[counted] = counts[counted][np.lexsort((rng.random(len(row)), row))]
    return replace(records, counts=counts)


def _shuffled_auc(
    method: Alarm, records: Records, width: int, fold: np.ndarray, seed: int, number: int
) -> float:
    records = shuffle(records, derive_rng(seed, "shuffle", number))
    scores = hold_out(method, records, width, fold, scores_only=True).scores
    return _auc(records, scorable(records, width), scores).value


def _auc(records: Records, scored: np.ndarray, scores: np.ndarray) -> Estimate:
    cow = records.cow_numbers
    return intervals.auc(
        records.calving[scored], scores[scored], cow[np.nonzero(scored)[0]], cross_validated=True
    )

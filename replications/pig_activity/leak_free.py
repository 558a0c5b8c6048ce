"""The fair test: no forecast depends on a later reading, and only measured values are scored."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from replications.common.data import Data
from replications.common.tables.schema import refuse
from replications.pig_activity.data import Herd, is_constant, left_out_notes, prepare
from replications.pig_activity.protocol import chronological
from replications.pig_activity.series import STEP, STEPS_PER_DAY, Series, usable
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Past, Rows, Split, Test

_FEWEST_ROWS_TO_FIT = 20
_COHORT_SPAN = np.timedelta64(1, "D")
_MOST_TEACHERS = 100


def fewest_training_rows(settings: PigActivitySettings) -> int:
    """What the first forward-chained block needs, after its gap."""
    return (settings.stack_folds + 1) * (_FEWEST_ROWS_TO_FIT + settings.horizon - 1)


def fair_rows(series: Series, window: int, settings: PigActivitySettings) -> tuple[Rows, Rows]:
    """Training rows are the paper's, less those with a filled target or window.

    Without gaps, fits can so be shared.
    For every window, testing starts after the last training target of the longest one.
    """
    horizon, share = settings.horizon, settings.train_share
    rows = Rows.of(series.carried, window, horizon, series.measured)
    train = rows[: len(chronological(series, window, horizon, share)[0])]
    longest = max(settings.windows)
    first_origin = longest + len(chronological(series, longest, horizon, share)[0]) + horizon - 1
    test = rows[rows.origins >= first_origin]
    train = train[usable(series.measured, window)[train.origins - 1]]
    test = test[usable(series.measured, longest)[test.origins - 1]]
    return train[train.scored.sum(axis=1) == horizon], test[test.scored.sum(axis=1) > 0]


def fair_split(animal: str, series: Series, window: int, settings: PigActivitySettings) -> Split:
    from sklearn.model_selection import TimeSeriesSplit

    train, test = fair_rows(series, window, settings)
    blocks = TimeSeriesSplit(settings.stack_folds, gap=settings.horizon - 1).split(train.origins)
    stacking = [(train[earlier], train[later]) for earlier, later in blocks]
    return Split("leak_free", animal, train, {Test("leak_free", animal): test}, stacking)


def fair_pasts(
    herd: Mapping[str, Series], settings: PigActivitySettings
) -> tuple[dict[str, Past], dict[str, Past]]:
    """Each animal's training rows and test rows, at the longest window."""
    training, tests = {}, {}
    for animal, series in herd.items():
        parts = fair_rows(series, max(settings.windows), settings)
        training[animal], tests[animal] = (Past(series.start, rows) for rows in parts)
    return training, tests


def cohorts(
    training: Mapping[str, Past], tests: Mapping[str, Past]
) -> dict[tuple[str, ...], list[Past]]:
    """For a model of many animals, which must not learn from a neighbour's future.

    Animals whose tests begin within a day share a model. It learns from the training rows that
    are complete when the first of those tests begins, of the animals that are nearest in time.
    """
    begins = {name: past.start + past.rows.origins[0] * STEP for name, past in tests.items()}
    waiting, teachers = sorted(begins, key=begins.__getitem__), {}
    while waiting:
        cutoff = begins[waiting[0]]
        cohort = tuple(name for name in waiting if begins[name] - cutoff < _COHORT_SPAN)
        waiting = waiting[len(cohort) :]
        known = {name: _until(past, cutoff) for name, past in training.items()}
        distances = {n: abs(begins[n] - cutoff) for n, past in known.items() if len(past.rows)}
        nearest = sorted(distances, key=distances.__getitem__)[:_MOST_TEACHERS]
        teachers[cohort] = [known[name] for name in nearest]
    return teachers


def _until(past: Past, cutoff: np.datetime64) -> Past:
    start, rows = past
    return Past(start, rows[start + (rows.origins + rows.horizon) * STEP <= cutoff])


def check(data: Data, settings: PigActivitySettings) -> list[str]:
    return testable_herd(data, settings).notes


def testable_herd(data: Data, settings: PigActivitySettings) -> Herd:
    return testable(prepare(data), settings)


def testable(herd: Herd, settings: PigActivitySettings) -> Herd:
    """Without the animals whose series are too short for the protocols."""
    short = {name: why for name, s in herd.series.items() if (why := _shortfall(s, settings))}
    if len(short) == len(herd.series):
        refuse(left_out_notes(herd.left_out | short))
    series = {name: s for name, s in herd.series.items() if name not in short}
    return replace(herd, series=series, notes=[*herd.notes, *left_out_notes(short)])


def _shortfall(series: Series, settings: PigActivitySettings) -> str | None:
    window, needed = max(settings.windows), fewest_training_rows(settings)
    train, test = fair_rows(series, window, settings)
    if len(train) < needed or not len(test):
        share, horizon = settings.train_share, settings.horizon
        steps = window + horizon + max(needed / share, horizon / (1 - share))
        return (
            f"its series is too short for a window of {window}: its "
            f"{len(series) / STEPS_PER_DAY:.1f} days give {len(train)} training rows without gaps "
            f"and {len(test)} test rows, where {needed} and 1 are needed (about "
            f"{steps / STEPS_PER_DAY:.1f} days without gaps). Shorten study.windows or "
            "study.horizon"
        )
    if is_constant(train.targets) or is_constant(test.targets[test.scored]):
        return "its series is constant throughout its training or its test period"
    return None

"""Which cases each fit learns from, and which it scores. No seed or order of rows changes them."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.tasks.alarm.cases import Cases
from replications.common.errors import UserError
from replications.common.intervals import MIN_UNITS
from replications.common.seeds import derive_rng, derive_seed

MIN_GROUPS, MIN_EVENTS_IN_TIME = 3, 12
_PERIOD_STARTS = (2 / 6, 3 / 6, 4 / 6, 5 / 6)  # as shares of the events


class Fit(NamedTuple):
    """By the numbers of the parts that a `Split` has dealt the cases into."""

    learns: tuple[int, ...]
    scores: tuple[int, ...]

    def __str__(self) -> str:
        return f"without part {' and '.join(str(part + 1) for part in self.scores)}"


class Split(NamedTuple):
    part: np.ndarray
    """For each case."""
    tests: dict[int, Fit]
    """By the part that is tested."""
    rehearsals: dict[int, list[Fit]]
    """For each test, the fits that score its training parts out of sample. None learns from it."""
    starts: np.ndarray | None = None
    """Where the parts are periods: when each begins."""

    def among(self, parts: tuple[int, ...]) -> np.ndarray:
        return np.logical_or.reduce([self.part == part for part in parts])

    def settled(self, cases: Cases, before: int) -> np.ndarray:
        """Whether a case's outcome is known by the time that this part begins."""
        if self.starts is None:
            return np.ones(len(cases), dtype=bool)
        return cases.horizon.after(cases.known_at) <= self.starts[before]


def by_unit(cases: Cases, folds: int, blocks: np.ndarray | None = None) -> Split:
    """`blocks` names, for each unit, the group that is held out whole."""
    names, block = np.unique(cases.series.units if blocks is None else blocks, return_inverse=True)
    block = block[cases.unit]
    positive, size = (
        np.bincount(block, cases.truth, len(names)),
        np.bincount(block, None, len(names)),
    )
    if (with_events := int(np.count_nonzero(positive))) < MIN_GROUPS:
        raise UserError(
            f"To hold out groups, {MIN_GROUPS} of them need an event that can be warned of, and "
            f"{with_events} have one. Add groups, or use task.hold_out=unit."
        )
    # Dealt in turn, from the most warning time to none, so that the folds are alike in events.
    shuffled = np.array([derive_seed(0, "folds", name) for name in names])
    order, count = np.lexsort((shuffled, size == 0, -positive)), min(folds, with_events)
    fold = np.empty(len(names), dtype=np.int8)
    fold[order] = np.arange(len(names)) % count
    return _folds(fold[block], count)


def at_random(cases: Cases, folds: int) -> Split:
    """The careless split, which ignores whose row a case is."""
    order = np.lexsort((derive_rng(0, "rows").random(len(cases)), cases.truth))
    fold = np.empty(len(cases), dtype=np.int8)
    fold[order] = np.arange(len(cases)) % folds
    return _folds(fold, folds)


def _folds(fold: np.ndarray, count: int) -> Split:
    def without(*held: int) -> Fit:
        return Fit(tuple(n for n in range(count) if n not in held), held)

    pairs = list(combinations(range(count), 2))
    rehearsals = {n: [without(*pair) for pair in pairs if n in pair] for n in range(count)}
    return Split(fold, {n: without(n) for n in range(count)}, rehearsals)


def by_time(cases: Cases) -> Split:
    """Five periods. The first only trains, and the second also sets the first threshold."""
    if len(cases.events) < MIN_EVENTS_IN_TIME:
        raise UserError(
            f"To hold out time, {MIN_EVENTS_IN_TIME} events that can be warned of are needed, and "
            f"there are {len(cases.events)}. Add data, or use task.hold_out=unit."
        )
    # A period begins with an event's first warning.
    firsts = pd.Series(cases.known_at[cases.truth]).groupby(
        [cases.unit[cases.truth], cases.next_event(cases.truth)]
    )
    times = np.sort(firsts.min().to_numpy())
    starts = np.unique(times[(np.array(_PERIOD_STARTS) * len(times)).astype(int)])
    part = starts.searchsorted(cases.known_at, side="right").astype(np.int8)
    fits = {n: Fit(tuple(range(n)), (n,)) for n in range(1, len(starts) + 1)}
    tests = {n: fit for n, fit in fits.items() if n > 1}
    rehearsals = {n: [fits[earlier] for earlier in range(1, n)] for n in tests}
    split = Split(part, tests, rehearsals, np.r_[cases.known_at.min(), starts])
    if not tests or len(set(cases.truth[split.settled(cases, 1)])) < 2:
        raise UserError(
            "To hold out time, the events must be spread over the calendar, but no event's warning "
            "period ends before a third of the others begin. Use task.hold_out=unit."
        )
    if (tested := len(set(cases.unit[cases.truth & (part > 1)]))) < MIN_UNITS:
        raise UserError(
            f"To hold out time, {MIN_UNITS} units need an event in the later half, and {tested} "
            "have one. Add data, or use task.hold_out=unit."
        )
    return split

"""Event pens and their control pens (sections 2.3 to 2.3.3)."""

from typing import NamedTuple, Self

import numpy as np

from replications.common.report.words import some_of
from replications.common.seeds import derive_rng
from replications.tail_biting.herd import WARNING_DAYS, Herd

ALARM_TYPES = {"untimed": (3, 2, 1), "before": (3, 2), "on": (1,)}
"""The days before the event that each alarm type uses."""


class Cases(NamedTuple):
    """Pens, each seen on the days before one event: its own, or that of the pen it controls."""

    pen: np.ndarray
    day: np.ndarray
    event: np.ndarray

    @classmethod
    def of(cls, rows: list[tuple[int, int, bool]]) -> Self:
        pen, day, event = np.array(rows, dtype=int).reshape(-1, 3).T
        return cls(pen, day, event.astype(bool))

    def window(self, daily: np.ndarray, alarm_type: str) -> np.ndarray:
        """From pens by days (by anything) to cases by the alarm type's days (by anything)."""
        return daily[self.pen[:, None], self.day[:, None] - ALARM_TYPES[alarm_type]]

    def complete_pairs(self, complete: np.ndarray, alarm_type: str) -> Self:
        """Of a training set, the pairs in which both pens have every day."""
        kept = self.window(complete, alarm_type).reshape(-1, 2 * len(ALARM_TYPES[alarm_type]))
        return type(self)(*(column[kept.all(axis=1).repeat(2)] for column in self))


class Matching(NamedTuple):
    training: tuple[Cases, Cases]
    """In each set, an event pen is followed by its control."""
    test: Cases


def match(herd: Herd, test_controls: int, seed: int) -> tuple[Matching, list[str]]:
    """Controls share the batch, straw and space, and never have an event. Tails may differ.

    Only a pen's first event counts. The least used controls go first, and a lone control serves
    in both training sets.
    """
    has_event, first = herd.bitten.any(axis=1), herd.bitten.argmax(axis=1)
    cell = 4 * herd.batch + 2 * herd.straw + herd.crowded
    uses = derive_rng(seed, "controls").random(len(cell))  # the fraction breaks ties
    training: tuple[list, list] = ([], [])
    test, too_early, unmatched = [], [], []
    for pen in np.flatnonzero(has_event).tolist():
        pool = np.flatnonzero((cell == cell[pen]) & ~has_event)
        # Pens of one batch may start on different dates.
        days = first[pen] + (herd.start[pen] - herd.start[pool]) // np.timedelta64(1, "D")
        there = np.flatnonzero((days >= WARNING_DAYS) & (days < herd.days[pool]))
        chosen = there[np.argsort(uses[pool[there]])][: test_controls if herd.test[pen] else 2]
        case, controls = (pen, first[pen], True), [(pool[i], days[i], False) for i in chosen]
        if first[pen] < WARNING_DAYS:
            too_early.append(pen)
            continue
        uses[pool[chosen]] += 1
        if not controls:
            unmatched.append(pen)
        elif herd.test[pen]:
            test += [case, *controls]
        else:
            for cases, control in zip(training, (controls[0], controls[-1]), strict=True):
                cases += [case, control]

    matching = Matching((Cases.of(training[0]), Cases.of(training[1])), Cases.of(test))
    notes = [
        f"{len(training[0]) // 2:,} training event pens have a control, and "
        f"{matching.test.event.sum():,} test event pens have {(~matching.test.event).sum():,} "
        "controls in all. A pen or pair with an incomplete day is left out for that sensor."
    ]
    for pens, reason in [
        (too_early, f"their first event falls in their first {WARNING_DAYS} days"),
        (unmatched, "they have no control (an event-free pen of their batch, straw and space)"),
    ]:
        if pens:
            notes.append(
                f"Event pens left out of the networks' training and the pen-level test, since "
                f"{reason}: {some_of(herd.names[pens])}."
            )
    for batch in np.setdiff1d(herd.batch, herd.batch[has_event]):
        notes.append(
            f"Batch {herd.batch_names[batch]} has no tail-biting event, so it gives the networks "
            "no pair. Its pens still serve the other models."
        )
    return matching, notes

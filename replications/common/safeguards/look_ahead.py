"""Checks that a method's answer for a row does not depend on the other rows that it is handed.

A batch of held-out rows holds each row's future, so a method that looks across it has seen the
answer.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from replications.common.intervals import Estimate
from replications.common.methods import MethodError, answer, probabilities

Ask = Callable[[np.ndarray], np.ndarray]
"""The answers for the rows with these numbers, handed to the method as one batch."""

_ROUNDING_OF_SPREAD, _ROUNDING_OF_SIZE = 2e-3, 1e-5
_FEW, _PROBES = 0.1, 8
_TRIES_FOR_A_DIRECTION, _TRIES_TO_CONFIRM = 4, 18  # chance confirms one in 2 ** 18
_CHANCE_MARGIN = 0.02  # of AUC or skill: pooling folds biases an honest method by about half that


class LookAheadError(MethodError):
    """A row's answer changed with the other rows."""


def row_by_row(ask: Ask, rows: int) -> np.ndarray:
    """The answers for all rows, once they have come out alike in other company and order.

    >>> values = np.arange(5.0)
    >>> row_by_row(lambda some: 2 * values[some], 5).tolist()
    [0.0, 2.0, 4.0, 6.0, 8.0]
    """
    whole = ask(np.arange(rows))
    if rows < 2:
        return whole
    rng = np.random.default_rng(0)
    # Low and high answers apart, so that the batches differ most, and each in a random order.
    ascending = np.argsort(whole.reshape(rows, -1)[:, 0], kind="stable")
    halves = [rng.permutation(half) for half in np.array_split(ascending, 2)]
    try:
        with warnings.catch_warnings(action="ignore"):
            again = _in_batches(ask, halves)
            if np.allclose(whole.reshape(rows, -1), again, rtol=1e-12, atol=0):
                return whole
            if not _depends_on_others(ask, whole.reshape(rows, -1), again, halves):
                # In a random order, so that not even a leak too small to show can tell the time.
                return _in_batches(ask, [rng.permutation(rows)]).reshape(whole.shape)
    except MethodError:  # such as dividing by the spread of a batch of equal rows
        pass
    raise LookAheadError(
        "A row's answer changed with the other rows that came with it. Those include later ones, "
        "so the method gets no score, rank or prediction. The usual causes are standardising, "
        "ranking or filling gaps over the batch, smoothing across rows, and using a row's number. "
        "Learn such things in fit, and answer each row from itself alone."
    )


def held_out_answer(method: Any, part: str, rows: Any, *columns: int) -> np.ndarray:
    """`methods.answer`, checked."""
    return row_by_row(lambda some: answer(method, part, _take(rows, some), *columns), len(rows))


def held_out_probabilities(classifier: Any, rows: Any) -> np.ndarray:
    """`methods.probabilities`, checked."""
    return row_by_row(lambda some: probabilities(classifier, _take(rows, some)), len(rows))


def _take(rows: Any, numbers: np.ndarray) -> Any:
    if isinstance(rows, pd.DataFrame):
        return rows.iloc[numbers].reset_index(drop=True)
    return rows[numbers]


def _in_batches(ask: Ask, batches: Sequence[np.ndarray], shift: int = 0) -> np.ndarray:
    """Rows by columns. Each batch follows `shift` repeats of its own rows, which are not kept."""
    said = []
    for batch in batches:
        extra = shift or int(len(batch) == 1)  # many a method cannot take a single row
        answers = ask(batch[np.arange(-extra, len(batch)) % len(batch)])
        said.append(answers[extra:].reshape(len(batch), -1))
    return np.concatenate(said)[np.argsort(np.concatenate(batches))]


def _depends_on_others(
    ask: Ask, whole: np.ndarray, again: np.ndarray, halves: Sequence[np.ndarray]
) -> bool:
    """Whether the two sets of answers differ by more than rounding or randomness explains."""
    rounding = _ROUNDING_OF_SPREAD * whole.std(axis=0) + _ROUNDING_OF_SIZE * np.abs(whole).max(0)
    rounding, together = np.maximum(rounding, 1e-300), [np.arange(len(whole))]
    excess = (np.abs(whole - again) / rounding).max(axis=1)
    if not (changed := np.count_nonzero(excess > 1)):
        return False
    if (
        changed <= _FEW * len(whole)
        and (np.abs(_in_batches(ask, together) - whole) <= rounding).all()
    ):
        # These may be ties that a batch's size rounds either way. So keep each one's size and
        # place, and change only what the other rows hold.
        return any(
            (np.abs(ask(np.full(len(whole), row))[row] - whole[row]) > rounding).any()
            for row in np.argsort(-excess)[: min(changed, _PROBES)]
        )

    def difference(attempt: int) -> np.ndarray:
        """Each attempt moves the rows to other places, which gives seeded noise new draws too."""
        shift = attempt * (attempt + 1) // 2
        return (_in_batches(ask, together, shift) - _in_batches(ask, halves, shift)) / rounding

    # Noise points another way in each attempt. The influence of other rows does not.
    direction = sum(map(difference, range(_TRIES_FOR_A_DIRECTION)))
    direction = np.where(np.abs(direction) > _TRIES_FOR_A_DIRECTION, direction, 0)
    later = range(_TRIES_FOR_A_DIRECTION, _TRIES_FOR_A_DIRECTION + _TRIES_TO_CONFIRM)
    return all(np.vdot(direction, difference(attempt)) > 0 for attempt in later)


def above_chance(label: str, measure: str, shuffled: Estimate, chance: float) -> list[str]:
    """For the finding, if a method still scores on data from which the signal was shuffled away."""
    if not shuffled.low > chance + _CHANCE_MARGIN:
        return []
    return [
        f"Do not trust the score of {label}. On shuffled data, which hold nothing to find, its "
        f"{measure} is still {shuffled.text()}, where chance is {chance:g}. It may remember rows "
        "from one fit to the next, or read the pattern of gaps."
    ]

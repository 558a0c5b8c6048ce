"""The two-state hidden Markov model of sections 2.3 and 2.4: estimation, Viterbi and filtering."""

import math
from typing import NamedTuple

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from replications.calving.levels import (
    MISSING,
    co_occurrence,
    is_irreducible,
    normalise,
    stationary,
)
from replications.calving.records import Records

STATES = ("NC", "C")
START = np.array([0.5, 0.5])
_SEPARATOR = MISSING + 1


class Model(NamedTuple):
    """Equation 4. State 0 is non-calving and state 1 is calving."""

    transitions: np.ndarray
    emissions: np.ndarray
    start: np.ndarray = START


class Paths(NamedTuple):
    calving: np.ndarray
    log_probability: float


def estimate(records: Records, levels: np.ndarray) -> Model:
    """A from the length of each state, and B from the levels seen in it, pooled over the rows."""
    states = (~records.calving, records.calving)
    return Model(transitions(records), np.array([emission(levels, state) for state in states]))


def transitions(records: Records) -> np.ndarray:
    """As in the paper, a state that lasts n intervals stays n times and leaves once."""
    leave = []
    for state in (~records.calving, records.calving):
        lengths = (state & (records.age >= 0)).sum(axis=1)
        visits = max(np.count_nonzero(lengths), 1)
        leave.append(visits / (lengths.sum() + visits))
    return np.array([[1 - leave[0], leave[0]], [leave[1], 1 - leave[1]]])


def emission(levels: np.ndarray, state: np.ndarray) -> np.ndarray:
    pairs = co_occurrence(levels, state)
    if is_irreducible(pairs):
        return stationary(normalise(pairs))
    seen = np.bincount(levels[state], minlength=4)[:MISSING]
    return normalise(seen if seen.any() else np.ones(3))


def level_likelihoods(model: Model) -> np.ndarray:
    """P(level | state) for L, M, H and missing.

    A missing level, or one that neither state was seen with, is evidence for neither.
    """
    table = np.column_stack([model.emissions, np.zeros(2)])
    return np.where(table.any(axis=0), table, 1.0)


def viterbi(model: Model, levels: np.ndarray) -> Paths:
    """The likeliest states of each row from its first level on, and their joint log-probability."""
    levels = np.atleast_2d(levels)
    begun = np.logical_or.accumulate(levels != MISSING, axis=1)
    calving = np.zeros(levels.shape, dtype=bool)
    if not begun.any():
        return Paths(calving, 0.0)
    # hmmlearn loops over rows in Python, so they are joined into one, each led by a separator.
    symbols = np.column_stack([np.full(len(levels), _SEPARATOR), levels])
    kept = np.column_stack([begun.any(axis=1), begun])
    log_probability, states = _joined_decoder(model).decode(symbols[kept][:, None])
    calving[begun] = states[states < len(STATES)]
    # Each level was quartered, and each step from one halved; none follows the last.
    return Paths(calving, log_probability + begun.sum() * math.log(8) - math.log(2))


def _joined_decoder(model: Model) -> CategoricalHMM:
    """The model with a third state, which alone gives the separator and then starts afresh.

    Rows must sum to 1, so transitions are halved, and likelihoods quartered with the rest given to
    an unused symbol. Every path of a row loses the same by that.
    """
    decoder = CategoricalHMM(n_components=3, n_features=_SEPARATOR + 2)
    decoder.startprob_ = np.array([0.0, 0, 1])
    # No transition is impossible, or one row without any path would leave none for the others.
    halved = np.column_stack([model.transitions.clip(1e-100) / 2, [0.5, 0.5]])
    decoder.transmat_ = np.vstack([halved, [*model.start, 0]])
    quartered = level_likelihoods(model) / 4
    seen = np.column_stack([quartered, np.zeros(2), 1 - quartered.sum(axis=1)])
    decoder.emissionprob_ = np.vstack([seen, np.arange(_SEPARATOR + 2) == _SEPARATOR])
    return decoder


def path_log_probability(model: Model, levels: np.ndarray, calving: np.ndarray) -> float:
    """The joint log-probability of one sequence of levels and one of states."""
    states = calving.astype(int)
    factors = [
        model.start[states[:1]],
        model.transitions[states[:-1], states[1:]],
        level_likelihoods(model)[states, levels],
    ]
    return float(np.log(np.concatenate(factors)).sum())


def filtered(model: Model, levels: np.ndarray, held: int = 1) -> np.ndarray:
    """P(calving | the row so far) as each level ends, where a level lasts `held` steps."""
    likelihoods = level_likelihoods(model)
    evidence = (likelihoods[1] / likelihoods.sum(axis=0))[np.atleast_2d(levels)]
    steps = forward_filter(model.transitions, evidence.repeat(held, axis=1), model.start)
    return steps[:, held - 1 :: held]


def forward_filter(
    transitions: np.ndarray, evidence: np.ndarray, start: np.ndarray = START
) -> np.ndarray:
    """P(calving | the row so far) at each step.

    `evidence` is P(count | C) / (P(count | C) + P(count | NC)); 0.5 says nothing.
    """
    found = np.empty(evidence.shape[::-1])
    prior = np.full(len(evidence), start[1])
    for step, weight in enumerate(evidence.T):
        joint = prior * weight
        found[step] = joint / (joint + (1 - prior) * (1 - weight))
        prior = transitions[0, 1] + found[step] * (transitions[1, 1] - transitions[0, 1])
    return found.T

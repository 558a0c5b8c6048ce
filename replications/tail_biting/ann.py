"""Choosing and training one artificial neural network (section 2.3.2)."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from replications.benchmark.run import Engine
from replications.common.seeds import derive_seed
from replications.learners.classifiers import Activation, Architecture, Problem, probabilities
from replications.tail_biting import roc
from replications.tail_biting.predictors import NAMES

RATIOS = (2 / 3, 1, 4 / 3)
SEARCH_THRESHOLD = 0.5
NO_FOLD = -1


class Search(NamedTuple):
    architectures: Sequence[Architecture]
    epochs: int
    engine: Engine


class Network(NamedTuple):
    architecture: Architecture
    validated: roc.Alarms
    """On the held-out pairs of the search."""
    fits: int
    training: roc.Alarms
    """On its own training pairs, at their most accurate threshold."""
    daily: np.ndarray
    """Probabilities as pens by days; NaN where none was asked for or the day is incomplete."""
    problem: Problem
    """With rows put into its `X_new`, it trains the network of all pairs again."""


def architectures(
    activations: Sequence[Activation], layers: Sequence[int], shared_ratio: bool = False
) -> list[Architecture]:
    """The grid, from the fewest weights to the most, so that ties go to the smaller network.

    >>> [a.hidden for a in architectures(["Maxout"], [1, 2], shared_ratio=True)]
    [(8,), (8, 5), (12,), (16,), (12, 12), (16, 21)]
    """
    sizes: list[tuple[int, ...]] = []
    for first, second in product(RATIOS, repeat=2):
        units = round(first * len(NAMES))
        if first == second:
            sizes.append((units,))
        if first == second or not shared_ratio:
            sizes.append((units, round(second * units)))
    grid = [Architecture(a, h) for a in dict.fromkeys(activations) for h in sizes]
    return sorted((a for a in grid if len(a.hidden) in layers), key=_weights)


def _weights(architecture: Architecture) -> int:
    inputs = (len(NAMES), *architecture.hidden)
    hidden = sum((1 + i) * units for i, units in zip(inputs, architecture.hidden, strict=False))
    return hidden * (1 + architecture.maxout) + 2 * (1 + inputs[-1])


def _problem(pairs: np.ndarray, new: np.ndarray, seed: int) -> Problem:
    """Each day is a row, labelled as its pen is."""
    is_event = np.broadcast_to(np.array([[True], [False]]), pairs.shape[:3])
    columns = pairs.shape[-1]
    return Problem(pairs.reshape(-1, columns), is_event.ravel(), new.reshape(-1, columns), seed)


def cross_validate(
    pairs: np.ndarray, folds: np.ndarray, search: Search, seed: int
) -> list[roc.Alarms]:
    """Each architecture's record on held-out pairs. A pen's score is its highest day's.

    `pairs` has the shape (pairs, event then control, days, predictors).
    """
    held_out = {fold: folds == fold for fold in np.unique(folds)}
    problems = [
        _problem(pairs[~held], pairs[held], derive_seed(seed, fold))
        for fold, held in held_out.items()
    ]
    by_day = np.concatenate(probabilities(problems, *search), axis=1)
    by_pen = by_day.reshape(-1, *pairs.shape[:3]).max(axis=3)
    return [roc.at(scores[:, 0], scores[:, 1], SEARCH_THRESHOLD) for scores in by_pen]


def develop(
    pairs: np.ndarray,
    folds: np.ndarray,
    predictors: np.ndarray,
    pens_by_fold: Mapping[int, np.ndarray],
    search: Search,
    seed: int,
) -> Network:
    """Chooses the most accurate architecture, and predicts pens with their fold's pairs left out.

    Pens under `NO_FOLD` are predicted by the network that learned from every pair.
    """
    validated = cross_validate(pairs, folds, search, seed)
    best = int(np.argmax([alarms.accuracy for alarms in validated]))
    chosen = search.architectures[best]
    complete = ~np.isnan(predictors[..., 0])
    wanted = {fold: complete & pens[:, None] for fold, pens in pens_by_fold.items()}
    own = pairs.reshape(-1, pairs.shape[-1])
    problems = [
        _problem(pairs[folds != fold], np.vstack([own, predictors[days]]), derive_seed(seed, fold))
        for fold, days in wanted.items()
    ]
    found = probabilities(problems, [chosen], search.epochs, search.engine)
    predicted = {fold: rows[0] for fold, rows in zip(wanted, found, strict=True)}
    daily = np.full(complete.shape, np.nan)
    for fold, days in wanted.items():
        daily[days] = predicted[fold][len(own) :]
    by_pen = predicted[NO_FOLD][: len(own)].reshape(pairs.shape[:3]).max(axis=2)
    fits = len(set(folds)) * len(search.architectures) + len(problems)
    whole = problems[list(wanted).index(NO_FOLD)]._replace(X_new=own[:0])
    return Network(chosen, validated[best], fits, roc.most_accurate(*by_pen.T), daily, whole)


def restart(
    network: Network, predictors: np.ndarray, search: Search, seeds: Sequence[int]
) -> list[Network]:
    """The chosen architecture trained again from other random starts, for the same pen-days."""
    own, days = network.problem.X, ~np.isnan(network.daily)
    new = np.vstack([own, predictors[days]])
    problems = [network.problem._replace(X_new=new, seed=seed) for seed in seeds]
    found = []
    for (predicted,) in probabilities(problems, [network.architecture], *search[1:]):
        daily = np.full(days.shape, np.nan)
        daily[days] = predicted[len(own) :]
        by_pen = predicted[: len(own)].reshape(network.training.events, 2, -1).max(axis=2)
        found.append(network._replace(training=roc.most_accurate(*by_pen.T), daily=daily))
    return found

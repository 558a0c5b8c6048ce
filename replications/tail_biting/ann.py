"""The artificial neural networks (sections 2.3 to 2.3.3).

Each event pen is matched with control pens, which gives two training sets of pairs. For each set,
sensor and alarm type, a search over architectures then chooses and trains one network.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from replications.benchmark.run import Engine
from replications.common.errors import UserError
from replications.common.report.words import some_of
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng, derive_seed
from replications.learners import classifiers
from replications.learners.classifiers import (
    Activation,
    Architecture,
    OnH2O,
    Problem,
    Trained,
    probabilities,
)
from replications.tail_biting import roc
from replications.tail_biting.dlm import NAMES, Source, complete_days, model_sources, training_pens
from replications.tail_biting.herd import SOURCES, WARNING_DAYS, Herd

ALARM_TYPES = {"untimed": (3, 2, 1), "before": (3, 2), "on": (1,)}
"""The days before the event that each alarm type uses."""
MIN_PAIRS = 4
RATIOS = (2 / 3, 1, 4 / 3)
SEARCH_THRESHOLD = 0.5
NO_FOLD = -1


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


class Trial(NamedTuple):
    herd: Herd
    sources: dict[str, Source]
    matching: Matching

    @property
    def predictors(self) -> dict[str, np.ndarray]:
        return {name: source.predictors for name, source in self.sources.items()}


def prepare(
    herd: Herd, discounts: Sequence[float], test_controls: int, seed: int, runner: Runner
) -> tuple[Trial, list[str]]:
    """The trial on every source that can be trained and tested, and notes on what is left out."""
    matching, pens, notes = usable(herd, test_controls, seed)
    return Trial(herd, model_sources(herd, pens, discounts, runner), matching), notes


def usable(
    herd: Herd, test_controls: int, seed: int
) -> tuple[Matching, dict[str, np.ndarray], list[str]]:
    """What `prepare` settles before any fit: the pairs, each source's pens, and the notes."""
    matching, notes = match(herd, test_controls, seed)
    pens, left_out = training_pens(herd)
    for name in list(pens):
        if shortage := _shortage(matching, complete_days(herd.readings[name])):
            left_out.append(f"{SOURCES[name]} is left out: {shortage}.")
            del pens[name]
    if not pens:
        raise UserError("\n".join(["No sensor can be both trained and tested.", *left_out, *notes]))
    return matching, pens, [*left_out, *notes]


def rematched(trial: Trial, test_controls: int, seeds: Sequence[int]) -> dict[int, Trial]:
    """By seed, with its own draw of control pens, unless that leaves a sensor too few pairs."""
    trials = {}
    for seed in seeds:
        matching = match(trial.herd, test_controls, seed)[0]
        short = any(_shortage(matching, source.complete) for source in trial.sources.values())
        trials[seed] = trial if short else trial._replace(matching=matching)
    return trials


def _shortage(matching: Matching, complete: np.ndarray) -> str:
    pairs = min(
        cases.complete_pairs(complete, "untimed").event.sum() for cases in matching.training
    )
    if pairs < MIN_PAIRS:
        return (
            f"{pairs} training pairs of an event pen and a control have three complete days "
            f"before the event, and {MIN_PAIRS} are needed"
        )
    testable = matching.test.window(complete, "untimed").all(axis=1)
    if len(set(matching.test.event[testable])) < 2:
        return "the test batch needs an event pen and a control with three complete days"
    return ""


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


Networks = dict[tuple[str, str], list[Network]]
"""By alarm type and source: the networks of the two training sets."""
Plan = Callable[[Cases], tuple[np.ndarray, Mapping[int, np.ndarray]]]
"""For a training set: the fold of each pair, and the pens to predict without each fold."""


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


def train_networks(
    title: str,
    trial: Trial,
    plan: Plan,
    search: Search,
    seed: int,
    runner: Runner,
    method: str | None = None,
) -> Networks:
    """Their time counts for `method`, or else each for its own source."""
    keys = list(product(ALARM_TYPES, trial.sources))
    tasks = {}
    for (alarm_type, name), number in product(keys, (0, 1)):
        source = trial.sources[name]
        cases = trial.matching.training[number].complete_pairs(source.complete, alarm_type)
        windows = cases.window(source.predictors, alarm_type)
        pairs = windows.reshape(-1, 2, *windows.shape[1:])
        folds, pens_by_fold = plan(cases)
        own_seed = derive_seed(seed, alarm_type, name, number)
        call = partial(develop, pairs, folds, source.predictors, pens_by_fold, search, own_seed)
        tasks[alarm_type, name, number] = Task(call, pairs.size * len(set(folds)), method or name)
    found = runner.run(title, tasks)
    return {key: [found[*key, number] for number in (0, 1)] for key in keys}


def restart_networks(
    trial: Trial, networks: Networks, search: Search, count: int, seed: int, runner: Runner
) -> list[Networks]:
    """`count` more sets of networks that learned from every pair, from other random starts."""
    tasks = {}
    for key, number in product(networks, (0, 1)):
        seeds = [derive_seed(seed, "restart", *key, number, n) for n in range(count)]
        predictors = trial.sources[key[1]].predictors
        call = partial(restart, networks[key][number], predictors, search, seeds)
        tasks[*key, number] = Task(call, method=key[1])
    found = runner.run("Networks, from other random starts", tasks)
    return [{key: [found[*key, 0][n], found[*key, 1][n]] for key in networks} for n in range(count)]


def mean_daily(networks: Sequence[Network]) -> np.ndarray:
    """The two training sets' networks count as one, by their mean probability (section 2.3.3)."""
    return np.mean([network.daily for network in networks], axis=0)


def train_whole(networks: Sequence[Network], search: Search) -> list[Trained | OnH2O]:
    """The networks that learned from every pair. From the same rows and seed, they are the same."""
    return [classifiers.fit(own.problem, own.architecture, *search[1:]) for own in networks]


def apply(networks: Sequence[Trained | OnH2O], predictors: np.ndarray) -> np.ndarray:
    """`mean_daily` for new pens."""
    complete, daily = ~np.isnan(predictors[..., 0]), np.full(predictors.shape[:2], np.nan)
    if complete.any():
        daily[complete] = np.mean([own.probability(predictors[complete]) for own in networks], 0)
    return daily

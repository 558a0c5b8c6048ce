"""What both protocols start from, and the training of their networks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from replications.common.errors import UserError
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards.level import against_earlier_days
from replications.common.seeds import derive_seed
from replications.tail_biting import ann, controls
from replications.tail_biting.controls import ALARM_TYPES, Cases, Matching
from replications.tail_biting.herd import SOURCES, Herd
from replications.tail_biting.predictors import Source, model_sources

MIN_PAIRS = 4
OWN_DAYS = 7

Networks = dict[tuple[str, str], list[ann.Network]]
"""By alarm type and source: the networks of the two training sets."""
Plan = Callable[[Cases], tuple[np.ndarray, Mapping[int, np.ndarray]]]
"""For a training set: the fold of each pair, and the pens to predict without each fold."""


class Trial(NamedTuple):
    herd: Herd
    sources: dict[str, Source]
    matching: Matching


def prepare(
    herd: Herd, discounts: Sequence[float], test_controls: int, seed: int, runner: Runner
) -> tuple[Trial, list[str]]:
    """The trial on every source that can be trained and tested, and notes on what is left out."""
    matching, notes = controls.match(herd, test_controls, seed)
    sources, left_out = model_sources(herd, discounts, runner)
    for name, source in list(sources.items()):
        if shortage := _shortage(matching, source.complete):
            left_out.append(f"{SOURCES[name]} is left out: {shortage}.")
            del sources[name]
    if not sources:
        raise UserError("\n".join(["No sensor can be both trained and tested.", *left_out, *notes]))
    return Trial(herd, sources, matching), [*left_out, *notes]


def rematched(trial: Trial, test_controls: int, seeds: Sequence[int]) -> dict[int, Trial]:
    """By seed, with its own draw of control pens, unless that leaves a sensor too few pairs."""
    trials = {}
    for seed in seeds:
        matching = controls.match(trial.herd, test_controls, seed)[0]
        short = any(_shortage(matching, source.complete) for source in trial.sources.values())
        trials[seed] = trial if short else trial._replace(matching=matching)
    return trials


def at_own_level(herd: Herd) -> Herd:
    """For the fair test and `predict`: each day's readings against the pen's own days before."""
    relative = {name: against_earlier_days(x, OWN_DAYS) for name, x in herd.readings.items()}
    return replace(herd, readings=relative)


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


def train_networks(
    title: str, trial: Trial, plan: Plan, search: ann.Search, seed: int, runner: Runner
) -> Networks:
    keys = list(product(ALARM_TYPES, trial.sources))
    tasks = {}
    for (alarm_type, name), number in product(keys, (0, 1)):
        source = trial.sources[name]
        cases = trial.matching.training[number].complete_pairs(source.complete, alarm_type)
        windows = cases.window(source.predictors, alarm_type)
        pairs = windows.reshape(-1, 2, *windows.shape[1:])
        folds, pens_by_fold = plan(cases)
        own_seed = derive_seed(seed, alarm_type, name, number)
        call = partial(ann.develop, pairs, folds, source.predictors, pens_by_fold, search, own_seed)
        tasks[alarm_type, name, number] = Task(call, pairs.size * len(set(folds)))
    found = runner.run(title, tasks)
    return {key: [found[*key, number] for number in (0, 1)] for key in keys}


def restart_networks(
    trial: Trial, networks: Networks, search: ann.Search, count: int, seed: int, runner: Runner
) -> list[Networks]:
    """`count` more sets of networks that learned from every pair, from other random starts."""
    tasks = {}
    for key, number in product(networks, (0, 1)):
        seeds = [derive_seed(seed, "restart", *key, number, n) for n in range(count)]
        predictors = trial.sources[key[1]].predictors
        call = partial(ann.restart, networks[key][number], predictors, search, seeds)
        tasks[*key, number] = Task(call)
    found = runner.run("Networks, from other random starts", tasks)
    return [{key: [found[*key, 0][n], found[*key, 1][n]] for key in networks} for n in range(count)]


def mean_daily(networks: Sequence[ann.Network]) -> np.ndarray:
    """The two training sets' networks count as one, by their mean probability (section 2.3.3)."""
    return np.mean([network.daily for network in networks], axis=0)

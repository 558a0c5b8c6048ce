"""The fair test: every choice is made on the training batches, and the last is scored once.

Training batches are left out in turn. Their out-of-fold scores choose the architectures, the
ensemble's rates, the alarm type, the combination and every threshold. All of that
depends on the seed, so it is repeated over several.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.events.scoring import Metrics, mean_over_seeds
from replications.benchmark.run import Run
from replications.common import over_seeds
from replications.common.methods import SELECTED
from replications.common.over_seeds import SEED_NUMBER
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_seed
from replications.tail_biting import ann, baselines, ensemble, roc, windows
from replications.tail_biting.ann import ALARM_TYPES, Cases, Trial, mean_daily, train_networks
from replications.tail_biting.baselines import RANDOM
from replications.tail_biting.ensemble import FIXED, Member
from replications.tail_biting.herd import Herd
from replications.tail_biting.scoring import ByDay, day_rows

PEN_FOLDS = 4


class Choice(NamedTuple):
    """What the training batches chose under one seed; it is scored as `selected`."""

    alarm_type: str
    combination: str
    fits: int
    networks: dict[str, list[ann.Network]]
    members: dict[str, Member]
    """Both of the chosen alarm type, by source."""
    daily: dict[str, np.ndarray]
    """Held-out scores of `selected` and of the printed combinations, as pens by days."""


def training_folds(herd: Herd, event_pens: np.ndarray) -> np.ndarray:
    """A fold for each pen: its batch, or a group of pens where one batch has all the events."""
    if len(set(herd.batch[event_pens])) > 1:
        folds = herd.batch.copy()
    else:
        folds = np.arange(len(herd.batch)) % PEN_FOLDS
        folds[event_pens] = np.arange(len(event_pens)) % PEN_FOLDS
    return np.where(herd.test, ann.NO_FOLD, folds)


def event_folds(herd: Herd) -> np.ndarray:
    return training_folds(herd, np.flatnonzero(herd.bitten.any(axis=1) & ~herd.test))


def choose(trials: Mapping[int, Trial], search: ann.Search, runner: Runner) -> list[Choice]:
    """The whole search, once for each seed."""
    herd, sources, _ = next(iter(trials.values()))

    def plan(training: Cases) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        pens = training.pen[training.event]
        folds = training_folds(herd, pens)
        return folds[pens], {int(fold): folds == fold for fold in np.unique(folds)}

    fixed_member = member(fixed_held_out(herd), herd)
    networks, members, tasks = {}, {}, {}
    for number, (seed, trial) in enumerate(trials.items(), 1):
        title, own_seed = f"Fair test's networks, seed {number}", derive_seed(seed, "fair test")
        found = networks[number] = train_networks(
            title, trial, plan, search, own_seed, runner, SELECTED
        )
        members[number] = {
            alarm_type: {
                name: member(mean_daily(found[alarm_type, name]), herd) for name in sources
            }
            | {FIXED: fixed_member}
            for alarm_type in ALARM_TYPES
        }
        tasks[number] = Task(
            partial(select, members[number], herd.bitten, ~herd.test), method=SELECTED
        )
    choices = []
    for number, (alarm_type, combination) in runner.run("Choice of ensemble", tasks).items():
        chosen = members[number][alarm_type]
        daily = {SELECTED: ensemble.posterior(chosen, combination)}
        for name in ensemble.day_level_combinations(sources):
            daily[name] = ensemble.posterior(members[number]["untimed"], name)
        fits = sum(network.fits for pair in networks[number].values() for network in pair)
        kept = {name: networks[number][alarm_type, name] for name in sources}
        choices.append(Choice(alarm_type, combination, fits, kept, chosen, daily))
    return choices


def fixed_held_out(herd: Herd) -> np.ndarray:
    folds, daily = event_folds(herd), np.full(herd.bitten.shape, np.nan)
    for fold in np.unique(folds):
        held = folds == fold
        daily[held] = ensemble.fit_fixed(herd, ~herd.test & ~held).daily(herd)[held]
    return daily


def _best_threshold(scored: windows.Scored) -> roc.Alarms:
    events, quiet = scored.sides
    return roc.best_sum(events, quiet, np.unique(events))


def member(daily: np.ndarray, herd: Herd) -> Member:
    """The ensemble updates each day, so its rates are those of single days, out of fold."""
    best = _best_threshold(windows.single_days(daily[~herd.test], herd.bitten[~herd.test]))
    return Member(daily, best.threshold, best.sensitivity, best.specificity)


def select(
    members: Mapping[str, Mapping[str, Member]], events: np.ndarray, training: np.ndarray
) -> tuple[str, str]:
    """The alarm type and combination with the highest out-of-fold AUC; the first of equals."""
    aucs = {}
    for alarm_type, of_type in members.items():
        seen = {k: m._replace(probability=m.probability[training]) for k, m in of_type.items()}
        for name in ensemble.every_combination(name for name in seen if name != FIXED):
            scored = windows.equal(ensemble.posterior(seen, name), events[training])
            if scored.has_both:
                # Orders that differ only after the first member agree but for rounding.
                aucs[alarm_type, name] = round(roc.rank_auc(*scored.sides), 9)
    return max(aucs, key=aucs.__getitem__)


def training_thresholds(
    daily: Mapping[str, Sequence[np.ndarray]], herd: Herd
) -> dict[str, list[float]]:
    """From the training pens' out-of-fold scores, for the methods with both kinds of window."""
    thresholds = {}
    for name, by_seed in daily.items():
        training = [windows.equal(x[~herd.test], herd.bitten[~herd.test]) for x in by_seed]
        if all(scored.has_both for scored in training):
            thresholds[name] = [_best_threshold(scored).threshold for scored in training]
    return thresholds


@dataclass(frozen=True)
class LastBatch:
    """The study's `Benchmark`. Its trial is at the pens' own level, with a choice for each seed."""

    trial: Trial
    choices: Sequence[Choice]
    kind: ByDay

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        """A frame for each seed of the ensembles, FIXED, `methods` and random scores."""
        trial, herd, choices = self.trial, self.trial.herd, self.choices
        daily = {name: [choice.daily[name] for choice in choices] for name in choices[0].daily}
        daily[FIXED], folds = [choices[0].members[FIXED].probability], event_folds(herd)
        daily |= over_seeds.repeat(
            lambda some, seed: baselines.daily_scores(trial, some, folds, seed, run.runner),
            methods,
            over_seeds.seeds(run.seed, len(choices)),
        )
        thresholds = training_thresholds(daily, herd)
        if RANDOM in thresholds:
            # Random scores are uniform, so this gives them the selected ensemble's rate of alarms.
            days = (
                windows.single_days(x[~herd.test], herd.bitten[~herd.test]) for x in daily[SELECTED]
            )
            thresholds[RANDOM] = [
                float(np.mean(scored.sides[1] < threshold))
                for scored, threshold in zip(days, thresholds[SELECTED], strict=True)
            ]
        return last_batch_rows(daily, thresholds, herd)


def last_batch_rows(
    daily: Mapping[str, Sequence[np.ndarray]], thresholds: Mapping[str, Sequence[float]], herd: Herd
) -> Iterator[pd.DataFrame]:
    """By method and seed, for the methods that score both kinds of window there."""
    for name, by_seed in thresholds.items():
        scores = np.array(daily[name])
        # Seeds may choose different sensors, and are judged on the days that all of them score.
        scores[:, np.isnan(scores).any(axis=0) | ~herd.test[:, None]] = np.nan
        if windows.equal(scores[0], herd.bitten).has_both:
            for number, (own, threshold) in enumerate(zip(scores, by_seed, strict=True), 1):
                yield day_rows(name, own, threshold, herd, number)


class FairResults(NamedTuple):
    test: LastBatch
    predictions: pd.DataFrame
    by_seed: dict[str, list[Metrics]]
    """A method that no seed changes has one entry."""
    metrics: dict[str, Metrics]
    """With intervals over both pens and seeds."""

    def only(self, methods: Collection[str]) -> FairResults:
        return self._replace(
            predictions=self.predictions[self.predictions["method"].isin(methods)],
            by_seed={name: own for name, own in self.by_seed.items() if name in methods},
            metrics={name: own for name, own in self.metrics.items() if name in methods},
        )


def judge(test: LastBatch, held_out: Sequence[pd.DataFrame], runner: Runner) -> FairResults:
    """As `Events.metrics`, but in tasks, since the shifts in time take a while."""
    tasks = {
        (rows["method"].iloc[0], rows[SEED_NUMBER].iloc[0]): Task(partial(test.kind.measure, rows))
        for rows in held_out
    }
    by_seed: dict[str, list[Metrics]] = {}
    for (name, _), found in runner.run("Fair test", tasks).items():
        by_seed.setdefault(name, []).append(found)
    metrics = {name: mean_over_seeds(each) for name, each in by_seed.items()}
    return FairResults(test, pd.concat(held_out, ignore_index=True), by_seed, metrics)

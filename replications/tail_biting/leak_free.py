"""The fair test: every choice is made on the training batches, and the last is scored once.

Training batches are left out in turn. Their out-of-fold scores choose the architectures, the
ensemble's rates, the alarm type, the combination and every threshold. All of that
depends on the seed, so it is repeated over several.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score

from replications.benchmark.events import alarm_measures, probability
from replications.common import intervals, over_seeds
from replications.common.intervals import Estimate
from replications.common.methods import SELECTED
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng, derive_seed
from replications.tail_biting import ann, baselines, ensemble, fixed, roc, windows
from replications.tail_biting.baselines import RANDOM
from replications.tail_biting.controls import ALARM_TYPES, Cases
from replications.tail_biting.ensemble import FIXED, Member
from replications.tail_biting.herd import WARNING_DAYS, Herd
from replications.tail_biting.trial import Trial, mean_daily, train_networks

PEN_FOLDS = 4
STAGES = ("Fair test's networks, seed", "Choice of ensemble")


class Judged(NamedTuple):
    scored: windows.Scored
    threshold: float
    metrics: dict[str, Estimate]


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


class FairTest(NamedTuple):
    choices: list[Choice]
    judged: dict[str, list[Judged]]
    """Both by seed. A method that no seed changes has one entry."""
    rate: float | None
    """Events per 100 pen-days behind the predictive values, if not the test batch's own."""


def mean_metrics(by_seed: Sequence[Judged]) -> dict[str, Estimate]:
    """With intervals over both pens and seeds."""
    return {
        name: over_seeds.combine(
            [judged.metrics[name] for judged in by_seed],
            lowest=0,
            highest=np.inf if name.startswith(("false_alarms", "lead_hours")) else 1,
        )
        for name in by_seed[0].metrics
    }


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


def fair_test(
    trials: Mapping[int, Trial],
    search: ann.Search,
    *,
    methods: Mapping[str, Any],
    shifts: int,
    runner: Runner,
    rate: float | None = None,
) -> FairTest:
    """`trials` are by seed, at the pens' own level. `methods` are the networks' rivals."""
    seed, trial = next(iter(trials.items()))
    herd, rivals = trial.herd, rival_scores(trial, methods, list(trials), runner)
    choices = choose(trials, search, runner)
    daily = {name: [choice.daily[name] for choice in choices] for name in choices[0].daily}
    daily |= {FIXED: [choices[0].members[FIXED].probability]} | rivals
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
    return FairTest(choices, judge_all(daily, herd, shifts, seed, runner, rate, thresholds), rate)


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
        title, own_seed = f"{STAGES[0]} {number}", derive_seed(seed, "fair test")
        found = networks[number] = train_networks(title, trial, plan, search, own_seed, runner)
        members[number] = {
            alarm_type: {
                name: member(mean_daily(found[alarm_type, name]), herd) for name in sources
            }
            | {FIXED: fixed_member}
            for alarm_type in ALARM_TYPES
        }
        tasks[number] = Task(partial(select, members[number], herd.bitten, ~herd.test))
    choices = []
    for number, (alarm_type, combination) in runner.run(STAGES[1], tasks).items():
        chosen = members[number][alarm_type]
        daily = {SELECTED: ensemble.posterior(chosen, combination)}
        for name in ensemble.day_level_combinations(sources):
            daily[name] = ensemble.posterior(members[number]["untimed"], name)
        fits = sum(network.fits for pair in networks[number].values() for network in pair)
        kept = {name: networks[number][alarm_type, name] for name in sources}
        choices.append(Choice(alarm_type, combination, fits, kept, chosen, daily))
    return choices


def rival_scores(
    trial: Trial,
    methods: Mapping[str, Any],
    seeds: Sequence[int],
    runner: Runner,
    title: str = "Baselines",
) -> dict[str, list[np.ndarray]]:
    """Held-out scores by method and seed, random ones included."""
    folds = event_folds(trial.herd)
    return over_seeds.repeat(
        lambda some, seed: baselines.daily_scores(trial, some, folds, seed, runner, title),
        methods,
        seeds,
    )


def judge_all(
    daily: Mapping[str, Sequence[np.ndarray]],
    herd: Herd,
    shifts: int,
    seed: int,
    runner: Runner,
    rate: float | None,
    thresholds: Mapping[str, Sequence[float]] | None = None,
) -> dict[str, list[Judged]]:
    """The test batch's verdict on held-out scores, for the methods that can be scored."""
    tasks, events = {}, herd.bitten[herd.test]
    for name, by_seed in (thresholds or training_thresholds(daily, herd)).items():
        scores = np.array(daily[name])[:, herd.test]
        # Seeds may choose different sensors, and are judged on the days that all of them score.
        scores[:, np.isnan(scores).any(axis=0)] = np.nan
        for number, (own, threshold) in enumerate(zip(scores, by_seed, strict=True), 1):
            tasks[name, number] = Task(partial(judge, own, events, threshold, shifts, seed, rate))
    judged: dict[str, list[Judged]] = {}
    for (name, _), found in runner.run("Fair test", tasks).items():
        if found:
            judged.setdefault(name, []).append(found)
    return judged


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


def fixed_held_out(herd: Herd) -> np.ndarray:
    folds, daily = event_folds(herd), np.full(herd.bitten.shape, np.nan)
    for fold in np.unique(folds):
        held = folds == fold
        daily[held] = fixed.fit(herd, ~herd.test & ~held).daily(herd)[held]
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


def judge(
    scores: np.ndarray,
    events: np.ndarray,
    threshold: float,
    shifts: int,
    seed: int,
    rate: float | None = None,
) -> Judged | None:
    """The test pens' scores at a threshold that was chosen without them."""
    scored = windows.equal(scores, events)
    if not scored.has_both:
        return None
    days = windows.single_days(scores, events)

    def alarms_by_pen(cases: windows.Scored, side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pen = cases.pen[side]
        return np.bincount(pen, cases.score[side] >= threshold), np.bincount(pen)

    value, low, high, pens = intervals.proportion(*alarms_by_pen(days, ~days.event))
    auc = intervals.auc(scored.event, scored.score, scored.pen)
    null = shifted_aucs(scores, events, shifts, derive_rng(seed, "shifts"))
    metrics = {
        "auc": auc,
        "shifted_auc": Estimate(float(null.mean()), n=auc.n),
        "shift_p": Estimate((1 + (null >= auc.value - 1e-12).sum()) / (1 + shifts), n=auc.n),
        "average_precision": Estimate(average_precision_score(scored.event, scored.score), n=auc.n),
        "sensitivity": intervals.proportion(*alarms_by_pen(scored, scored.event)),
        "quiet_windows_alarmed": intervals.proportion(*alarms_by_pen(scored, ~scored.event)),
        "false_alarms_per_100_pen_days": Estimate(100 * value, 100 * low, 100 * high, pens),
    }
    weight = quiet_weight(days.event, rate)
    barn = alarm_measures.measure(_watch(scores, events), days.score >= threshold, weight)
    return Judged(scored, threshold, barn | metrics)


def quiet_weight(warned: np.ndarray, events_per_100_pen_days: float | None) -> float:
    """`warned` says of each scored pen-day whether an event follows in time."""
    rate = events_per_100_pen_days and 1 - (1 - events_per_100_pen_days / 100) ** WARNING_DAYS
    return probability.quiet_weight(warned, rate)


def _watch(scores: np.ndarray, events: np.ndarray) -> alarm_measures.Watch:
    """An alarm that begins on the day of an event is too late, but not false."""
    pen, day = np.nonzero(events)
    return alarm_measures.Watch.of(
        ~np.isnan(scores),
        np.arange(len(scores)),
        24.0 * np.arange(1, scores.shape[1] + 1),
        ~windows.warning_days(events) & ~events,
        24,
        (pen, 24.0 * day + 12),
        24 * WARNING_DAYS,
    )


def shifted_aucs(
    scores: np.ndarray, events: np.ndarray, shifts: int, rng: np.random.Generator
) -> np.ndarray:
    """AUCs with each pen's window scores rotated in time: its level stays, and the timing goes."""
    scored, highest = windows.equal(scores, events), windows.highest(scores, need_all=True)
    has = ~np.isnan(highest)
    counts, values = has.sum(axis=1), highest[has]
    first = (counts.cumsum() - counts)[scored.pen]
    place = has.cumsum(axis=1)[scored.pen, scored.day] - 1
    aucs = np.empty(shifts)
    for shift in range(shifts):
        offset = rng.integers(np.maximum(counts, 1))[scored.pen]
        moved = values[first + (place + offset) % counts[scored.pen]]
        aucs[shift] = roc.rank_auc(moved[scored.event], moved[~scored.event])
    return aucs

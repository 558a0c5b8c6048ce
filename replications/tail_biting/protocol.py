"""The evaluation as published: first pen by pen, then day by day, both on the last batch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.scores import Score
from replications.common.folds import group_folds
from replications.common.intervals import Estimate
from replications.common.running.tasks import Runner
from replications.common.seeds import derive_rng
from replications.tail_biting import ann, ensemble, roc, windows
from replications.tail_biting.ann import (
    ALARM_TYPES,
    Cases,
    Networks,
    Trial,
    mean_daily,
    restart_networks,
    train_networks,
)
from replications.tail_biting.ensemble import FIXED, Member
from replications.tail_biting.herd import Herd
from replications.tail_biting.windows import DAY_LEVEL


class FixedResults(NamedTuple):
    model: ensemble.FixedModel
    training: list[ensemble.FixedThresholds]
    carried_over: ensemble.FixedThresholds
    """The two training sets' mean thresholds, which the ensembles use, on the test pens."""
    test: ensemble.FixedThresholds
    """Thresholds chosen on the test pens."""


class DayLevel(NamedTuple):
    scored: windows.Scored
    performance: roc.Performance
    chance: roc.Performance
    """Of the same scores, were the events to fall at random."""
    chance_scores: tuple[np.ndarray, np.ndarray]
    """What that rests on: the highest score of every three days, and the score of every day."""
    alarms: dict[tuple[str, str], tuple[int, int]]
    """Table 4: alarms and total, by kind of event and type of day."""


class Start(NamedTuple):
    """The results of the networks from one random start."""

    pen_level: dict[str, dict[str, roc.Performance]]
    """By alarm type and combination."""
    day_level: dict[str, DayLevel]


class Evaluation(NamedTuple):
    networks: Networks
    fixed: FixedResults
    pen_level: dict[str, dict[str, roc.Performance]]
    day_level: dict[str, DayLevel]
    """Both of the middling start, since the paper made one run. Rivals are here too."""
    starts: list[Start]
    """That one first. All have the same architectures."""

    def pens(self, alarm_type: str, name: str) -> list[roc.Performance]:
        """One for each start; none if the combination could not be scored."""
        return [
            s.pen_level[alarm_type][name] for s in self.starts if name in s.pen_level[alarm_type]
        ]

    def days(self, name: str) -> list[DayLevel]:
        return [start.day_level[name] for start in self.starts if name in start.day_level]


def over_starts(values: Iterable[float]) -> Estimate:
    """The mean, lowest and highest of the values that are defined."""
    defined = [value for value in values if not np.isnan(value)] or [np.nan]
    return Estimate(float(np.mean(defined)), min(defined), max(defined))


def mean_auc(starts: Sequence[roc.Performance]) -> Estimate:
    """The paper's AUC, with a 95 % interval that adds the variance over starts to the paper's."""
    defined = [(start.auc, start.high - start.auc) for start in starts if not np.isnan(start.auc)]
    if not defined:
        return Estimate(np.nan)
    aucs, margins = np.transpose(defined)
    between = aucs.var(ddof=1) if len(aucs) > 1 else 0.0
    margin = np.sqrt(np.mean(margins**2) + roc.Z**2 * between)
    return Estimate(aucs.mean(), aucs.mean() - margin, aucs.mean() + margin)


def evaluate(
    trial: Trial,
    search: ann.Search,
    *,
    folds: int | None,
    starts: int,
    rivals: Mapping[str, np.ndarray],
    seed: int,
    runner: Runner,
) -> Evaluation:
    """`folds=None` leaves one pair out at a time. `rivals` are other methods' daily scores.

    A combination is missing from the results if its sensors share no event or no quiet case.
    """
    herd = trial.herd

    def plan(training: Cases) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        pens = training.pen[training.event]
        by_pair = group_folds(pens, folds or len(pens), derive_rng(seed, "pairs"))
        return by_pair, {ann.NO_FOLD: herd.test}

    networks = train_networks("Networks, as published", trial, plan, search, seed, runner)
    results = fixed_results(trial)
    others = restart_networks(trial, networks, search, starts - 1, seed, runner)
    later = sorted((_score(trial, some, results) for some in (networks, *others)), key=_mean_by_day)
    first = later.pop((len(later) - 1) // 2)
    for name, scores in rivals.items():
        if found := day_level(np.where(herd.test[:, None], scores, np.nan), herd):
            first.day_level[name] = found
    return Evaluation(networks, results, *first, [first, *later])


def _mean_by_day(start: Start) -> float:
    return over_starts(day.performance.auc for day in start.day_level.values()).value


def _score(trial: Trial, networks: Networks, results: FixedResults) -> Start:
    herd, cases = trial.herd, trial.matching.test
    fixed_daily = np.where(herd.test[:, None], results.model.daily(herd), np.nan)
    early, late, _ = results.carried_over
    rates = np.mean([(t.alarms.sensitivity, t.alarms.specificity) for t in results.training], 0)
    thresholds = ensemble.threshold_on(np.arange(fixed_daily.shape[1]), early, late)

    pen_level = {}
    for alarm_type in ALARM_TYPES:
        members = {
            name: member._replace(
                probability=cases.window(member.probability, alarm_type).max(axis=1)
            )
            for name, member in _members(networks, alarm_type).items()
        }
        members[FIXED] = Member(fixed_daily[cases.pen, cases.day], thresholds[cases.day], *rates)
        pen_level[alarm_type] = _pen_level(members, cases)

    members = _members(networks, "untimed")
    members[FIXED] = Member(fixed_daily, thresholds, *rates)
    daily = {
        name: ensemble.posterior(members, name)
        for name in ensemble.day_level_combinations(trial.sources)
    }
    daily[FIXED] = fixed_daily
    judged = {name: day_level(scores, herd) for name, scores in daily.items()}
    return Start(pen_level, {k: v for k, v in judged.items() if v})


def fixed_results(trial: Trial) -> FixedResults:
    model = ensemble.fit_fixed(trial.herd, ~trial.herd.test)
    daily, (training_sets, test) = model.daily(trial.herd), trial.matching
    training = [
        ensemble.fixed_thresholds(daily, cases, roc.most_accurate) for cases in training_sets
    ]
    carried_over = ensemble.fixed_alarms(
        daily, test, *np.mean([(t.early, t.late) for t in training], 0)
    )
    on_test = ensemble.fixed_thresholds(daily, test, roc.best_sum)
    return FixedResults(model, training, carried_over, on_test)


def _members(networks: Networks, alarm_type: str) -> dict[str, Member]:
    """Section 3.4: thresholds and rates are the means over the two training sets."""
    members = {}
    for (its_type, name), pair in networks.items():
        if its_type == alarm_type:
            records = [network.training for network in pair]
            means = np.mean([(r.threshold, r.sensitivity, r.specificity) for r in records], axis=0)
            members[name] = Member(mean_daily(pair), *means)
    return members


def _pen_level(members: Mapping[str, Member], cases: Cases) -> dict[str, roc.Performance]:
    found = {}
    for name in ensemble.every_combination(name for name in members if name != FIXED):
        probability = ensemble.posterior(members, name)
        events, controls = (
            probability[side & ~np.isnan(probability)] for side in (cases.event, ~cases.event)
        )
        if len(events) and len(controls):
            found[name] = roc.performance(events, controls)
    return found


def day_level(scores: np.ndarray, herd: Herd) -> DayLevel | None:
    """Section 2.4. Table 3 counts days 0 and +1 as quiet; Table 4 lists them apart."""
    scored = windows.as_published(scores, herd.bitten)
    if not scored.has_both:
        return None
    performance = roc.performance(*scored.sides)
    warned, after = windows.warning_days(herd.bitten), windows.shifted(herd.bitten, 1)

    def before(kind: str) -> np.ndarray:
        return windows.as_published(scores, herd.events[kind]).sides[0]

    groups = {
        ("tail_biting", "no_event"): scores[~(warned | herd.bitten | after)],
        ("tail_biting", "day-3:day-1"): before("tail_biting"),
        ("tail_biting", "day0"): scores[herd.bitten],
        ("tail_biting", "day+1"): scores[after],
        ("fouling", "day-3:day-1"): before("fouling"),
        ("diarrhoea", "day-3:day-1"): before("diarrhoea"),
    }
    alarms = {
        key: (int((group >= performance.best.threshold).sum()), int((~np.isnan(group)).sum()))
        for key, group in groups.items()
    }
    chance = windows.by_chance(scores)
    return DayLevel(scored, performance, roc.performance(*chance), chance, alarms)


def paper_auc(performance: roc.Performance) -> Estimate:
    """With the paper's interval, which takes every case as independent."""
    return in_range(Estimate(*performance[:3], performance.best.events + performance.best.quiet))


def in_range(auc: Estimate) -> Estimate:
    """The paper's formula for the interval can pass 0 and 1."""
    return auc._replace(low=np.maximum(auc.low, 0), high=np.minimum(auc.high, 1))


def _metrics(starts: Sequence[roc.Performance], **more: Sequence[float]) -> dict[str, Estimate]:
    """Means over the random starts."""
    values: dict[str, Sequence[float]] = {
        "rank_auc": [start.rank_auc for start in starts],
        "sensitivity": [start.best.sensitivity for start in starts],
        "specificity": [start.best.specificity for start in starts],
        "alarm_error_rate": [start.best.error_rate for start in starts],
    }
    cases = paper_auc(starts[0]).n
    estimates = {"auc": in_range(mean_auc(starts))._replace(n=cases)} | {
        name: Estimate(over_starts(each).value, n=cases) for name, each in (values | more).items()
    }
    return {name: found for name, found in estimates.items() if not np.isnan(found.value)}


def published_scores(evaluation: Evaluation) -> Iterator[Score]:
    for method in evaluation.day_level:
        starts = evaluation.days(method)
        metrics = _metrics(
            [start.performance for start in starts],
            chance_auc=[start.chance.auc for start in starts],
            chance_rank_auc=[start.chance.rank_auc for start in starts],
            false_alarms_per_100_pen_days=[
                100 * (1 - start.performance.best.specificity) for start in starts
            ],
        )
        yield from (Score("paper", DAY_LEVEL, method, *item) for item in metrics.items())
    for alarm_type, combinations in evaluation.pen_level.items():
        for method in combinations:
            metrics = _metrics(evaluation.pens(alarm_type, method))
            yield from (Score("paper", alarm_type, method, *item) for item in metrics.items())


def published_predictions(evaluation: Evaluation, herd: Herd) -> list[pd.DataFrame]:
    return [
        windows.prediction_rows(
            "paper", method, start.scored, start.performance.best.threshold, herd, number
        )
        for method in evaluation.day_level
        for number, start in enumerate(evaluation.days(method), 1)
        if number == 1 or method != FIXED
    ]

"""The fair test's part of the report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from replications.benchmark.events import alarm_figure, alarm_measures
from replications.benchmark.events.scoring import Metrics
from replications.benchmark.matchups import PLANNED
from replications.common.article import Figure, Item, Table
from replications.common.methods import SELECTED
from replications.common.over_seeds import SEED_NUMBER
from replications.common.report.words import listed
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.herd import OWN_DAYS, WARNING_DAYS
from replications.tail_biting.leak_free import FairResults
from replications.tail_biting.protocol import Evaluation
from replications.tail_biting.report import figures
from replications.tail_biting.report.labels import (
    is_combination,
    method_label,
    paragraph,
    paragraphs,
)
from replications.tail_biting.scoring import as_windows

KEY_FIGURE = "alarms_against_chance"


def main_methods(fair: FairResults) -> list[str]:
    """Of the printed combinations, only that of all sensors."""
    kept = (FIXED, "+".join(fair.test.trial.sources))
    return [name for name in fair.metrics if name in kept or not is_combination(name)]


def words(fair: FairResults) -> alarm_measures.Words:
    rate = "at the test batch's rate of events"
    if events := fair.test.kind.events_per_100_pen_days:
        rate = f"at {events:g} events per 100 pen-days"
    return alarm_measures.Words("pen", "events", f"the {WARNING_DAYS} days before an event", rate)


def _choices(fair: FairResults) -> list[str]:
    """By seed."""
    return [
        f"{method_label(choice.combination)} with {choice.alarm_type.upper()} networks"
        for choice in fair.test.choices
    ]


def _chosen(fair: FairResults) -> str:
    counts = Counter(_choices(fair))
    ((commonest, times),), seeds = counts.most_common(1), len(fair.test.choices)
    if len(counts) == 1:
        return f"All {seeds} seeds chose {commonest}"
    if times == 1:
        return f"Each of the {seeds} seeds chose a different ensemble"
    return f"The {seeds} seeds chose {len(counts)} ensembles, and {times} of them {commonest}"


def _auc_range(by_seed: Sequence[Metrics]) -> str:
    aucs = [metrics["auc"].value for metrics in by_seed]
    return f"{min(aucs):.2f} to {max(aucs):.2f}"


def finding(fair: FairResults, against: str) -> list[str]:
    """`against` tells how the paper's method does against the baselines, to follow "is"."""
    if SELECTED not in fair.metrics:
        return [paragraph("unscored_choice", chosen=_chosen(fair))]
    metrics = fair.metrics[SELECTED]
    return paragraphs(
        "fair_finding",
        seeds=len(fair.test.choices),
        in_the_barn=alarm_measures.sentence(metrics, words(fair)).removeprefix("It"),
        auc=metrics["auc"],
        by_seed=_auc_range(fair.by_seed[SELECTED]),
        fixed=fair.metrics.get(FIXED),
        logistic=fair.metrics.get("logistic"),
        against=against,
    )


def headline(fair: FairResults, whose: str) -> str:
    if SELECTED not in fair.metrics:
        return "The paper's networks have no result in this run's fair test."
    metrics = fair.metrics[SELECTED]
    in_brief = alarm_measures.in_brief(metrics, words(fair)).removeprefix("it")
    told = f"On {whose}, the method{in_brief} Its AUC is {metrics['auc'].value:.2f}"
    if fixed := fair.metrics.get(FIXED):
        told += f", and that of pen treatments alone {fixed['auc'].value:.2f}"
    return f"{told}."


def items(evaluation: Evaluation, fair: FairResults) -> list[Item]:
    published = {
        name: tuple(
            np.mean([(s.performance.rank_auc, s.chance.rank_auc) for s in evaluation.days(name)], 0)
        )
        for name in evaluation.day_level
    }
    aucs = {name: own["auc"] for name, own in fair.metrics.items()}
    main = {method_label(name): fair.metrics[name] for name in main_methods(fair)}
    key = paragraph("key_methods", selected=method_label(SELECTED))
    return [
        *paragraphs(
            "fair_test",
            selected=method_label(SELECTED),
            seeds=len(fair.test.choices),
            fits=sum(choice.fits for choice in fair.test.choices),
            chosen=_chosen(fair),
            own_days=OWN_DAYS,
        ),
        PLANNED.format("chance"),
        alarm_figure.beside_chance(KEY_FIGURE, main, words(fair), key),
        replace(alarms_table("fair_alarms", fair), title="The alarms in a barn"),
        "FIXED uses no sensor, only the treatments and the week. Each of its alarms lasts for "
        "weeks, so they are few and begin early, but they are on for much of the quiet time.",
        *_nearly_always_on(fair),
        scores_table(fair),
        *([_seeds_table(fair)] if SELECTED in fair.metrics else []),
        Figure(
            "both_protocols",
            "AUC day by day. (a) Under the paper's protocol, each method has its own chance level. "
            "(b) In the fair test, chance is 0.5. Both panels show means over seeds."
            + " Bars are 95 % confidence intervals over pens and seeds."
            * _has_intervals(fair),
            partial(figures.both_protocols, published, aucs),
            title="The paper's test beside the fair one",
        ),
    ]


def _nearly_always_on(fair: FairResults) -> list[str]:
    names = [
        f"“{method_label(name)}”"
        for name in main_methods(fair)
        if fair.metrics[name]["quiet_time_alarmed"].value > 0.5
    ]
    return [paragraph("nearly_always_on", names=listed(names))] * bool(names)


def _has_intervals(fair: FairResults) -> bool:
    return any(pd.notna(own["auc"].low) for own in fair.metrics.values())


def _over_seeds(fair: FairResults) -> str:
    return (
        " Where the seed matters, a row is the mean over seeds, and its intervals also cover the "
        "spread between them."
    ) * any(len(by_seed) > 1 for by_seed in fair.by_seed.values())


def alarms_table(name: str, fair: FairResults) -> Table:
    by_method = {method_label(method): own for method, own in fair.metrics.items()}
    table = alarm_measures.table(name, by_method, words(fair))
    noon = " A day's score is known at the midnight that ends it, and an event is put at noon."
    main = table.frame["Method"].isin([*map(method_label, main_methods(fair))])
    brief = None if main.all() else table.frame[main]
    return replace(table, caption=table.caption + noon + _over_seeds(fair), brief=brief)


def _seeds_table(fair: FairResults) -> Table:
    rows = [
        {
            "Seed": number,
            "Chosen in training": choice,
            "Rank AUC": metrics["auc"].value,
            "Events warned of": alarm_measures.warned(metrics),
            "False alarms per 100 pen-days": metrics["false_alarms_per_100_unit_days"].value,
        }
        for number, (choice, metrics) in enumerate(
            zip(_choices(fair), fair.by_seed[SELECTED], strict=True), 1
        )
    ]
    caption = (
        "What each seed chose, and how that did on the test batch. Only luck sets these rows "
        "apart. The first is the model that “herdbench predict” uses with only=[selected]."
    )
    digits = {"Rank AUC": 2, "False alarms per 100 pen-days": 0}
    return Table("fair_seeds", caption, pd.DataFrame(rows), digits, title="What each seed chose")


def scores_table(fair: FairResults) -> Table:
    cases = as_windows(fair.predictions[fair.predictions[SEED_NUMBER] == 1])
    counts = cases[["method", "truth"]].value_counts()
    rows = [
        {
            "Method": method_label(name),
            "Events": counts[name, 1],
            "Quiet windows": counts[name, 0],
            "Rank AUC": metrics["auc"],
            "Range over seeds": _auc_range(fair.by_seed[name])
            if len(fair.by_seed[name]) > 1
            else None,
            "AUC when shifted": metrics["shifted_auc"].value,
            "p": metrics["shift_p"].value,
            "Average precision": metrics["average_precision"].value,
        }
        for name, metrics in fair.metrics.items()
    ]
    caption = paragraph("fair_scores", intervals=_has_intervals(fair), over_seeds=_over_seeds(fair))
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    return Table(
        "fair_test",
        caption,
        frame,
        {"Rank AUC": 2, "AUC when shifted": 2},
        title="AUCs in the fair test",
    )

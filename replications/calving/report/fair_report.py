"""The fair test's part of the report."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from replications.benchmark.events import alarm_measures
from replications.calving.leak_free import FairResults, HeldOutCows
from replications.calving.report import figures
from replications.calving.report.labels import MEASURES, method_label, paragraph, paragraphs
from replications.calving.settings import CalvingSettings
from replications.common.article import Figure, Item, Table
from replications.common.intervals import Estimate
from replications.common.safeguards import look_ahead

_PLAIN = "trailing_sum"


def words(test: HeldOutCows) -> alarm_measures.Words:
    period = f"the last {test.records.calving_hours:g} h"
    return alarm_measures.Words(
        "cow", "calvings", period, f"over a stay of {test.stay_days:g} days"
    )


def finding(fair: FairResults | None) -> str:
    if fair is None:
        return "The records are too short for the fair test."
    if not (names := [name for name in fair.metrics if name != "never"]):
        return "No alarm of the replication has a result in the fair test."
    first, *others = names
    metrics = fair.metrics[first]
    in_the_barn = alarm_measures.sentence(metrics, words(fair.test)).removeprefix("It")
    rivals = "".join(
        f" {method_label(name)}: AUC {fair.metrics[name]['auc'].text()}."
        for name in others
        if name != _PLAIN
    )
    return (
        "In the fair test, cows are held out and only the past is in view; brackets are 95 % "
        f"intervals. {method_label(first)}{in_the_barn} Its AUC is "
        f"{metrics['auc'].text()}, where chance is 0.5.{_plain_count(fair, first)}{rivals}"
    ) + "".join(f" {doubt}" for doubt in doubts(fair.shuffled))


def _plain_count(fair: FairResults, beside: str) -> str:
    if beside == _PLAIN or not (metrics := fair.metrics.get(_PLAIN)):
        return ""
    return (
        f" The plain count of posture changes warns of {alarm_measures.warned(metrics)}, with "
        f"{metrics['false_alarms_per_100_unit_days'].value:.0f} false alarms per 100 cow-days "
        f"and an AUC of {metrics['auc'].value:.2f}."
    )


def doubts(shuffled: Mapping[str, Estimate]) -> list[str]:
    return [
        doubt
        for name, auc in shuffled.items()
        for doubt in look_ahead.above_chance(method_label(name), "AUC", auc, 0.5)
    ]


def headline(fair: FairResults | None, whose: str) -> str:
    if fair is None or "hmm" not in fair.metrics:
        return "The paper's model has no result in this run's fair test."
    metrics, beside = fair.metrics["hmm"], ""
    if plain := fair.metrics.get(_PLAIN):
        warned = alarm_measures.warned(plain).split()[0]
        beside = f" A plain count warns of {warned}, with an AUC of {plain['auc'].value:.2f}."
    in_brief = alarm_measures.in_brief(metrics, words(fair.test))
    return f"On {whose}, {in_brief} Its AUC is {metrics['auc'].text()}.{beside}"


def items(fair: FairResults | None, settings: CalvingSettings) -> list[Item]:
    hours = settings.fair_test.trailing_hours
    if fair is None:
        return [
            f"Not run: it needs three cows whose counts begin over {hours:g} h before their last "
            f"{settings.calving_hours:g} h. For shorter records, lower "
            "study.fair_test.trailing_hours."
        ]
    by_method = fair.predictions.groupby("method", sort=False)[["prediction", "alarm"]]
    held_out = {str(name): rows.reset_index(drop=True) for name, rows in by_method}
    unscored = (~fair.test.scored.any(axis=1)).sum()
    return [
        *paragraphs("fair_test", hours=hours, scored=fair.test.scored.sum(), unscored=unscored),
        alarms_table(fair, "fair_alarms"),
        scores_table(fair),
        Figure(
            "alarms",
            "(a) ROC curves on held-out cows. (b) How many records have an alarm, by the time at "
            "which the count is known.",
            partial(figures.alarm_curves, fair.test.records, fair.test.scored, held_out),
        ),
        leak_check(fair, settings.fair_test.shuffles),
    ]


def alarms_table(fair: FairResults, name: str) -> Table:
    by_method = {method_label(m): metrics for m, metrics in fair.metrics.items() if m != "never"}
    return alarm_measures.table(name, by_method, words(fair.test))


def scores_table(fair: FairResults) -> Table:
    records = fair.test.records
    frame = {"Measure": list(MEASURES.values())} | {
        method_label(method): [metrics[key] for key in MEASURES]
        for method, metrics in fair.metrics.items()
    }
    caption = paragraph(
        "fair_scores", records=records, share=100 * records.calving[fair.test.scored].mean()
    )
    return Table("fair_test", caption, pd.DataFrame(frame), 2)


def leak_check(fair: FairResults, shuffles: int) -> Table:
    rows = [
        (method_label(name), fair.metrics[name]["auc"], auc) for name, auc in fair.shuffled.items()
    ]
    clock = ("Time since recording began (a leak)", fair.clock_auc, fair.clock_auc.value)
    frame = pd.DataFrame([*rows, clock], columns=["Method", "AUC", "AUC on shuffled counts"])
    caption = paragraph("leak_check", shuffles=shuffles)
    return Table("leak_check", caption, frame, 2)

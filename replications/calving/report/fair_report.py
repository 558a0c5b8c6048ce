"""The fair test's part of the report."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from replications.benchmark.events import alarm_figure, alarm_measures
from replications.benchmark.events.scoring import Metrics
from replications.benchmark.matchups import PLANNED
from replications.calving.leak_free import FairResults, HeldOutCows
from replications.calving.report import figures
from replications.calving.report.labels import MEASURES, method_label, paragraph, paragraphs
from replications.calving.settings import CalvingSettings
from replications.common.article import Figure, Item, Table
from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.safeguards import look_ahead

PLAIN = "trailing_sum"
KEY_FIGURE = "alarms_against_chance"


def words(test: HeldOutCows) -> alarm_measures.Words:
    period = f"the last {test.records.calving_hours:g} h"
    return alarm_measures.Words(
        "cow", "calvings", period, f"over a stay of {test.stay_days:g} days"
    )


def alarmed(fair: FairResults | None) -> dict[str, Metrics]:
    """The scores of the methods that can ring."""
    return {name: own for name, own in fair.metrics.items() if name != "never"} if fair else {}


def finding(fair: FairResults | None) -> str:
    if fair is None:
        return "The records are too short for the fair test."
    if not (methods := alarmed(fair)):
        return "No alarm of the replication has a result in the fair test."
    first = next(iter(methods))
    told = paragraph(
        "fair_finding",
        label=method_label(first),
        in_the_barn=alarm_measures.sentence(methods[first], words(fair.test)).removeprefix("It"),
        auc=methods[first]["auc"],
        plain=methods.get(PLAIN) if first != PLAIN else None,
        warned=alarm_measures.warned,
    )
    return " ".join([told, *doubts(fair.shuffled)])


def doubts(shuffled: Mapping[str, Estimate]) -> list[str]:
    return [
        doubt
        for name, auc in shuffled.items()
        for doubt in look_ahead.above_chance(method_label(name), "AUC", auc, 0.5)
    ]


def headline(fair: FairResults | None, whose: str) -> str:
    if fair is None or "hmm" not in fair.metrics:
        return "The paper's model has no result in this run's fair test."
    in_brief = alarm_measures.in_brief(fair.metrics["hmm"], words(fair.test)).removeprefix("it")
    told = f"On {whose}, the model{in_brief}"
    if plain := fair.metrics.get(PLAIN):
        told += f" A plain count of posture changes warns of {alarm_measures.warned(plain)}."
    return told


def items(fair: FairResults | None, settings: CalvingSettings) -> list[Item]:
    hours = settings.fair_test.trailing_hours
    if fair is None:
        return [
            "The fair test was not run. It needs three cows whose counts begin over "
            f"{hours:g} h before their last {settings.calving_hours:g} h. For shorter records, "
            "lower study.fair_test.trailing_hours."
        ]
    by_method = fair.predictions.groupby("method", sort=False)[["prediction", "alarm"]]
    held_out = {str(name): rows.reset_index(drop=True) for name, rows in by_method}
    unscored = (~fair.test.scored.any(axis=1)).sum()
    key = "The trailing sum is the plain count of posture changes." * (PLAIN in fair.metrics)
    labelled = {method_label(name): own for name, own in alarmed(fair).items()}
    return [
        *paragraphs("fair_test", hours=hours, scored=fair.test.scored.sum(), unscored=unscored),
        *(
            [alarm_figure.beside_chance(KEY_FIGURE, labelled, words(fair.test), key)]
            if labelled
            else []
        ),
        replace(alarms_table(fair, "fair_alarms"), title="The alarms in a barn"),
        PLANNED.format("chance"),
        scores_table(fair),
        Figure(
            "alarms",
            "(a) ROC curves on held-out cows: sensitivity against false positives, for every "
            "threshold. (b) The share of cows whose alarm is on, as calving nears.",
            partial(figures.alarm_curves, fair.test.records, fair.test.scored, held_out),
            title="Alarms as calving nears",
        ),
        leak_check(fair, settings.fair_test.shuffles),
    ]


def alarms_table(fair: FairResults, name: str) -> Table:
    by_method = {method_label(m): metrics for m, metrics in alarmed(fair).items()}
    return alarm_measures.table(name, by_method, words(fair.test))


def scores_table(fair: FairResults) -> Table:
    records = fair.test.records
    frame = {"Measure": list(MEASURES.values())} | {
        method_label(method): [metrics[key] for key in MEASURES]
        for method, metrics in fair.metrics.items()
    }
    caption = paragraph(
        "fair_scores",
        records=records,
        share=100 * records.calving[fair.test.scored].mean(),
        intervals=fair.test.cows >= MIN_UNITS,
    )
    return Table("fair_test", caption, pd.DataFrame(frame), 2, title="Scores by interval")


def leak_check(fair: FairResults, shuffles: int) -> Table:
    rows = [
        (method_label(name), fair.metrics[name]["auc"], auc) for name, auc in fair.shuffled.items()
    ]
    clock = ("Time since recording began (a leak)", fair.clock_auc, fair.clock_auc.value)
    frame = pd.DataFrame([*rows, clock], columns=["Method", "AUC", "AUC on shuffled counts"])
    caption = paragraph("leak_check", shuffles=shuffles)
    return Table("leak_check", caption, frame, 2, title="A check for leaks")

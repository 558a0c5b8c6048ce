"""The fair test's part of the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd

from replications.benchmark.events import alarm_measures
from replications.common.article import Figure, Item, Table
from replications.common.intervals import Estimate
from replications.common.methods import SELECTED
from replications.common.report import plotting
from replications.common.report.words import listed
from replications.tail_biting.baselines import RANDOM
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.herd import WARNING_DAYS
from replications.tail_biting.leak_free import FairTest, Judged, mean_metrics
from replications.tail_biting.protocol import Evaluation
from replications.tail_biting.report.labels import is_combination, method_label
from replications.tail_biting.trial import OWN_DAYS


def words(events_per_100_pen_days: float | None) -> alarm_measures.Words:
    rate = "at the test batch's rate of events"
    if events_per_100_pen_days:
        rate = f"at {events_per_100_pen_days:g} events per 100 pen-days"
    return alarm_measures.Words("pen", "events", f"the {WARNING_DAYS} days before an event", rate)


def _choices(fair: FairTest) -> list[str]:
    """By seed."""
    return [
        f"{method_label(choice.combination)} with {choice.alarm_type.upper()} networks"
        for choice in fair.choices
    ]


def _chosen(fair: FairTest) -> str:
    counts = Counter(_choices(fair))
    ((commonest, times),), seeds = counts.most_common(1), len(fair.choices)
    if len(counts) == 1:
        return f"All {seeds} seeds choose {commonest}"
    if times == 1:
        return f"Each of the {seeds} seeds chooses a different ensemble"
    return f"The {seeds} seeds choose {len(counts)} ensembles; {times} choose {commonest}"


def _auc_range(by_seed: Sequence[Judged]) -> str:
    aucs = [judged.metrics["auc"].value for judged in by_seed]
    return f"{min(aucs):.2f} to {max(aucs):.2f}"


def finding(fair: FairTest) -> str:
    if SELECTED not in fair.judged:
        return (
            f"{_chosen(fair)} in the fair test, but no test event has three complete days of those "
            "sensors, so the choice cannot be scored."
        )
    metrics = mean_metrics(fair.judged[SELECTED])
    rivals = "".join(
        f" {method_label(name)}: AUC {mean_metrics(by_seed)['auc'].text()}."
        for name, by_seed in fair.judged.items()
        if name not in (SELECTED, RANDOM) and not is_combination(name)
    )
    return (
        "In the fair test, windows are equal and the training batches make every choice. "
        f"{_chosen(fair)}. What follows is the chosen ensemble's mean over the seeds, and brackets "
        "are 95 % intervals over pens and seeds. "
        f"{alarm_measures.sentence(metrics, words(fair.rate))} Its AUC is "
        f"{metrics['auc'].text()}, where chance is 0.5; single seeds give "
        f"{_auc_range(fair.judged[SELECTED])}.{_without_sensors(fair)}{rivals}"
    )


def headline(fair: FairTest, whose: str) -> str:
    if SELECTED not in fair.judged:
        return "The paper's networks have no result in this run's fair test."
    metrics = mean_metrics(fair.judged[SELECTED])
    fixed = fair.judged.get(FIXED)
    beside = (
        f"; treatments and week alone score {mean_metrics(fixed)['auc'].value:.2f}" if fixed else ""
    )
    return (
        f"On {whose}, {alarm_measures.in_brief(metrics, words(fair.rate))} Its AUC over "
        f"{len(fair.choices)} seeds is {metrics['auc'].text()}{beside}."
    )


def _without_sensors(fair: FairTest) -> str:
    if FIXED not in fair.judged:
        return ""
    auc = mean_metrics(fair.judged[FIXED])["auc"].value
    return f" Treatments and week alone, with no sensor, score {auc:.2f}."


def items(evaluation: Evaluation, fair: FairTest) -> list[Item]:
    published = {
        name: tuple(
            np.mean([(s.performance.rank_auc, s.chance.rank_auc) for s in evaluation.days(name)], 0)
        )
        for name in evaluation.day_level
    }
    aucs = {name: mean_metrics(by_seed)["auc"] for name, by_seed in fair.judged.items()}
    return [
        "The paper chooses its thresholds, its alarm type and its combinations on the test batch, "
        "and seems to weight the ensemble by how well the networks fit their own training pens. "
        "Here the training batches are left out in turn (groups of pens, where one has all the "
        "events), and their out-of-fold scores make every choice. The row "
        f"“{method_label(SELECTED)}” is the test; the other combinations use UNTIMED networks and "
        "are there for comparison.",
        "The seed draws the control pens and the networks' starting weights, and so sways the "
        f"choices. The whole test is therefore run with {len(fair.choices)} seeds, in "
        f"{sum(choice.fits for choice in fair.choices):,} fits. {_chosen(fair)}. Any other method "
        "that depends on its seed is repeated too.",
        f"Each pen's readings are set against its own mean and spread over the {OWN_DAYS} days "
        "before, so that a meter's unit or a barn's level does not matter. A pen's first day "
        "therefore has no score. The random scores ring as often as the chosen ensemble did in "
        "training.",
        alarms_table("fair_alarms", fair.judged, fair.rate),
        "FIXED uses no sensor, only the treatments and the week. Its alarms last for weeks, which "
        "is why they are few and begin early: read its quiet time too.",
        *_nearly_always_on(fair),
        scores_table(fair.judged),
        *([_seeds_table(fair)] if SELECTED in fair.judged else []),
        Figure(
            "both_protocols",
            "AUC by day under (a) the published protocol, each beside its own chance level, and "
            "(b) the fair test, with 95 % intervals over pens and seeds. Both show means over "
            "seeds.",
            partial(both_protocols, published, aucs),
        ),
    ]


def _nearly_always_on(fair: FairTest) -> list[str]:
    names = [
        f"“{method_label(name)}”"
        for name, by_seed in fair.judged.items()
        if mean_metrics(by_seed)["quiet_time_alarmed"].value > 0.5
    ]
    return [
        f"On for more than half of the quiet time: {listed(names)}. A threshold is the one with "
        "the highest sensitivity plus specificity in training, as in the paper. Where scores say "
        "little, all thresholds are about equal by that measure, so a very low one can win. Such "
        "an alarm warns of most events, but so does its “By chance” row."
    ] * bool(names)


def _over_seeds(judged: Mapping[str, Sequence[Judged]]) -> str:
    return (
        " Where the seed matters, a row is the mean over seeds, and its intervals also cover the "
        "spread between them."
    ) * any(len(by_seed) > 1 for by_seed in judged.values())


def alarms_table(name: str, judged: Mapping[str, Sequence[Judged]], rate: float | None) -> Table:
    by_method = {method_label(method): mean_metrics(found) for method, found in judged.items()}
    table = alarm_measures.table(name, by_method, words(rate))
    noon = " A day's score is known at the midnight that ends it, and an event is put at noon."
    return Table(name, table.caption + noon + _over_seeds(judged), table.frame, table.digits)


def _seeds_table(fair: FairTest) -> Table:
    rows = [
        {
            "Seed": number,
            "Chosen in training": choice,
            "Rank AUC": metrics["auc"].value,
            "Events warned of": alarm_measures.warned(metrics),
            "False alarms per 100 pen-days": metrics["false_alarms_per_100_unit_days"].value,
        }
        for number, (choice, (*_, metrics)) in enumerate(
            zip(_choices(fair), fair.judged[SELECTED], strict=True), 1
        )
    ]
    caption = (
        "What each seed chose, and how that did on the test batch. Only luck sets these rows "
        "apart. The first is the model that predict only=[selected] delivers."
    )
    digits = {"Rank AUC": 2, "False alarms per 100 pen-days": 0}
    return Table("fair_seeds", caption, pd.DataFrame(rows), digits)


def scores_table(judged: Mapping[str, Sequence[Judged]]) -> Table:
    rows = [
        {
            "Method": method_label(name),
            "Events": int(scored.event.sum()),
            "Quiet windows": int((~scored.event).sum()),
            "Rank AUC": metrics["auc"],
            "Range over seeds": _auc_range(by_seed) if len(by_seed) > 1 else None,
            "AUC when shifted": metrics["shifted_auc"].value,
            "p": metrics["shift_p"].value,
            "Average precision": metrics["average_precision"].value,
        }
        for name, by_seed in judged.items()
        for scored, metrics in [(by_seed[0].scored, mean_metrics(by_seed))]
    ]
    caption = (
        "The test batch, scored once. Both classes get the highest score of three complete days: "
        "the three before an event, or three that precede none. Chance is an AUC of 0.5, and "
        "brackets are 95 % intervals over pens. Shifting each pen's scores in time keeps what is "
        "known of the pen and removes the timing; p is the share of shifts that do as well, and is "
        f"not corrected for the number of rows.{_over_seeds(judged)}"
    )
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    return Table("fair_test", caption, frame, {"Rank AUC": 2, "AUC when shifted": 2})


def both_protocols(
    published: Mapping[str, tuple[float, float]], fair: Mapping[str, Estimate]
) -> matplotlib.figure.Figure:
    """`published` has each method's rank AUC and its chance level."""
    figure, (left, right) = plotting.panels(1, 2, 1.2 + 0.2 * len(fair), sharey=True)
    row = [position for position, name in enumerate(fair) if name in published]
    found, chance = np.reshape([published[name] for name in fair if name in published], (-1, 2)).T
    left.hlines(row, chance, found, color="#CCCCCC", zorder=1)
    left.plot(found, row, linestyle="none", label="Rank AUC", **plotting.point_style(0))
    left.plot(chance, row, "|", color=plotting.COLOURS[1], markersize=9, mew=1.6, label="Chance")
    plotting.interval_rows(right, [method_label(name) for name in fair], list(fair.values()))
    right.axvline(0.5, color=plotting.COLOURS[1], linewidth=1.2, zorder=1)
    for ax in (left, right):
        ax.set(xlabel="Rank AUC", xlim=(0, 1.02))
    plotting.letter([left, right], ["As published", "Fair test"])
    plotting.legend_above(figure)
    return figure

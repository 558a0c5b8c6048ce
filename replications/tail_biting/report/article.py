"""The report: its headline, its finding, and the order of its parts."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

from replications.benchmark.challenger_section import Matchup, Standings, beaten_by, with_challenger
from replications.benchmark.run import Run
from replications.common.article import SCHEMATIC, Article, Design, Figure, Headline, Item, Section
from replications.common.methods import CHALLENGER, SELECTED
from replications.common.report.claims import Claim
from replications.tail_biting import roc
from replications.tail_biting.ann import Trial
from replications.tail_biting.challenger import CalibratedLogistic
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.herd import WARNING_DAYS
from replications.tail_biting.leak_free import FairResults
from replications.tail_biting.protocol import DayLevel, Evaluation, mean_auc, over_starts
from replications.tail_biting.report import fair_report, figures, printed, tables
from replications.tail_biting.report.claims import claims
from replications.tail_biting.report.errata import errata, remarks
from replications.tail_biting.report.labels import (
    SOURCE_LABELS,
    is_combination,
    method_label,
    paragraph,
    paragraphs,
)
from replications.tail_biting.report.printed import FOUR_SENSORS, Detections
from replications.tail_biting.results import Results


def article(run: Run, results: Results) -> Article:
    trial, notes, published, everyone, unscored = results
    fair = everyone.only(everyone.metrics.keys() - {CHALLENGER})
    shown = (FIXED, "+".join(everyone.test.trial.sources))
    rivals = everyone.only([n for n in everyone.metrics if n in shown or not is_combination(n)])
    matchups = (
        [Matchup.of(everyone.test.kind, rivals.predictions)] if CHALLENGER in rivals.metrics else []
    )
    standings = Standings(matchups, SELECTED, method_label, "pens")
    verdicts = claims(trial, published, run.data.origin == "synthetic")
    left_out = (
        "Left out wherever their sensors share no complete days before an event: "
        f"{', '.join(map(method_label, unscored))}."
    )
    replication = Article(
        headline=headline(run, verdicts, fair, standings),
        finding=finding(trial, published, fair, run.data.phrase),
        claims=verdicts,
        exhibits=exhibits(trial, published),
        fair_test=fair_report.items(published, fair),
        further=[Section("Remarks on the paper", remarks())],
        errata=errata(),
        readings=paragraphs("readings"),
        design=Design(
            paragraph(
                "design",
                s=run.settings,
                sources=[SOURCE_LABELS[source].lower() for source in trial.sources],
            ),
            label=method_label,
            paper="larsen2019",
        ),
        data_notes=notes + [left_out] * bool(unscored),
        scores=results.scores(),
        predictions=results.predictions(),
    )
    items: list[Item] = [
        "These AUCs are on the windows that every method can score, so they may differ from "
        "those above.",
        fair_report.alarms_table("challenger_alarms", everyone.only([CHALLENGER])),
    ]
    return with_challenger(replication, run, standings, items)


def headline(
    run: Run, checked: Sequence[Claim], fair: FairResults, standings: Standings
) -> Headline:
    aucs, verdicts = printed.table3()["auc"], Counter(claim.verdict for claim in checked)
    # The best of an event's independent random scores against a quiet day's single one.
    noise = WARNING_DAYS / (WARNING_DAYS + 1)
    return Headline(
        "Networks on water use and pen temperature warn of tail biting: an AUC above "
        f"{printed.value('pen_level_auc_lower'):.2f} between pens, and of {aucs.min():.2f} to "
        f"{aucs.max():.2f} by day.",
        f"Of {verdicts['reproduced'] + verdicts['differs']} checks on the printed numbers, "
        f"{verdicts['reproduced']} agree. By day only, an event gets three days to raise an alarm "
        f"and a quiet day one, so chance is above 0.5: {noise:.2f} if days are independent, and "
        "less if they are alike.",
        fair_report.headline(fair, run.data.phrase),
        beaten_by(standings, run, CalibratedLogistic, "one logistic regression"),
    )


def _leading(trial: Trial, evaluation: Evaluation) -> str:
    """All sensors together, as in Figure 4, or the first combination that could be scored."""
    together = "+".join(trial.sources)
    return together if together in evaluation.day_level else next(iter(evaluation.day_level))


def finding(trial: Trial, evaluation: Evaluation, fair: FairResults, whose: str) -> list[str]:
    name = _leading(trial, evaluation)
    aucs, starts = printed.table3()["auc"], evaluation.days(name)
    found = over_starts(start.performance.rank_auc for start in starts)
    chance = over_starts(start.chance.rank_auc for start in starts)
    return [
        paragraph(
            "chance_level",
            bound=printed.value("pen_level_auc_lower"),
            lowest=aucs.min(),
            highest=aucs.max(),
            noise=WARNING_DAYS / (WARNING_DAYS + 1),
            chance=chance,
            whose=whose,
        ),
        _printed_detections(),
        f"Under that protocol on {whose}, {method_label(name)} has a rank AUC of {found.text()}: "
        f"the mean, lowest and highest of {len(starts)} random starts. The paper's way of "
        "computing the AUC, which covers only the part of the ROC curve that its thresholds reach, "
        f"gives {_against_chance(starts)}.",
        fair_report.finding(fair),
    ]


def _printed_detections() -> str:
    """For the three models that the paper's discussion singles out."""
    sentences = []
    for name, label in [
        (FOUR_SENSORS, "All four sensors"),
        ("wf+af", "water flow with drinker activations"),
        ("wf", "water flow alone"),
    ]:
        found = Detections.printed(name)
        sentences.append(
            f"{label} caught {found.caught} of {found.events} events (p = "
            f"{found.p(found.independent):.2f})"
        )
    return paragraph("detections", caught="; ".join(sentences))


def _against_chance(starts: list[DayLevel]) -> str:
    found = over_starts(start.performance.auc for start in starts)
    chance = over_starts(start.chance.auc for start in starts).value
    if math.isnan(found.value + chance):
        return "no value, since all thresholds have the same specificity"
    return f"{found.text()} against a chance level of {chance:.2f}"


def exhibits(trial: Trial, evaluation: Evaluation) -> list[Item]:
    name = _leading(trial, evaluation)
    starts = evaluation.days(name)
    best = starts[0].performance.best
    curves = [roc.curve(*s.scored.sides) for s in starts], roc.curve(*starts[0].chance_scores)
    states = {source: found.model.start.mean for source, found in trial.sources.items()}
    aucs = {
        key: mean_auc(evaluation.pens("untimed", key)) for key in evaluation.pen_level["untimed"]
    }
    return [
        Figure(
            "figure1",
            "A pen from above, drawn from the paper's text. The places of the feeder and the cups "
            "are not stated there, and nothing is to scale.",
            partial(figures.pen_layout),
            SCHEMATIC,
        ),
        Figure(
            "figure2",
            "The daily pattern that the mixed model gives each sensor, at its initial level.",
            partial(figures.daily_patterns, states),
        ),
        tables.table1(evaluation),
        tables.table2(evaluation.fixed),
        Figure(
            "figure3",
            paragraph("figure3"),
            partial(figures.ensemble_aucs, aucs),
        ),
        tables.table3(evaluation),
        tables.table4(evaluation),
        tables.printed_detections(evaluation),
        Figure(
            "figure4",
            "ROC curve by day, at thresholds of 0.01 to 1. The paper's AUC is the area under the "
            f"part that is drawn, which over all starts gives {_against_chance(starts)}.",
            partial(figures.roc_curve, name, *curves, (1 - best.specificity, best.sensitivity)),
        ),
        tables.table_s1(trial.sources),
        tables.table_s2(trial.sources),
        tables.table_s3(evaluation),
        tables.table_s4(evaluation.fixed),
        *tables.ensemble_tables(evaluation),
    ]

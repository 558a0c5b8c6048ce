"""The report: the order of its parts, and their captions."""

from functools import partial

from replications.benchmark.challenger_section import with_challenger
from replications.benchmark.matchups import Matchup, Standings
from replications.benchmark.run import Run
from replications.common.article import PRINTED, SCHEMATIC, Article, Design, Figure, Item, Section
from replications.common.intervals import Estimate
from replications.common.methods import CHALLENGER, SELECTED
from replications.tail_biting import roc
from replications.tail_biting.ann import Trial
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.protocol import Evaluation, in_range, mean_auc
from replications.tail_biting.report import fair_report, figures, finding, printed, tables
from replications.tail_biting.report.claims import claims
from replications.tail_biting.report.errata import errata, remarks
from replications.tail_biting.report.labels import (
    ABBREVIATIONS,
    SOURCE_LABELS,
    method_label,
    paragraph,
    paragraphs,
)
from replications.tail_biting.results import Results


def article(run: Run, results: Results) -> Article:
    trial, notes, published, everyone, unscored = results
    fair = everyone.only(everyone.metrics.keys() - {CHALLENGER})
    matchup = Matchup.of(everyone.test.kind, everyone.predictions)
    standings = Standings([matchup], SELECTED, "the paper's method", method_label, "pens")
    synthetic = run.data.origin == "synthetic"
    verdicts = claims(trial, published, synthetic)
    aucs = {name: own["auc"] for name, own in everyone.metrics.items()}
    left_out = (
        "These methods are left out wherever their sensors have no complete days in common before "
        f"an event: {', '.join(map(method_label, unscored))}."
    )
    replication = Article(
        answer=finding.answer(run, verdicts, fair),
        key_figure="printed_aucs" if synthetic else fair_report.KEY_FIGURE,
        summary=finding.summary(verdicts, fair, standings),
        glance=standings.glance(aucs, FIXED, 2, "pen treatments alone"),
        headline=finding.headline(run, verdicts, fair, standings),
        finding=finding.finding(trial, published, verdicts, fair, standings, run.data.phrase),
        abbreviations=ABBREVIATIONS,
        claims=verdicts,
        exhibits=exhibits(trial, published),
        fair_test=[*fair_report.items(published, fair), *paragraphs("synthetic") * synthetic],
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
    if CHALLENGER not in everyone.metrics:
        return with_challenger(replication, run, standings)
    items: list[Item] = [
        "The AUCs in this section are for the days that every method can score, so they may differ "
        "a little from those of “The fair test”.",
        fair_report.alarms_table("challenger_alarms", everyone.only([CHALLENGER])),
    ]
    unlisted = everyone.metrics.keys() - fair_report.main_methods(everyone)
    return with_challenger(replication, run, standings, items, unlisted=unlisted)


def exhibits(trial: Trial, evaluation: Evaluation) -> list[Item]:
    name = finding.leading(trial, evaluation)
    starts = evaluation.days(name)
    best = starts[0].performance.best
    curves = [roc.curve(*s.scored.sides) for s in starts], roc.curve(*starts[0].chance_scores)
    states = {source: found.model.start.mean for source, found in trial.sources.items()}
    aucs = {
        key: in_range(mean_auc(evaluation.pens("untimed", key)))
        for key in evaluation.pen_level["untimed"]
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
            "Each sensor's daily pattern at the start of the stay, as the sum of three waves.",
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
        _printed_aucs(),
        tables.table4(evaluation),
        tables.printed_detections(evaluation),
        Figure(
            "figure4",
            "ROC curve day by day, at thresholds of 0.01 to 1. The paper's AUC is the area under "
            "the part that is drawn. Averaged over the random starts of the networks, that gives "
            f"{finding.papers_auc(starts)}.",
            partial(figures.roc_curve, name, *curves, (1 - best.specificity, best.sensitivity)),
        ),
        tables.table_s1(trial.sources),
        tables.table_s2(trial.sources),
        tables.table_s3(evaluation),
        tables.table_s4(evaluation.fixed),
        *tables.ensemble_tables(evaluation),
    ]


def _printed_aucs() -> Figure:
    rows = printed.table3()[["auc", "ci_low", "ci_high"]].itertuples()
    aucs = {method_label(name): Estimate(*values) for name, *values in rows}
    draw = partial(figures.printed_aucs, aucs, printed.CHANCE_BY_DAY)
    title = "The printed AUCs against chance"
    return Figure("printed_aucs", paragraph("printed_aucs"), draw, PRINTED, title=title)

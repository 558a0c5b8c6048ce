"""The report: the order of its parts, and their captions."""

from functools import partial

from replications.benchmark.challenger_section import with_challenger
from replications.benchmark.matchups import Matchup, Standings
from replications.benchmark.run import Run
from replications.calving.challenger import OwnBaseline
from replications.calving.data import BORCHERS2017
from replications.calving.printed_heifer import WorkedExample
from replications.calving.protocol import MAIN_READING, Evaluation, published_scores
from replications.calving.records import Records
from replications.calving.report import fair_report, figures, finding, tables
from replications.calving.report.claims import claims
from replications.calving.report.errata import errata, remarks
from replications.calving.report.labels import ABBREVIATIONS, method_label, paragraph, paragraphs
from replications.calving.results import Results
from replications.calving.settings import CalvingSettings
from replications.common.article import (
    FROM_PRINT,
    SCHEMATIC,
    Article,
    Design,
    Figure,
    Item,
    Section,
    Unavailable,
)
from replications.common.intervals import MIN_UNITS
from replications.common.methods import CHALLENGER


def article(run: Run[CalvingSettings], results: Results) -> Article:
    records, notes, example, published, everyone = results
    fair = everyone and everyone.only(everyone.metrics.keys() - {CHALLENGER})
    matchups = [Matchup.of(everyone.test.kind, everyone.predictions)] if everyone else []
    standings = Standings(matchups, "hmm", "the paper's model", method_label, "cows")
    aucs = {name: own["auc"] for name, own in everyone.metrics.items()} if everyone else {}
    is_public_set = run.data.name == BORCHERS2017.name
    replication = Article(
        answer=finding.answer(run, example, fair, standings),
        key_figure=fair_report.KEY_FIGURE if fair_report.alarmed(fair) else "herd_profile",
        summary=finding.summary(example, fair, standings),
        glance=standings.glance(aucs, fair_report.PLAIN, 2, "a plain count"),
        headline=finding.headline(run, example, published, fair, standings),
        finding=finding.finding(example, published, fair, run.data.phrase),
        abbreviations=ABBREVIATIONS,
        claims=claims(example, published),
        exhibits=exhibits(example, published, records, run.settings),
        fair_test=fair_report.items(fair, run.settings),
        further=[
            Section("This run's animals", data_items(records, is_public_set)),
            Section("Remarks on the paper", remarks(example)),
        ],
        errata=errata(example),
        readings=paragraphs("readings"),
        design=Design(
            paragraph("design", s=run.settings, step=records.step_hours, fair=everyone),
            label=method_label,
            paper="calving2021",
        ),
        data_notes=notes,
        scores=results.scores(),
        predictions=results.predictions(),
    )
    if not everyone or CHALLENGER not in everyone.metrics:
        return with_challenger(replication, run, standings)
    own = everyone.only([CHALLENGER])
    items: list[Item] = [
        fair_report.alarms_table(own, "challenger_alarms"),
        "With each record's counts shuffled, so that nothing is left to find, the challenger's AUC "
        f"is {own.shuffled[CHALLENGER].text()}. It should be near 0.5.",
    ]
    doubts = fair_report.doubts(own.shuffled)
    if is_public_set and isinstance(run.methods[CHALLENGER], OwnBaseline):
        doubts.append(paragraph("cows_in_view"))
    return with_challenger(replication, run, standings, items, doubts)


def exhibits(
    example: WorkedExample, evaluation: Evaluation, records: Records, settings: CalvingSettings
) -> list[Item]:
    decoded_hours = evaluation.first.intervals.step_hours
    return [
        Unavailable("figure1", "photographs of a cow standing, lying, and moving tail and head."),
        Figure(
            "figure2",
            "From a recording to a predicted state, with this run's settings.",
            partial(figures.overview, settings.window_hours, records.step_hours, decoded_hours),
            SCHEMATIC,
        ),
        tables.table1(),
        tables.table2(),
        tables.table3(example),
        Figure(
            "figure3",
            "The hidden Markov model, with the hourly probabilities of changing state and of each "
            "level, as recomputed from heifer 1.",
            partial(figures.model_diagram, example.model),
            FROM_PRINT,
        ),
        tables.table4(example),
        Figure(
            "figure4",
            "Posture changes of heifer 1, and their sequence of low (L), medium (M) and high (H) "
            "levels.",
            partial(figures.level_sequence, example.record),
            FROM_PRINT,
        ),
        tables.matrices(example),
        Figure(
            "figure5",
            "The two states and their hourly transition probabilities, for heifer 1.",
            partial(figures.state_diagram, example.model),
            FROM_PRINT,
        ),
        tables.table5(example),
        tables.table6(evaluation),
        tables.table6_printed(),
        tables.table6_readings(evaluation),
        _published_scores(evaluation),
    ]


def _published_scores(evaluation: Evaluation) -> Figure:
    titles = {
        "sensitivity_correct": "Sensitivity,\nany right label",
        "precision_correct": "Precision,\nany right label",
        "sensitivity": "Sensitivity\nfor calving",
    }
    scores = [s for s in published_scores(evaluation) if s.task == MAIN_READING[1]]
    shown = {
        title: {score.method: score.estimate for score in scores if score.metric == metric}
        for metric, title in titles.items()
    }
    return Figure(
        "published_scores",
        paragraph("published_scores", bars=evaluation.by_record["cow"].nunique() >= MIN_UNITS),
        partial(figures.published_scores, shown),
        title="Every decoder on the paper's scores",
    )


def data_items(records: Records, is_public_set: bool) -> list[Item]:
    """A public set's calving times are left out, since its rows are not ours to pass on."""
    has_interval = len(set(records.cows)) >= MIN_UNITS
    return [
        Figure(
            "herd_profile",
            "Mean posture changes as calving nears."
            + " The band is a 95 % confidence interval over cows." * has_interval,
            partial(figures.herd_profile, records),
            title="Posture changes before calving",
        ),
        tables.records_table(records, with_times=not is_public_set),
    ]

"""The report: its headline, its finding, and the order of its parts."""

from functools import partial

from replications.benchmark.challenger_section import Matchup, Standings, beaten_by, with_challenger
from replications.benchmark.run import Run
from replications.calving.challenger import OwnBaseline
from replications.calving.data import BORCHERS2017
from replications.calving.leak_free import FairResults
from replications.calving.printed_heifer import WorkedExample
from replications.calving.protocol import MAIN_READING, METRICS, Evaluation, published_scores
from replications.calving.records import Records
from replications.calving.report import fair_report, figures, tables
from replications.calving.report.claims import claims, describe_path, mean_scores
from replications.calving.report.errata import errata, remarks
from replications.calving.report.labels import method_label, paragraph, paragraphs
from replications.calving.results import Results
from replications.calving.settings import CalvingSettings
from replications.common.article import (
    FROM_PRINT,
    SCHEMATIC,
    Article,
    Design,
    Figure,
    Headline,
    Item,
    Section,
    Unavailable,
)
from replications.common.methods import CHALLENGER
from replications.common.report.published import printed_value


def article(run: Run[CalvingSettings], results: Results) -> Article:
    records, notes, example, published, everyone = results
    fair = everyone and everyone.only(everyone.metrics.keys() - {CHALLENGER})
    met = everyone if everyone and CHALLENGER in everyone.metrics else None
    matchups = [Matchup.of(met.test.kind, met.predictions)] if met else []
    standings = Standings(matchups, "hmm", method_label, "cows")
    is_public_set = run.data.name == BORCHERS2017.name
    replication = Article(
        headline=headline(run, example, published, fair, standings),
        finding=finding(example, published, fair, run.data.phrase),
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
    if not met:
        return with_challenger(replication, run, standings)
    own = met.only([CHALLENGER])
    items: list[Item] = [
        fair_report.alarms_table(own, "challenger_alarms"),
        f"On shuffled counts its AUC is {own.shuffled[CHALLENGER].text()}.",
    ]
    doubts = fair_report.doubts(own.shuffled)
    if is_public_set and isinstance(run.methods[CHALLENGER], OwnBaseline):
        doubts.append(paragraph("cows_in_view"))
    return with_challenger(replication, run, standings, items, doubts)


def headline(
    run: Run,
    example: WorkedExample,
    evaluation: Evaluation,
    fair: FairResults | None,
    standings: Standings,
) -> Headline:
    sensitivity, precision = (printed_value("calving", f"mean_{metric}") for metric in METRICS)
    follow = (example.printed_path.calving == (example.filtered > 0.5)).all()

    def scores(decoder: str) -> str:
        return " and ".join(f"{mean:.0f}" for mean in mean_scores(evaluation, decoder)) + " %"

    seen = " made with these cows in view" * (run.data.name == BORCHERS2017.name)
    return Headline(
        f"A hidden Markov model of posture changes predicts calving, with {sensitivity} % "
        f"sensitivity and {precision} % precision.",
        f"Its printed heifer's states {'come' if follow else 'do not come'} out by forward "
        f"filtering. On {run.data.phrase}, the decoder most in its favour scores "
        f"{scores(MAIN_READING[0])}, counting any right label; never predicting calving scores "
        f"{scores('never')}.",
        fair_report.headline(fair, run.data.phrase),
        beaten_by(standings, run, OwnBaseline, f"a logistic model of recent counts{seen}"),
    )


def finding(
    example: WorkedExample, evaluation: Evaluation, fair: FairResults | None, whose: str
) -> list[str]:
    entries = example.matrices.query("matrix != 'Pi'")
    agree = (entries["recomputed"].round(3) == entries["printed"]).sum()
    path = example.printed_path.calving
    comes_out = "comes out" if (path == (example.filtered > 0.5)).all() else "does not come out"

    def scores(decoder: str) -> str:
        return " and ".join(f"{mean:.1f} %" for mean in mean_scores(evaluation, decoder))

    def found(decoder: str) -> str:
        return f"{mean_scores(evaluation, decoder, 'calving')[0]:.0f} %"

    main = MAIN_READING[0]
    published = [printed_value("calving", f"mean_{metric}") for metric in METRICS]
    return [
        f"From the one heifer that the paper prints, {agree} of its {len(entries)} matrix entries "
        "come out again to the printed digit; the others do not reach the model. "
        f"Her printed path of states, {describe_path(path)} (NC is non-calving, C calving), "
        f"{comes_out} by forward filtering. We found that by trial: the paper announces a modified "
        "Viterbi algorithm without describing it, and the standard one gives "
        f"{describe_path(example.decoded.calving)}.",
        f"The paper reports {published[0]} % sensitivity and {published[1]} % precision, seemingly "
        f"counting any rightly labelled interval as a true positive. Counted so on {whose}, and "
        f"averaged over {evaluation.by_split['split'].nunique():,} random splits, Viterbi on "
        f"single counts scores {scores(main)}. Most intervals are quiet, so never predicting "
        f"calving scores {scores('never')}. Of the calving intervals themselves, the method finds "
        f"{found(main)}.",
        "That decoder was chosen in the paper's favour. With the higher cuts of its Table 5, on "
        f"intervals of {evaluation.first.intervals.step_hours:g} h, "
        f"forward filtering scores {scores('hmm_filtered')} and finds {found('hmm_filtered')}; "
        f"standard Viterbi scores {scores('hmm')} and finds {found('hmm')}.",
        fair_report.finding(fair),
    ]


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
            "Posture changes of heifer 1, and their sequence of low, medium and high levels.",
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
        paragraph("published_scores"),
        partial(figures.published_scores, shown),
    )


def data_items(records: Records, is_public_set: bool) -> list[Item]:
    """A public set's calving times are left out, since its rows are not ours to pass on."""
    return [
        Figure(
            "herd_profile",
            "Mean posture changes as calving nears, with a 95 % interval over cows.",
            partial(figures.herd_profile, records),
        ),
        tables.records_table(records, with_times=not is_public_set),
    ]

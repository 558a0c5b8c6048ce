"""What a run found: the answer, the finding, and the study's row of the index."""

from replications.benchmark.events import alarm_measures
from replications.benchmark.matchups import Outcome, Standings, against_chance, beaten_by, versus
from replications.benchmark.run import Run
from replications.calving.challenger import OwnBaseline
from replications.calving.data import BORCHERS2017
from replications.calving.leak_free import FairResults
from replications.calving.printed_heifer import WorkedExample
from replications.calving.protocol import MAIN_READING, METRICS, Evaluation
from replications.calving.report import fair_report
from replications.calving.report.claims import mean_scores
from replications.calving.report.labels import paragraph, paragraphs
from replications.common.article import Headline, Summary
from replications.common.report.published import printed_value


def _outcomes(fair: FairResults | None, standings: Standings) -> dict[str, list[Outcome]]:
    metrics = fair.metrics.get("hmm", {}) if fair else {}
    return {
        "chance": against_chance(metrics.get("auc")),
        "a plain count": standings.outcomes(fair_report.PLAIN),
    }


def _comes_out(example: WorkedExample) -> bool:
    return bool((example.printed_path.calving == (example.filtered > 0.5)).all())


def _printed_scores() -> list[str]:
    return [printed_value("calving", f"mean_{metric}") for metric in METRICS]


def answer(run: Run, example: WorkedExample, fair: FairResults | None, standings: Standings) -> str:
    metrics = fair.metrics.get("hmm") if fair else None
    return paragraph(
        "answer",
        comes_out=_comes_out(example),
        printed=_printed_scores(),
        synthetic=run.data.origin == "synthetic",
        metrics=metrics,
        warned=alarm_measures.warned,
        against=versus(_outcomes(fair, standings)),
    )


def summary(example: WorkedExample, fair: FairResults | None, standings: Standings) -> Summary:
    comes_out = "comes out" if _comes_out(example) else "differs"
    replication = f"Worked example {comes_out}; main scores cannot be checked"
    return Summary(
        "University of Miyazaki 2021",
        replication,
        True,
        standings.verdict(_outcomes(fair, standings)),
    )


def headline(
    run: Run,
    example: WorkedExample,
    evaluation: Evaluation,
    fair: FairResults | None,
    standings: Standings,
) -> Headline:
    sensitivity, precision = _printed_scores()

    def scores(decoder: str) -> str:
        return " and ".join(f"{mean:.0f}" for mean in mean_scores(evaluation, decoder)) + " %"

    seen = ", designed with these cows in view" * (run.data.name == BORCHERS2017.name)
    return Headline(
        f"A hidden Markov model of posture changes predicts calving, with {sensitivity} % "
        f"sensitivity and {precision} % precision.",
        f"The worked example {'comes out' if _comes_out(example) else 'differs'}. On "
        f"{run.data.phrase}, sensitivity and precision are {scores(MAIN_READING[0])} as the paper "
        f"seems to count them. By that count, never predicting calving scores {scores('never')}.",
        fair_report.headline(fair, run.data.phrase),
        beaten_by(standings, run, OwnBaseline, f"a logistic model of recent counts{seen}"),
    )


def finding(
    example: WorkedExample, evaluation: Evaluation, fair: FairResults | None, whose: str
) -> list[str]:
    entries = example.matrices.query("matrix != 'Pi'")
    told = paragraphs(
        "finding",
        agree=(entries["recomputed"].round(3) == entries["printed"]).sum(),
        entries=len(entries),
        comes_out=_comes_out(example),
        viterbi_calves=example.decoded.calving.any(),
        printed=_printed_scores(),
        whose=whose,
        splits=evaluation.by_split["split"].nunique(),
        ours=mean_scores(evaluation),
        never=mean_scores(evaluation, "never"),
        found=lambda decoder=MAIN_READING[0]: mean_scores(evaluation, decoder, "calving")[0],
        hours=evaluation.first.intervals.calving_hours,
    )
    return [*told, fair_report.finding(fair)]

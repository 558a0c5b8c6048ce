"""The study's row of the index."""

from replications.benchmark.challenger_section import Challenge, beaten_by
from replications.benchmark.run import Run
from replications.calving.challenger import OwnBaseline
from replications.calving.leak_free import FairTest
from replications.calving.printed_heifer import WorkedExample
from replications.calving.protocol import MAIN_READING, METRICS, Evaluation
from replications.calving.public_data import BORCHERS2017
from replications.calving.report import fair_report
from replications.calving.report.claims import mean_scores
from replications.common.article import Headline
from replications.common.report.published import printed_value


def headline(
    run: Run,
    example: WorkedExample,
    evaluation: Evaluation,
    fair: FairTest | None,
    challenge: Challenge | None,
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
        beaten_by(challenge, run, OwnBaseline, f"a logistic model of recent counts{seen}"),
    )

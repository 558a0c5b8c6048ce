"""The study's row of the index."""

from replications.benchmark.challenger_section import Challenge, beaten_by
from replications.benchmark.run import Run
from replications.common.article import Headline
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.by_animal import ranking
from replications.pig_activity.challenger import HerdModel
from replications.pig_activity.evaluation import Evaluation
from replications.pig_activity.report.errata import printed, what_the_error_needs
from replications.pig_activity.report.labels import method_label


def headline(run: Run, evaluation: Evaluation, challenge: Challenge | None) -> Headline:
    mae = printed("ensemble_mae_w168")
    return Headline(
        f"A stacking ensemble forecasts four hours of activity with an MAE of about {mae} g. No "
        "naive baseline is given.",
        f"Its data are not public. By its printed figures, {what_the_error_needs()}.",
        _fair(evaluation, run.data.phrase),
        beaten_by(challenge, run, HerdModel, "one LightGBM for all animals"),
    )


def _fair(evaluation: Evaluation, whose: str) -> str:
    table = evaluation.table("leak_free", "mae")
    methods, naive = ranking(table, evaluation.methods), ranking(table, BASELINES)
    if "ensemble" not in methods:
        return "The ensemble has no result in this run's fair test."
    return (
        f"On {whose} ({len(table)} animal{'s' * (len(table) > 1)}), the ensemble's MAE is "
        f"{methods['ensemble']:#.3g} {evaluation.herd.unit}, against {naive.iloc[0]:#.3g} for the "
        f"best naive baseline ({method_label(naive.index[0]).lower()})."
    )

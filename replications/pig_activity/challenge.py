"""The challenger's fair test, on the same test rows as the other methods at the longest window."""

from typing import Any

from replications.benchmark.challenger_section import STAGE, Challenge, Matchup
from replications.benchmark.run import Run
from replications.common import paired
from replications.common.methods import CHALLENGER
from replications.common.running.tasks import Runner
from replications.common.seeds import derive_seed
from replications.pig_activity import results
from replications.pig_activity.evaluation import Case, Evaluation
from replications.pig_activity.pooled import cohort_tasks, fair_pasts
from replications.pig_activity.report.labels import method_label, metric_label
from replications.pig_activity.settings import PigActivitySettings


def evaluate(challenger: Any, others: Evaluation, seed: int, runner: Runner) -> Evaluation | None:
    """The challenger's errors, with the training mean's for its skill. None if a fit failed."""
    window, (training, tests) = others.window, fair_pasts(others.herd.series, others.settings)
    cohorts = cohort_tasks(challenger, training, tests, derive_seed(seed, CHALLENGER))
    tasks = {(CHALLENGER, number): task for number, task in enumerate(cohorts.values(), 1)}
    if len(done := runner.run(STAGE, tasks, optional=True)) < len(tasks):
        return None
    own = Evaluation(
        others.herd, others.settings.model_copy(update={"windows": (window,)}), [CHALLENGER]
    )
    for cohort, forecasts in zip(cohorts, done.values(), strict=True):
        for animal, forecast in zip(cohort, forecasts, strict=True):
            case = Case("leak_free", window, CHALLENGER, animal, animal)
            own.record(case, tests[animal].rows, forecast)
            mean = case._replace(method="mean")
            own.pooled[mean], own.by_step[mean] = others.pooled[mean], others.by_step[mean]
    return own


def challenge(
    challenger: Any, run: Run[PigActivitySettings], others: Evaluation
) -> Challenge | None:
    if challenger is None or not (own := evaluate(challenger, others, run.seed, run.runner)):
        return None
    matchups = []
    for metric in ("mae", "mse"):
        table = others.table("leak_free", metric).dropna(axis=1)
        table[CHALLENGER] = own.table("leak_free", metric)[CHALLENGER]
        measure, is_mae = metric_label(metric, others.herd.unit), metric == "mae"
        matchups.append(Matchup(measure, paired.means(table), False, 4 if is_mae else 5, is_mae))
    scores = results.scores(own)
    return Challenge(
        matchups=matchups,
        champion="ensemble",
        label=method_label,
        units="animals",
        rival_stages=("Cases",),
        rival_work="all fits of the other methods, under every protocol and window",
        items=[
            f"The rivals are those at w = {others.window}. The challenger also learns from other "
            "animals' training rows, but only from those that were complete before the test began. "
            "Since the animals share its model and their days, the intervals may be too narrow."
        ],
        scores=scores[scores["method"] == CHALLENGER],
        predictions=results.predictions(own),
    )

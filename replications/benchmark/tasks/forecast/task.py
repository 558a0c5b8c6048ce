"""A run of the forecast task: its fair test, its page, and how runs are ranked."""

from replications.benchmark.contests import Contest
from replications.benchmark.run import Run
from replications.benchmark.tasks.evaluation import FAIR, Evaluation, evaluate
from replications.benchmark.tasks.forecast import page
from replications.benchmark.tasks.forecast.adapters import suits
from replications.benchmark.tasks.forecast.problem import KIND, ForecastProblem, problem
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.benchmark.tasks.report.article import article
from replications.common.article import Article

__all__ = ["CONTESTS", "compute", "problem", "suits", "write_up"]


def compute(run: Run[ForecastSettings]) -> tuple[ForecastProblem, Evaluation]:
    posed = problem(run.data, run.settings)
    return posed, evaluate(posed, run)


def write_up(run: Run[ForecastSettings], results: tuple[ForecastProblem, Evaluation]) -> Article:
    posed, found = results
    return article(run, found, own=page.sections(posed, found))


CONTESTS = (
    Contest(
        FAIR,
        "Fair test",
        KIND,
        (
            "sensors",
            "training_cases",
            "unit_name",
            "probe",
            "most_left_out",
            "width",
            "difference",
        ),
    ),
)

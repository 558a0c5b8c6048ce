"""The forecast task, as the suite sees it."""

from replications.benchmark.contests import Contest
from replications.benchmark.datasets.catalogue import sets_for
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.benchmark.tasks.evaluation import FAIR, Evaluation, evaluate
from replications.benchmark.tasks.forecast import page
from replications.benchmark.tasks.forecast.adapters import suits
from replications.benchmark.tasks.forecast.calibration import CALIBRATION
from replications.benchmark.tasks.forecast.predict import PREDICTOR
from replications.benchmark.tasks.forecast.problem import KIND, ForecastProblem, problem
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.benchmark.tasks.layout import SERIES, UNITS
from replications.benchmark.tasks.report.article import article
from replications.common.article import Article
from synthetic import forecast as generator

__all__ = ["TASK", "problem", "suits"]


def _compute(run: Run[ForecastSettings]) -> tuple[ForecastProblem, Evaluation]:
    posed = problem(run.data, run.settings)
    return posed, evaluate(posed, run)


def _report(run: Run[ForecastSettings], results: tuple[ForecastProblem, Evaluation]) -> Article:
    posed, found = results
    return article(run, found, own=page.sections(posed, found))


TASK = Study(
    name="forecast",
    title="Forecasts of a unit's series",
    settings=ForecastSettings,
    baselines=("last", "window_mean", "recent_mean", "seasonal_naive"),
    schemas=(SERIES, UNITS),
    public_data=sets_for("forecast"),
    check=lambda data, settings: problem(data, settings).notes,
    compute=_compute,
    report=_report,
    contests=(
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
    ),
    predictor=PREDICTOR,
    generate=generator.generate,
    generator_notes=generator.NOTES,
    calibration=CALIBRATION,
)

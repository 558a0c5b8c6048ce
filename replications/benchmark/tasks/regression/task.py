"""The regression task, as the suite sees it."""

from dataclasses import replace
from typing import Any

from replications.benchmark.contests import Contest
from replications.benchmark.datasets.catalogue import sets_for
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.benchmark.tasks.evaluation import FAIR, Evaluation, evaluate
from replications.benchmark.tasks.regression.calibration import CALIBRATION
from replications.benchmark.tasks.regression.predict import PREDICTOR
from replications.benchmark.tasks.regression.problem import KIND, problem
from replications.benchmark.tasks.regression.report import report
from replications.benchmark.tasks.regression.rivals import LeastSquares
from replications.benchmark.tasks.regression.table import TABLE, RegressionSettings
from replications.common.methods import accepts, is_classifier
from synthetic import regression as generator


def suits(method: Any) -> bool:
    return all(accepts(method, part) for part in ("fit(X, y)", "predict(X)")) and not is_classifier(
        method
    )


def compute(run: Run[RegressionSettings]) -> Evaluation:
    """Least squares runs whatever `only` says, since it is what a method must improve on."""
    methods = {**run.methods, "ols": run.methods.get("ols", LeastSquares())}
    return evaluate(problem(run.data, run.settings), replace(run, methods=methods))


TASK = Study(
    name="regression",
    title="Predicting a reading from its conditions",
    settings=RegressionSettings,
    engines={
        "original": "H2O, for the paper's algorithms",
        "fast": "scikit-learn, LightGBM and Numba",
    },
    baselines=("mean",),
    schemas=(TABLE,),
    public_data=sets_for("regression"),
    check=lambda data, settings: list(problem(data, settings).notes),
    compute=compute,
    report=report,
    contests=(
        Contest(
            FAIR,
            "Fair test",
            KIND,
            method_settings=(
                "inputs",
                "candidates",
                "unit_name",
                "width",
                "difference",
                "probe",
                "most_left_out",
            ),
        ),
    ),
    predictor=PREDICTOR,
    generate=generator.generate,
    generator_notes=generator.NOTES,
    calibration=CALIBRATION,
)

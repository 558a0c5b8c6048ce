"""A run of the regression task: its fair test, its page, and how runs are ranked."""

from dataclasses import replace
from typing import Any

from replications.benchmark.contests import Contest
from replications.benchmark.run import Run
from replications.benchmark.tasks.evaluation import FAIR, Evaluation, evaluate
from replications.benchmark.tasks.regression.problem import KIND, problem
from replications.benchmark.tasks.regression.rivals import LeastSquares
from replications.benchmark.tasks.regression.table import RegressionSettings
from replications.common.methods import accepts, is_classifier


def suits(method: Any) -> bool:
    return all(accepts(method, part) for part in ("fit(X, y)", "predict(X)")) and not is_classifier(
        method
    )


def compute(run: Run[RegressionSettings]) -> Evaluation:
    """Least squares runs whatever `only` says, since it is what a method must improve on."""
    methods = {**run.methods, "ols": run.methods.get("ols", LeastSquares())}
    return evaluate(problem(run.data, run.settings), replace(run, methods=methods))


CONTESTS = (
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
)

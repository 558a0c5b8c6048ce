"""The regression task, as the suite sees it."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.contests import Contest
from replications.benchmark.datasets.catalogue import sets_for
from replications.benchmark.numbers import predict as shared
from replications.benchmark.prediction import Prediction, Predictor, in_this_process
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.benchmark.tasks import columns
from replications.benchmark.tasks.evaluation import FAIR, Evaluation, evaluate, method_named
from replications.benchmark.tasks.regression.calibration import CALIBRATION
from replications.benchmark.tasks.regression.fitting import fit
from replications.benchmark.tasks.regression.problem import KIND, problem
from replications.benchmark.tasks.regression.report import report
from replications.benchmark.tasks.regression.rivals import LeastSquares
from replications.benchmark.tasks.regression.table import TABLE, RegressionSettings
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER, accepts, is_classifier
from replications.common.safeguards.look_ahead import held_out_answer
from replications.common.seeds import derive_seed
from synthetic import regression as generator

_WRITTEN = ("row", "target", "prediction", "low", "high", "reason")


def suits(method: Any) -> bool:
    return all(accepts(method, part) for part in ("fit(X, y)", "predict(X)")) and not is_classifier(
        method
    )


def compute(run: Run[RegressionSettings]) -> Evaluation:
    """Least squares runs whatever `only` says, since it is what a method must improve on."""
    methods = {**run.methods, "ols": run.methods.get("ols", LeastSquares())}
    return evaluate(problem(run.data, run.settings), replace(run, methods=methods))


def predict(run: Run[RegressionSettings], new: Data, name: str) -> Prediction:
    test = problem(run.data, run.settings)
    method = method_named(name, test, run)
    rows, table, file = test.rows, new.tables["table"], new.file("table")
    coded = rows.coding.apply(table, file)
    X = shared.complete(coded, list(coded), file)
    methods = {**test.baselines, name: method}
    held_out = pd.concat(test.held_out(methods, run), ignore_index=True)
    prediction.refuse_failure(run.runner.failures, name)

    training = rows.X.reset_index(drop=True), rows.y.to_numpy(), rows.effects.to_numpy(dtype=str)
    fitted = in_this_process(
        "All rows", name, partial(fit, method, *training, derive_seed(run.seed, "fit"))
    )
    said = pd.Series(
        in_this_process("New rows", name, partial(held_out_answer, fitted, "predict", X)), X.index
    )
    measured = [name for name, levels in rows.coding.levels.items() if levels is None]
    model = shared.Model.of(
        fitted, test.kind, held_out, name, test.baselines, targets=rows.y, inputs=rows.X[measured]
    )
    labels = [
        name for name in dict.fromkeys(["unit", "group", *rows.effects, "time"]) if name in table
    ]
    given = table[labels].assign(**{n: table[columns.find(n, table)] for n in test.inputs})
    if taken := [name for name in given if name in _WRITTEN]:
        raise UserError(f"The predictions have a column {taken[0]} of their own. Rename yours.")
    words = shared.Words(
        lambda name: getattr(methods[name], "label", name), f"values of {rows.target}"
    )
    found = shared.regression({rows.target: model}, given, {rows.target: said}, words, test.notes)
    panel = shared.panel(found.rows, rows.target, "row", joined=False, x_label="Row of the input")
    return found._replace(
        summary=[
            f"{rows.target} is predicted for {len(X):,} of {len(table):,} rows.",
            *found.summary,
        ],
        panels={"All rows": [panel]},
        caption="The predictions, with their 95 % intervals.",
    )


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
    predictor=Predictor((TABLE,), (CHALLENGER, "ols"), predict),
    generate=generator.generate,
    generator_notes=generator.NOTES,
    calibration=CALIBRATION,
)

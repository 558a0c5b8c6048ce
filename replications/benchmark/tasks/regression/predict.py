"""The target for new rows, from a method that the fair test has measured on the training data."""

from functools import partial
from typing import NamedTuple

import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.numbers import predict as shared
from replications.benchmark.prediction import About, Prediction, Predictor, in_this_process
from replications.benchmark.run import Run
from replications.benchmark.tasks import columns
from replications.benchmark.tasks.evaluation import method_named
from replications.benchmark.tasks.regression import fitting
from replications.benchmark.tasks.regression.problem import problem
from replications.benchmark.tasks.regression.table import TABLE, RegressionSettings
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER
from replications.common.report.words import listed
from replications.common.safeguards.look_ahead import held_out_answer
from replications.common.seeds import derive_seed

_WRITTEN = ("row", "target", "prediction", "low", "high", "reason")


class Fitted(NamedTuple):
    model: shared.Model
    coding: columns.Coding
    target: str
    inputs: list[str]
    effects: list[str]
    """The columns that name what rows share, which the predictions repeat."""
    labels: dict[str, str]
    """Of the methods."""
    notes: list[str]


def fit(run: Run[RegressionSettings], name: str) -> Fitted:
    test = problem(run.data, run.settings)
    rows, method = test.rows, method_named(name, test, run)
    methods = {**test.baselines, name: method}
    held_out = pd.concat(test.held_out(methods, run), ignore_index=True)
    prediction.refuse_failure(run.runner.failures, name)
    training = rows.X.reset_index(drop=True), rows.y.to_numpy(), rows.effects.to_numpy(dtype=str)
    work = partial(fitting.fit, method, *training, derive_seed(run.seed, "fit"))
    fitted = in_this_process("All rows", name, work)
    measured = [name for name, levels in rows.coding.levels.items() if levels is None]
    model = shared.Model.of(
        fitted, test.kind, held_out, name, test.baselines, targets=rows.y, inputs=rows.X[measured]
    )
    labels = {key: getattr(one, "label", key) for key, one in methods.items()}
    named = list(test.inputs), list(rows.effects)
    return Fitted(model, rows.coding, rows.target, *named, labels, list(test.notes))


def apply(fitted: Fitted, new: Data) -> Prediction:
    model, target, table, file = fitted.model, fitted.target, new.tables["table"], new.file("table")
    coded = fitted.coding.apply(table, file)
    X = shared.complete(coded, list(coded), file)
    work = partial(held_out_answer, model.fitted, "predict", X)
    said = pd.Series(in_this_process("New rows", model.measured.method, work), X.index)
    labels = [n for n in dict.fromkeys(["unit", "group", *fitted.effects, "time"]) if n in table]
    given = table[labels].assign(**{n: table[columns.find(n, table)] for n in fitted.inputs})
    if taken := [name for name in given if name in _WRITTEN]:
        raise UserError(f"The predictions have a column {taken[0]} of their own. Rename yours.")
    found = shared.regression({target: model}, given, {target: said}, _words(fitted), fitted.notes)
    panel = shared.panel(found.rows, target, "row", joined=False, x_label="Row of the input")
    return found._replace(
        summary=[f"{target} is predicted for {len(X):,} of {len(table):,} rows.", *found.summary],
        panels={"All rows": [panel]},
        caption="The predictions, with their 95 % intervals.",
    )


def about(fitted: Fitted) -> About:
    needs = [f"Each row needs {listed(fitted.inputs)}."]
    return shared.about({fitted.target: fitted.model}, _words(fitted), needs, fitted.notes)


def _words(fitted: Fitted) -> shared.Words:
    return shared.Words(fitted.labels.__getitem__, f"values of {fitted.target}")


PREDICTOR = Predictor((TABLE,), (CHALLENGER, "ols"), fit, apply, about)

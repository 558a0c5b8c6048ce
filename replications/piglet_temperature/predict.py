"""Temperatures for new conditions, with intervals from the fair test's errors."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from replications.benchmark import prediction
from replications.benchmark.numbers import predict as numbers
from replications.benchmark.numbers.measures import Errors
from replications.benchmark.numbers.predict import Model, Words
from replications.benchmark.prediction import About, Panel, Prediction, Predictor
from replications.benchmark.run import Run
from replications.common.article import Table
from replications.common.data import Data
from replications.common.folds import group_folds
from replications.common.methods import CHALLENGER, SELECTED, set_apart
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng
from replications.common.tables.schema import Schema
from replications.learners.h2o.server import require_java
from replications.learners.plain import plain
from replications.learners.validation import Problem
from replications.piglet_temperature.data import INPUTS, SCHEMAS, TARGETS, VARIABLES, testable_rows
from replications.piglet_temperature.leak_free import (
    KIND,
    HeldOutGroups,
    answers,
    fit_as_given,
    inputs,
)
from replications.piglet_temperature.report.labels import method_label, short_name
from replications.piglet_temperature.search import (
    Checked,
    best_of,
    check_methods,
    on_equal_terms,
    search,
)
from replications.piglet_temperature.settings import PigletSettings

_NAIVE = ["mean", "stratum_mean"]
_WORDS = Words(method_label, "temperatures", "one reading of one piglet", "°C", digits=2)
_ON_H2O = (SELECTED, "glm", "rf", "gbm", "dnn")
_LABELS = ["pen", "piglet", "day"]
INPUT = (
    Schema(
        SCHEMAS[0].name,
        tuple(
            replace(column, blanks=True)
            for column in SCHEMAS[0].columns
            if column.name in INPUTS + _LABELS
        ),
    ),
)


class Chosen(NamedTuple):
    name: str
    regressor: Any


class Fitted(NamedTuple):
    name: str
    by_target: dict[str, Model]
    notes: list[str]


def fit(run: Run[PigletSettings], name: str) -> Fitted:
    if run.engine == "original" and name in _ON_H2O:
        require_java()
    check_methods(run.methods)
    training, notes = testable_rows(run.data)
    return Fitted(name, _models(run, training, name), notes)


def _models(run: Run[PigletSettings], training: pd.DataFrame, name: str) -> dict[str, Model]:
    """Under `selected`, each target takes the method that validates best, as in the fair test."""
    test = HeldOutGroups(training, run.settings)
    methods = {name: run.methods[name]} if name == CHALLENGER else set_apart(run.methods)[0]
    fair = pd.concat(test.held_out(methods, run))
    if name == CHALLENGER:
        prediction.refuse_failure(run.runner.failures, name)
        fits = {t: partial(fit_as_given, methods[name], training, t, run.seed) for t in TARGETS}
        tasks = {target: Task(work, method=name) for target, work in fits.items()}
    else:
        tasks = _search_all_rows(test, methods, run)
    models = {}
    for target, regressor in prediction.final_fits("The final fit", tasks, run).items():
        rows = fair[fair["task"] == target]
        own = rows[rows["method"] == name]
        # New rows are of another pen and another day, so the harder test counts.
        way = max(test.ways, key=lambda way: Errors(own[own["protocol"] == way]).squared.sum())
        models[target] = Model.of(
            Chosen(str(tasks[target].method), regressor),
            replace(KIND, units=test.ways[way][0]),
            rows[rows["protocol"] == way],
            name,
            _NAIVE,
            targets=training[target],
            inputs=training[INPUTS],
        )
    return models


def _search_all_rows(test: HeldOutGroups, methods: Mapping[str, Any], run: Run) -> dict[str, Task]:
    """The fair test's inner search once more, and for each target the fit of its winner."""
    (_, groups), X = next(iter(test.ways.values())), inputs(test.rows)
    folds = group_folds(groups, test.settings.folds, derive_rng(run.seed, "folds", "predict"))
    problems = {target: [Problem(X, test.rows[target].to_numpy(), folds)] for target in TARGETS}
    budget = dict(test.settings.fair_test.candidates)
    winners = search("Search on all rows", problems, methods, budget, run.seed, run.runner)
    winners = on_equal_terms("Search on all rows", winners, problems, run.runner)
    tasks = {}
    for target, (problem,) in problems.items():
        name = best_of(winners, target)
        work = partial(_fit_winner, winners[target, name][0].learner, X, problem.y)
        tasks[target] = Task(work, method=name)
    return tasks


def _fit_winner(learner: Any, X: np.ndarray, y: np.ndarray) -> Any:
    fitted = clone(learner).fit(X, y)
    return fitted.model_ if isinstance(fitted, Checked) else plain(fitted)


def apply(fitted: Fitted, new: Data) -> Prediction:
    (name, models, notes), given = fitted, new.tables["piglets"]
    cases = numbers.complete(given, INPUTS, new.file("piglets"))
    tasks = {
        target: Task(partial(answers, model.fitted.regressor, inputs(cases)), method=name)
        for target, model in models.items()
    }
    said = {t: pd.Series(x, cases.index) for t, x in Runner().run_method("New rows", tasks).items()}
    found = numbers.regression(models, given, said, _WORDS, notes)
    return found._replace(
        summary=[f"Three temperatures for each of {len(cases):,} input rows.", *found.summary],
        errors=[_errors(models)],
        panels=_panels(found.rows),
        caption="Predicted temperatures and their 95 % intervals, by the hour of the day.",
    )


def about(fitted: Fitted) -> About:
    told = numbers.about(fitted.by_target, _WORDS, [], fitted.notes)
    return told._replace(error=[*told.error[:-1], _errors(fitted.by_target)])


def _errors(models: Mapping[str, Model]) -> Table:
    rows = [
        {
            "Temperature": short_name(target),
            "Model": method_label(model.fitted.name),
            "Held out": model.measured.kind.units,
            "RMSE (°C)": model.measured.error(),
            "RMSE of the training mean (°C)": model.measured.error("mean"),
            "Interval (± °C)": model.interval.width,
            "Its coverage": model.interval.coverage,
        }
        for target, model in models.items()
    ]
    caption = (
        "The fair test on held-out pens or days, whichever has the larger error, with 95 % "
        "intervals. Coverage is measured on each, with the width taken from the others."
    )
    return Table("measured_error", caption, pd.DataFrame(rows), digits=2)


def _panels(rows: pd.DataFrame) -> dict[str, list[Panel]]:
    pens = "Pen " + rows["pen"].fillna("not given") if "pen" in rows else ["All rows"] * len(rows)
    labels = {target: f"{short_name(target)} ({VARIABLES[target].unit})" for target in TARGETS}
    return {
        str(title): [
            numbers.panel(own[own["target"] == target], label, "hour", joined=False, x_label="Hour")
            for target, label in labels.items()
        ]
        for title, own in rows.groupby(np.asarray(pens), sort=False)
    }


PREDICTOR = Predictor(INPUT, (CHALLENGER, SELECTED), fit, apply, about, on_h2o=_ON_H2O)

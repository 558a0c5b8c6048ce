"""Temperatures for new conditions, with intervals from the fair test's errors."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.prediction import FLAG, Panel, Prediction, Predictor
from replications.benchmark.run import Run
from replications.common import paired
from replications.common.article import Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.folds import group_folds
from replications.common.methods import CHALLENGER, SELECTED, refuse_taken, set_apart
from replications.common.report.words import some_of
from replications.common.running.tasks import Task
from replications.common.safeguards import bounds
from replications.common.seeds import derive_rng
from replications.common.tables.schema import Schema
from replications.learners.h2o.server import require_java
from replications.learners.validation import Problem
from replications.piglet_temperature import challenge, grouped, leak_free
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.check import testable_rows
from replications.piglet_temperature.data import INPUTS, SCHEMAS, TARGETS
from replications.piglet_temperature.report.labels import VARIABLES, method_label, short_name
from replications.piglet_temperature.search import check_methods, on_equal_terms, search
from replications.piglet_temperature.settings import PigletSettings

DEFAULTS = (CHALLENGER, SELECTED)
_NAIVE = ["mean", "stratum_mean"]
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


def predict(run: Run[PigletSettings], new: Data, name: str) -> Prediction:
    """Under `selected`, each target takes the method that validates best, as in the fair test."""
    if run.engine == "original":
        require_java()
    check_methods(run.methods)
    training, notes = testable_rows(run.data)
    given = new.tables["piglets"]
    complete = given[INPUTS].notna().all(axis=1)
    if not complete.any():
        raise UserError(f"{new.file('piglets')}: no row has all of {', '.join(INPUTS)}.")
    ways = leak_free.groupings(training)
    X = given.loc[complete, INPUTS].to_numpy(dtype=float)
    fit = _challenger if name == CHALLENGER else _searched
    held_out, chosen, predicted = fit(run, training, X)

    outside = pd.DataFrame({c: prediction.outside(given[c], training[c]) for c in INPUTS})
    reason = prediction.reasons(*((given[c].isna(), f"no reading of {c}") for c in INPUTS))
    parts, errors, unskilled = [], list[dict[str, Any]](), list[str]()
    for target in TARGETS:
        truth = training[target].to_numpy()
        # New rows are of another pen and another day, so the harder test counts.
        way = max(ways, key=lambda way: ((held_out[way][target][name] - truth) ** 2).sum())
        (noun, groups), said = ways[way], held_out[way][target]
        misses = (said[name] - truth).abs()
        bound, metrics = bounds.error_bound(misses), leak_free.measure(truth, said, groups)
        unskilled += _against_naive(name, target, said, training, groups)
        values = pd.Series(predicted[target], given.index[complete]).reindex(given.index)
        results = {"target": target, "prediction": values, "low": values - bound}
        results |= {"high": values + bound, "reason": reason, FLAG: outside.any(axis=1).to_numpy()}
        parts.append(given.assign(**results, fair_rmse=metrics[name]["rmse"].value))
        errors.append(
            {
                "Temperature": short_name(target),
                "Model": method_label(chosen[target]),
                "Held out": noun,
                "RMSE (°C)": metrics[name]["rmse"],
                "RMSE of the training mean (°C)": metrics["mean"]["rmse"],
                "Interval (± °C)": bound,
                "Its coverage": bounds.held_out_coverage(misses.to_numpy(), groups),
            }
        )
    rows = pd.concat(parts).sort_index(kind="stable").rename_axis("row").reset_index()
    rmses = [
        f"{e['RMSE (°C)'].text()} °C for {target} (new {e['Held out']})"
        for e, target in zip(errors, TARGETS, strict=True)
    ]
    summary = [
        f"Three temperatures for each of {complete.sum():,} input rows.",
        f"In the fair test, the RMSE was {'; '.join(rmses)}.",
    ]
    counts = ", ".join(f"{column} in {count:,}" for column, count in outside.sum().items())
    return Prediction(
        method_label(name),
        rows,
        [*_unscored(given.index[~complete], len(given)), *unskilled],
        summary,
        [
            Table(
                "measured_error",
                "The fair test on held-out pens or days, whichever has the larger error, with 95 % "
                "intervals. Coverage is measured on each, with the width taken from the others.",
                pd.DataFrame(errors),
                digits=2,
            )
        ],
        [
            "row is the row's number in the input. Rows with an empty input have no prediction: "
            f"{(~complete).sum():,}.",
            f"{bounds.RULE} The values seen are the training temperatures.",
            "low and high bound 95 % of the fair test's errors, for one reading of one piglet.",
            f"{FLAG} marks a row with an input outside its training range: {counts} rows. A new "
            "combination of familiar values is not marked.",
            *(f"In training: {note}" for note in notes),
        ],
        _panels(rows),
        "Predicted temperatures and their 95 % intervals, by the hour of the day.",
    )


def _unscored(rows: pd.Index, of: int) -> list[str]:
    told = f"No prediction for {len(rows):,} of {of:,} rows, which lack an input: {some_of(rows)}."
    return [told] * bool(len(rows))


def _against_naive(
    name: str, target: str, held_out: pd.DataFrame, training: pd.DataFrame, groups: np.ndarray
) -> list[str]:
    squares = (held_out.sub(training[target].to_numpy(), axis=0) ** 2).groupby(groups)
    rmses = paired.ratios(squares.sum(), squares.size(), root=True).cross_validated()
    naive = rmses.values[_NAIVE].idxmin()
    return prediction.against_naive(
        f"the prediction of {target}",
        f"the naive baseline “{method_label(naive)}”",
        rmses.difference(naive, name).estimate,
        f"its RMSE is {rmses.values[name]:.2f} °C, against {rmses.values[naive]:.2f}",
    )


class _Fitted(NamedTuple):
    """All by target."""

    held_out: dict[str, dict[str, pd.DataFrame]]
    """By protocol first: the fair test's predictions, a column for each method and baseline."""
    chosen: dict[str, str]
    predicted: dict[str, np.ndarray]


def _searched(run: Run[PigletSettings], training: pd.DataFrame, X: np.ndarray) -> _Fitted:
    """After the fair test, its inner search is run once more, on all rows."""
    methods = set_apart(run.methods)[0]
    refuse_taken(methods, [SELECTED, *BASELINES])
    fair = _fair_test(run, training, methods)
    _, groups = next(iter(leak_free.groupings(training).values()))
    folds = group_folds(groups, run.settings.folds, derive_rng(run.seed, "folds", "predict"))
    inputs = training[INPUTS].to_numpy(dtype=float)
    problems = {target: [Problem(inputs, training[target].to_numpy(), folds)] for target in TARGETS}
    budget = dict(run.settings.fair_test.candidates)
    winners = search("Search on all rows", problems, methods, budget, run.seed, run.runner)
    winners = on_equal_terms("Search on all rows", winners, problems, run.runner)
    chosen, tasks = {}, {}
    for target, (problem,) in problems.items():
        errors = {name: winners[target, name][0].cv_mse for name in methods}
        chosen[target] = min(errors, key=errors.__getitem__)
        learner = winners[target, chosen[target]][0].learner
        tasks[target] = Task(partial(leak_free.fit_and_predict, learner, problem, X))
    return _Fitted(fair, chosen, run.runner.run_method("New rows", tasks))


def _challenger(run: Run[PigletSettings], training: pd.DataFrame, X: np.ndarray) -> _Fitted:
    challenger = run.methods[CHALLENGER]
    said = challenge.hold_out(training, challenger, run.settings, run.seed, run.runner)
    prediction.refuse_failure(run.runner.failures, CHALLENGER)
    held_out = {
        way: {t: others[t].assign(**{CHALLENGER: said[way][t]["mean"]}) for t in TARGETS}
        for way, others in _fair_test(run, training, {}).items()
    }
    tasks = {
        t: Task(partial(_apply_grouped, challenger, training, t, run.seed, X)) for t in TARGETS
    }
    predicted = run.runner.run_method("New rows", tasks)
    return _Fitted(held_out, dict.fromkeys(TARGETS, CHALLENGER), predicted)


def _fair_test(
    run: Run[PigletSettings], rows: pd.DataFrame, methods: Mapping[str, Any]
) -> dict[str, dict[str, pd.DataFrame]]:
    fair = leak_free.fair_test(rows, methods, run.settings, run.seed, run.runner)
    return {way: held_out.predictions for way, held_out in fair.items()}


def _apply_grouped(
    challenger: Any, rows: pd.DataFrame, target: str, seed: int, X: np.ndarray
) -> np.ndarray:
    return leak_free.near_training(
        grouped.fit(challenger, rows, target, seed), rows[target].to_numpy(), X
    )


def _panels(rows: pd.DataFrame) -> dict[str, list[Panel]]:
    pens = "Pen " + rows["pen"].fillna("not given") if "pen" in rows else ["All rows"] * len(rows)
    return {
        str(title): [
            Panel(
                f"{short_name(str(target))} ({VARIABLES[str(target)].unit})",
                of_target["hour"].to_numpy(),
                of_target["prediction"].to_numpy(),
                of_target["low"].to_numpy(),
                of_target["high"].to_numpy(),
                joined=False,
                x_label="Hour",
            )
            for target, of_target in own.groupby("target", sort=False)
        ]
        for title, own in rows.groupby(np.asarray(pens), sort=False)
    }


PREDICTOR = Predictor(INPUT, DEFAULTS, predict)

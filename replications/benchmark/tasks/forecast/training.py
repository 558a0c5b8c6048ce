"""Fits a forecaster for `predict`, and measures it with the fair test."""

from functools import partial

import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.numbers import predict as numbers
from replications.benchmark.prediction import in_this_process
from replications.benchmark.run import Run
from replications.benchmark.tasks.evaluation import method_named
from replications.benchmark.tasks.forecast import model, split
from replications.benchmark.tasks.forecast.adapters import as_forecaster
from replications.benchmark.tasks.forecast.predict import Fitted
from replications.benchmark.tasks.forecast.problem import problem
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.common.seeds import derive_seed


def train(run: Run[ForecastSettings], name: str) -> Fitted:
    task = problem(run.data, run.settings)
    method = method_named(name, task, run)
    methods, series = {**task.baselines, name: method}, task.grid.series
    held_out = list(task.held_out(methods, run))
    prediction.refuse_failure(run.runner.failures, name)
    fair = pd.concat(held_out, ignore_index=True)
    scores = task.kind.scores(held_out[-1]).dropna(subset="horizon")
    whole = split.whole_block(task.grid, run.settings)
    cases = task.grid.cases(whole.training, whole.known_before)
    work = partial(model.fit, as_forecaster(name, method), cases, derive_seed(run.seed, "predict"))
    return Fitted(
        in_this_process("Final fit", name, work),
        series.layout,
        series.own,
        series.limits,
        task.grid.lengths,
        task.grid.slack,
        numbers.Measured.of(task.kind, fair, name, task.baselines),
        scores.pivot(index="horizon", columns="metric", values="value"),
        task.noun,
        {key: getattr(one, "label", key) for key, one in methods.items()},
        task.notes,
    )

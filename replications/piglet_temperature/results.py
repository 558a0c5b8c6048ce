"""Every fit and score of a run, as plain data."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.numbers.measures import RMSE
from replications.benchmark.run import Run
from replications.benchmark.scores import PREDICTION_COLUMNS, Score, estimates_in, score_table
from replications.common.intervals import Estimate
from replications.common.methods import CHALLENGER, SELECTED, refuse_taken, set_apart
from replications.common.over_seeds import SEED_NUMBER
from replications.learners.h2o.server import require_java
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.data import complete_rows
from replications.piglet_temperature.leak_free import KIND, HeldOutGroups, prediction_rows
from replications.piglet_temperature.protocol import (
    Evaluation,
    Fit,
    Key,
    all_readings,
    errors_of,
    evaluate,
)
from replications.piglet_temperature.search import check_methods
from replications.piglet_temperature.settings import PigletSettings


class HeldOut(NamedTuple):
    """The fair test under one way of holding rows out."""

    noun: str
    seeds: int
    predictions: dict[str, pd.DataFrame]
    """By target."""
    metrics: dict[str, dict[str, dict[str, Estimate]]]
    """By target, method and metric: the mean over seeds. The challenger is not among them."""
    choices: dict[str, list[str]]
    """By target, the method that each fold's training part chose, under each seed."""


class Results(NamedTuple):
    rows: pd.DataFrame
    readings: pd.DataFrame
    notes: list[str]
    evaluation: Evaluation
    fair: dict[str, HeldOut]
    """By protocol."""
    doubts: list[str]
    scores: pd.DataFrame
    predictions: pd.DataFrame


def compute(run: Run[PigletSettings]) -> Results:
    if run.engine == "original":
        require_java()
    check_methods(run.methods)
    methods = set_apart(run.methods)[0]
    refuse_taken(methods, [SELECTED, *BASELINES, *(f"{name}_table3" for name in methods)])
    rows, notes = complete_rows(run.data)
    readings = all_readings(run.data.tables["piglets"], rows)
    evaluation = evaluate(rows, readings, methods, run.settings, run.seed, run.runner)
    test = HeldOutGroups(rows, run.settings, run.settings.fair_test.seeds)
    published = _published_predictions(test, evaluation)
    predictions = pd.concat([*published, *test.held_out(run.methods, run)], ignore_index=True)
    scores = score_table(_published_scores(evaluation))
    if test.ways:
        scores = pd.concat([scores, _fair_scores(predictions)], ignore_index=True)
    fair = {way: _held_out(test, way, predictions, scores, run.seed) for way in test.ways}
    stored = predictions[[*PREDICTION_COLUMNS, "row", SEED_NUMBER]]
    return Results(rows, readings, notes, evaluation, fair, test.doubts(run), scores, stored)


def _published_fits(evaluation: Evaluation) -> dict[Key, list[Fit]]:
    single = {key: [fit] for key, fit in (evaluation.searched | evaluation.baselines).items()}
    return single | {(t, f"{m}_table3"): fits for (t, m), fits in evaluation.refits.items()}


def _published_scores(evaluation: Evaluation) -> Iterator[Score]:
    """A refit's score is its mean over seeds. One split of dependent rows gives no interval."""
    for (target, method), winner in evaluation.winners.items():
        yield Score("paper", target, method, "cv_mse", Estimate(winner.cv_mse))
    for (target, method), fits in _published_fits(evaluation).items():
        for metric, value in errors_of(fits).mean().dropna().items():
            yield Score("paper", target, method, metric, Estimate(value))


def _published_predictions(test: HeldOutGroups, evaluation: Evaluation) -> Iterator[pd.DataFrame]:
    """Of the test rows. Refits give their first seed."""
    pens = test.ways["leak_free"][1] if "leak_free" in test.ways else "all"
    for key, (fit, *_) in _published_fits(evaluation).items():
        rows = prediction_rows(test.rows, ("paper", *key), pens, {"prediction": fit.rows})
        yield rows[evaluation.is_test]


def _fair_scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """Coverage comes last, and a single group's row has no count."""
    scores = KIND.scores(predictions[predictions["protocol"] != "paper"])
    scores["n"] = scores["n"].where(scores["unit"] == "all")
    return scores.sort_values("metric", key=lambda metric: metric == "coverage", kind="stable")


def _held_out(
    test: HeldOutGroups, protocol: str, predictions: pd.DataFrame, scores: pd.DataFrame, seed: int
) -> HeldOut:
    own = predictions[predictions["protocol"] == protocol]
    by_target = {target: own[own["task"] == target] for target in test.targets}
    firsts = [fold.held.argmax() for fold in test.folds(seed) if fold.protocol == protocol]
    choices = {}
    for target, rows in by_target.items():
        if len(chosen := rows[rows["method"] == SELECTED]):
            by_seed = chosen["chosen"].to_numpy().reshape(-1, len(test.rows))[:, firsts]
            choices[target] = by_seed.ravel().tolist() * (test.seeds // len(by_seed))
    metrics = estimates_in(scores[scores["method"] != CHALLENGER], protocol)
    return HeldOut(test.ways[protocol][0], test.seeds, by_target, metrics, choices)


_SEARCH = (
    *("candidates", "folds", "random_inputs", "refit_seeds", "splits"),
    *("fair_test.candidates", "fair_test.seeds"),
)
_PENS = replace(KIND, measures=(replace(RMSE, label="RMSE (°C)"), KIND.measure("skill")))
_BY_PEN = Contest(
    "leak_free",
    "Fair test by pen",
    _PENS,
    method_settings=(*_SEARCH, "test_share"),
    caveat="Where the data name no pens, lamp levels stand in for them.",
)
CONTESTS = (
    _BY_PEN,
    replace(
        _BY_PEN,
        protocol="leak_free_days",
        title="Fair test by day",
        kind=replace(_PENS, units="days"),
        caveat="",
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(Metric("test_mse", "test MSE (°C²)"), "mean"),
        method_settings=(*_SEARCH, "fair_test"),
        seed_picks_cases=True,
        caveat="Training and test rows share piglets, pens and days.",
    ),
)

"""Calls a study's `predict` on generated data, without files."""

from functools import cache

import pytest

from replications.benchmark.run import Run
from replications.common.data import Data
from replications.common.running.cache import Cache, cache_folder
from replications.common.running.tasks import Runner
from replications.suite.catalogue import build_methods, load_study
from replications.suite.config import compose, options
from replications.suite.sources import load_data

# A cheap method, the key of a row, the predicted columns, and the input that is measured.
STUDIES = {
    "calving": ("poisson_hmm", ["cow", "time"], ["probability", "alarm"], "posture_changes"),
    "herd_productivity": (
        "network",
        ["herd", "trait", "quarter"],
        ["forecast", "low", "high"],
        "daily_gain",
    ),
    "pig_activity": ("lr", ["animal", "time"], ["forecast", "low", "high"], "x"),
    "piglet_temperature": ("glm", ["row", "target"], ["prediction", "low", "high"], "air_temp"),
    "tail_biting": ("logistic", ["pen", "date"], ["probability", "alarm"], "water_flow"),
}
SCIKIT_LEARN = {"calving": "LogisticRegression", "tail_biting": "RidgeClassifier"}
every_study = pytest.mark.parametrize("study", options("study"))


def hook(study):
    return load_study(study).predictor


@cache
def generated(study, seed=0):
    return load_data(
        load_study(study), compose([f"study={study}", "profile=smoke", f"seed={seed}"])
    )


def as_input(study, tables):
    """Without the outcome's tables and columns."""
    return {
        schema.name: tables[schema.name].filter([column.name for column in schema.columns])
        for schema in hook(study).input
    }


@cache
def configured(study, *words):
    config = compose([f"study={study}", "profile=smoke", *words])
    keys = {key: value for key, value in config.study.items() if key != "name"}
    return load_study(study).settings(**keys), build_methods(config)


def start(study, *words):
    runner = Runner(cache=Cache(cache_folder()))
    return Run(generated(study), *configured(study, *words), "fast", 0, runner)


@cache
def fitted(study, method, *words):
    run = start(study, *[f"only=[{method}]"] * (method != "selected"), *words)
    return hook(study).fit(run, method)


def apply(study, tables, method=None, *words):
    model = fitted(study, method or hook(study).defaults[0], *words)
    return hook(study).apply(model, Data(as_input(study, tables)))


def few_units(study, seed=1):
    """New data of three animals, pens or herds."""
    tables = generated(study, seed).tables
    unit = "pen" if study == "piglet_temperature" else STUDIES[study][1][0]
    names = next(iter(tables.values()))[unit].unique()[:3]
    return {name: table[table[unit].isin(names)] for name, table in tables.items()}, unit

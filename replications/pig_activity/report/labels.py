"""Names for readers, shared by the tables, figures and text, and the way to the longer prose."""

import math
from collections.abc import Sequence
from functools import partial

from replications.benchmark.contests import Names
from replications.common.report import prose, words
from replications.pig_activity.series import STEPS_PER_HOUR

PAPER_METHODS = {
    "lr": "LR",
    "knn": "KNN",
    "lstm": "LSTM",
    "rf": "RF",
    "gp": "GP",
    "gboost": "GBoost",
    "lightgb": "LightGB",
    "ensemble": "Ensemble",
}
_BASELINES = {
    "mean": "Training mean",
    "median": "Training median",
    "persistence": "Persistence",
    "window_mean": "Window mean",
    "yesterday": "Same time yesterday",
    "time_of_day": "Time of day",
}
PROTOCOLS = {"paper": "As published", "leak_free": "Fair test", "shuffled": "Shuffled (leaks)"}
SPELT_OUT = {
    "lr": "Linear regression",
    "knn": "k-nearest neighbours",
    "lstm": "Long short-term memory network",
    "rf": "Random forest",
    "gp": "Genetic programming",
    "gboost": "Gradient boosting",
    "lightgb": "Gradient boosting with linear leaves",
}
ABBREVIATIONS = {PAPER_METHODS[method]: name for method, name in SPELT_OUT.items()} | {
    "Ensemble": "The paper's proposal: a linear regression on the forecasts of RF, KNN and LightGB",
    "w, h": "The window of past values that a forecast sees, and how far it looks ahead, both in "
    "ten-minute steps. w = 168 is 28 hours",
    "Sum vector": "The measure of activity: the length of the three axes' acceleration",
    "g, file units": "Units of acceleration: gravity, or whatever the data's files use",
    "MRE": "Mean relative error, in per cent",
    "MSE": "Mean squared error",
    "Training mean": "The simplest baseline: always forecast the animal's mean in training",
    "Persistence": "The baseline that repeats the last value",
    "Skill": "The share of the training mean's error that a method removes",
    "Transfer": "Forecasting one animal with another animal's model",
    "ADF": "The augmented Dickey–Fuller test of whether a series is stationary",
    "ACF, PACF": "Autocorrelation and partial autocorrelation",
}


def rounded(value: float) -> str:
    """To three digits, whatever the unit.

    >>> rounded(0.03701), rounded(-24310.7)
    ('0.0370', '−24,311')
    """
    digits = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(digits, 0)}f}".replace("-", "−")


paragraph = partial(prose.paragraph, __package__, rounded=rounded)
paragraphs = partial(prose.paragraphs, __package__)


def method_label(name: str) -> str:
    return (PAPER_METHODS | _BASELINES | {"challenger": "Challenger"}).get(name, name)


def metric_label(metric: str, unit: str) -> str:
    """
    >>> metric_label("mse", "g")
    'MSE (g²)'
    """
    units = {"mre": "%", "mae": unit, "mse": f"{unit}²", "mape": "fraction"}
    return f"{metric.upper()} ({units[metric]})"


def listed(names: Sequence[str]) -> str:
    """
    >>> listed(["lr", "gp", "ridge"])
    'LR, GP and ridge'
    """
    return words.listed(map(method_label, names))


NAMES = Names(
    method_label,
    task=lambda name: f"a history of {int(name[1:]) / STEPS_PER_HOUR:.3g} h",
    paper="ensemble",
    naive=tuple(_BASELINES),
    terms=ABBREVIATIONS,
)

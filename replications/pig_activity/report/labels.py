"""Names for readers, shared by the tables, figures and text, and the way to the longer prose."""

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
)

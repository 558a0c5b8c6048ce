"""Names for readers, and the way to the texts in prose.jinja."""

from functools import partial

from replications.benchmark.contests import Names
from replications.common.report import prose
from replications.piglet_temperature.data import VARIABLES

text = partial(prose.paragraph, "replications.piglet_temperature.report")
texts = partial(prose.paragraphs, "replications.piglet_temperature.report")


_METHODS = {
    "glm": "GLM",
    "rf": "RF",
    "gbm": "GBM",
    "dnn": "DNN",
    "selected": "Chosen in training",
    "challenger": "Challenger",
    "least_squares": "Least squares",
    "stratum_mean": "Stratum mean",
    "mean": "Training mean",
}


def method_label(name: str) -> str:
    return _METHODS.get(name, name)


def short_name(target: str) -> str:
    return VARIABLES[target].name.split()[0]


NAMES = Names(method_label, task=lambda name: VARIABLES[name].name.lower(), paper="selected")

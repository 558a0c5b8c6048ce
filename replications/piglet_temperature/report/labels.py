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
ABBREVIATIONS = {
    "Tr, Ts, Th": "Rectal, skin and hair-coat temperature",
    "Ta, Tg, RH": "Air temperature, black-globe temperature and relative humidity",
    "GLM": "Generalised linear model: here linear regression with an elastic-net penalty",
    "RF": "Random forest",
    "GBM": "Gradient boosting machine",
    "DNN": "Deep neural network",
    "Stratum": "All readings at one hour and one lamp power",
    "Least squares": "Ordinary linear regression on the same four inputs",
    "Chosen in training": "The paper's method in the fair test: its search picks the algorithm and "
    "the settings without seeing the held-out rows",
    "MSE": "Mean squared error",
    "Skill": "The share of a baseline's squared error that a method removes",
    "H2O": "The machine-learning library that the paper uses",
}


def method_label(name: str) -> str:
    method = name.removesuffix("_table3")
    return _METHODS.get(method, method) + " with Table 3's settings" * (method != name)


def short_name(target: str) -> str:
    return VARIABLES[target].name.split()[0]


NAMES = Names(
    method_label,
    task=lambda name: VARIABLES[name].name.lower(),
    paper="selected",
    terms=ABBREVIATIONS,
)

"""Names for readers, and the way to the longer texts of `prose.jinja`."""

from functools import partial

from replications.benchmark.contests import Names
from replications.common.report import prose
from replications.tail_biting.ensemble import FIXED

paragraph = partial(prose.paragraph, __package__)
paragraphs = partial(prose.paragraphs, __package__)

SOURCE_LABELS = {
    "wf": "Water flow",
    "af": "Activation frequency",
    "ptsolid": "Pen temperature, solid",
    "ptslatted": "Pen temperature, slatted",
}
UNITS = {"wf": "√(litres/h)", "af": "√(activations/h)", "ptsolid": "°C", "ptslatted": "°C"}
ABBREVIATIONS = {
    "WF": "Water flow",
    "AF": "Activation frequency: how often the drinkers are started",
    "PTSOLID": "Pen temperature above the solid floor",
    "PTSLATTED": "Pen temperature above the slatted floor",
    "FIXED": "The fixed risk from a pen's treatments (tail, straw, space) and the week. No sensor",
    "WF + AF": "An ensemble: the first sensor's probability, updated by the alarms of the others",
    "UNTIMED": "Alarms that learn from the three days before an event (days −3 to −1)",
    "BEFORE": "Alarms that learn from days −3 and −2",
    "ON": "Alarms that learn from day −1, and so ring on the day of the event",
    "Chosen in training": "The paper's method in the fair test: the ensemble that did best on the "
    "training batches",
    "Rank AUC": "The usual AUC. The paper's AUC covers only the part of the ROC curve that its "
    "thresholds reach, and can be much lower",
    "Random start": "One training of the neural networks from random weights",
    "Quiet time": "Days with no tail biting in the next three, when an alarm is false",
    "Alarm error rate": "The share of alarms that are false",
    "Discount, V": "How fast a sensor's dynamic linear model forgets, and its noise variance",
}
_METHODS = {
    "selected": "Chosen in training",
    "challenger": "Challenger",
    "random": "Random scores",
    "error_limit": "Limit on forecast errors",
    "logistic": "Logistic regression",
}


def is_combination(name: str) -> bool:
    return set(name.split("+")) <= {*SOURCE_LABELS, FIXED}


def method_label(name: str) -> str:
    """
    >>> method_label("wf+af+fixed"), method_label("my_forest")
    ('WF + AF + FIXED', 'my_forest')
    """
    if is_combination(name):
        return name.upper().replace("+", " + ")
    return _METHODS.get(name, name)


NAMES = Names(
    method_label,
    task=lambda name: "alarms by day" if name == "real_life" else f"{name.upper()} alarms by pen",
    paper="selected",
    terms=ABBREVIATIONS,
)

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
)

"""How methods are named on the page, and the way to the texts in prose.jinja."""

from functools import partial

from replications.benchmark.contests import Names
from replications.common.report import prose

text = partial(prose.paragraph, "replications.herd_productivity.report")
texts = partial(prose.paragraphs, "replications.herd_productivity.report")

_LABELS = {
    "network": "Fitted network",
    "network_four_quarters": "Fitted, four quarters",
    "printed_network": "Printed network",
    "four_quarter_mean": "Four-quarter mean",
    "last_quarter": "Last quarter",
    "challenger": "Challenger",
    "line": "Herd's own line",
    "population_mean": "Population mean",
}


def method_label(name: str) -> str:
    return _LABELS.get(name, name)


NAMES = Names(method_label, paper="network")

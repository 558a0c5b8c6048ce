"""How methods are named on the page."""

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

"""Another species' records, in the standard form."""

from pathlib import Path

from replications.benchmark.datasets import agroscope_cattle
from replications.common.data import Tables


def _load(folder: Path) -> Tables:
    table = agroscope_cattle.acceleration(folder)
    return {"acceleration": table.set_axis(table.index + 2)}


AGROSCOPE_CATTLE = agroscope_cattle.DATA.for_study(
    description=f"another species: {agroscope_cattle.DATA.description}",
    load=_load,
    notes=agroscope_cattle.DATA.notes,
)

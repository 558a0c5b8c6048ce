"""Another herd's records, in the standard form."""

from pathlib import Path

from replications.benchmark.datasets import borchers2017
from replications.common.data import Tables


def _load(folder: Path) -> Tables:
    rows = borchers2017.bins(folder)
    return {
        "postures": rows[["cow", "time"]].assign(posture_changes=2 * rows["lyingbouts"]),
        "calvings": rows[["cow", "calving_time"]].drop_duplicates(),
    }


BORCHERS2017 = borchers2017.DATA.for_study(
    description="another herd: 42 calvings of 37 cows, from leg sensors, in two-hour bins",
    load=_load,
    notes=(
        "The file counts only lying down, so posture changes are taken as twice its lying bouts. "
        "Its 394 empty rows are skipped.",
        borchers2017.LAST_BIN,
    ),
)

"""The study's own measurements and split, in the standard form."""

from pathlib import Path

import numpy as np

from replications.benchmark.datasets import gorczyca2018
from replications.common.data import Tables


def _load(folder: Path) -> Tables:
    rows = gorczyca2018.readings(folder)
    test_rows = np.loadtxt(folder / "testingPosition.mat")  # Octave text, counting from 1
    rows = rows.assign(authors_test=np.isin(rows.index + 1, test_rows))
    return {"piglets": rows.set_axis(rows.index + 2)}


GORCZYCA2018 = gorczyca2018.DATA.for_study(
    description="the study's own 200 readings of ten piglets, and its authors' split",
    load=_load,
    own=True,
    notes=(
        "The authors saved this split for a companion paper, a month after they submitted this "
        "one, so it may not be the very split behind the printed numbers.",
    ),
)

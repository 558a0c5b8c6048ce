"""The published protocol (Section 4) and its errors, and the same with its rows shuffled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from replications.benchmark.numbers.measures import MAE, MAPE, MSE
from replications.benchmark.numbers.scoring import Numbers
from replications.pig_activity.series import Series
from replications.pig_activity.windows import Rows, Split, Test

ERRORS = (replace(MAPE, name="mre", label="MRE (%)", scale=100), MAE, MSE, MAPE)
"""The paper's four. MRE is in percent and MAPE a fraction: they are one measure."""
METRICS = tuple(error.name for error in ERRORS)
KIND = Numbers(
    "animals",
    (*ERRORS, MAE.skill(), MSE.skill("skill_mse")),
    baseline="mean",
    each_unit_once=True,
    by_unit=(*METRICS, "skill", "skill_mse"),
    by_horizon=("mae", "skill"),
)
"""Errors are pooled over an animal's rows and steps, and then averaged over animals."""


def training_rows(rows: int, train_share: float) -> int:
    """
    >>> training_rows(1537, 0.7)
    1075
    """
    return int(train_share * rows + 1e-9)


def chronological(
    series: Series, window: int, horizon: int, train_share: float
) -> tuple[Rows, Rows]:
    rows = Rows.of(series.interpolated, window, horizon)
    cut = training_rows(len(rows), train_share)
    return rows[:cut], rows[cut:]


def published_split(
    animal: str,
    series: Series,
    window: int,
    horizon: int,
    train_share: float,
    transfer_to: Mapping[str, Series],
) -> Split:
    """The same fits are scored on their training rows, and on other animals' test rows."""
    train, test = chronological(series, window, horizon, train_share)
    tests = {Test("paper", animal): test, Test("paper_training", animal): train}
    for other, theirs in transfer_to.items():
        if other != animal:
            tests[Test("transfer", other)] = chronological(theirs, window, horizon, train_share)[1]
    return Split("paper", animal, train, tests, [(train, train)])


def shuffled_split(
    animal: str,
    series: Series,
    window: int,
    horizon: int,
    train_share: float,
    rng: np.random.Generator,
) -> Split:
    """A diagnostic that leaks on purpose: a test row's neighbours share all but one target."""
    rows = Rows.of(series.interpolated, window, horizon)
    chosen = rng.permutation(len(rows)) < training_rows(len(rows), train_share)
    train = rows[chosen]
    tests = {Test("shuffled", animal): rows[~chosen]}
    return Split("shuffled", animal, train, tests, [(train, train)])

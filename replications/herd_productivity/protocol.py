"""The analysis as published: fit the candidates to all herds, and choose among them by BIC."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from replications.common.running.tasks import Runner, Task
from replications.herd_productivity.mixed_model import Fit, select
from replications.herd_productivity.records import Records, mixed_model


class Selection(NamedTuple):
    fits: dict[str, Fit]
    lagged_by_row: Fit
    """The full model as the source's R listing has it, which takes no notice of gaps."""

    @property
    def best(self) -> Fit:
        return select(self.fits)

    @property
    def best_sas(self) -> Fit:
        return select(self.fits, "bic_sas")


def select_model(history: np.ndarray) -> Selection:
    return Selection(mixed_model(history).fit_all(), mixed_model(history, lag_by_row=True).fit())


def select_models(records: Mapping[str, Records], runner: Runner) -> dict[str, Selection]:
    tasks = {trait: Task(partial(select_model, r.history)) for trait, r in records.items()}
    return runner.run("Mixed models", tasks)

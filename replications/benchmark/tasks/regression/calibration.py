"""One repeat of the fair test for every method, with the truth from many fresh pens."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.run import Run
from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.benchmark.tasks.evaluation import FAIR
from replications.benchmark.tasks.regression.fitting import fit_and_predict
from replications.benchmark.tasks.regression.problem import problem
from replications.benchmark.tasks.regression.table import RegressionSettings
from replications.common.data import Data
from replications.common.running.tasks import Runner, TaskError
from replications.common.seeds import derive_seed
from synthetic.regression import TARGET, generate

_FRESH_PENS = 500
_SETTINGS = RegressionSettings(target=TARGET, folds=4)


def trial(
    seed: int, effect: float, pens: int, methods: Mapping[str, Any]
) -> dict[tuple[str, str], Trial]:
    data, fresh = (
        Data(generate(seed=own, effect=effect, pens=size, pen_size=2, days=3, missing=0))
        for own, size in [(seed, pens), (derive_seed(seed, "fresh"), _FRESH_PENS)]
    )
    test, run = problem(data, _SETTINGS), Run(data, _SETTINGS, methods, "fast", seed, Runner())
    fair = test.kind.estimates(pd.concat(test.held_out({**test.baselines, **methods}, run)))
    if run.runner.failures:
        raise TaskError(run.runner.failures[0])
    y, effects = test.rows.y.to_numpy(), test.rows.effects.to_numpy(dtype=str)
    new, truth, found = fresh.tables["table"][list(test.X)], fresh.tables["table"][TARGET], {}
    for name, method in methods.items():
        said = fit_and_predict(method, test.X, y, effects, new, seed)
        skill = 1 - np.mean((truth - said) ** 2) / np.mean((truth - y.mean()) ** 2)
        found["skill", name] = Trial(fair=fair[FAIR, TARGET, name]["skill"], fair_truth=skill)
    return found


CALIBRATION = Calibration(
    method=(
        "Every configured method takes the fair test, with whole pens held out. Pen-mates share "
        "their inputs and a part of their temperature, so a test that split a pen would find a "
        f"signal where there is none. The truth is measured on {_FRESH_PENS} fresh pens."
    ),
    trial=trial,
    measures={
        "skill": Measure(
            "Skill over the mean", "the share of the training mean's squared error removed.", 0.0
        )
    },
    unit="pens",
    size=20,
    other_sizes=(10,),
    effects=(0, 1),
    every_method=True,
)

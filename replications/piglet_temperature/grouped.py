"""Fits a regressor that may also use the training rows' pens and days, as the challenger does."""

from collections.abc import Sequence
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.run import Run
from replications.common import intervals
from replications.common.methods import CHALLENGER, accepts, call, require, seeded
from replications.common.running.tasks import Task
from replications.common.safeguards.look_ahead import above_chance, held_out_answer
from replications.common.seeds import derive_rng, derive_seed
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.data import INPUTS, TARGETS
from replications.piglet_temperature.leak_free import groupings, near_training, outer_folds
from replications.piglet_temperature.settings import PigletSettings

_OURS = "replications."


def fit(challenger: Any, rows: pd.DataFrame, target: str, seed: int = 0) -> Any:
    """A fitted copy. If its `fit` has a parameter `groups`, that is the third argument."""
    require(CHALLENGER, challenger, "fit(X, y)", "predict(X)")
    model = seeded(challenger, derive_seed(seed, "fit", target))
    groups = [shared_effects(rows)] if "groups" in signature(model.fit).parameters else []
    call(model, "fit", rows[INPUTS].to_numpy(dtype=float), rows[target].to_numpy(), *groups)
    return model


def shared_effects(rows: pd.DataFrame) -> np.ndarray:
    """Each row's number of its pen, day, pen-day and pen-hour. Lamps stand in for absent pens."""
    pen, day = ["pen" if "pen" in rows else "lamp"], ["day"] if "day" in rows else []
    ways = [pen, *([day, pen + day] if day else []), [*pen, *INPUTS]]
    return np.column_stack([rows.groupby(way, sort=False).ngroup() for way in ways])


def held_out_with_sd(
    challenger: Any, rows: pd.DataFrame, target: str, folds: Sequence[np.ndarray], seed: int
) -> pd.DataFrame:
    """`sd` is empty for a regressor without `predict_sd`."""
    mean, sd = np.full((2, len(rows)), np.nan)
    for held in folds:
        model = fit(challenger, rows[~held], target, seed)
        X = rows.loc[held, INPUTS].to_numpy(dtype=float)
        mean[held] = near_training(model, rows[target].to_numpy()[~held], X)
        if accepts(model, "predict_sd(X)"):
            sd[held] = held_out_answer(model, "predict_sd", X)
    return pd.DataFrame({"mean": mean, "sd": sd})


def doubts(rows: pd.DataFrame, run: Run[PigletSettings]) -> list[str]:
    """On methods from elsewhere that still predict a temperature that was shuffled between rows."""
    folds = outer_folds(rows, run.settings, run.seed)
    theirs = {n: m for n, m in run.methods.items() if not type(m).__module__.startswith(_OURS)}
    if not folds or not theirs:
        return []
    protocol, target = folds[0][0], TARGETS[0]
    masks = [held for way, held, _ in folds if way == protocol]
    shuffled = rows.assign(**{target: derive_rng(run.seed, "shuffle").permutation(rows[target])})
    tasks = {
        name: Task(partial(held_out_with_sd, method, shuffled, target, masks, run.seed))
        for name, method in (theirs | {"mean": BASELINES["mean"]}).items()
    }
    said = run.runner.run("Shuffled temperatures", tasks, optional=True)
    squares = pd.DataFrame(
        {n: (s["mean"] - shuffled[target].to_numpy()) ** 2 for n, s in said.items()}
    )
    gains = squares.rsub(squares["mean"], axis=0) / squares["mean"].mean()
    skills = gains.groupby(groupings(rows)[protocol][1]).mean()
    return [
        doubt
        for name in theirs
        if name in said
        for doubt in above_chance(name, "skill over the mean", intervals.mean(skills[name]), 0)
    ]

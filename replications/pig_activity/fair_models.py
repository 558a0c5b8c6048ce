"""The fair test's models applied to new rows, with the errors that the test measured."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.prediction import refuse_failure
from replications.benchmark.run import Run
from replications.common.methods import CHALLENGER
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards.look_ahead import held_out_answer
from replications.common.seeds import derive_seed
from replications.pig_activity import leak_free
from replications.pig_activity.baselines import Baselines
from replications.pig_activity.data import Herd
from replications.pig_activity.evaluation import check_methods, herd_forecasts
from replications.pig_activity.fits import Fits, Promise, fitted, herd_task
from replications.pig_activity.series import STEPS_PER_DAY
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Past, Rows, Test

_ANIMALS_AT_ONCE = 4  # whose models are in memory
_FAIR, _LENT, _NEW = "leak_free", "lent", "new"
"""A model's rows: its own animal's test rows, the other animals', and the input's."""


class Applied(NamedTuple):
    forecasts: dict[str, np.ndarray]
    """Of each new animal's rows, at the last step."""
    learned_from: dict[str, list[Rows]]
    """By new animal."""
    training: dict[str, Rows]
    errors: dict[str, pd.DataFrame]
    """Both by training animal. The errors are those of `model` and each baseline on its test rows,
    at the last step, in the order of time."""
    lender: str | None
    lent_errors: list[pd.DataFrame]
    """Whose model serves animals that are not in the training data, and how it did on others."""


def apply(run: Run[PigActivitySettings], name: str, herd: Herd, new: Mapping[str, Past]) -> Applied:
    if name == CHALLENGER:
        return _one_for_the_herd(run, run.methods[name], herd, new)
    window = max(run.settings.windows)
    splits = {a: leak_free.fair_split(a, s, window, run.settings) for a, s in herd.series.items()}
    check_methods({name: run.methods[name]})
    lender = _most_typical(herd) if new.keys() - splits.keys() else None
    owners = {animal: animal if animal in splits else str(lender) for animal in new}
    tests = {animal: dict(split.tests) for animal, split in splits.items()}
    for animal, past in new.items():
        tests[owners[animal]][Test(_NEW, animal)] = past.rows
    others = [animal for animal in splits if lender and animal != lender]
    for animal in others:
        tests[str(lender)][Test(_LENT, animal)] = tests[animal][Test(_FAIR, animal)]

    said: dict[Test, np.ndarray] = {}
    numbered = list(enumerate(splits, 1))
    for first in range(0, len(numbered), _ANIMALS_AT_ONCE):
        fits, some = _KeptFits(), numbered[first : first + _ANIMALS_AT_ONCE]
        promises, asked = dict[Test, Promise](), {}
        for number, animal in some:
            scaled = {}
            for test, rows in tests[animal].items():
                own = test.protocol == _FAIR
                ratio = (
                    np.ones(len(rows.values)) if own else level_ratio(rows, splits[animal].train)
                )
                scaled[test] = replace(rows, values=rows.values / ratio)
                asked[test] = rows, ratio[rows.origins - 1, None]
            split = splits[animal]._replace(tests=scaled)
            seed = derive_seed(run.seed, "fit", number, window)
            promises |= fits.ask(name, run.methods[name], split, seed)
        fits.run(f"Animals {first + 1}–{first + len(some)} of {len(splits)}", run.runner)
        said |= {
            t: rows.bounded(promises[t]() * ratio)[:, -1] for t, (rows, ratio) in asked.items()
        }

    def errors(owner: str, test: Test) -> pd.DataFrame:
        """Baselines are the tested animal's own."""
        train, start = splits[test.animal].train, herd.series[test.animal].start
        return _errors(train, tests[owner][test], said[test], start)

    return Applied(
        {animal: said[Test(_NEW, animal)] for animal in new},
        {animal: [splits[owner].train] for animal, owner in owners.items()},
        {animal: split.train for animal, split in splits.items()},
        {animal: errors(animal, Test(_FAIR, animal)) for animal in splits},
        lender,
        [errors(str(lender), Test(_LENT, animal)) for animal in others],
    )


def level_ratio(rows: Rows, train: Rows) -> np.ndarray:
    """At each step, the last day's median over that in training; 1 if within a standard deviation.

    A model is given the values over this ratio, so that another logger's scale does not matter.
    """
    own, usual = pd.Series(np.where(rows.scorable, rows.values, np.nan)), np.median(train.used)
    level = own.rolling(STEPS_PER_DAY, min_periods=1).median().ffill().to_numpy()
    return np.where(np.abs(level - usual) > train.used.std(), level / usual, 1)


def _one_for_the_herd(
    run: Run[PigActivitySettings], method: Any, herd: Herd, new: Mapping[str, Past]
) -> Applied:
    training, tests = leak_free.fair_pasts(herd.series, run.settings)
    held_out = herd_forecasts(method, training, tests, run.seed, run.runner)
    refuse_failure(run.runner.failures, CHALLENGER)
    errors = {
        animal: _errors(
            training[animal].rows, tests[animal].rows, forecast[:, -1], tests[animal].start
        )
        for animal, forecast in held_out.items()
    }
    task = herd_task(method, list(training.values()), list(new.values()), run.seed)
    said = run.runner.run_method("New rows", {CHALLENGER: task})[CHALLENGER]
    forecasts = {animal: forecast[:, -1] for animal, forecast in zip(new, said, strict=True)}
    rows = {animal: past.rows for animal, past in training.items()}
    return Applied(forecasts, {animal: [*rows.values()] for animal in new}, rows, errors, None, [])


def _errors(train: Rows, test: Rows, forecast: np.ndarray, start: np.datetime64) -> pd.DataFrame:
    scored = test.scored[:, -1]
    naive = Baselines.fit(train, start).predict(test, start)
    said = pd.DataFrame({"model": forecast} | {name: x[:, -1] for name, x in naive.items()})
    return said.rsub(test.targets[:, -1], axis=0)[scored]


def _most_typical(herd: Herd) -> str:
    levels = pd.Series({animal: np.median(s.carried) for animal, s in herd.series.items()})
    return str((levels - levels.median()).abs().idxmin())


class _KeptFits(Fits):
    """Caches the models, where a run caches only their forecasts, so new rows need no new fit."""

    def run(self, title: str, runner: Runner) -> None:
        fits = {fit.label: fit for fit in self._fits.values()}
        tasks = {
            label: Task(
                partial(fitted, fit.method, fit.train, fit.seed), fit.task().cost, fit.owner
            )
            for label, fit in fits.items()
        }
        models = runner.run_method(title, tasks)
        for label, fit in fits.items():
            # Past the cache, whose key would have to hash the whole model.
            asked, model = fit.wanted | fit.checked, models[label]
            work = {
                (label, n): Task(partial(held_out_answer, model, "predict", r.inputs, r.horizon))
                for n, r in enumerate(asked.values())
            }
            fit.forecasts = dict(zip(asked, Runner().run_method(title, work).values(), strict=True))

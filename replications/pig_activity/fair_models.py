"""The fair test's models, kept for new rows, with the errors that the test measured."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from replications.benchmark.numbers.predict import Range, value_range
from replications.benchmark.prediction import final_fits, refuse_failure
from replications.benchmark.run import Run
from replications.common.methods import CHALLENGER, note_lesson
from replications.common.running.tasks import Task
from replications.common.safeguards.look_ahead import held_out_answer
from replications.common.seeds import derive_seed
from replications.pig_activity import leak_free
from replications.pig_activity.baselines import Baselines
from replications.pig_activity.data import Herd
from replications.pig_activity.ensemble import MetaLearner, Stack, fit_meta_learner
from replications.pig_activity.evaluation import check_methods, herd_forecasts
from replications.pig_activity.fits import fitted, fitted_to_herd, forecast_of_herd_model
from replications.pig_activity.methods import to_keep
from replications.pig_activity.series import STEPS_PER_DAY
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Past, Rows, Split


class Level(NamedTuple):
    """Of an animal's training values."""

    median: float
    sd: float
    seen: Range

    @classmethod
    def of(cls, train: Rows) -> Self:
        return cls(float(np.median(train.used)), float(train.used.std()), value_range(train.used))

    def ratio(self, rows: Rows) -> np.ndarray:
        """At each step, the last day's median over this one; 1 if within a standard deviation."""
        own = pd.Series(np.where(rows.scorable, rows.values, np.nan))
        level = own.rolling(STEPS_PER_DAY, min_periods=1).median().ffill().to_numpy()
        return np.where(np.abs(level - self.median) > self.sd, level / self.median, 1)


class Stacked(NamedTuple):
    bases: list[Any]
    meta_learner: MetaLearner


class OneEach(NamedTuple):
    models: dict[str, Any]
    levels: dict[str, Level]
    """Both by training animal."""
    lender: str
    """Whose model serves the animals that are not in the training data."""

    def forecast(self, animal: str, past: Past) -> np.ndarray:
        """At the last step."""
        owner = self._owner(animal)
        return _at_its_level(self.models[owner], self.levels[owner], past.rows)

    def seen(self, animal: str) -> Range:
        return self.levels[self._owner(animal)].seen

    def _owner(self, animal: str) -> str:
        return animal if animal in self.models else self.lender


class OneForAll(NamedTuple):
    model: Any
    levels: dict[str, Level]

    def forecast(self, animal: str, past: Past) -> np.ndarray:
        return forecast_of_herd_model(self.model, past)[:, -1]

    def seen(self, animal: str) -> Range:
        return value_range([level.seen for level in self.levels.values()])


class Tested(NamedTuple):
    """Errors are those of `model` and each baseline, at the last step, in the order of time."""

    models: OneEach | OneForAll
    errors: dict[str, pd.DataFrame]
    """On each training animal's test rows."""
    lent_errors: list[pd.DataFrame]
    """Of the lender's model, on the others' test rows."""


def fit(run: Run[PigActivitySettings], name: str, herd: Herd) -> Tested:
    training, tests = leak_free.fair_pasts(herd.series, run.settings)
    levels = {animal: Level.of(past.rows) for animal, past in training.items()}

    def errors(forecasts: Mapping[str, np.ndarray]) -> dict[str, pd.DataFrame]:
        return {a: _errors(training[a].rows, tests[a], said) for a, said in forecasts.items()}

    method = run.methods[name]
    if name == CHALLENGER:
        held_out = herd_forecasts(method, training, tests, run.seed, run.runner)
        refuse_failure(run.runner.failures, name)
        work = partial(fitted_to_herd, method, list(training.values()), run.seed)
        model = final_fits("The final fit", {name: Task(work, method=name)}, run)[name]
        last_steps = {animal: said[:, -1] for animal, said in held_out.items()}
        return Tested(OneForAll(model, levels), errors(last_steps), [])

    check_methods({name: method})
    lender, window, tasks = _most_typical(herd), max(run.settings.windows), {}
    for number, (animal, series) in enumerate(herd.series.items(), 1):
        split = leak_free.fair_split(animal, series, window, run.settings)
        others = {a: past.rows for a, past in tests.items() if a != animal == lender}
        seed = derive_seed(run.seed, "fit", number, window)
        work = partial(_fit_and_test, method, split, others, seed)
        tasks[animal] = Task(work, len(split.train), name)
    done = run.runner.run_method("Each animal's model", tasks)
    for animal, (model, *_) in done.items():
        for part in model.bases if isinstance(model, Stacked) else [model]:
            note_lesson(part, len(training[animal].rows))
    return Tested(
        OneEach({animal: one.model for animal, one in done.items()}, levels, lender),
        errors({animal: one.own for animal, one in done.items()}),
        list(errors(done[lender].lent).values()),
    )


class _Tried(NamedTuple):
    model: Any
    own: np.ndarray
    lent: dict[str, np.ndarray]


def _fit_and_test(method: Any, split: Split, others: Mapping[str, Rows], seed: int) -> _Tried:
    model, level, (test,) = _fit(method, split, seed), Level.of(split.train), split.tests.values()
    lent = {animal: _at_its_level(model, level, rows) for animal, rows in others.items()}
    return _Tried(model, _forecast(model, test)[:, -1], lent)


def _fit(method: Any, split: Split, seed: int) -> Any:
    if not isinstance(method, Stack):
        return to_keep(fitted(method, split.train, seed))
    bases = method.bases.values()
    blocks = [
        np.stack([_forecast(fitted(base, train, seed), rows) for base in bases])
        for train, rows in split.stacking
    ]
    targets = np.concatenate([rows.targets for _, rows in split.stacking])
    meta_learner = fit_meta_learner(np.concatenate(blocks, axis=1), targets, method.all_steps)
    return Stacked([_fit(base, split, seed) for base in bases], meta_learner)


def _forecast(model: Any, rows: Rows) -> np.ndarray:
    if isinstance(model, Stacked):
        said = model.meta_learner.predict(np.stack([_forecast(one, rows) for one in model.bases]))
    else:
        said = held_out_answer(model, "predict", rows.inputs, rows.horizon)
    return rows.bounded(said)


def _at_its_level(model: Any, level: Level, rows: Rows) -> np.ndarray:
    """The model is given values at its own level, so that another logger's scale cannot matter."""
    ratio = level.ratio(rows)
    said = _forecast(model, replace(rows, values=rows.values / ratio))
    return rows.bounded(said * ratio[rows.origins - 1, None])[:, -1]


def _errors(train: Rows, test: Past, forecast: np.ndarray) -> pd.DataFrame:
    """Baselines are the tested animal's own."""
    start, rows = test
    naive = Baselines.fit(train, start).predict(rows, start)
    said = pd.DataFrame({"model": forecast} | {name: x[:, -1] for name, x in naive.items()})
    return said.rsub(rows.targets[:, -1], axis=0)[rows.scored[:, -1]]


def _most_typical(herd: Herd) -> str:
    levels = pd.Series({animal: np.median(s.carried) for animal, s in herd.series.items()})
    return str((levels - levels.median()).abs().idxmin())

"""Collects the fits that methods and protocols ask for, and does each distinct one once."""

import pickle
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import joblib
import numpy as np

from replications.common.methods import CHALLENGER, answer, call, numbers, require, seeded
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards.look_ahead import held_out_answer, row_by_row
from replications.common.seeds import derive_seed
from replications.pig_activity.ensemble import MetaLearner, Stack, fit_meta_learner
from replications.pig_activity.methods import as_forecaster
from replications.pig_activity.windows import Past, Rows, Split, Test

Promise = Callable[[], np.ndarray]
"""Gives forecasts once `Fits.run` is done."""
_AS_PUBLISHED = ("paper", "paper_training", "transfer")


class FitFailed(Exception):
    """A fit behind the promised forecasts failed. The runner has recorded why."""


def fitted(method: Any, train: Rows, seed: int) -> Any:
    model = seeded(as_forecaster(method), seed)
    call(model, "fit", train.inputs, train.targets)
    return model


def fit_and_forecast(
    method: Any, train: Rows, seed: int, wanted: list[Rows], checked: Sequence[Rows] = ()
) -> list[np.ndarray]:
    """For `wanted` and then `checked`, which are also tested for look-ahead."""
    model, forecasts = fitted(method, train, seed), []
    if wanted:
        inputs = np.concatenate([rows.inputs for rows in wanted])
        said = answer(model, "predict", inputs, train.horizon)
        forecasts = np.split(said, np.cumsum([len(rows) for rows in wanted])[:-1])
    return forecasts + [held_out_answer(model, "predict", r.inputs, r.horizon) for r in checked]


def herd_task(
    method: Any, training: Sequence[Past], tests: Sequence[Past], seed: int
) -> Task[list[np.ndarray]]:
    """The challenger's form: one model learns from whole series, and forecasts each of `tests`."""
    require(CHALLENGER, method, "fit(animals)", "predict(animal)")
    work = partial(_fit_herd_and_forecast, method, training, tests, seed)
    return Task(work, len(tests), CHALLENGER)


def _fit_herd_and_forecast(
    method: Any, training: Sequence[Past], tests: Sequence[Past], seed: int
) -> list[np.ndarray]:
    model = fitted_to_herd(method, training, seed)
    return [forecast_of_herd_model(model, past) for past in tests]


def fitted_to_herd(method: Any, training: Sequence[Past], seed: int) -> Any:
    model = seeded(method, derive_seed(seed, CHALLENGER))
    call(model, "fit", training)
    return model


def forecast_of_herd_model(model: Any, past: Past) -> np.ndarray:
    source = f"{type(model).__name__}.predict"
    return past.rows.bounded(row_by_row(partial(_ask, model, past, source), len(past.rows)))


def _ask(model: Any, past: Past, source: str, some: np.ndarray) -> np.ndarray:
    """Forecasts for those rows, from a series that holds nothing from the last one's origin on."""
    order = np.argsort(some, kind="stable")
    rows = past.rows[some[order]]
    known = np.minimum(np.arange(len(rows.values)), rows.origins[-1] - 1)
    said = call(model, "predict", Past(past.start, replace(rows, values=rows.values[known])))
    return numbers(said, (len(rows), rows.horizon), source)[np.argsort(order)]


@dataclass
class _Fit:
    label: str
    method: Any
    train: Rows
    seed: int
    wanted: dict[bytes, Rows] = field(default_factory=dict)
    checked: dict[bytes, Rows] = field(default_factory=dict)
    forecasts: dict[bytes, np.ndarray] | None = None
    owner: str = ""
    """The last method to ask for it, so that a stack's time covers all its base learners."""

    def task(self) -> Task[list[np.ndarray]]:
        wanted, checked = list(self.wanted.values()), list(self.checked.values())
        work = partial(fit_and_forecast, self.method, self.train, self.seed, wanted, checked)
        cost = getattr(self.method, "cost", 1) * len(self.train) * self.train.window
        return Task(work, cost, self.owner)

    def result(self, rows: bytes) -> np.ndarray:
        if self.forecasts is None:
            raise FitFailed(self.label)
        return self.forecasts[rows]


def _within_bounds(promise: Promise, rows: Rows, protocol: str) -> Promise:
    return promise if protocol in _AS_PUBLISHED else lambda: rows.bounded(promise())


def _identity(method: Any) -> str:
    try:
        return joblib.hash(method)
    except pickle.PicklingError:  # it holds a lambda, so it can equal only itself
        return str(id(method))


class Fits:
    def __init__(self) -> None:
        self._fits: dict[Hashable, _Fit] = {}
        self._method_keys: dict[int, str] = {}
        self._asking = ""
        self.forecast_bytes = 0
        """What the forecasts asked for so far will take."""

    def ask(self, name: str, method: Any, split: Split, seed: int) -> dict[Test, Promise]:
        self._asking = name
        label = f"animal {split.animal}, w{split.train.window}, {split.protocol}, {name}"
        if isinstance(method, Stack):
            return self._ask_stack(label, method, split, seed)
        # Always asked for, so that a fit's cache entry is the same with or without the ensemble.
        if split.stacking[0][0] is split.train:
            self._promise(label, method, split.train, seed, split.train)
        return {
            test: self._promise(label, method, split.train, seed, rows, test.protocol)
            for test, rows in split.tests.items()
        }

    def run(self, title: str, runner: Runner) -> None:
        fits = {fit.label: fit for fit in self._fits.values()}
        done = runner.run(title, {label: fit.task() for label, fit in fits.items()}, optional=True)
        for label, forecasts in done.items():
            fit = fits[label]
            fit.forecasts = dict(zip([*fit.wanted, *fit.checked], forecasts, strict=True))

    def _promise(
        self, label: str, method: Any, train: Rows, seed: int, rows: Rows, protocol: str = "paper"
    ) -> Promise:
        if id(method) not in self._method_keys:
            self._method_keys[id(method)] = _identity(method)
        key = (self._method_keys[id(method)], train.digest(), seed)
        fit = self._fits.setdefault(key, _Fit(label, method, train, seed))
        fit.owner = self._asking
        asked = fit.checked if protocol == "leak_free" else fit.wanted
        if (digest := rows.digest()) not in asked:
            asked[digest] = rows
            self.forecast_bytes += 8 * len(rows) * rows.horizon
        return _within_bounds(partial(fit.result, digest), rows, protocol)

    def _ask_stack(self, label: str, stack: Stack, split: Split, seed: int) -> dict[Test, Promise]:
        def bases(train: Rows, rows: Rows, protocol: str) -> Promise:
            part = "" if train is split.train else f" on the first {len(train)} rows"
            promises = [
                self._promise(f"{label}: {name}{part}", base, train, seed, rows, protocol)
                for name, base in stack.bases.items()
            ]
            return lambda: np.stack([promise() for promise in promises])

        blocks = [bases(train, rows, split.protocol) for train, rows in split.stacking]

        @cache
        def meta_learner() -> MetaLearner:
            forecasts = np.concatenate([block() for block in blocks], axis=1)
            targets = np.concatenate([rows.targets for _, rows in split.stacking])
            return fit_meta_learner(forecasts, targets, stack.all_steps)

        def combined(forecasts: Promise) -> np.ndarray:
            return meta_learner().predict(forecasts())

        return {
            test: _within_bounds(
                partial(combined, bases(split.train, rows, test.protocol)), rows, test.protocol
            )
            for test, rows in split.tests.items()
        }

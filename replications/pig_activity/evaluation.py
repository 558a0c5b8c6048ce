"""Runs every method and baseline under every protocol, and keeps the errors."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from replications.benchmark.run import Run
from replications.common.methods import CHALLENGER, refuse_taken, require, set_apart
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng, derive_seed
from replications.pig_activity import leak_free, protocol
from replications.pig_activity.baselines import BASELINES, Baselines
from replications.pig_activity.data import Herd, prepare
from replications.pig_activity.ensemble import Stack
from replications.pig_activity.fits import FitFailed, Fits, Promise, herd_task
from replications.pig_activity.results import Case, Evaluation
from replications.pig_activity.series import stationarity
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Past, Split, Test

# Forecasts are scored and let go in batches of this size, so memory does not grow with the grid.
BATCH_BYTES = 128 * 2**20


def compute(run: Run[PigActivitySettings]) -> Evaluation:
    evaluation = evaluate(prepare(run.data), run.methods, run.settings, run.seed, run.runner)
    series = evaluation.herd.series
    checks = {name: Task(partial(stationarity, s.interpolated)) for name, s in series.items()}
    evaluation.stationarity = run.runner.run("Stationarity", checks)
    return evaluation


def evaluate(
    herd: Herd,
    methods: Mapping[str, Any],
    settings: PigActivitySettings,
    seed: int = 0,
    runner: Runner | None = None,
) -> Evaluation:
    """The challenger, if it is among `methods`, takes only the fair test at the longest window."""
    (methods, challenger), runner = set_apart(methods), runner or Runner()
    check_methods(methods)
    herd = leak_free.testable(herd, settings)
    evaluation = Evaluation(herd, settings, list(methods))
    # Stacks last, so that a shared fit is listed under its own method's name.
    ordered = sorted(methods, key=lambda name: isinstance(methods[name], Stack))
    cases = [(w, number) for w in settings.windows for number in range(1, len(herd.series) + 1)]
    fits, asked, first = Fits(), [], 1
    for count, (window, number) in enumerate(cases, 1):
        fit_seed = derive_seed(seed, "fit", number, window)
        for split in _splits(herd, number, window, settings, seed):
            asked.append((split, {n: fits.ask(n, methods[n], split, fit_seed) for n in ordered}))
        if fits.forecast_bytes > BATCH_BYTES or count == len(cases):
            fits.run(f"Cases {first}–{count} of {len(cases)}", runner)
            for split, promises in asked:
                _score(evaluation, split, promises)
            fits, asked, first = Fits(), [], count + 1
    if challenger is not None:
        training, tests = leak_free.fair_pasts(herd.series, settings)
        for animal, forecast in herd_forecasts(challenger, training, tests, seed, runner).items():
            case = Case("leak_free", evaluation.window, CHALLENGER, animal, animal)
            evaluation.record(case, tests[animal].rows, forecast)
    return evaluation


def herd_forecasts(
    method: Any, training: Mapping[str, Past], tests: Mapping[str, Past], seed: int, runner: Runner
) -> dict[str, np.ndarray]:
    """The fair test of one model for many animals. It is empty if any of its fits failed."""
    cohorts = leak_free.cohorts(training, tests)
    tasks = {
        (CHALLENGER, number): herd_task(method, teachers, [tests[name] for name in cohort], seed)
        for number, (cohort, teachers) in enumerate(cohorts.items(), 1)
    }
    if len(done := runner.run("Challenger", tasks, optional=True)) < len(tasks):
        return {}
    return dict(zip(chain(*cohorts), chain(*done.values()), strict=True))


def _splits(
    herd: Herd, number: int, window: int, settings: PigActivitySettings, seed: int
) -> Iterator[Split]:
    animal = herd.animal(number)
    series = herd.series[animal]
    shape = (window, settings.horizon, settings.train_share)
    others = herd.series if window == max(settings.windows) else {}
    yield protocol.published_split(animal, series, *shape, others)
    if window not in settings.windows_of("leak_free"):
        return
    yield leak_free.fair_split(animal, series, window, settings)
    if settings.diagnostic:
        rng = derive_rng(seed, "shuffle", number, window)
        yield protocol.shuffled_split(animal, series, *shape, rng)


def _score(
    evaluation: Evaluation, split: Split, promises: Mapping[str, Mapping[Test, Promise]]
) -> None:
    series = evaluation.herd.series
    baselines = Baselines.fit(split.train, series[split.animal].start)
    for test, rows in split.tests.items():
        forecasts = baselines.predict(rows, series[test.animal].start)
        for name in evaluation.names:
            case = Case(test.protocol, rows.window, name, test.animal, split.animal)
            if name in promises:
                with suppress(FitFailed):
                    forecasts[name] = promises[name][test]()
            if name in forecasts:
                evaluation.record(case, rows, forecasts[name])
            else:
                evaluation.missing.append(case)


def check_methods(methods: Mapping[str, Any]) -> None:
    refuse_taken(methods, BASELINES)
    for name, method in methods.items():
        for part in method.bases.values() if isinstance(method, Stack) else [method]:
            require(name, part, "fit(X, y)", "predict(X)")

"""Runs every method and baseline under every protocol, and keeps the errors."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.common.methods import refuse_taken, require
from replications.common.running.tasks import Runner
from replications.common.seeds import derive_rng, derive_seed
from replications.common.tables.schema import refuse
from replications.pig_activity import leak_free, metrics, protocol
from replications.pig_activity.baselines import BASELINES, Baselines
from replications.pig_activity.data import Herd, is_constant, left_out_notes
from replications.pig_activity.ensemble import Stack
from replications.pig_activity.fits import FitFailed, Fits, Promise
from replications.pig_activity.series import STEP, STEPS_PER_DAY, Series
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Rows, Split, Test

# Forecasts are scored and let go in batches of this size, so memory does not grow with the grid.
BATCH_BYTES = 128 * 2**20
EXAMPLE_PAIR = (7, 10)


class Case(NamedTuple):
    protocol: str
    window: int
    method: str
    animal: str
    source: str
    """Whose model it is: the animal's own, except in transfer."""


class Trace(NamedTuple):
    """Every h-th row's forecasts, joined, so that no time is forecast twice."""

    time: np.ndarray
    step: np.ndarray
    truth: np.ndarray
    prediction: np.ndarray


@dataclass
class Evaluation:
    herd: Herd
    settings: PigActivitySettings
    methods: list[str]
    pooled: dict[Case, dict[str, float]] = field(default_factory=dict)
    by_step: dict[Case, np.ndarray] = field(default_factory=dict)
    """The fair test's MAE at each step ahead."""
    traces: dict[Case, Trace] = field(default_factory=dict)
    missing: list[Case] = field(default_factory=list)
    """Results lost to a failed fit."""

    @property
    def window(self) -> int:
        """The longest window, on which the paper bases its examples and transfer test."""
        return max(self.settings.windows)

    @property
    def example_pair(self) -> tuple[str, str]:
        """The paper's source and target, or the last two animals of a smaller herd."""
        source, target = EXAMPLE_PAIR
        source = source if len(self.herd.series) >= target else len(self.herd.series) - 1
        return self.herd.animal(source), self.herd.animal(target)

    @cached_property
    def errors(self) -> pd.DataFrame:
        return pd.DataFrame([case._asdict() | values for case, values in self.pooled.items()])

    @cached_property
    def _by_animal(self) -> dict[Any, pd.DataFrame]:
        return {
            key: rows.groupby(["animal", "method"])[list(metrics.METRICS)].mean().unstack()
            for key, rows in self.errors.groupby(["protocol", "window"])
        }

    def table(self, protocol: str, metric: str, window: int | None = None) -> pd.DataFrame:
        """Animals by methods and baselines. Transfer errors are averaged by target."""
        found = self._by_animal.get((protocol, window or self.window))
        table = pd.DataFrame() if found is None else found[metric]
        names = [*self.methods, *BASELINES]
        return table.reindex(index=list(self.herd.series), columns=names).astype(float)

    def record(self, case: Case, rows: Rows, forecast: np.ndarray) -> None:
        truth, scored = _truth(rows)
        cells = ... if scored.all() else scored
        self.pooled[case] = metrics.errors(truth[cells], forecast[cells])
        if case.protocol == "leak_free":
            self.by_step[case] = metrics.mae_by_step(truth, forecast, scored)
        held_out = case.protocol in ("paper", "leak_free", "shuffled")
        if held_out or (
            case.protocol == "transfer" and (case.source, case.animal) == self.example_pair
        ):
            kept = scored & ((rows.origins - rows.origins[0]) % rows.horizon == 0)[:, None]
            time = self.herd.series[case.animal].start + rows.target_positions[kept] * STEP
            step = (np.nonzero(kept)[1] + 1).astype(np.int16)
            self.traces[case] = Trace(time, step, truth[kept], forecast[kept])


@lru_cache(maxsize=1)
def _truth(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Kept, since all methods are scored on the same rows in turn."""
    return rows.targets, rows.scored


def evaluate(
    herd: Herd,
    methods: Mapping[str, Any],
    settings: PigActivitySettings,
    seed: int = 0,
    runner: Runner | None = None,
) -> Evaluation:
    check_methods(methods)
    herd = testable(herd, settings)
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
            fits.run(f"Cases {first}–{count} of {len(cases)}", runner or Runner())
            for split, promises in asked:
                _score(evaluation, split, promises)
            fits, asked, first = Fits(), [], count + 1
    return evaluation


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
        for name in [*evaluation.methods, *BASELINES]:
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


def testable(herd: Herd, settings: PigActivitySettings) -> Herd:
    """Without the animals whose series are too short for the protocols."""
    short = {name: why for name, s in herd.series.items() if (why := _shortfall(s, settings))}
    if len(short) == len(herd.series):
        refuse(left_out_notes(herd.left_out | short))
    series = {name: s for name, s in herd.series.items() if name not in short}
    return replace(herd, series=series, notes=[*herd.notes, *left_out_notes(short)])


def _shortfall(series: Series, settings: PigActivitySettings) -> str | None:
    window, needed = max(settings.windows), leak_free.fewest_training_rows(settings)
    train, test = leak_free.fair_rows(series, window, settings)
    if len(train) < needed or not len(test):
        share, horizon = settings.train_share, settings.horizon
        steps = window + horizon + max(needed / share, horizon / (1 - share))
        return (
            f"its series is too short for a window of {window}: its "
            f"{len(series) / STEPS_PER_DAY:.1f} days give {len(train)} training rows without gaps "
            f"and {len(test)} test rows, where {needed} and 1 are needed (about "
            f"{steps / STEPS_PER_DAY:.1f} days without gaps). Shorten study.windows or "
            "study.horizon"
        )
    if is_constant(train.targets) or is_constant(test.targets[test.scored]):
        return "its series is constant throughout its training or its test period"
    return None

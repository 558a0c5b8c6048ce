"""The fair test of a regression: whole animals, groups or later times are held out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from replications.benchmark.numbers.measures import MAE, MSE, RMSE
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.run import Run
from replications.benchmark.tasks.evaluation import FAIR, Words
from replications.benchmark.tasks.nouns import noun
from replications.benchmark.tasks.regression.fitting import fit_and_predict
from replications.benchmark.tasks.regression.table import RegressionSettings, Rows, usable_rows
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.folds import group_folds
from replications.common.intervals import MIN_UNITS
from replications.common.methods import require
from replications.common.report.words import listed
from replications.common.running.tasks import Task
from replications.common.seeds import derive_rng, derive_seed

KIND = Numbers("units", (RMSE, MAE, MSE.skill()), baseline="mean", cross_validated=True)
_ONLY_TRAINS = -1
_LATER_PERIODS = 5


@dataclass(frozen=True)
class Regression:
    rows: Rows
    kind: Numbers
    words: Words
    fold: np.ndarray
    forward: bool
    """Whether a fold's model learns from the earlier folds alone."""
    X: pd.DataFrame
    scored: np.ndarray
    stage: str = "Fair test"

    @property
    def baselines(self) -> dict[str, Any]:
        from replications.benchmark.tasks.regression.rivals import Mean

        return {"mean": Mean()}

    @property
    def probe(self) -> Any:
        from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees

        return MixedModelWithTrees(most_trees=100)

    @property
    def inputs(self) -> Sequence[str]:
        return list(self.rows.coding.levels)

    @property
    def notes(self) -> Sequence[str]:
        rows = self.rows
        units = f" of {rows.effects.iloc[:, 0].nunique():,} {self.kind.units}" * bool(rows.whose)
        told = f"{rows.target} is predicted from {listed(self.inputs)}, in {len(rows.y):,} rows"
        return [f"{told}{units}. {self.words.split}", *rows.notes]

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        y, effects = self.rows.y.to_numpy(), self.rows.effects.to_numpy(dtype=str)
        tests = {n: self.scored & (self.fold == n) for n in np.unique(self.fold[self.scored])}
        tasks = {}
        for number, test in tests.items():
            train = self.fold < number if self.forward else self.fold != number
            training = self.X[train].reset_index(drop=True), y[train], effects[train]
            seed = derive_seed(run.seed, "fit", self.rows.target, int(number))
            for name, method in methods.items():
                require(name, method, "fit(X, y)", "predict(X)")
                work = partial(fit_and_predict, method, *training, self.X[test], seed)
                tasks[name, f"fold {number + 1}"] = Task(work, method=name)
        done = run.runner.run(self.stage, tasks, optional=True)
        order = np.concatenate([np.flatnonzero(test) for test in tests.values()])
        time = self.rows.time
        cases = pd.DataFrame(
            {
                "unit": pd.array(effects[order, 0], dtype="str"),
                "time": np.nan if time is None else time.to_numpy()[order],
                "truth": y[order],
            }
        )
        for name in methods:
            parts = [said for (method, _), said in done.items() if method == name]
            if len(parts) == len(tests):
                said = cases.assign(prediction=np.concatenate(parts), row=self.X.index[order])
                key = {"protocol": FAIR, "task": self.rows.target, "method": name}
                yield pd.DataFrame(key | dict(said.sort_values("row", ignore_index=True)))

    diagnosed = slice(None)

    def with_inputs(self, inputs: Sequence[str]) -> Self:
        return replace(self, X=self.X[self.rows.coding.columns(inputs)])

    def random_split(self) -> Self:
        folds = len(np.unique(self.fold[self.scored]))
        fold = derive_rng(0, "rows").permutation(len(self.fold)) % folds
        return replace(self, fold=fold, forward=False, stage="Random split")

    def clock_alone(self) -> tuple[Self, Any] | None:
        from replications.benchmark.tasks.regression.rivals import LightGBM

        if (time := self.rows.time) is None or time.isna().any() or time.nunique() < 2:
            return None
        clock = {"time": time}
        if time.dtype.kind == "M":
            days = (time - time.min().normalize()) / pd.Timedelta(days=1)
            clock = {"day": days // 1, "time_of_day": days % 1}
        return replace(self, X=pd.DataFrame(clock), stage="The clock alone"), LightGBM()


def problem(data: Data, settings: RegressionSettings) -> Regression:
    rows = usable_rows(data, settings)
    units, forward = rows.effects.iloc[:, 0], rows.hold_out == "time"
    if rows.whose == "unit":
        many = noun(settings.unit_name, units.unique(), data.headers.get("unit")).many
    elif rows.whose:
        many = noun(None, units.unique(), data.headers.get(rows.whose, rows.whose), "group").many
    else:
        many = noun(settings.unit_name, [], otherwise="row").many
    if forward:
        assert rows.time is not None
        fold = _periods(rows.time)
        if (count := units[fold != _ONLY_TRAINS].nunique()) < MIN_UNITS or fold.min() >= 0:
            raise UserError(
                f"{data.file('table')}: to hold out later times, the rows need several dates, with "
                f"{MIN_UNITS} {many} in the later half. It has {count}."
            )
        split = (
            "The later half of the rows is predicted in up to five periods, each by a model of the "
            "rows before it. The animals need not be new to that model."
        )
    else:
        # The same for every seed, so that runs can be paired.
        fold = group_folds(
            units if rows.whose else np.arange(len(units)), settings.folds, derive_rng(0, "folds")
        )
        split = (
            f"The {many} are dealt into {fold.max() + 1} folds, and each fold is predicted by a "
            "model of the others."
        )
        if not rows.whose:
            split += (
                " Every row counts as another animal. If some are of one animal or pen, this "
                "flatters every method: name that column with data.columns.unit or task.group."
            )
    kind = replace(KIND, units=many, cross_validated=not forward)
    setup = (
        f"The methods were given {listed(rows.coding.levels)}, in {len(rows.y):,} complete rows."
    )
    words = Words(rows.target, split, "inputs", "the date and the time of day", setup=setup)
    return Regression(rows, kind, words, fold, forward, rows.X, fold != _ONLY_TRAINS)


def check(data: Data, settings: RegressionSettings) -> list[str]:
    return list(problem(data, settings).notes)


def _periods(time: pd.Series) -> np.ndarray:
    """Rows of one date stay together."""
    days = time.dt.normalize() if time.dtype.kind == "M" else time
    earlier = days.rank(method="min").to_numpy(dtype=int) - 1
    return (2 * _LATER_PERIODS * earlier // len(days) - _LATER_PERIODS).clip(_ONLY_TRAINS)

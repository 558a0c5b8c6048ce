"""What is kept of the forecasts: their summed errors, and every h-th row."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.contests import Contest
from replications.common.intervals import Estimate
from replications.common.methods import CHALLENGER
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.data import Herd
from replications.pig_activity.protocol import ERRORS, KIND
from replications.pig_activity.series import STEP, Stationarity
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Rows

EXAMPLE_PAIR = (7, 10)
SUMS = ("n", "relative", "absolute", "squared")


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
    """Those of the replication, and so not the challenger."""
    sums: dict[Case, np.ndarray] = field(default_factory=dict)
    """A row for each of `SUMS`. The fair test has a column for each step, and the others one."""
    traces: dict[Case, Trace] = field(default_factory=dict)
    missing: list[Case] = field(default_factory=list)
    """Results lost to a failed fit."""
    stationarity: dict[str, Stationarity] = field(default_factory=dict)

    def record(self, case: Case, rows: Rows, forecast: np.ndarray) -> None:
        truth, scored = _truth(rows)
        found = KIND.sums(truth, forecast, True if scored.all() else scored)
        sums = np.array([found[name] for name in SUMS])
        self.sums[case] = sums if case.protocol == "leak_free" else sums.sum(axis=1, keepdims=True)
        held_out = case.protocol in ("paper", "leak_free", "shuffled")
        if held_out or (
            case.protocol == "transfer" and (case.source, case.animal) == self.example_pair
        ):
            kept = scored & ((rows.origins - rows.origins[0]) % rows.horizon == 0)[:, None]
            time = self.herd.series[case.animal].start + rows.target_positions[kept] * STEP
            step = (np.nonzero(kept)[1] + 1).astype(np.int16)
            self.traces[case] = Trace(time, step, truth[kept], forecast[kept])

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

    @property
    def names(self) -> list[str]:
        return [*self.methods, *BASELINES]

    def errors(self, case: Case) -> dict[str, float]:
        sums = dict(zip(SUMS, self.sums[case].sum(axis=1).tolist(), strict=True))
        return {error.name: error.scale * sums[error.term] / sums["n"] for error in ERRORS}

    def table(self, protocol: str, metric: str, window: int | None = None) -> pd.DataFrame:
        """Animals by methods and baselines. Transfer errors are averaged by target."""
        rows = self._rows(protocol, metric, window)
        rows, animals = rows[rows["unit"] != "all"], pd.Index(list(self.herd.series), name="animal")
        values = np.full((len(animals), len(self.names) + 1), np.nan)
        # The challenger is not among the names, so it lands in the last column.
        values[rows["unit"].astype(int), pd.Index(self.names).get_indexer(rows["method"])] = rows[
            "value"
        ]
        return pd.DataFrame(values[:, :-1], animals, pd.Index(self.names, name="method"))

    def means(self, protocol: str, metric: str) -> dict[str, Estimate]:
        """Over the animals at the longest window, by method and baseline."""
        rows = self._rows(protocol, metric).query("unit == 'all'")
        found = rows.set_index("method").reindex(self.names)[list(Estimate._fields)]
        return {name: Estimate(*row) for name, *row in found.astype(float).itertuples()}

    def skill_by_step(self) -> pd.DataFrame:
        """The fair test's at the longest window, with a column for each method and baseline."""
        rows = self._rows("leak_free", "skill", by_step=True)
        table = rows.pivot(index="horizon", columns="method", values="value")
        return table.reindex(index=range(1, self.settings.horizon + 1), columns=self.names)

    @cached_property
    def totals(self) -> pd.DataFrame:
        """What the scorer is given. An animal is its place in the herd, which keeps their order."""
        cases, steps = pd.DataFrame(list(self.sums)), [s.shape[1] for s in self.sums.values()]
        keys = cases[["protocol", "method"]].assign(
            task="w" + cases["window"].astype(str),
            unit=pd.Index(list(self.herd.series)).get_indexer(cases["animal"]),
        )
        rows = keys.astype({"protocol": "category", "task": "category", "method": "category"})
        rows = rows.take(np.repeat(cases.index, steps))
        step = rows.groupby(level=0).cumcount() + 1
        sums = dict(zip(SUMS, np.hstack(list(self.sums.values())), strict=True))
        return rows.assign(horizon=step.where(rows["protocol"] == "leak_free"), **sums)

    @property
    def scores(self) -> pd.DataFrame:
        """By test and measure, with the scores by step last."""
        scores = self._scores
        test = scores.groupby(["protocol", "task"], sort=False).ngroup()
        metric = pd.Index([measure.name for measure in KIND.measures]).get_indexer(scores["metric"])
        method = pd.Index([*self.names, CHALLENGER]).get_indexer(scores["method"])
        by_step = scores["horizon"].notna()
        first, then = np.where(by_step, [method, metric], [metric, method])
        scores = scores.take(np.lexsort([then, first, test, by_step])).reset_index(drop=True)
        animals = {str(place): name for place, name in enumerate(self.herd.series)}
        return scores.assign(unit=scores["unit"].map({"all": "all"} | animals))

    @property
    def predictions(self) -> pd.DataFrame:
        """`time` is the start of the ten minutes that are forecast, `horizon` steps ahead."""
        traces = {c: trace for c, trace in self.traces.items() if c.protocol != "transfer"}
        case = np.repeat(np.arange(len(traces)), [len(trace.time) for trace in traces.values()])
        keys = pd.DataFrame(
            [(c.protocol, f"w{c.window}", c.method, c.animal) for c in traces],
            columns=["protocol", "task", "method", "unit"],
            dtype="category",
        )
        time, step, truth, prediction = map(np.concatenate, zip(*traces.values(), strict=True))
        values = {"time": time.astype("datetime64[us]"), "truth": truth, "prediction": prediction}
        return keys.take(case).reset_index(drop=True).assign(**values, horizon=step)

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return KIND.scores(self.totals).dropna(subset="value")

    @cached_property
    def _places(self) -> dict:
        scores = self._scores
        return scores.groupby(["protocol", "task", "metric", scores["horizon"].notna()]).indices

    def _rows(
        self, protocol: str, metric: str, window: int | None = None, by_step: bool = False
    ) -> pd.DataFrame:
        key = (protocol, f"w{window or self.window}", metric, by_step)
        return self._scores.take(self._places.get(key, []))


@lru_cache(maxsize=1)
def _truth(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Kept, since all methods are scored on the same rows in turn."""
    return rows.targets, rows.scored


# The longest window sets where the fair test starts.
_FAIR = Contest(
    "leak_free",
    "Fair test",
    replace(KIND, measures=(KIND.measure("mae"),)),
    method_settings=("stack_folds", "diagnostic", "fair_windows"),
    by_largest=("windows",),
    caveat="MAE is in the unit of the accelerations, which is g in synthetic data.",
)
_PUBLISHED = Contest("paper", "As published", KIND, (*_FAIR.method_settings, "windows"))
_TRANSFER = replace(
    _PUBLISHED,
    protocol="transfer",
    title="Transfer, as published",
    caveat="An animal's error is the mean over the other animals' models. Animals share those "
    "models, so the intervals may be too narrow.",
)

CONTESTS = (_FAIR, _PUBLISHED, _TRANSFER)

"""One repeat of the fair test on a generated herd, with the truth from many more of its animals."""

import pkgutil
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.benchmark.tasks.evaluation import FAIR
from replications.benchmark.tasks.forecast import model
from replications.benchmark.tasks.forecast.cases import NEVER, Grid
from replications.benchmark.tasks.forecast.past import Forecaster
from replications.benchmark.tasks.forecast.problem import problem
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.common.data import Data
from synthetic.forecast import generate

_FRESH_UNITS, _STEPS = 300, 70
_SETTINGS = ForecastSettings.model_validate(
    {"target": "intake", "history": "28d", "horizon": "2d", "refits": 1, "origins": 600}
)
_ENTRANTS: dict[str, tuple[str, dict[str, float]]] = {
    "lightgbm": ("benchmark.tasks.forecast.baselines.LightGBM", {}),
    "mixed_model": ("entrants.mixed_model.MixedModel", {}),
    "stack": (
        "entrants.stack.Stack",
        {"forest_trees": 15, "boosted_trees": 40, "learning_rate": 0.1},
    ),
}


def entrants(seed: int, effect: float) -> dict[str, Forecaster]:
    """By name, as in a config: the papers' methods lie in a layer above this one."""
    return {
        name: pkgutil.resolve_name(f"replications.{target}")(**settings)
        for name, (target, settings) in _ENTRANTS.items()
    }


def trial(
    seed: int, effect: float, units: int, methods: Mapping[str, Forecaster]
) -> dict[str, Trial]:
    series = generate(seed=seed, effect=effect, units=units + _FRESH_UNITS, steps=_STEPS)["series"]
    is_own = series["unit"].factorize(sort=True)[0] < units
    own, fresh = (problem(Data({"series": series[part]}), _SETTINGS) for part in (is_own, ~is_own))
    (block,) = own.blocks
    origins = own.grid.origin[block.scored]
    alike = np.flatnonzero(np.isin(fresh.grid.origin, origins) & fresh.grid.has_past)
    training = own.grid.cases(block.training, block.known_before)
    said: dict[str, list[pd.DataFrame]] = {"own": [], "fresh": []}
    for name, method in {**own.baselines, **methods}.items():
        fitted = model.fit(method, training, seed)
        said["own"].append(_rows(fitted, own.grid, block.scored).assign(method=name))
        said["fresh"].append(_rows(fitted, fresh.grid, alike[::5]).assign(method=name))
    held_out, truth = (pd.concat(frames, ignore_index=True) for frames in said.values())
    naive = own.kind.paired(truth).values[list(own.baselines)].idxmin()
    fair, true = map(replace(own.kind, baseline=naive).estimates, (held_out, truth))
    return {
        f"{measure}_{name}": Trial(
            np.nan, np.nan, fair[FAIR, "", name][measure], true[FAIR, "", name][measure].value
        )
        for measure in ("skill", "coverage")
        for name in methods
    }


def _rows(fitted: model.Model, grid: Grid, rows: np.ndarray) -> pd.DataFrame:
    cases = grid.cases(rows, NEVER)
    said, truth = fitted.forecast(cases.past(), cases.known_at), cases.future()
    case, step = where = np.nonzero(~np.isnan(truth))
    columns = dict(zip(["prediction", "low", "high"], np.array(said)[:, case, step], strict=True))
    keys = {"unit": grid.series.unit[rows[case]], "time": rows[case], "horizon": step}
    return pd.DataFrame({"protocol": FAIR, "task": "", "truth": truth[where]} | keys | columns)


CALIBRATION = Calibration(
    method="Daily intake, up to two days ahead from four weeks of history, with one fit.",
    trial=trial,
    measures={
        f"{measure}_{name}": Measure(f"{measure} of {name}", "", chance)
        for measure, chance in {"skill": 0.0, "coverage": None}.items()
        for name in _ENTRANTS
    },
    unit="animals",
    size=30,
    other_sizes=(10,),
    effects=(0, 1),
    reference=entrants,
)

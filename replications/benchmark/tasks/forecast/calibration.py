"""One repeat of the fair test on a generated herd, with the truth from many more of its animals."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.benchmark.tasks.evaluation import FAIR
from replications.benchmark.tasks.forecast import model
from replications.benchmark.tasks.forecast.adapters import as_forecaster
from replications.benchmark.tasks.forecast.cases import NEVER, Grid
from replications.benchmark.tasks.forecast.problem import problem
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.common.data import Data
from synthetic.forecast import generate

_FRESH_UNITS, _STEPS = 300, 70
_SETTINGS = ForecastSettings.model_validate(
    {"target": "intake", "history": "28d", "horizon": "2d", "refits": 3, "origins": 600}
)


def trial(
    seed: int, effect: float, units: int, methods: Mapping[str, Any]
) -> dict[tuple[str, str], Trial]:
    series = generate(seed=seed, effect=effect, units=units + _FRESH_UNITS, steps=_STEPS)["series"]
    is_own = series["unit"].factorize(sort=True)[0] < units
    own, fresh = (problem(Data({"series": series[part]}), _SETTINGS) for part in (is_own, ~is_own))
    said: dict[str, list[pd.DataFrame]] = {"own": [], "fresh": []}
    for block in own.blocks:
        training = own.grid.cases(block.training, block.known_before)
        alike = np.isin(fresh.grid.origin, own.grid.origin[block.scored]) & fresh.grid.has_past
        asked = {"own": (own.grid, block.scored), "fresh": (fresh.grid, np.flatnonzero(alike)[::7])}
        for name, method in {**own.baselines, **methods}.items():
            fitted = model.fit(as_forecaster(name, method), training, seed)
            for whose, (grid, rows) in asked.items():
                said[whose].append(_rows(fitted, grid, rows).assign(method=name))
    held_out, truth = (pd.concat(frames, ignore_index=True) for frames in said.values())
    naive = own.kind.paired(truth).values[list(own.baselines)].idxmin()
    fair, true = map(replace(own.kind, baseline=naive).estimates, (held_out, truth))
    return {
        (measure, name): Trial(
            fair=fair[FAIR, "", name][measure], fair_truth=true[FAIR, "", name][measure].value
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
    method=(
        "Each configured method forecasts daily intake up to two days ahead, from four weeks of "
        "history and three fits. The truth is those models' score on "
        f"{_FRESH_UNITS} more animals of the same herd, on the same days."
    ),
    trial=trial,
    measures={
        "skill": Measure("Skill", "the share of the best naive baseline's MAE that is saved.", 0),
        "coverage": Measure(
            "Readings inside the forecasts' intervals", "should be 0.95, whatever the effect."
        ),
    },
    unit="animals",
    size=30,
    other_sizes=(10,),
    effects=(0, 1),
    every_method=True,
)

"""The forecast task with the challenger, against statsforecast's cross_validation with AutoETS."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
from measuring import CORES, SEED, measure, our_workers, ratio

from replications.suite import run as runs
from replications.suite.config import compose
from synthetic.forecast import generate

UNITS, DAYS, HISTORY, HORIZON, SEASON = 18, 140, 84, 7, 7
"""The task's own lengths for daily rows, and about as many forecasts as it scores by default."""
MODULES = [f"replications.benchmark.tasks.forecast.{name}" for name in ("task", "baselines")]
CASE = ["unit", "known_at", "time"]


def stock(clock, series):
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    with clock():
        rows = series.rename(columns={"unit": "unique_id", "time": "ds", "intake": "y"})
        # It stops where a whole horizon is left. Rows that no fit sees let it go on, as ours does.
        last = rows.groupby("unique_id").tail(HORIZON - 1)
        rows = pd.concat([rows, last.assign(ds=last["ds"] + pd.Timedelta(days=HORIZON - 1))])
        said = StatsForecast([AutoETS(SEASON)], freq="D", n_jobs=CORES).cross_validation(
            h=HORIZON,
            df=rows[["unique_id", "ds", "y"]],
            n_windows=DAYS - HISTORY,
            input_size=HISTORY,
            level=[95],
        )
    said = said[said["ds"] <= series["time"].max()]
    said = said.assign(known_at=said["cutoff"] + pd.Timedelta(days=1))
    names = {"unique_id": "unit", "ds": "time", "y": "truth", "AutoETS": "prediction"}
    return said.rename(columns=names)


def ours(clock, series):
    words = ["task=forecast", "task.target=intake", "only=[challenger]", "task.origins=2000"]
    with our_workers(*MODULES) as runner, clock():
        config = compose([*words, "data.path=frames"], {"data.path": {"series": series}})
        rows = runs.compute(config, runner).predictions
    return rows.query("protocol == 'leak_free' and method == 'challenger'")


def left_out():
    if not find_spec("statsforecast"):
        return "it needs the extra `peers`"


def run():
    series = generate(seed=SEED, units=UNITS, steps=DAYS, missing=0)["series"]
    theirs, found = (measure(side, series) for side in (stock, ours))
    both = found.result.merge(theirs.result, "outer", CASE, suffixes=("", "_ets"))
    mae, ets = ((both[f"prediction{x}"] - both["truth"]).abs().mean() for x in ("", "_ets"))
    agrees = (
        np.array_equal(both["truth"], both["truth_ets"]) and mae <= 1.05 * ets,
        f"the same {len(both):,} values, with an MAE of {mae:.3f} to AutoETS's {ets:.3f}",
    )
    method = "Ours also scores the naive baselines, and runs the diagnostics. It draws nothing."
    work = f"Forecast task, {UNITS * (DAYS - HISTORY):,} origins"
    return [ratio(work, "both", theirs, found, target=3, agrees=agrees, method=method)]

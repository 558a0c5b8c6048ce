"""The printed statistics of the activity data, and the form in which herds are compared."""

import numpy as np
import pandas as pd

from replications.benchmark.simulation import Fidelity, View
from replications.common.data import Data
from replications.common.report.published import printed_value
from replications.pig_activity.data import prepare
from replications.pig_activity.series import STEPS_PER_DAY, STEPS_PER_HOUR, stationarity
from replications.pig_activity.simulation.twin import (
    STRETCH_DAYS,
    daily_profile,
    estimate,
    hours_of,
    on_one_grid,
    standardised,
    stretches,
)
from synthetic import pig_activity as generator
from synthetic.fidelity.statistics import Published, Statistic, jackknife, over_units

_MOST_TESTED = 20  # for stationarity, which is slow
_LAGS = {
    "Correlation after 10 minutes": 1,
    "Correlation after 1 hour": STEPS_PER_HOUR,
    "Correlation after 4 hours": 4 * STEPS_PER_HOUR,
    "Correlation after 24 hours": STEPS_PER_DAY,
}
_CATTLE = ((0.515, 0.035), (0.087, 0.021), (0.068, 0.021), (0.075, 0.027))
"""Those correlations in `agroscope_cattle`, with standard errors over its 15 stretches."""
_PRINTED = {
    "Animals": ("n_pigs", 0),
    "Days": ("n_days", 0),
    "Seconds between readings": ("sampling_interval", 0),
    "Mean of the ten-minute means": ("series_mean", 2),
    "SD of the ten-minute means": ("series_sd", 2),
}


def _pooled(animals: pd.DataFrame) -> pd.Series:
    mean, square = np.average(animals[["mean", "square"]], axis=0, weights=animals["steps"])
    return pd.Series([mean, np.sqrt(square - mean**2)], list(_PRINTED)[-2:])


def statistics(data: Data) -> dict[str, Statistic]:
    herd = list(prepare(data).series.values())
    values = [series.interpolated for series in herd]
    sums = pd.DataFrame(
        [(len(v), v.mean(), np.mean(v**2)) for v in values], columns=["steps", "mean", "square"]
    )
    scaled = standardised(on_one_grid(herd))
    memory = pd.DataFrame(
        {name: pd.Series(row).autocorr(lag) for name, lag in _LAGS.items()}
        for row in stretches(scaled)
    )
    shapes = pd.DataFrame(
        {
            "Skewness": pd.Series(row).skew(),
            "Daily rhythm's share of the variance": daily_profile(row[None]).var(),
        }
        for row in scaled
    )
    gaps = data.tables["acceleration"]["time"].diff().abs()
    stationary = np.mean([stationarity(v).p < 0.05 for v in values[:_MOST_TESTED]])
    return {
        "Animals": Statistic(len(herd)),
        "Days": Statistic(sums["steps"].mean() / STEPS_PER_DAY),
        "Seconds between readings": Statistic(gaps.median().total_seconds()),
        **(jackknife(_pooled, sums, sums.index) if len(herd) > 1 else {}),
        "Share stationary by the ADF test": Statistic(float(stationary)),
        **over_units(memory),
        **over_units(shapes),
    }


def view(data: Data) -> View:
    herd = prepare(data)
    grid = on_one_grid(list(herd.series.values()))
    whole = grid[:, : grid.shape[1] // STEPS_PER_HOUR * STEPS_PER_HOUR]
    hours = pd.DataFrame(
        whole.reshape(-1, STEPS_PER_HOUR),
        np.repeat(list(herd.series), whole.shape[1] // STEPS_PER_HOUR),
        [f"From minute {10 * step}" for step in range(STEPS_PER_HOUR)],
    )
    hours.insert(0, "Hour", hours_of(whole)[:, ::STEPS_PER_HOUR].ravel())
    return View(
        series={"Sum vector, ten-minute mean": grid},
        hours=hours_of(grid),
        step="10 min",
        lags=STEPS_PER_DAY + 2 * STEPS_PER_HOUR,
        records=hours.dropna(),
        record="one hour's six ten-minute means, with the time of day",
        problems={"An hour's last ten minutes": hours},
    )


FIDELITY = Fidelity(
    parameters=generator.PARAMETERS,
    sources=generator.SOURCES,
    published={
        **{
            name: Published(float(printed_value("pig_activity", id)), digits)
            for name, (id, digits) in _PRINTED.items()
        },
        "Share stationary by the ADF test": Published(1, 2),
    },
    statistics=statistics,
    view=view,
    estimate=estimate,
    parts=generator.parts,
    other_herd={
        name: Statistic(*found, units=15) for name, found in zip(_LAGS, _CATTLE, strict=True)
    },
    limits=(
        "The paper's mean and sd cannot tell how predictable the series are. The check against "
        f"the cattle, in stretches of {STRETCH_DAYS} days, fails at an effect that is three times "
        "too large or too small, mainly through the length of bouts. It cannot tell a rhythm or a "
        "drift alone that is too weak. Its margins are for these three cattle, and say nothing of "
        "how pigs differ from them."
    ),
)

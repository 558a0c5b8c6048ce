"""The printed distribution of the herds, and the form in which data sets are compared."""

import pandas as pd

from replications.benchmark.simulation import Fidelity, View
from replications.common.data import Data
from replications.herd_productivity.mixed_model import Fit
from replications.herd_productivity.network import numbers_with_errors
from replications.herd_productivity.printed_network import printed
from replications.herd_productivity.records import TRAITS, mixed_model
from replications.herd_productivity.simulation.twin import estimate, records_of
from synthetic import herd_productivity as generator
from synthetic.fidelity.statistics import Published, Statistic

_NAMES = (
    "mean level",
    "SD of the levels",
    "constant of the trend",
    "trend on level",
    "SD of the trend",
    "residual SD",
    "AR(1) correlation",
)


def _with_errors(fit: Fit) -> dict[str, Statistic]:
    return {
        name: Statistic(value, error, fit.groups)
        for name, value, error in zip(_NAMES, *numbers_with_errors(fit), strict=True)
        if error != 0  # the model lacks it
    }


def statistics(data: Data) -> dict[str, Statistic]:
    found: dict[str, Statistic] = {}
    for trait, records in records_of(data).items():
        # The source gives a trend for daily gain alone. Its correlation needs the fuller model.
        models = ("slope_ar1", "slope") if trait == "daily_gain" else ("intercept_ar1",)
        for model in models:
            estimates = _with_errors(mixed_model(records.history).fit(model))
            found |= {f"{TRAITS[trait].label}: {name}": value for name, value in estimates.items()}
    return {
        "Fewest quarters": Statistic(data.tables["herds"].groupby("herd").size().min()),
        **found,
    }


def view(data: Data) -> View:
    records = records_of(data)
    labels = {trait: f"{TRAITS[trait].label} ({TRAITS[trait].unit})" for trait in records}
    latest = {
        trait: pd.DataFrame(r.history[:, -3:], r.herds, ["two before", "one before", "latest"])
        for trait, r in records.items()
    }
    together = [t.add_prefix(f"{TRAITS[trait].label}, ") for trait, t in latest.items()]
    return View(
        series={labels[trait]: r.history for trait, r in records.items()},
        hours=None,
        step="a quarter",
        lags=8,
        records=pd.concat(together, axis=1),
        record="a herd's latest three quarters",
        problems={labels[trait]: table for trait, table in latest.items()},
    )


FIDELITY = Fidelity(
    parameters=generator.DEFAULT,
    sources=generator.SOURCES,
    published={
        "Fewest quarters": Published(printed("min_quarters"), 0),
        "Daily gain: mean level": Published(printed("herd_mean"), 1),
        "Daily gain: SD of the levels": Published(printed("herd_sd"), 0),
        "Daily gain: constant of the trend": Published(printed("trend_intercept"), 0),
        "Daily gain: trend on level": Published(printed("trend_slope"), 4),
        "Daily gain: SD of the trend": Published(printed("trend_residual_sd"), 0),
        "Daily gain: AR(1) correlation": Published(0, 3),
    },
    statistics=statistics,
    view=view,
    estimate=estimate,
    limits=(
        "The check fails if the herds' levels and trends of daily gain are three times too large "
        "or too small. It cannot judge the residual sd, feed conversion or mortality: the source "
        "prints nothing on them, and we know of no public data on pig herds."
    ),
)

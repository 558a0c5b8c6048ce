"""Ties the generator to herds: its parameters estimated from them, and how both are compared."""

from dataclasses import replace

import numpy as np
import pandas as pd

from replications.benchmark.simulation import Fidelity, Twin, View
from replications.common.data import Data
from replications.common.errors import UserError
from replications.herd_productivity.data import by_trait
from replications.herd_productivity.mixed_model import Fit, Parameters, select
from replications.herd_productivity.network import numbers, numbers_with_errors
from replications.herd_productivity.printed_network import printed
from replications.herd_productivity.records import TRAITS, Records, mixed_model
from synthetic import herd_productivity as generator
from synthetic.fidelity.series import gaps
from synthetic.fidelity.statistics import Published, Statistic
from synthetic.herd_productivity import DEFAULT, Population, Process, generate

_PROCESS_OF = {
    "daily_gain": "daily_gain",
    "feed_conversion": "feed_conversion",
    "mortality": "logit_mortality",
}
_ROUNDS, _SIMULATED_HERDS = 3, 3000
_NOTES = (
    "Each trait follows the model that BIC selects. The twin has no season, its records all end in "
    "one quarter, and their lengths are spread evenly.",
)


def records_of(data: Data) -> dict[str, Records]:
    return by_trait(data, round(DEFAULT.median_pigs))[0]


def as_process(p: Parameters) -> Process:
    return Process(*numbers(p))


def estimate(data: Data) -> Twin:
    records, table = records_of(data), data.tables["herds"]
    if "daily_gain" not in records:
        raise UserError(f"{data.file('herds')}: a twin needs enough values of daily_gain to model.")
    fits = {trait: select(mixed_model(r.history).fit_all()) for trait, r in records.items()}
    found: dict = {_PROCESS_OF[trait]: as_process(fit.parameters) for trait, fit in fits.items()}
    for trait, name in [
        ("feed_conversion", "feed_correlation"),
        ("mortality", "mortality_correlation"),
    ]:
        if trait in records:
            found[name] = _level_correlation(records, fits, trait)
    if "pigs" in table and table["pigs"].count() > 1:
        sizes = np.log(table.groupby("herd")["pigs"].mean().dropna())
        found |= {
            "median_pigs": float(np.exp(sizes.mean())),
            "sd_log_pigs": float(sizes.std(ddof=0)),
        }
    else:
        found["sd_log_pigs"] = 0.0  # as the logit of the real data assumes

    seen = ~np.isnan(records["daily_gain"].history)
    spans = seen.shape[1] - seen.argmax(axis=1)
    longest = max(int(np.quantile(spans, 0.95, method="higher")), 3)
    population = replace(
        DEFAULT,
        min_quarters=int(np.clip(round(2 * spans.mean() - longest), 1, longest)),
        left_out=tuple(
            n for n in [*_PROCESS_OF, "pigs"] if n not in (table if n == "pigs" else records)
        ),
        **found,
    )
    missing = min(round(gaps(seen)["Steps missing (%)"] / 100, 3), 0.9)
    if "mortality" in fits:
        population = _without_counting_noise(population, fits["mortality"], longest, missing)
    return Twin(population, {"herds": len(seen), "quarters": longest, "missing": missing}, _NOTES)


def _level_correlation(records: dict[str, Records], fits: dict[str, Fit], trait: str) -> float:
    """The herds' means covary as their levels do, since the traits' errors are independent."""
    pair = ("daily_gain", trait)
    a, b = (pd.Series(np.nanmean(records[t].history, axis=1), records[t].herds) for t in pair)
    spread = np.prod([fits[t].parameters.sd_level for t in pair])
    return float(np.clip(np.nan_to_num(a.cov(b) / max(spread, 1e-12)), -0.99, 0.99))


def _without_counting_noise(
    population: Population, real: Fit, quarters: int, missing: float
) -> Population:
    """Adjusts the risk until generated deaths give the real fit.

    That fit includes the chance in counting deaths, which the generator would add a second time.
    """

    def moments(p: Process) -> np.ndarray:
        squares = np.square([p.sd_level, p.trend_residual_sd, p.sd_residual])
        return np.array([p.mean, *squares, p.rho * squares[-1]])

    target = moments(as_process(real.parameters))
    for _ in range(_ROUNDS):
        tables = generate(
            herds=_SIMULATED_HERDS, quarters=quarters, missing=missing, parameters=population
        )
        made = mixed_model(records_of(Data(tables))["mortality"].history).fit(real.model)
        now = population.logit_mortality
        mean, *variances, lagged = moments(now) + target - moments(as_process(made.parameters))
        level, trend, residual = np.sqrt(np.maximum(variances, [0, 0, 1e-4])).tolist()
        risk = Process(
            float(mean),
            level,
            now.trend_intercept + now.trend_slope * float(now.mean - mean),
            now.trend_slope,
            trend,
            residual,
            float(np.clip(lagged / residual**2, -0.9, 0.9)),
        )
        population = replace(population, logit_mortality=risk)
    return population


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

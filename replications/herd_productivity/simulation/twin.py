"""The generator's parameters, estimated from herds by the study's own mixed model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from replications.benchmark.simulation import Twin
from replications.common.data import Data
from replications.common.errors import UserError
from replications.herd_productivity.data import by_trait
from replications.herd_productivity.mixed_model import Fit, Parameters, select
from replications.herd_productivity.network import numbers
from replications.herd_productivity.records import Records, mixed_model
from synthetic.fidelity.series import gaps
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

"""The daily-gain network that the source prints, and what follows from its numbers alone."""

from functools import cache

import numpy as np
import pandas as pd

from replications.common.report.published import printed_value
from replications.herd_productivity.mixed_model import Parameters
from replications.herd_productivity.network import Network, build

EXAMPLE = (780.0, 800.0, 790.0, 820.0)
"""Four quarters of a made-up herd, in g/day. The source has no example."""
RESIDUAL_SDS = (10, 15, 20, 30, 40)
"""Our guesses at the value that the source does not print, in g/day."""


@cache
def printed(id: str) -> float:
    return float(printed_value("herd_productivity", id))


def printed_parameters(residual_sd: float, centred: bool = False) -> Parameters:
    """The residual sd is not printed. `centred` gives the average herd no trend."""
    mean, sd, slope = printed("herd_mean"), printed("herd_sd"), printed("trend_slope")
    mean_trend = 0.0 if centred else printed("trend_intercept") + slope * mean
    sd_trend = float(np.hypot(printed("trend_residual_sd"), slope * sd))
    return Parameters(mean, mean_trend, sd, sd_trend, slope * sd**2, residual_sd)


def printed_network(
    residual_sd: float, *, centred: bool = False, future_reports: bool = True
) -> Network:
    """
    >>> reports = {"DG1": 780, "DG2": 800, "DG3": 790, "DG4": 820}
    >>> printed_network(30).posterior(reports).loc["DGFuture"].round(1).tolist()
    [808.1, 18.7]
    """
    return build(
        printed_parameters(residual_sd, centred),
        quarters=int(printed("current_step")),
        future_variance=printed("future_variance"),
        future_reports=future_reports,
    )


def weights(network: Network) -> np.ndarray:
    """How far the forecast level moves with each report."""
    nudged = np.vstack([np.zeros(len(network.reports)), np.eye(len(network.reports))])
    forecasts = network.infer(nudged, network.reports, network.future_levels[:1]).mean[:, 0]
    return forecasts[1:] - forecasts[0]


def expected_rmse(network: Network, target: str) -> pd.Series:
    """The exact error of each linear forecast of the node `target`, if the network is true."""
    nodes = network.positions([*network.reports, target])
    mean, covariance = network.joint[0][nodes], network.joint[1][np.ix_(nodes, nodes)]
    n = len(network.reports)
    line = np.array([1, n]) @ np.linalg.pinv(np.vander(np.arange(n), 2, increasing=True))
    rules = {"four_quarter_mean": np.full(n, 1 / n), "last_quarter": np.eye(n)[-1], "line": line}
    errors = {"network": network.posterior(dict.fromkeys(network.reports, 0.0)).loc[target, "sd"]}
    for name, rule in rules.items():
        contrast = np.append(rule, -1)
        errors[name] = np.sqrt(contrast @ covariance @ contrast + (contrast @ mean) ** 2)
    return pd.Series(errors | {"population_mean": np.sqrt(covariance[-1, -1])})


def gain_over_mean(residual_sd: float, target: str = "DGNext", *, centred: bool = False) -> float:
    """How far the network's RMSE lies below a four-quarter mean's, in percent."""
    errors = expected_rmse(printed_network(residual_sd, centred=centred), target)
    return float(100 * (1 - errors["network"] / errors["four_quarter_mean"]))


def range_of_gains(target: str = "DGNext", *, centred: bool = False) -> str:
    """
    >>> range_of_gains()
    '2 to 23 %'
    """
    gains = [gain_over_mean(sd, target, centred=centred) for sd in RESIDUAL_SDS]
    return f"{min(gains):.0f} to {max(gains):.0f} %"


def sd_by_quarters_seen(network: Network) -> pd.DataFrame:
    """The sd of the next level and report, after the latest 0, 1, 2, ... quarters."""
    n = len(network.reports)
    values = np.where(np.arange(n)[::-1] < np.arange(n + 1)[:, None], 0.0, np.nan)
    asked = [network.future_levels[0], network.future_reports[0]]
    return pd.DataFrame(
        network.infer(values, network.reports, asked).sd, columns=["level", "report"]
    )

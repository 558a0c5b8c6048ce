"""The source's one error, and remarks on what is no error. Each is recomputed."""

import math
from collections.abc import Mapping

from replications.common.article import Erratum
from replications.herd_productivity.printed_network import (
    printed,
    printed_parameters,
)
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import TRAITS


def errata(residual_sd: float) -> list[Erratum]:
    p = printed_parameters(residual_sd)
    swapped = math.sqrt(p.sd_level**2 - p.cov**2 / p.sd_trend**2)
    trend_sd = printed("trend_residual_sd")
    needed = p.cov / math.sqrt(p.sd_level**2 - trend_sd**2)
    return [
        Erratum(
            "Residual variance of the trend",
            f"σ²(A) − σ(AB)² / σ²(B), giving an sd of {trend_sd:g}",
            f"That is the variance of the level A given the trend B, and the printed network makes "
            f"its sd {swapped:.2f}. It would give {trend_sd:g} only if the trend's whole sd were "
            f"{needed:.2f}. The trend needs σ²(B) − σ(AB)² / σ²(A)",
            "A and B are swapped in the formula.",
        ),
    ]


def remarks(selections: Mapping[str, Selection], residual_sd: float) -> list[str]:
    return [
        f"The trend's mean is printed as {printed('trend_intercept'):g} + "
        f"{printed('trend_slope'):g} H, so the average herd gains "
        f"{printed_parameters(residual_sd).slope:.1f} g/day a year. That may be real progress, or "
        "the level H may not have been centred. The source does not print the fixed time effect, "
        "which would tell, so the tables show both.",
        "The SAS and R listings are the same model where no quarter is missing. Across a gap, SAS "
        f"lags the errors by quarter and R by row. {_lags(selections)}.",
    ]


def _lags(selections: Mapping[str, Selection]) -> str:
    pairs = {trait: (s.fits["slope_ar1"], s.lagged_by_row) for trait, s in selections.items()}
    trait = max(pairs, key=lambda name: abs(pairs[name][0].loglik - pairs[name][1].loglik))
    by_quarter, by_row = pairs[trait]
    return (
        f"In this run the full model differs most for {TRAITS[trait].label.lower()}: rho is "
        f"{by_quarter.parameters.rho:z.3f} by quarter and {by_row.parameters.rho:z.3f} by row, "
        f"with log-likelihoods of {by_quarter.loglik:.2f} and {by_row.loglik:.2f}"
    )

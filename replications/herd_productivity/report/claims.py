"""The source's results beside their replication, its one error, and remarks. All recomputed."""

import math
from collections.abc import Mapping

import numpy as np

from replications.benchmark.numbers.measures import Z95
from replications.common.article import Erratum
from replications.common.report.claims import (
    Claim,
    Tolerance,
    compare,
    match,
    rounding,
    untestable,
    within,
)
from replications.herd_productivity.mixed_model import Fit
from replications.herd_productivity.network import numbers_with_errors
from replications.herd_productivity.printed_network import (
    printed,
    printed_parameters,
)
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import TRAITS
from replications.herd_productivity.report.labels import text, texts

PUBLISHED_MODEL = "slope"
_CHOICES = {
    "selected_model": "Model that BIC selects for daily gain (nlme's convention)",
    "selected_model_sas": "Model that BIC selects for daily gain (SAS's convention)",
}
_PARAMETERS = {
    "herd_mean": ("Mean level of daily gain (g/day)", 1),
    "herd_sd": ("Sd of the level (g/day)", 0),
    "trend_intercept": ("Constant of the trend given the level (g/day a year)", 0),
    "trend_slope": ("Regression of the trend on the level (per year)", 4),
    "trend_residual_sd": ("Sd of the trend given the level (g/day a year)", 0),
}


def claims(daily_gain: Selection | None, synthetic: bool) -> list[Claim]:
    if daily_gain is None:
        reason = "Daily gain could not be analysed in these data."
        return [
            *(untestable(id, about, PUBLISHED_MODEL, reason) for id, about in _CHOICES.items()),
            *(untestable(id, about, printed(id), reason) for id, (about, _) in _PARAMETERS.items()),
        ]
    note = "The source selects a level and a trend for each herd, without AR(1) errors."
    if synthetic:
        note += " The generator is built on that model, so a match only tests our code."
    chosen = (daily_gain.best.model, daily_gain.best_sas.model)
    return [
        *(
            match(id, about, PUBLISHED_MODEL, model, own=False, note=note)
            for (id, about), model in zip(_CHOICES.items(), chosen, strict=True)
        ),
        *_parameters(daily_gain.fits[PUBLISHED_MODEL], synthetic),
    ]


def _parameters(fit: Fit, synthetic: bool) -> list[Claim]:
    found = []
    for (id, (about, digits)), value, error in zip(
        _PARAMETERS.items(), *numbers_with_errors(fit), strict=False
    ):
        estimate = f"{value:z.{digits + 1}f}"
        if np.isfinite(error):
            estimate += f" (standard error {error:.{digits + 1}f})"
        if synthetic:
            reason = f"The generator uses it, so a match proves nothing. Fitted: {estimate}."
            found.append(untestable(id, about, printed(id), reason))
        elif np.isnan(error):
            reason = f"The slope model gives {estimate}, at a boundary and so with no interval."
            found.append(untestable(id, about, printed(id), reason))
        else:
            width = Z95 * error + rounding(digits).width
            tolerance = Tolerance(width, "the fit's 95 % interval, plus printed rounding", digits)
            note = (
                "From the slope model, on other herds than the source's. The source calls its "
                "estimates provisional, and gives no standard errors."
            )
            claim = compare(id, about, printed(id), value, tolerance, own=False, note=note)
            found.append(within(claim, 0) if id.endswith("_sd") else claim)
    return found


def errata(residual_sd: float) -> list[Erratum]:
    p = printed_parameters(residual_sd)
    swapped = math.sqrt(p.sd_level**2 - p.cov**2 / p.sd_trend**2)
    trend_sd = printed("trend_residual_sd")
    needed = p.cov / math.sqrt(p.sd_level**2 - trend_sd**2)
    return [
        Erratum(
            "Residual variance of the trend",
            f"σ²(A) − σ(AB)² / σ²(B), giving an sd of {trend_sd:g}",
            text("swapped_formula", swapped=swapped, printed=trend_sd, needed=needed),
            "The level (A) and the trend (B) are swapped in the formula.",
        ),
    ]


def remarks(selections: Mapping[str, Selection], residual_sd: float) -> list[str]:
    pairs = {trait: (s.fits["slope_ar1"], s.lagged_by_row) for trait, s in selections.items()}
    trait = max(pairs, key=lambda name: abs(pairs[name][0].loglik - pairs[name][1].loglik))
    return texts(
        "remarks",
        printed=printed,
        slope=printed_parameters(residual_sd).slope,
        trait=TRAITS[trait].label.lower(),
        by_quarter=pairs[trait][0],
        by_row=pairs[trait][1],
    )

"""The source's results, each beside its replication. Its data are not public."""

import numpy as np

from replications.common.report.claims import Claim, Tolerance, compare, match, rounding, untestable
from replications.herd_productivity.forecasters import Z95
from replications.herd_productivity.mixed_model import Fit
from replications.herd_productivity.network import numbers_with_errors
from replications.herd_productivity.printed_network import printed
from replications.herd_productivity.protocol import Selection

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
            *(untestable(id, text, PUBLISHED_MODEL, reason) for id, text in _CHOICES.items()),
            *(untestable(id, text, printed(id), reason) for id, (text, _) in _PARAMETERS.items()),
        ]
    note = "The source says: a random level and trend, without AR(1)."
    if synthetic:
        note += " The generator is built on that model, so this tests the selection alone."
    chosen = (daily_gain.best.model, daily_gain.best_sas.model)
    return [
        *(
            match(id, text, PUBLISHED_MODEL, model, own=False, note=note)
            for (id, text), model in zip(_CHOICES.items(), chosen, strict=True)
        ),
        *_parameters(daily_gain.fits[PUBLISHED_MODEL], synthetic),
    ]


def _parameters(fit: Fit, synthetic: bool) -> list[Claim]:
    found = []
    for (id, (text, digits)), value, error in zip(
        _PARAMETERS.items(), *numbers_with_errors(fit), strict=False
    ):
        estimate = f"{value:z.{digits + 1}f}"
        if np.isfinite(error):
            estimate += f" (standard error {error:.{digits + 1}f})"
        if synthetic:
            reason = f"An input of the generator, so a match proves nothing. Fitted: {estimate}."
            found.append(untestable(id, text, printed(id), reason))
        elif np.isnan(error):
            reason = f"The slope model gives {estimate}, at a boundary and so with no interval."
            found.append(untestable(id, text, printed(id), reason))
        else:
            width = Z95 * error + rounding(digits).width
            tolerance = Tolerance(width, "the fit's 95 % interval, plus printed rounding", digits)
            note = (
                "From the slope model, on other herds than the source's. The source calls its "
                "estimates provisional, and gives no standard errors."
            )
            found.append(compare(id, text, printed(id), value, tolerance, own=False, note=note))
    return found

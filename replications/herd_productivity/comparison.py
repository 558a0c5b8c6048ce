"""How this study's runs are ranked in a comparison."""

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.numbers.measures import RMSE
from replications.benchmark.numbers.scoring import Numbers

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        Numbers("herds", (RMSE,), "four_quarter_mean", cross_validated=True),
        method_settings=("residual_sd", "simulation"),
        caveat="Errors are on the modelled scale: g/day for daily gain, and a logit for mortality.",
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(Metric("bic", "BIC", perfect=None), units="herds"),
        method_settings=("residual_sd", "simulation", "fair_test"),
        caveat="BIC judges the fit to all reports. Nothing is held out.",
    ),
    Contest(
        "paper",
        "In sample",
        Unpaired(RMSE.metric, "four_quarter_mean", "herds"),
        method_settings=("residual_sd", "simulation", "fair_test.folds"),
        caveat="The fits saw the reports that they are scored on, which flatters flexible methods.",
    ),
)

"""How this study's runs are ranked in a comparison."""

from replications.benchmark.contests import Contest, Metric

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        Metric("rmse", "RMSE"),
        baseline="four_quarter_mean",
        method_settings=("residual_sd", "simulation"),
        pairing="rmse",
        cross_validated=True,
        units="herds",
        caveat="Errors are on the modelled scale: g/day for daily gain, and a logit for mortality.",
    ),
    Contest(
        "paper",
        "As published",
        Metric("bic", "BIC", perfect=None),
        baseline=None,
        method_settings=("residual_sd", "simulation", "fair_test"),
        units="herds",
        caveat="BIC judges the fit to all reports. Nothing is held out.",
    ),
    Contest(
        "paper",
        "In sample",
        Metric("rmse", "RMSE"),
        baseline="four_quarter_mean",
        method_settings=("residual_sd", "simulation", "fair_test.folds"),
        units="herds",
        caveat="The fits saw the reports that they are scored on, which flatters flexible methods.",
    ),
)

"""How this study's runs are ranked in a comparison."""

from dataclasses import replace

from replications.benchmark.contests import Contest, Metric

_SEARCH = (
    "candidates",
    "folds",
    "random_inputs",
    "refit_seeds",
    "splits",
    "fair_test.candidates",
    "fair_test.seeds",
)
_BY_PEN = Contest(
    "leak_free",
    "Fair test by pen",
    Metric("rmse", "RMSE (°C)"),
    baseline="mean",
    method_settings=(*_SEARCH, "test_share"),
    pairing="rmse",
    cross_validated=True,
    units="pens",
    skill="squared",
    caveat="Where the data name no pens, lamp levels stand in for them.",
)

CONTESTS = (
    _BY_PEN,
    replace(_BY_PEN, protocol="leak_free_days", title="Fair test by day", units="days", caveat=""),
    Contest(
        "paper",
        "As published",
        Metric("test_mse", "test MSE (°C²)"),
        baseline="mean",
        method_settings=(*_SEARCH, "fair_test"),
        seed_picks_cases=True,
        caveat="Training and test rows share piglets, pens and days.",
    ),
)

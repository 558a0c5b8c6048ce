"""How this study's runs are ranked in a comparison."""

from dataclasses import replace

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.numbers.measures import MSE, RMSE
from replications.benchmark.numbers.scoring import Numbers

_SEARCH = (
    "candidates",
    "folds",
    "random_inputs",
    "refit_seeds",
    "splits",
    "fair_test.candidates",
    "fair_test.seeds",
)
_PENS = Numbers(
    "pens", (replace(RMSE, label="RMSE (°C)"), MSE.skill()), "mean", cross_validated=True
)
_BY_PEN = Contest(
    "leak_free",
    "Fair test by pen",
    _PENS,
    method_settings=(*_SEARCH, "test_share"),
    caveat="Where the data name no pens, lamp levels stand in for them.",
)

CONTESTS = (
    _BY_PEN,
    replace(
        _BY_PEN,
        protocol="leak_free_days",
        title="Fair test by day",
        kind=replace(_PENS, units="days"),
        caveat="",
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(Metric("test_mse", "test MSE (°C²)"), "mean"),
        method_settings=(*_SEARCH, "fair_test"),
        seed_picks_cases=True,
        caveat="Training and test rows share piglets, pens and days.",
    ),
)

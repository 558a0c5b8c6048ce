"""How this study's runs are ranked in a comparison."""

from dataclasses import replace

from replications.benchmark.contests import Contest
from replications.benchmark.numbers.measures import MAE, MAPE
from replications.benchmark.numbers.scoring import Numbers

# The predictions hold only some of the scored rows, so pairs are made from the animals' scores.
# `windows` is part of the fair test: its longest one sets where testing starts.
_KIND = Numbers("animals", (MAE,), "mean", each_unit_once=True, by_unit=("mae", "mre"))
_FAIR = Contest(
    "leak_free",
    "Fair test",
    _KIND,
    method_settings=("stack_folds", "diagnostic", "fair_windows"),
    caveat="MAE is in the unit of the accelerations, which is g in synthetic data.",
)
_PUBLISHED = replace(
    _FAIR,
    protocol="paper",
    title="As published",
    kind=replace(_KIND, measures=(replace(MAPE, name="mre", label="MRE (%)", scale=100),)),
    method_settings=(*_FAIR.method_settings, "windows"),
    caveat="",
)

CONTESTS = (
    _FAIR,
    _PUBLISHED,
    replace(
        _PUBLISHED,
        protocol="transfer",
        title="Transfer, as published",
        caveat="An animal's error is the mean over the other animals' models. Animals share those "
        "models, so the intervals may be too narrow.",
    ),
)

"""How this study's runs are ranked in a comparison."""

from replications.benchmark.contests import AUC, Contest
from replications.tail_biting.controls import ALARM_TYPES

_SEARCH = (
    "discounts",
    "networks",
    "random_starts",
    "fair_seeds",
    "shifts",
    "events_per_100_pen_days",
)

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        AUC,
        baseline="random",
        method_settings=(*_SEARCH, "test_controls"),
        pairing="auc",
        units="pens with an event",
    ),
    Contest(
        "paper",
        "As published",
        AUC._replace(name="rank_auc", label="rank AUC"),
        baseline="random",
        method_settings=(*_SEARCH, "test_controls"),
        pairing="auc",
        units="pens with an event",
        tasks=("real_life",),
        caveat="An event gets the highest score of three days and a quiet day only its own, so "
        "random scores are expected to beat 0.5.",
    ),
    Contest(
        "paper",
        "As published",
        AUC,
        baseline=None,
        method_settings=_SEARCH,
        seed_picks_cases=True,
        tasks=tuple(ALARM_TYPES),
        caveat="The best of so many combinations is flattered by having been picked on test pens.",
    ),
)

"""How this study's runs are ranked in a comparison."""

from replications.benchmark.contests import AUC, Contest, Unpaired
from replications.benchmark.events.scoring import Events
from replications.tail_biting.controls import ALARM_TYPES

_SEARCH = (
    "discounts",
    "networks",
    "random_starts",
    "fair_seeds",
    "shifts",
    "events_per_100_pen_days",
)
_RANK_AUC = AUC._replace(name="rank_auc", label="rank AUC")

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        Events("pens with an event", baseline="random"),
        method_settings=(*_SEARCH, "test_controls"),
    ),
    Contest(
        "paper",
        "As published",
        Events("pens with an event", baseline="random", metric=_RANK_AUC),
        method_settings=(*_SEARCH, "test_controls"),
        tasks=("real_life",),
        caveat="An event gets the highest score of three days and a quiet day only its own, so "
        "random scores are expected to beat 0.5.",
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(AUC),
        method_settings=_SEARCH,
        seed_picks_cases=True,
        tasks=tuple(ALARM_TYPES),
        caveat="The best of so many combinations is flattered by having been picked on test pens.",
    ),
)

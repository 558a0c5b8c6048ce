"""How this study's runs are ranked in a comparison."""

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.events.scoring import Events

_SENSITIVITY = Metric("sensitivity_correct", "sensitivity", higher_is_better=True, perfect=1)

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        Events("cows", cross_validated=True),
        method_settings=(
            "decoding_hours",
            "train_share",
            "splits",
            "stay_days",
            "fair_test.shuffles",
        ),
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(_SENSITIVITY, "never", "cows"),
        method_settings=("splits", "stay_days", "fair_test.shuffles", "fair_test.folds"),
        seed_picks_cases=True,
        caveat="This sensitivity counts every rightly labelled interval as a true positive, and "
        "no false alarm as a miss, so a high value does not make a good alarm.",
    ),
)

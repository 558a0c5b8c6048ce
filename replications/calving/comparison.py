"""How this study's runs are ranked in a comparison."""

from replications.benchmark.contests import AUC, Contest, Metric

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        AUC,
        baseline="never",
        method_settings=(
            "decoding_hours",
            "train_share",
            "splits",
            "stay_days",
            "fair_test.shuffles",
        ),
        pairing="auc",
        cross_validated=True,
        units="cows",
    ),
    Contest(
        "paper",
        "As published",
        Metric("sensitivity_correct", "sensitivity", higher_is_better=True, perfect=1),
        baseline="never",
        method_settings=("splits", "stay_days", "fair_test.shuffles", "fair_test.folds"),
        units="cows",
        seed_picks_cases=True,
        caveat="This sensitivity counts every rightly labelled interval as a true positive, and "
        "no false alarm as a miss, so a high value does not make a good alarm.",
    ),
)

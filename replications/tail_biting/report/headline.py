"""The study's row of the index."""

from collections import Counter
from collections.abc import Sequence

from replications.benchmark.challenger_section import Challenge, beaten_by
from replications.benchmark.run import Run
from replications.common.article import Headline
from replications.common.report.claims import Claim
from replications.tail_biting.challenger import CalibratedLogistic
from replications.tail_biting.herd import WARNING_DAYS
from replications.tail_biting.leak_free import FairTest
from replications.tail_biting.report import fair_report, printed


def headline(
    run: Run, claims: Sequence[Claim], fair: FairTest, challenge: Challenge | None
) -> Headline:
    aucs, verdicts = printed.table3()["auc"], Counter(claim.verdict for claim in claims)
    # The best of an event's independent random scores against a quiet day's single one.
    noise = WARNING_DAYS / (WARNING_DAYS + 1)
    return Headline(
        "Networks on water use and pen temperature warn of tail biting: an AUC above "
        f"{printed.value('pen_level_auc_lower'):.2f} between pens, and of {aucs.min():.2f} to "
        f"{aucs.max():.2f} by day.",
        f"Of {verdicts['reproduced'] + verdicts['differs']} checks on the printed numbers, "
        f"{verdicts['reproduced']} agree. By day only, an event gets three days to raise an alarm "
        f"and a quiet day one, so chance is above 0.5: {noise:.2f} if days are independent, and "
        "less if they are alike.",
        fair_report.headline(fair, run.data.phrase),
        beaten_by(challenge, run, CalibratedLogistic, "one logistic regression"),
    )

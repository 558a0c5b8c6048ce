"""The study's row of the index."""

from replications.benchmark.challenger_section import Challenge, beaten_by
from replications.benchmark.run import Run
from replications.common.article import Headline
from replications.herd_productivity.challenger import JointRegression
from replications.herd_productivity.leak_free import FairTest
from replications.herd_productivity.printed_network import RESIDUAL_SDS, range_of_gains
from replications.herd_productivity.records import TRAITS
from replications.herd_productivity.settings import HerdSettings


def headline(run: Run[HerdSettings], fair: FairTest, challenge: Challenge | None) -> Headline:
    return Headline(
        "A Bayesian network of a herd's level and trend forecasts next quarter's level of daily "
        "gain. It is an illustration, and claims no error.",
        "Its data are not public. If its network is true, its error is "
        f"{range_of_gains('DGFuture')} below a four-quarter mean's for next quarter's level, and "
        f"{range_of_gains()} for the next report (assumed residual sd {RESIDUAL_SDS[-1]} to "
        f"{RESIDUAL_SDS[0]} g/day).",
        _fair(fair, run.data.phrase),
        beaten_by(challenge, run, JointRegression, "a regression on all three traits"),
    )


def _fair(fair: FairTest, whose: str) -> str:
    for trait in fair.traits:
        if "relative_rmse" in (metrics := fair.of(trait).get("network", {})):
            return (
                f"On {whose}, with herds held out, the refitted network's RMSE for "
                f"{TRAITS[trait].label.lower()} is {metrics['relative_rmse'].text()} times a "
                "four-quarter mean's."
            )
    return "The fitted network has no result in this run's fair test."

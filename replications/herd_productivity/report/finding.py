"""The few sentences at the top of the report."""

from collections.abc import Mapping

from replications.herd_productivity.leak_free import FairTest
from replications.herd_productivity.printed_network import (
    RESIDUAL_SDS,
    expected_rmse,
    gain_over_mean,
    printed_network,
    range_of_gains,
)
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import TRAITS
from replications.herd_productivity.report.labels import method_label

_MODELS = {
    "intercept": "a random level alone",
    "intercept_ar1": "a random level with AR(1) errors",
    "slope": "a random level and trend without AR(1)",
    "slope_ar1": "a random level and trend with AR(1) errors",
}


def finding(
    selections: Mapping[str, Selection],
    fair: FairTest,
    why_no_fair_test: str,
    residual_sd: float,
    whose: str,
) -> list[str]:
    network = printed_network(residual_sd)
    level, report = (expected_rmse(network, node) for node in ("DGFuture", "DGNext"))
    choices = "; ".join(_choice(trait, selection) for trait, selection in selections.items())
    return [
        "The source illustrates a network for daily gain, and calls its estimates provisional. It "
        "claims no error, and prints no data, so nothing can be recomputed. What the network gains "
        "over a plain four-quarter mean depends on the residual sd, which is not printed either. "
        f"For {RESIDUAL_SDS[0]} to {RESIDUAL_SDS[-1]} g/day, and if the network is true, its error "
        f"is {range_of_gains('DGFuture')} lower for next quarter's underlying level, which is what "
        f"the source forecasts, and {range_of_gains()} lower for the next report. The smaller the "
        "residual sd, the larger the gain.",
        f"This run assumes {residual_sd:g} g/day for the printed network. Four quarters then give "
        f"the underlying level to an sd of {level['network']:.1f} g/day, and the report to "
        f"{report['network']:.1f} g/day, which is {gain_over_mean(residual_sd):.1f} % below the "
        "mean's error.",
        f"The source selects {_MODELS['slope']} for daily gain. On {whose}, BIC selects {choices}.",
        _fair_finding(fair) if fair.traits else f"There is no fair test: {why_no_fair_test}",
    ]


def _choice(trait: str, selection: Selection) -> str:
    best, remarks = selection.best, []
    if selection.best_sas.model != best.model:
        remarks.append(f"in SAS's convention, {_MODELS[selection.best_sas.model]}")
    if best.convergence.boundary:
        remarks.append(f"a boundary fit: {', '.join(best.convergence.boundary)}")
    if not all(fit.convergence.converged for fit in selection.fits.values()):
        remarks.append("not every candidate converged")
    aside = f" ({'; '.join(remarks)})" if remarks else ""
    return f"{_MODELS[best.model]} for {TRAITS[trait].label.lower()}{aside}"


def _fair_finding(fair: FairTest) -> str:
    trait = fair.traits[0]
    method, metrics = next(iter(fair.of(trait).items()))
    label, _, unit, digits = TRAITS[trait]
    text = (
        f"In the fair test, herds are held out and only their past is in view; brackets are 95 % "
        f"intervals. {method_label(method)}, {label.lower()}: the RMSE for the next report is "
        f"{metrics['rmse'].text(digits)} {unit}"
    )
    if "relative_rmse" in metrics:
        text += f", or {metrics['relative_rmse'].text(3)} times that of the four-quarter mean"
    text += f". Its 95 % interval holds {metrics['coverage'].text(0, 100)} % of the reports."
    if "coverage_by_level_interval" in metrics:
        text += (
            " The source's future node is the underlying level, so its interval is not meant for "
            f"reports, and holds {metrics['coverage_by_level_interval'].text(0, 100)} % of them."
        )
    return text

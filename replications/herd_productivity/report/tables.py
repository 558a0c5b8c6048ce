"""The source's node table, and the tables of what it only announces."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from replications.benchmark.numbers.measures import Z95
from replications.common.article import FROM_PRINT, Table
from replications.common.intervals import Estimate
from replications.herd_productivity import printed_network as printed
from replications.herd_productivity import quarters
from replications.herd_productivity.forecasters import forecast
from replications.herd_productivity.hugin import mean_formula
from replications.herd_productivity.mixed_model import Fit
from replications.herd_productivity.network import Network
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import TRAITS, Records
from replications.herd_productivity.report.labels import method_label, text
from replications.herd_productivity.simulation.recovery import Simulation

ASSUMED_SD = f"{FROM_PRINT}, with an assumed residual sd"
_NONE = Estimate(math.nan)
_PARAMETERS = {
    "intercept": "Mean level",
    "slope": "Mean trend, per year",
    "sd_level": "Sd of the level",
    "sd_trend": "Sd of the trend, per year",
    "cov": "Covariance of level and trend",
    "sd_residual": "Residual sd",
    "rho": "AR(1) correlation",
}


def node_table(name: str, caption: str, network: Network, source: str | None = None) -> Table:
    rows = [
        (node.name, node.label, mean_formula(node, 5), node.variance, math.sqrt(node.variance))
        for node in network.nodes
    ]
    frame = pd.DataFrame(rows, columns=["Node", "Meaning", "Mean", "Variance", "Sd"])
    return Table(name, caption, frame, {"Variance": 5, "Sd": 3}, source)


def worked_example(residual_sds: list[float]) -> Table:
    rows = []
    nodes = {"Herd": "Level", "Trend": "Trend", "DGFuture": "Next level", "DGNext": "Next report"}
    for centred in (False, True):
        for sd in residual_sds:
            network = printed.printed_network(sd, centred=centred)
            after = network.posterior(dict(zip(network.reports, printed.EXAMPLE, strict=True)))
            row = {"Trend prior": "centred" if centred else "as printed", "Residual sd": sd}
            for node, label in nodes.items():
                row |= {label: after.loc[node, "mean"], f"{label}, sd": after.loc[node, "sd"]}
            rows.append(row)
    reports = ", ".join(f"{value:g}" for value in printed.EXAMPLE)
    caption = (
        f"The printed network, given a made-up herd's reports of {reports} g/day. The trend is in "
        "g/day a year. As printed, the average herd improves; a centred prior gives it no trend."
    )
    frame = pd.DataFrame(rows).drop(columns="Next report")
    return Table("worked_example", caption, frame, 1, ASSUMED_SD)


def each_quarter(residual_sds: list[float]) -> Table:
    parts = []
    for sd in residual_sds:
        network = printed.printed_network(sd)
        sds = printed.sd_by_quarters_seen(network)
        columns = {
            "Residual sd": sd,
            "Latest quarters seen": sds.index,
            "Sd of the next level": sds["level"],
            "Sd of the next report": sds["report"],
            "Weight of the oldest of these, when all four are seen": [
                math.nan,
                *printed.weights(network)[::-1],
            ],
        }
        parts.append(pd.DataFrame(columns))
    frame = pd.concat(parts)
    caption = "How the printed network's error (in g/day) falls with each older quarter it sees."
    digits = dict(zip(frame, (1, 0, 1, 1, 3), strict=True))
    return Table("each_quarter", caption, frame, digits, ASSUMED_SD, title="What each quarter adds")


def expected_errors(residual_sd: float) -> Table:
    columns = {
        f"Next {target}, {prior}": printed.expected_rmse(
            printed.printed_network(residual_sd, centred=prior == "centred"), node
        )
        for target, node in (("level", "DGFuture"), ("report", "DGNext"))
        for prior in ("as printed", "centred")
    }
    frame = pd.DataFrame(columns).rename(index={"network": "printed_network"})
    caption = (
        "Exact RMSE in g/day of forecasts from four quarters, if the printed network is true and "
        f"the residual sd is {residual_sd:g} g/day. “Centred” gives the average herd no trend."
    )
    frame = frame.rename(index=method_label).reset_index(names="Method")
    return Table("expected_errors", caption, frame, 2, ASSUMED_SD)


def gains(residual_sd: float) -> Table:
    sds = sorted({*printed.RESIDUAL_SDS, residual_sd})
    columns = {
        f"{label}{prior} (%)": [printed.gain_over_mean(sd, node, centred=centred) for sd in sds]
        for label, node in [("Underlying level", "DGFuture"), ("Next report", "DGNext")]
        for prior, centred in [("", False), (", no mean trend", True)]
    }
    frame = pd.DataFrame({"Residual sd (g/day)": sds} | columns)
    return Table("gain_by_residual_sd", text("gains"), frame, 1, ASSUMED_SD)


def model_selection(selections: Mapping[str, Selection]) -> Table:
    rows = [
        {
            "Trait": TRAITS[trait].label,
            "Model": model,
            "Parameters": len(fit.estimated),
            "Log-likelihood": fit.loglik,
            "BIC, nlme": fit.bic,
            "BIC, SAS": fit.bic_sas,
            "Selected by": _selected_by(selection, model),
            "Converged": fit.convergence.converged,
            "Boundary": "; ".join(fit.convergence.boundary) or "none",
        }
        for trait, selection in selections.items()
        for model, fit in selection.fits.items()
    ]
    caption = (
        "The four candidate models, fitted by maximum likelihood. The lowest BIC wins. As its "
        "sample size, nlme takes the number of reports, and SAS the number of herds. A fit is at a "
        "boundary where a variance is 0 or a correlation ±1."
    )
    return Table("model_selection", caption, pd.DataFrame(rows), 2)


def _selected_by(selection: Selection, model: str) -> str:
    winners = {"nlme": selection.best, "SAS": selection.best_sas}
    return " and ".join(name for name, fit in winners.items() if fit.model == model)


def estimates(trait: str, selection: Selection) -> Table:
    columns: dict[str, list] = {"Parameter": list(_PARAMETERS.values())}
    for model, fit in selection.fits.items():
        for heading, values in ((model, fit.parameters), (f"{model}, SE", fit.standard_errors)):
            columns[heading] = [
                getattr(values, name) if name in fit.estimated else math.nan for name in _PARAMETERS
            ]
    label, _, unit, digits = TRAITS[trait]
    caption = (
        f"{label} ({unit}): estimates and standard errors (SE), with time 0 at each herd's latest "
        "quarter. At a boundary only the means have a standard error."
    )
    return Table(f"estimates_{trait}", caption, pd.DataFrame(columns), digits + 1)


def fair_test_table(
    trait: str, scores: Mapping[str, Mapping[str, Estimate]], held_out: pd.DataFrame
) -> Table:
    """`held_out` is one method's predictions."""
    rows = [
        {
            "Method": method_label(method),
            "RMSE": metrics["rmse"],
            "RMSE over the four-quarter mean's": metrics.get("relative_rmse", _NONE),
            "Log score": metrics["log_score"],
            "In the report's interval (%)": _percent(metrics["coverage"]),
            "In the level's interval (%)": _percent(metrics.get("coverage_by_level_interval")),
        }
        for method, metrics in scores.items()
    ]
    label, _, unit, digits = TRAITS[trait]
    caption = (
        f"{label} ({unit}): {len(held_out):,} held-out reports of {held_out['unit'].nunique():,} "
        "herds. Brackets are 95 % confidence intervals over herds. A higher log score is better. "
        "The last two columns count the reports inside a method's 95 % forecast intervals."
    )
    frame = pd.DataFrame(rows)
    return Table(
        f"fair_test_{trait}", caption, frame, dict(zip(frame, (0, digits, 3, 2, 1, 1), strict=True))
    )


def simulated_forecasts(simulations: Mapping[str, Simulation], source: str) -> Table:
    rows = [
        {
            "Trait": f"{TRAITS[trait].label} ({TRAITS[trait].unit})",
            "Method": method_label(method),
            "RMSE for the level": metrics["level_rmse"],
            "Levels in the level's interval (%)": _percent(metrics.get("level_coverage")),
            "Reports in the report's interval (%)": _percent(metrics["coverage"]),
        }
        for trait, simulation in simulations.items()
        for method, metrics in simulation.metrics.items()
    ]
    caption = "Forecasts of fresh simulated herds. Brackets are 95 % intervals over the repeats."
    frame = pd.DataFrame(rows)
    digits = dict(zip(frame, (0, 0, 3, 1, 1), strict=True))
    return Table(
        "underlying_level", caption, frame, digits, source, title="Forecasts of simulated herds"
    )


def model_recovery(simulations: Mapping[str, Simulation], source: str) -> Table:
    rows = [
        {
            "Trait": TRAITS[trait].label,
            "True model": truth,
            "Herds": herds,
            "Repeats": metrics["network"]["true_model_by_bic"].n,
            "Found by nlme's BIC (%)": _percent(metrics["network"]["true_model_by_bic"]),
            "Found by SAS's BIC (%)": _percent(metrics["network"]["true_model_by_bic_sas"]),
        }
        for trait, (truth, herds, metrics) in simulations.items()
    ]
    caption = "How often BIC finds the model that the herds were drawn from, with 95 % intervals."
    return Table(
        "model_recovery",
        caption,
        pd.DataFrame(rows),
        0,
        source,
        title="How often BIC finds the true model",
    )


def next_quarter(records: Records, fit: Fit) -> pd.DataFrame:
    said = forecast(fit.parameters, records.history)
    mean, low, high = (records.as_next_report(said.mean + z * said.sd) for z in (0, -Z95, Z95))
    columns = {
        "Herd": records.herds,
        "Reports": (~np.isnan(records.history)).sum(axis=1),
        "Quarter": quarters.to_names(records.latest + 1),
        "Forecast": mean,
        "Low": low,
        "High": high,
    }
    return pd.DataFrame(columns)


def forecasts(records: Mapping[str, Records], selections: Mapping[str, Selection]) -> Table:
    parts = {
        trait: next_quarter(records[trait], selection.best)
        for trait, selection in selections.items()
    }
    frame = pd.concat(parts, names=["Trait"]).reset_index("Trait")
    frame = frame.sort_values("Herd", kind="stable")
    caption = (
        "Each herd's next report and its 95 % interval, given all its quarters: daily gain in "
        "g/day, feed conversion in feed units/kg, and mortality as a fraction (a median)."
    )
    return Table("forecasts", caption, frame[["Herd", *frame.columns.drop("Herd")]])


def challenger_coverage(coverage: Mapping[str, Estimate]) -> Table:
    rows = [(TRAITS[trait].label, share) for trait, share in coverage.items()]
    caption = "How many held-out reports lie inside the challenger's own 95 % intervals."
    return Table("challenger_coverage", caption, pd.DataFrame(rows, columns=["Trait", "Share"]))


def _percent(share: Estimate | None) -> Estimate:
    if share is None:
        return _NONE
    return Estimate(100 * share.value, 100 * share.low, 100 * share.high, share.n)

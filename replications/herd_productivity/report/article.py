"""The report's words, and the order of its parts."""

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from replications.benchmark.challenger_section import Matchup, Standings, beaten_by, with_challenger
from replications.benchmark.run import Run
from replications.benchmark.scores import estimates_in
from replications.common.article import (
    FROM_PRINT,
    Article,
    Design,
    Download,
    Figure,
    Headline,
    Item,
    Section,
)
from replications.common.intervals import Estimate
from replications.common.methods import CHALLENGER
from replications.common.report.words import listed
from replications.herd_productivity import hugin, network
from replications.herd_productivity.challenger import JointRegression
from replications.herd_productivity.leak_free import KIND, REFERENCE
from replications.herd_productivity.printed_network import (
    RESIDUAL_SDS,
    expected_rmse,
    gain_over_mean,
    printed_network,
    range_of_gains,
)
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import (
    MIN_HERDS,
    MIN_QUARTERS,
    TRAITS,
    Records,
    why_no_fair_test,
)
from replications.herd_productivity.report import figures, tables
from replications.herd_productivity.report.claims import claims, errata, remarks
from replications.herd_productivity.report.labels import method_label, text, texts
from replications.herd_productivity.results import Results
from replications.herd_productivity.settings import HerdSettings

_NOT_OPENED = "Written after example files, and not opened in Hugin itself."


_MODELS = {
    "intercept": "a random level alone",
    "intercept_ar1": "a random level with AR(1) errors",
    "slope": "a random level and trend without AR(1)",
    "slope_ar1": "a random level and trend with AR(1) errors",
}

ByTrait = Mapping[str, Mapping[str, Mapping[str, Estimate]]]
"""Scores by trait, method and metric."""


def article(run: Run[HerdSettings], results: Results) -> Article:
    sd, selections, scores = run.settings.residual_sd, results.selections, results.scores
    fair = estimates_in(scores[scores["method"] != CHALLENGER], "leak_free")
    challenger = estimates_in(scores[scores["method"] == CHALLENGER], "leak_free")
    standings = _standings(results.predictions, challenger)
    replication = Article(
        headline=Headline(
            text("paper_claims"),
            text("replication", gains=range_of_gains, sds=RESIDUAL_SDS),
            _fair_headline(fair, run.data.phrase),
            beaten_by(standings, run, JointRegression, "a regression on all three traits"),
        ),
        finding=_finding(results, fair, sd, run.data.phrase),
        claims=claims(selections.get("daily_gain"), synthetic=run.data.origin == "synthetic"),
        exhibits=_exhibits(sd),
        fair_test=_fair_test_items(run, results, fair),
        further=[
            *_further(results.records, selections, estimates_in(scores, "paper")),
            Section("Remarks on the source", remarks(selections, sd)),
        ],
        errata=errata(sd),
        readings=texts("readings"),
        design=Design(
            text(
                "design",
                fair=run.settings.fair_test,
                traits=listed(trait.replace("_", " ") for trait in selections),
            ),
            label=method_label,
            paper="herds2007",
        ),
        data_notes=results.notes,
        scores=scores,
        predictions=results.predictions,
    )
    coverage = {trait: own[CHALLENGER]["coverage"] for trait, own in challenger.items()}
    return with_challenger(replication, run, standings, [tables.challenger_coverage(coverage)])


def _standings(predictions: pd.DataFrame, traits: Iterable[str]) -> Standings:
    errors, densities = [], []
    for trait in traits:
        rows, (label, _, unit, digits) = predictions[predictions["task"] == trait], TRAITS[trait]
        rmse, log_score = KIND.paired(rows), KIND.paired(rows, "log_score")
        errors.append(Matchup(f"RMSE for {label.lower()} ({unit})", rmse, False, digits + 1))
        densities.append(Matchup(f"log score for {label.lower()}", log_score, True, 3, False))
    return Standings(errors + densities, "network", method_label, KIND.units)


def _fair_headline(fair: ByTrait, whose: str) -> str:
    for trait, methods in fair.items():
        if "relative_rmse" in (metrics := methods.get("network", {})):
            return (
                f"On {whose}, with herds held out, the refitted network's RMSE for "
                f"{TRAITS[trait].label.lower()} is {metrics['relative_rmse'].text()} times a "
                "four-quarter mean's."
            )
    return "The fitted network has no result in this run's fair test."


def _finding(results: Results, fair: ByTrait, sd: float, whose: str) -> list[str]:
    net = printed_network(sd)
    level, report = (expected_rmse(net, node)["network"] for node in ("DGFuture", "DGNext"))
    assumed = {"sd": sd, "level": level, "report": report, "gain": gain_over_mean(sd)}
    choices = "; ".join(_choice(*selection) for selection in results.selections.items())
    untested = f"There is no fair test: {why_no_fair_test(results.records)}"
    return [
        *texts("finding", sds=RESIDUAL_SDS, gains=range_of_gains, **assumed),
        f"The source selects {_MODELS['slope']} for daily gain. On {whose}, BIC selects {choices}.",
        _fair_finding(fair) if fair else untested,
    ]


def _choice(trait: str, selection: Selection) -> str:
    best, notes = selection.best, []
    if selection.best_sas.model != best.model:
        notes.append(f"in SAS's convention, {_MODELS[selection.best_sas.model]}")
    if best.convergence.boundary:
        notes.append(f"a boundary fit: {', '.join(best.convergence.boundary)}")
    if not all(fit.convergence.converged for fit in selection.fits.values()):
        notes.append("not every candidate converged")
    aside = f" ({'; '.join(notes)})" if notes else ""
    return f"{_MODELS[best.model]} for {TRAITS[trait].label.lower()}{aside}"


def _fair_finding(fair: ByTrait) -> str:
    trait = next(iter(fair))
    method, metrics = next(iter(fair[trait].items()))
    label, _, unit, digits = TRAITS[trait]
    told = (
        f"In the fair test, herds are held out and only their past is in view; brackets are 95 % "
        f"intervals. {method_label(method)}, {label.lower()}: the RMSE for the next report is "
        f"{metrics['rmse'].text(digits)} {unit}"
    )
    if "relative_rmse" in metrics:
        told += f", or {metrics['relative_rmse'].text(3)} times that of the four-quarter mean"
    told += f". Its 95 % interval holds {metrics['coverage'].text(0, 100)} % of the reports."
    if "coverage_by_level_interval" in metrics:
        told += (
            " The source's future node is the underlying level, so its interval is not meant for "
            f"reports, and holds {metrics['coverage_by_level_interval'].text(0, 100)} % of them."
        )
    return told


def _exhibits(residual_sd: float) -> list[Item]:
    net = printed_network(residual_sd, future_reports=False)
    assumption = f"The residual sd of {residual_sd:g} g/day is an assumption: it is not printed."
    sds = [residual_sd * thirds / 3 for thirds in (2, 3, 4)]
    return [
        Figure(
            "network",
            "The printed network. An arc's weight is 1 unless shown. DG1 to DG4 are the reported "
            "daily gains, DG4 the latest, and DGFuture is the next quarter's underlying level.",
            partial(figures.diagram, net, weights=True),
            FROM_PRINT,
        ),
        tables.node_table(
            "node_table",
            f"Each node's normal distribution given its parents, in g/day. {assumption}",
            net,
            tables.ASSUMED_SD,
        ),
        Download(
            "printed_daily_gain.net",
            f"The printed network for Hugin. {_NOT_OPENED}",
            hugin.to_net(net, f"Daily gain in g/day, from the printed numbers. {assumption}"),
        ),
        "The source stops here. The rest of this section follows from its numbers and that one "
        "assumption.",
        tables.worked_example(sds),
        Figure(
            "printed_fans",
            "The printed network's forecasts for the same made-up herd.",
            partial(figures.printed_fans, sds),
            tables.ASSUMED_SD,
        ),
        tables.each_quarter(sds),
        tables.expected_errors(residual_sd),
        tables.gains(residual_sd),
    ]


def _fair_test_items(run: Run[HerdSettings], results: Results, fair: ByTrait) -> list[Item]:
    items: list[Item] = [text("fair_test", quarters=run.settings.fair_test.last_quarters)]
    if any(np.ptp(records.latest) for records in results.records.values()):
        items.append(text("uneven_ends"))
    items += [
        f"{TRAITS[trait].label} is not tested. That needs two quarters in a row to score, and "
        f"{MIN_HERDS} herds with {MIN_QUARTERS} quarters before the one that is forecast."
        for trait in results.records
        if trait not in fair
    ]
    rows = results.predictions
    for trait, scores in fair.items():
        own = (rows["task"] == trait) & (rows["method"] == next(iter(scores)))
        items.append(tables.fair_test_table(trait, scores, rows[own]))
    items += _relative_errors("relative_errors", "Errors on the same held-out reports", fair)
    if results.simulations:
        source = f"Simulated from the models fitted to {run.data.phrase}"
        items += [
            text("simulation"),
            tables.simulated_forecasts(results.simulations, source),
            tables.model_recovery(results.simulations, source),
        ]
    return items


def _relative_errors(name: str, subject: str, scores: ByTrait) -> list[Item]:
    ratios = {
        trait: {
            method: metrics["relative_rmse"]
            for method, metrics in methods.items()
            if "relative_rmse" in metrics and method not in (REFERENCE, "population_mean")
        }
        for trait, methods in scores.items()
        if REFERENCE in methods
    }
    caption = (
        f"{subject}, with 95 % intervals over herds. Below 1 beats the four-quarter mean. The "
        "population mean is left out, and is in scores.csv."
    )
    figure = Figure(name, caption, partial(figures.relative_errors, ratios))
    return [figure] if any(ratios.values()) else []


def _further(
    records: Mapping[str, Records], selections: Mapping[str, Selection], fitted: ByTrait
) -> list[Section]:
    parameters = {trait: selection.best.parameters for trait, selection in selections.items()}
    herds = {trait: figures.typical_herds(r) for trait, r in records.items()}
    models: list[Item] = [
        "The source shows no fit, and only announces feed conversion and mortality. Here each "
        "trait with enough reports is fitted to this run's data.",
        tables.model_selection(selections),
        *(tables.estimates(trait, selection) for trait, selection in selections.items()),
        *_relative_errors("in_sample_errors", text("in_sample"), fitted),
    ]
    forecasts: list[Item] = [
        Figure(
            "further_quarters",
            "What each further quarter of a herd's past adds, under the selected models.",
            partial(figures.further_quarters, parameters),
        ),
        Figure(
            "forecast_fans",
            "A year's forecasts for the herds at the 10th, 50th and 90th percentile of each trait.",
            partial(figures.herd_fans, herds, parameters),
        ),
        tables.forecasts(records, selections),
    ]
    networks = [item for trait, s in selections.items() for item in _fitted_network(trait, s)]
    return [
        Section("The mixed models", models),
        Section("The fitted networks", networks),
        Section("Forecasts", forecasts),
    ]


def _fitted_network(trait: str, selection: Selection) -> list[Item]:
    label, prefix, unit, _ = TRAITS[trait]
    net = network.build(selection.best.parameters, prefix=prefix)
    title = f"{label} ({unit}), from the {selection.best.model} model."
    arcs = " Arcs between reports carry the AR(1) errors." if selection.best.parameters.rho else ""
    return [
        Figure(
            f"network_{trait}",
            f"{title} {prefix}Next is the next report, and {prefix}Future its underlying level."
            + arcs,
            partial(figures.diagram, net),
        ),
        tables.node_table(f"nodes_{trait}", title, net),
        Download(
            f"{trait}.net", f"This network for Hugin. {_NOT_OPENED}", hugin.to_net(net, title)
        ),
    ]

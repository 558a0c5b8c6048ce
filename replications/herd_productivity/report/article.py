"""The report: the order of its parts, and their captions."""

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from replications.benchmark.challenger_section import with_challenger
from replications.benchmark.matchups import PLANNED, Matchup, Standings
from replications.benchmark.run import Run
from replications.benchmark.scores import estimates_in
from replications.common.article import (
    FROM_PRINT,
    Article,
    Design,
    Download,
    Figure,
    Glance,
    Item,
    Section,
)
from replications.common.methods import CHALLENGER
from replications.common.report.words import listed
from replications.herd_productivity import hugin, network
from replications.herd_productivity.leak_free import KIND, REFERENCE
from replications.herd_productivity.printed_network import (
    printed_network,
)
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import MIN_HERDS, MIN_QUARTERS, TRAITS, Records
from replications.herd_productivity.report import figures, finding, tables
from replications.herd_productivity.report.claims import claims, errata, remarks
from replications.herd_productivity.report.finding import ByTrait
from replications.herd_productivity.report.labels import ABBREVIATIONS, method_label, text, texts
from replications.herd_productivity.results import Results
from replications.herd_productivity.settings import HerdSettings

_NOT_OPENED = "Written after example files, and not opened in Hugin itself."


def article(run: Run[HerdSettings], results: Results) -> Article:
    sd, selections, scores = run.settings.residual_sd, results.selections, results.scores
    fair = estimates_in(scores[scores["method"] != CHALLENGER], "leak_free")
    challenger = estimates_in(scores[scores["method"] == CHALLENGER], "leak_free")
    everyone, synthetic = estimates_in(scores, "leak_free"), run.data.origin == "synthetic"
    standings = _standings(results.predictions, everyone)
    fair_test = _fair_test_items(run, results, fair)
    shows_errors = not synthetic and any(isinstance(item, Figure) for item in fair_test)
    replication = Article(
        answer=finding.answer(run, fair, standings),
        key_figure="relative_errors" if shows_errors else "gains",
        summary=finding.summary(standings),
        glance=_glance(standings, everyone),
        headline=finding.headline(run, fair, standings),
        finding=finding.finding(results, fair, sd, run.data.phrase),
        abbreviations=ABBREVIATIONS,
        claims=claims(selections.get("daily_gain"), synthetic),
        exhibits=_exhibits(sd),
        fair_test=fair_test,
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
    items: list[Item] = [tables.challenger_coverage(coverage), *texts("own_model") * synthetic]
    return with_challenger(replication, run, standings, items)


def _standings(predictions: pd.DataFrame, traits: Iterable[str]) -> Standings:
    errors, densities = [], []
    for trait in traits:
        rows, (label, _, unit, digits) = predictions[predictions["task"] == trait], TRAITS[trait]
        rmse, log_score = KIND.paired(rows), KIND.paired(rows, "log_score")
        errors.append(Matchup(f"RMSE for {label.lower()} ({unit})", rmse, False, digits + 1))
        densities.append(Matchup(f"log score for {label.lower()}", log_score, True, 3, False))
    return Standings(
        errors + densities, "network", "the fitted network", method_label, KIND.units, REFERENCE
    )


def _glance(standings: Standings, everyone: ByTrait) -> Glance | None:
    for trait, methods in everyone.items():
        if "network" in methods:
            errors = {method: metrics["rmse"] for method, metrics in methods.items()}
            return standings.glance(errors, REFERENCE, TRAITS[trait].digits)
    return None


def _exhibits(residual_sd: float) -> list[Item]:
    net = printed_network(residual_sd, future_reports=False)
    assumption = f"We assume a residual sd of {residual_sd:g} g/day, since the source prints none."
    sds = [residual_sd * thirds / 3 for thirds in (2, 3, 4)]
    return [
        Figure(
            "network",
            "The printed network. DG1 to DG4 are the reported daily gains of four quarters, DG4 "
            "the latest, and DGFuture is the next quarter's underlying level. An arrow's weight is "
            "1 unless shown.",
            partial(figures.diagram, net, weights=True),
            FROM_PRINT,
            title="The printed network",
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
            "The printed network's forecasts for the same made-up herd, with the ranges in which "
            "it expects 95 % of reports and of underlying levels.",
            partial(figures.printed_fans, sds),
            tables.ASSUMED_SD,
            title="Forecasts of the printed network",
        ),
        tables.each_quarter(sds),
        tables.expected_errors(residual_sd),
        Figure(
            "gains",
            text("gains_figure"),
            partial(figures.gains),
            tables.ASSUMED_SD,
            title="What the network gains",
        ),
        tables.gains(residual_sd),
    ]


def _fair_test_items(run: Run[HerdSettings], results: Results, fair: ByTrait) -> list[Item]:
    items: list[Item] = [
        *texts("fair_test", quarters=run.settings.fair_test.last_quarters),
        PLANNED.format("the four-quarter mean"),
    ]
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
    items += _relative_errors(
        "relative_errors", "Errors on held-out reports in the fair test", fair
    )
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
        f"{subject}, each divided by the error of a plain mean of the last four quarters. "
        "A method left of the dotted line is ahead of that mean. Bars are 95 % confidence "
        "intervals over herds, not corrected for the number of methods. The mean of all herds is "
        "left out, and is in scores.csv."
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
        text("limits"),
        tables.model_selection(selections),
        *(tables.estimates(trait, selection) for trait, selection in selections.items()),
        *_relative_errors("in_sample_errors", text("in_sample"), fitted),
    ]
    forecasts: list[Item] = [
        Figure(
            "further_quarters",
            "How the forecast's error falls with each further quarter of a herd's past, under the "
            "selected models.",
            partial(figures.further_quarters, parameters),
            title="What a longer record adds",
        ),
        Figure(
            "forecast_fans",
            "A year's forecasts for the herds at the 10th, 50th and 90th percentile of each trait.",
            partial(figures.herd_fans, herds, parameters),
            title="Forecasts for three herds",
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
    arcs = " Arrows between reports carry AR(1) errors." if selection.best.parameters.rho else ""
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

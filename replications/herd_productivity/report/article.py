"""The report's words, and the order of its parts."""

from collections.abc import Mapping
from functools import partial

from replications.common.article import FROM_PRINT, Download, Figure, Item, Section
from replications.herd_productivity import hugin, network
from replications.herd_productivity.leak_free import REFERENCE, FairTest
from replications.herd_productivity.printed_network import printed_network
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import MIN_HERDS, MIN_QUARTERS, TRAITS, Records
from replications.herd_productivity.report import figures, tables
from replications.herd_productivity.settings import HerdSettings
from replications.herd_productivity.simulation.recovery import Simulation

READINGS = (
    "The residual variance is not printed. The printed network takes study.residual_sd, an "
    "assumption, and the tables show other values beside it. Fitted networks estimate it.",
    "The trend's constant is 0, as printed. Fitted networks take it from the fit.",
    "The future node has the same formula as the others at step 5, so its weight on the trend is "
    "0.25. It is the underlying level; the node of the next report is our addition.",
    "Time is in years, with 0 at each herd's latest report of the trait. The level is thus the "
    "current one, not a long-run average.",
    "The candidates are not listed. We compare a random level with a random level and trend, each "
    "with and without AR(1). All have a fixed trend. Both BICs count every parameter, even one at "
    "a boundary, and the networks follow nlme's.",
    "The network's four different nodes are four kinds of node: the reports are one kind.",
    "The source prints no model for feed conversion or mortality. They get the same candidates.",
    "AR(1) errors are lagged by quarter, as in the SAS listing, so that a gap is a longer lag.",
    "The source's herds have six quarters or more. Shorter records are kept here, since the "
    "likelihood can use them and dropping them would select the herds that last.",
    "Mortality is modelled as the empirical logit, log((deaths + 0.5) / (survivors + 0.5)), so "
    "reports with no deaths stay in. Its forecast, transformed back, is a median.",
)
_NOT_OPENED = "Written after example files, and not opened in Hugin itself."


def exhibits(residual_sd: float) -> list[Item]:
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


def fair_test_items(
    fair: FairTest,
    simulations: Mapping[str, Simulation],
    records: Mapping[str, Records],
    settings: HerdSettings,
    whose: str,
) -> list[Item]:
    items: list[Item] = [
        "The source is an illustration, and reports no validation. Here each herd's last "
        f"{settings.fair_test.last_quarters} quarters are forecast one at a time from its earlier "
        "ones, wherever the quarter before was reported. The model is selected and fitted on other "
        "herds, whose records are cut equally far from their ends. A baseline's interval comes "
        "from its errors in those herds. The network's intervals do not allow for error in its "
        "parameters. The last column counts reports inside the 95 % interval of the underlying "
        "level. The source does not offer that interval for a report; the column shows what "
        "happens if a reader uses it so."
    ]
    if any(len(set(r.latest.tolist())) > 1 for r in records.values()):
        items.append(
            "These herds' records end in different quarters, so the parameters may come from other "
            "herds' reports that are later in the calendar than the one forecast."
        )
    items += [
        f"{TRAITS[trait].label} is not tested. That needs two quarters in a row to score, and "
        f"{MIN_HERDS} herds with {MIN_QUARTERS} quarters before the one that is forecast."
        for trait in records
        if trait not in fair.traits
    ]
    items += [tables.fair_test_table(trait, fair) for trait in fair.traits]
    items += _relative_errors("relative_errors", "Errors on the same held-out reports", fair)
    if simulations:
        source = f"Simulated from the models fitted to {whose}"
        items += [
            "The underlying level is never observed, so its interval can be checked only in "
            "simulation. Herds with these records' gaps are drawn from each selected model, the "
            "selection and fit are repeated, and fresh herds are forecast. This assumes that the "
            "model is true, so it is the network's best case.",
            tables.simulated_forecasts(simulations, source),
            tables.model_recovery(simulations, source),
        ]
    return items


def _relative_errors(name: str, subject: str, test: FairTest) -> list[Item]:
    ratios = {
        trait: {
            method: metrics["relative_rmse"]
            for method, metrics in test.of(trait).items()
            if method not in (REFERENCE, "population_mean")
        }
        for trait in test.traits
        if REFERENCE in test.of(trait)
    }
    caption = (
        f"{subject}, with 95 % intervals over herds. Below 1 beats the four-quarter mean. The "
        "population mean is left out, and is in scores.csv."
    )
    figure = Figure(name, caption, partial(figures.relative_errors, ratios))
    return [figure] if any(ratios.values()) else []


def further(
    records: Mapping[str, Records], selections: Mapping[str, Selection], fitted: FairTest
) -> list[Section]:
    parameters = {trait: selection.best.parameters for trait, selection in selections.items()}
    herds = {trait: figures.typical_herds(r) for trait, r in records.items()}
    models: list[Item] = [
        "The source shows no fit, and only announces feed conversion and mortality. Here each "
        "trait with enough reports is fitted to this run's data.",
        tables.model_selection(selections),
        *(tables.estimates(trait, selection) for trait, selection in selections.items()),
        *_relative_errors(
            "in_sample_errors",
            "Each forecaster is fitted once to all reports, as the source's model is, and then "
            "forecasts the fair test's reports, which it has seen. A flexible method looks better "
            "here than it is. These are its errors",
            fitted,
        ),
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

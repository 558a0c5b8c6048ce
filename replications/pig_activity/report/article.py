"""The report's words, and the order of its parts."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from replications.benchmark.challenger_section import Matchup, Standings, with_challenger
from replications.benchmark.run import Run
from replications.common.article import (
    SCHEMATIC,
    Article,
    Design,
    Download,
    Figure,
    Item,
    Section,
    Unavailable,
)
from replications.common.intervals import MIN_UNITS
from replications.pig_activity.ensemble import Stack
from replications.pig_activity.protocol import KIND, METRICS
from replications.pig_activity.report import by_animal, figures, schematics, tables
from replications.pig_activity.report.claims import claims
from replications.pig_activity.report.errata import errata, remarks
from replications.pig_activity.report.finding import finding, headline
from replications.pig_activity.report.labels import (
    PROTOCOLS,
    method_label,
    metric_label,
    paragraphs,
)
from replications.pig_activity.results import Case, Evaluation

_TRANSFER_EXAMPLES = ("ensemble", "gp", "lr", "lstm")


def article(run: Run, evaluation: Evaluation) -> Article:
    stack = next((m for m in run.methods.values() if isinstance(m, Stack)), Stack())
    further = [
        Section("Tests under the published protocol", _wilcoxon_tests(evaluation)),
        Section("This run's animals", [tables.series(evaluation.herd, evaluation.stationarity)]),
        Section("Remarks on the paper", remarks()),
    ]
    if evaluation.settings.diagnostic:
        further.insert(0, Section("Diagnostic: shuffled rows", _diagnostic(evaluation)))
    standings = _standings(evaluation)
    replication = Article(
        headline=headline(run, evaluation, standings),
        finding=finding(evaluation, run.methods, run.data.phrase),
        claims=claims(evaluation, run.methods, run.data.origin == "synthetic"),
        exhibits=_exhibits(evaluation, list(stack.bases)),
        fair_test=_fair_test(evaluation),
        further=further,
        errata=errata(),
        readings=paragraphs("readings"),
        design=Design(
            " ".join(paragraphs("design", s=run.settings)), label=method_label, paper="divina2024"
        ),
        data_notes=[*evaluation.herd.notes, *_lost_results(evaluation)],
        scores=evaluation.scores,
        predictions=evaluation.predictions,
    )
    about = paragraphs("challenger", window=evaluation.window)
    return with_challenger(replication, run, standings, about)


def _standings(evaluation: Evaluation) -> Standings:
    """The fair test at the longest window, among the methods that have every animal."""
    rows = evaluation.totals.query(f"protocol == 'leak_free' and task == 'w{evaluation.window}'")
    rows = rows[rows.groupby("method")["unit"].transform("nunique") == len(evaluation.herd.series)]
    matchups = [
        Matchup(metric_label(name, evaluation.herd.unit), KIND.paired(rows, name), False, *shown)
        for name, shown in {"mae": (4, True), "mse": (5, False)}.items()
    ]
    return Standings(matchups, "ensemble", method_label, KIND.units)


def _by_window(evaluation: Evaluation, protocol: str, metric: str) -> figures.ByWindow:
    windows = evaluation.settings.windows_of(protocol)
    return {w: evaluation.table(protocol, metric, w) for w in windows}


def _exhibits(evaluation: Evaluation, bases: Sequence[str]) -> list[Item]:
    herd, unit = evaluation.herd, evaluation.herd.unit
    shown = herd.animal(2)
    errors = {metric: _by_window(evaluation, "paper", metric) for metric in METRICS}
    return [
        Figure(
            "figure1",
            "From the loggers to the forecasts' errors.",
            partial(schematics.workflow, evaluation.settings.train_share),
            SCHEMATIC,
        ),
        Figure(
            "figure2",
            f"The whole activity series of animal {shown}.",
            partial(figures.whole_series, herd.series[shown], unit),
        ),
        Figure(
            "figure3",
            f"Autocorrelation and partial autocorrelation of animal {shown}, from lag 1.",
            partial(figures.correlograms, evaluation.stationarity[shown]),
        ),
        Figure(
            "figure4",
            "How a series becomes a matrix, drawn for w = 5 and h = 2.",
            partial(schematics.matrix),
            SCHEMATIC,
        ),
        Figure(
            "figure5",
            "The stacking ensemble.",
            partial(schematics.stacking, [method_label(name) for name in bases]),
            SCHEMATIC,
        ),
        Figure(
            "figure6",
            "Test errors by window, averaged over animals. The dashed line, our addition here and "
            "below, always forecasts the animal's training mean.",
            partial(figures.means_by_window, errors, unit),
        ),
        *(
            Figure(
                f"figure{number}",
                f"The animals' test {metric.upper()}, by window and method.",
                partial(figures.boxes_by_window, errors[metric], metric_label(metric, unit)),
            )
            for number, metric in enumerate(METRICS, 7)
        ),
        Figure(
            "figure11",
            "An overview of the four mean test errors, on logarithmic scales.",
            partial(figures.overview, errors, unit),
        ),
        _example(evaluation, "figure12", "best"),
        _example(evaluation, "figure13", "worst"),
        tables.table1(evaluation),
        *_transfer(evaluation),
    ]


def _example(evaluation: Evaluation, name: str, which: str) -> Item:
    """The ensemble's, or else the first method's that has a result."""
    table = evaluation.table("paper", "mae")[evaluation.methods].dropna(axis=1, how="all")
    if table.empty:
        return Unavailable(name, "no method has a result.")
    method = "ensemble" if "ensemble" in table else table.columns[0]
    animal = table[method].idxmin() if which == "best" else table[method].idxmax()
    trace = evaluation.traces[Case("paper", evaluation.window, method, animal, animal)]
    unit = evaluation.herd.unit
    return Figure(
        name,
        f"{method_label(method)}: its {which} forecast at w = {evaluation.window}, for animal "
        f"{animal} (MAE {table.loc[animal, method]:.4f} {unit}). A new forecast starts every "
        f"{evaluation.settings.horizon} steps.",
        partial(figures.forecast, trace, unit),
    )


def _transfer(evaluation: Evaluation) -> list[Item]:
    if len(evaluation.herd.series) < 2:
        return [Unavailable(f"figure{n}", "transfer needs two animals.") for n in (14, 15)]
    unit, (source, target) = evaluation.herd.unit, evaluation.example_pair
    errors = {metric: evaluation.table("transfer", metric) for metric in METRICS}
    cases = {m: Case("transfer", evaluation.window, m, target, source) for m in evaluation.methods}
    fitted = [name for name, case in cases.items() if case in evaluation.traces]
    traces = {
        f"{method_label(name)}: MRE {evaluation.errors(cases[name])['mre']:.1f} %": (
            evaluation.traces[cases[name]]
        )
        for name in [name for name in _TRANSFER_EXAMPLES if name in fitted] or fitted[:4]
    }
    return [
        Figure(
            "figure14",
            f"Errors of other animals' models at w = {evaluation.window}. There is one value for "
            "each target animal: its mean over the source animals.",
            partial(figures.transfer_boxes, errors, unit),
        ),
        Figure(
            "figure15",
            f"The models of animal {source}, applied to animal {target}.",
            partial(figures.transfer_forecasts, traces, unit),
        )
        if traces
        else Unavailable("figure15", f"no method has a result for animal {source}."),
        tables.transfer(evaluation),
        Download(
            "transfer_pairs.csv",
            "the errors of every pair, with animals numbered as in the table of series.",
            tables.transfer_pairs(evaluation),
        ),
    ]


def _fair_test(evaluation: Evaluation) -> list[Item]:
    settings, window = evaluation.settings, evaluation.window
    longest_first = settings.windows_of("leak_free")[::-1]
    tests = pd.concat(by_animal.against_baselines(evaluation, w) for w in longest_first)
    return [
        *paragraphs("fair_test", folds=settings.stack_folds),
        tables.fair_test(evaluation),
        Figure(
            "fair_errors",
            f"Mean test MAE at w = {window}, with baselines in italics and the training mean "
            "dashed. Bars are 95 % intervals, given from five animals up. They hold the "
            "differences between animals, so the paired skill above is the sharper comparison.",
            partial(
                figures.fair_errors,
                evaluation.means("leak_free", "mae"),
                metric_label("mae", evaluation.herd.unit),
            ),
        ),
        Figure(
            "skill_by_horizon",
            f"Mean skill at w = {window}, by how far ahead the forecast is. Above 0 is better than "
            "the training mean. The intervals are in scores.csv.",
            partial(figures.skill_by_horizon, evaluation.skill_by_step()),
        ),
        tables.by_window(evaluation, "leak_free", "fair_windows", "on one test period."),
        *tables.tests(
            "against_baselines",
            "Each method's MAE against each baseline's; a negative difference favours the method. "
            "Holm's correction is over the methods, for one window and baseline.",
            tests,
        ),
    ]


def _diagnostic(evaluation: Evaluation) -> list[Item]:
    errors = {title: _by_window(evaluation, name, "mae") for name, title in PROTOCOLS.items()}
    return [
        *paragraphs("diagnostic"),
        Figure(
            "protocols",
            "Mean test MAE by window, under each protocol.",
            partial(figures.protocols_by_window, errors, metric_label("mae", evaluation.herd.unit)),
        ),
        tables.protocols(evaluation),
    ]


def _wilcoxon_tests(evaluation: Evaluation) -> list[Item]:
    means = tables.by_window(evaluation, "paper", "published_windows", "as published (Figure 6b).")
    if not evaluation.methods:
        return [means]
    if len(evaluation.herd.series) < MIN_UNITS:
        return [means, f"With under {MIN_UNITS} animals, no tests are made."]
    return [
        means,
        "The paper uses uncorrected p values, which are given beside Holm's.",
        *tables.tests(
            "tests_of_methods",
            "MRE (%) of each pair of methods, corrected within a window.",
            by_animal.between_methods(evaluation),
        ),
        *tables.tests(
            "tests_of_windows",
            "MRE (%) at each pair of windows, corrected within a method.",
            by_animal.between_windows(evaluation),
        ),
        *tables.tests(
            "tests_of_transfer",
            "Transfer errors of each pair of methods, corrected within an error measure. Targets "
            "share their source models, so these p values are approximate.",
            by_animal.in_transfer(evaluation),
        ),
    ]


def _lost_results(evaluation: Evaluation) -> list[str]:
    lost = {(c.method, c.source): None for c in evaluation.missing}
    return [
        f"{method_label(method)} lacks results because a fit failed, for animal "
        f"{', '.join(animal for name, animal in lost if name == method)}. Its means cover the "
        "other animals, and it is left out of the rankings that it cannot complete."
        for method in dict.fromkeys(name for name, _ in lost)
    ]

"""The report: the order of its parts, and their captions."""

from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd

from replications.benchmark.challenger_section import with_challenger
from replications.benchmark.matchups import PLANNED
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
from replications.common.methods import CHALLENGER
from replications.common.report.words import some_of
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.challenger import HerdModel
from replications.pig_activity.ensemble import Stack
from replications.pig_activity.protocol import METRICS
from replications.pig_activity.report import by_animal, figures, schematics, tables
from replications.pig_activity.report.claims import claims
from replications.pig_activity.report.errata import errata, remarks
from replications.pig_activity.report.finding import Finding
from replications.pig_activity.report.labels import (
    ABBREVIATIONS,
    PROTOCOLS,
    listed,
    method_label,
    metric_label,
    paragraph,
    paragraphs,
    rounded,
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
    found = Finding(run, evaluation)
    replication = Article(
        title=found.title,
        answer=found.answer(),
        key_figure="fair_errors",
        summary=found.summary(),
        glance=found.glance(),
        headline=found.headline(),
        finding=found.paragraphs(),
        abbreviations=ABBREVIATIONS,
        claims=claims(evaluation, run.methods, run.data.origin == "synthetic"),
        exhibits=_exhibits(evaluation, list(stack.bases)),
        fair_test=_fair_test(evaluation),
        further=further,
        errata=errata(),
        readings=paragraphs("readings"),
        design=Design(paragraph("design", s=run.settings), label=method_label, paper="divina2024"),
        data_notes=[*evaluation.herd.notes, *_lost_results(evaluation)],
        scores=evaluation.scores,
        predictions=evaluation.predictions,
    )
    about = paragraphs("challenger", window=evaluation.window)
    is_ours = isinstance(run.methods.get(CHALLENGER), HerdModel)
    doubts = paragraphs("cattle_in_view") * (found.is_cattle and is_ours)
    return with_challenger(replication, run, found.standings, about, doubts)


def _wild(tables: Iterable[pd.DataFrame]) -> str:
    """For a caption: which errors are far above the training mean's, if any are."""
    errors = pd.concat(tables)
    is_wild = errors.drop(columns=list(BASELINES)).gt(by_animal.WILD * errors["mean"], axis=0)
    if not is_wild.any(axis=None):
        return ""
    methods, animals = is_wild.columns[is_wild.any()], is_wild.index[is_wild.any(axis=1)].unique()
    return " " + paragraph(
        "wild_errors",
        methods=listed(list(methods)),
        animals=f"animal{'s' * (len(animals) > 1)} {some_of(animals, 4)}",
        times=by_animal.WILD,
        linear="lightgb" in methods,
    )


def _spread(evaluation: Evaluation) -> str:
    if len(evaluation.herd.series) < MIN_UNITS:
        return "Each dot is one animal."
    return "A box holds the middle half of the animals, and its line is their median."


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
            "How a series becomes a matrix, drawn for a window w of 5 steps and a horizon h of 2.",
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
            "Test errors under the paper's protocol, by window and averaged over animals. The "
            "dashed line, which we add here and below, is the error of always forecasting the "
            f"animal's training mean.{_wild(errors['mse'].values())}",
            partial(figures.means_by_window, errors, unit),
        ),
        *(
            Figure(
                f"figure{number}",
                f"The animals' test {metric.upper()}, by window and method. {_spread(evaluation)}"
                + _wild(errors[metric].values()),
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
        f"The animal for which “{method_label(method)}” does {which} at w = {evaluation.window}: "
        f"animal {animal}, with an MAE of {rounded(table.loc[animal, method])} {unit}. A new "
        f"forecast starts every {evaluation.settings.horizon} ten-minute steps.",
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
            f"Transfer: errors when an animal is forecast by other animals' models, at w = "
            f"{evaluation.window}. An animal's error is the mean over those models. "
            f"{_spread(evaluation)}{_wild([errors['mse']])}",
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
    has_intervals = len(evaluation.herd.series) >= MIN_UNITS
    longest_first = settings.windows_of("leak_free")[::-1]
    tests = pd.concat(by_animal.against_baselines(evaluation, w) for w in longest_first)
    return [
        *paragraphs("fair_test", folds=settings.stack_folds),
        PLANNED.format("the training mean"),
        Figure(
            "fair_errors",
            paragraph("fair_errors", window=window, bars=has_intervals),
            partial(
                figures.fair_errors,
                evaluation.means("leak_free", "mae"),
                evaluation.means("leak_free", "skill"),
                metric_label("mae", evaluation.herd.unit),
            ),
            title="Errors in the fair test",
        ),
        tables.fair_test(evaluation),
        Figure(
            "skill_by_horizon",
            f"Mean skill at w = {window}, by how far ahead the forecast is. Above 0 is better than "
            "the training mean." + " The confidence intervals are in scores.csv." * has_intervals,
            partial(figures.skill_by_horizon, evaluation.skill_by_step()),
            title="Skill by hours ahead",
        ),
        tables.by_window(evaluation, "leak_free", "fair_windows", "on one test period."),
        *tables.tests(
            "against_baselines",
            "Each method's MAE against each baseline's, by the kind of test that the paper uses. A "
            "negative difference favours the method. Holm's correction is over the methods, for "
            "one window and baseline. Our verdicts rest on paired t tests instead, as in the other "
            "studies, so the two can differ in a close case.",
            tests,
        ),
    ]


def _diagnostic(evaluation: Evaluation) -> list[Item]:
    errors = {title: _by_window(evaluation, name, "mae") for name, title in PROTOCOLS.items()}
    return [
        *paragraphs("diagnostic"),
        Figure(
            "protocols",
            "Mean test MAE by window, under each protocol. The protocols score different rows, so "
            "compare a method with the dashed training mean of its own panel.",
            partial(figures.protocols_by_window, errors, metric_label("mae", evaluation.herd.unit)),
            title="Errors under the three protocols",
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
        "The paper uses uncorrected p values. We give Holm's corrected ones beside them.",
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

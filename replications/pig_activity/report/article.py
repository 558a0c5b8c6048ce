"""The report's words, and the order of its parts."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from replications.common.article import SCHEMATIC, Download, Figure, Item, Unavailable
from replications.common.intervals import MIN_UNITS
from replications.pig_activity import by_animal
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.evaluation import Case, Evaluation
from replications.pig_activity.metrics import METRICS
from replications.pig_activity.report import figures, schematics, tables
from replications.pig_activity.report.labels import PROTOCOLS, method_label, metric_label
from replications.pig_activity.stationarity import Stationarity

READINGS = (
    "The text available to us lacks Table 1, the equations and the images, so each figure's form "
    "is inferred from its description. Figures 9 and 10 are taken to show MSE and MAPE.",
    "The sum vector is the length of (X, Y, Z). Missing readings are interpolated linearly, and "
    "aggregation is by the mean. Each series runs from its animal's first reading to its last.",
    "The readings are in g, as their level shows. The paper's m/s² names the quantity.",
    "Each row of the matrix starts one step after the row before.",
    "MRE is the mean of |error| / actual, in percent, and MAPE is the same as a fraction. Errors "
    "are pooled over an animal's rows and steps, and then averaged over animals.",
    "There is one model for each step ahead, except for the LSTM, which has a dense layer with "
    "one output for each step, an MSE loss and no early stopping. Its inputs are not scaled if "
    "they are in g, and are otherwise divided by their mean, which brings them to that level.",
    "The ensemble's regression for a step takes the base learners' forecasts of that step, made "
    "on the rows that they were fitted on.",
    "LightGB has linear leaves, as the text describes, though that is not LightGBM's default. "
    "Settings that the paper does not print are the libraries' defaults. GP's printed mutation "
    "rate of 0.1 is that of subtree mutation.",
    "Transferred models are scored on the other animal's test rows without refitting. Wilcoxon "
    "tests are two-sided and paired by animal; transfer errors are first averaged by target.",
    "Methods and windows are ranked and tested by MRE. The ensemble must be first at every window; "
    "second and last place are judged on the mean over the windows.",
    "The paper finds basically the same best methods on training and test rows. That is taken to "
    "hold if the best on test rows is among the best three on training rows.",
    "The paper's grid search, and its choice of base learners, are not repeated: it gives neither "
    "the grid nor the rows that they were scored on. Their printed outcome is used.",
    "The ADF test has a constant, and its lags are chosen by AIC.",
)
_TRANSFER_EXAMPLES = ("ensemble", "gp", "lr", "lstm")


def _by_window(evaluation: Evaluation, protocol: str, metric: str) -> figures.ByWindow:
    windows = evaluation.settings.windows_of(protocol)
    return {w: evaluation.table(protocol, metric, w) for w in windows}


def exhibits(
    evaluation: Evaluation, checks: Mapping[str, Stationarity], bases: Sequence[str]
) -> list[Item]:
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
            partial(figures.correlograms, checks[shown]),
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
        f"{method_label(name)}: MRE {evaluation.pooled[cases[name]]['mre']:.1f} %": (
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


def fair_test_items(evaluation: Evaluation) -> list[Item]:
    settings, window = evaluation.settings, evaluation.window
    skills = pd.DataFrame(
        {
            name: [skill.value for skill in by_animal.skill_by_step(evaluation, window, name)]
            for name in [*evaluation.methods, *BASELINES]
        },
        index=range(1, settings.horizon + 1),
    )
    longest_first = settings.windows_of("leak_free")[::-1]
    tests = pd.concat(by_animal.against_baselines(evaluation, w) for w in longest_first)
    return [
        "The published protocol tests each window on a different period, lets training and test "
        "rows share targets, fills gaps from later readings and then scores them, and stacks on "
        "forecasts of rows that the base learners have seen. Here all windows share one test "
        "period, which starts after the last training target. A gap is filled with the last "
        "measured value, and is never scored or used as a training target. The ensemble is "
        f"stacked on forward-chained forecasts of {settings.stack_folds} blocks. Nothing is tuned: "
        "the settings are fixed, and the longest window is the headline.",
        "The baselines forecast the mean or median of the training targets, the last value "
        "(persistence), the mean of the window, the value 24 hours before the target, or the "
        "training mean for that hour of the day. Intervals and tests treat animals as "
        "independent; animals that were recorded together also share their days.",
        tables.fair_test(evaluation),
        Figure(
            "fair_errors",
            f"Mean test MAE at w = {window}, with baselines in italics and the training mean "
            "dashed. Bars are 95 % intervals, given from five animals up. They hold the "
            "differences between animals, so the paired skill above is the sharper comparison.",
            partial(
                figures.fair_errors,
                evaluation.table("leak_free", "mae"),
                metric_label("mae", evaluation.herd.unit),
            ),
        ),
        Figure(
            "skill_by_horizon",
            f"Mean skill at w = {window}, by how far ahead the forecast is. Above 0 is better than "
            "the training mean. The intervals are in scores.csv.",
            partial(figures.skill_by_horizon, skills),
        ),
        tables.by_window(evaluation, "leak_free", "fair_windows", "on one test period."),
        *tables.tests(
            "against_baselines",
            "Each method's MAE against each baseline's; a negative difference favours the method. "
            "Holm's correction is over the methods, for one window and baseline.",
            tests,
        ),
    ]


def diagnostic_items(evaluation: Evaluation) -> list[Item]:
    errors = {title: _by_window(evaluation, name, "mae") for name, title in PROTOCOLS.items()}
    return [
        "Neighbouring rows of the matrix share all but one of their values. If rows are shuffled "
        "before the split, a method can look a test row's targets up in its neighbours. This "
        "protocol does so on purpose, and its errors are no measure of forecasting. The smoother a "
        "series is, the more its neighbouring rows resemble each other, and the larger the leak. "
        "The paper "
        "finds that longer windows help, that the ensemble is best and that peaks are forecast. "
        "Where that pattern shows here only after shuffling, a leak is one way to get it; that "
        "does not show that the paper had one.",
        Figure(
            "protocols",
            "Mean test MAE by window, under each protocol.",
            partial(figures.protocols_by_window, errors, metric_label("mae", evaluation.herd.unit)),
        ),
        tables.protocols(evaluation),
    ]


def wilcoxon_items(evaluation: Evaluation) -> list[Item]:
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


def lost_results(evaluation: Evaluation) -> list[str]:
    lost = {(c.method, c.source): None for c in evaluation.missing}
    return [
        f"{method_label(method)} lacks results because a fit failed, for animal "
        f"{', '.join(animal for name, animal in lost if name == method)}. Its means cover the "
        "other animals, and it is left out of the rankings that it cannot complete."
        for method in dict.fromkeys(name for name, _ in lost)
    ]

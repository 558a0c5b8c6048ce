"""The report's words, and the order of its parts."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from replications.common.article import SCHEMATIC, Figure, Item, Unavailable
from replications.common.data import Data
from replications.common.report.claims import Claim
from replications.common.report.words import listed
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import INPUTS, TARGETS
from replications.piglet_temperature.description import Description
from replications.piglet_temperature.leak_free import MIN_GROUPS, SELECTED, HeldOut
from replications.piglet_temperature.protocol import (
    HEADLINE,
    Evaluation,
    Fit,
    errors_of,
    least_test_errors,
)
from replications.piglet_temperature.report import figures, schematics, tables
from replications.piglet_temperature.report.headline import refitted_errors
from replications.piglet_temperature.report.labels import VARIABLES, method_label, short_name
from replications.piglet_temperature.search import ALGORITHMS
from replications.piglet_temperature.settings import PigletSettings

READINGS = (
    "The authors published their H2O script for a companion paper on the same data "
    "(R/ML_training/ML_models.Rmd, in the repository of the data). It is followed where this "
    "paper is silent, and called the authors' script here.",
    "Readings from 4 to 8 a.m. are four rounds, which start at 4, 5, 6 and 7.",
    "The 1,000 or 2,000 candidates are drawn for each target, since Table 3 differs by target.",
    "Three ranges of Table 1 are garbled in our copy. They are read as lambda from 1e-10 to 1, "
    "epsilon from 1e-10 to 1e-6, and up to 10,000 epochs; Table 3 lies within them.",
    "On the study's own data, the main split is the one saved with that script, which may not be "
    "this paper's. Any other split takes two test rows from each stratum of hour and lamp, and the "
    "rest from the largest strata.",
    "Folds are the row's position modulo five: in the authors' order on their data, and otherwise "
    "by day, hour, heat and piglet. The cross-validation MSE pools the held-out predictions.",
    "In the search, a network's fold stops once its held-out error stalls, scored about every "
    "epoch, and the winner is refitted for the folds' mean epochs. A fold's own rows choose its "
    "weights, so a network's cross-validation error is optimistic.",
    "Table 3's epochs are those run before early stopping. Its networks run them and keep the last "
    "weights, as H2O does after cross-validation. Keeping the best epoch is shown beside that.",
    "Dropout is a share of a hidden layer's neurons.",
    "The mini-batch size is drawn, but changes nothing: H2O 3.46 updates after every row, and the "
    "fast engine does the same. The paper used H2O 3.16, which was not run.",
    "The headline error compares each stratum's mean temperature with the prediction at its mean "
    "inputs. As in the authors' script, each mean uses every reading of its column, from "
    "incomplete rows too. Means of the complete rows, and errors averaged within strata, are "
    "given beside it.",
    "Hour and heat are numbers, and the random inputs are independent and uniform. Along a sweep, "
    "the other inputs are held at their means over all rows.",
    "The verdicts come from Table 3's settings, refitted over splits and seeds. Figures 4, 5 and "
    "7 to 10 show the winners of this run's one search, as the paper's show those of its own.",
)


def finding(
    data: Data, claims: Sequence[Claim], evaluation: Evaluation, fair: dict[str, HeldOut]
) -> list[str]:
    if not evaluation.searched:
        return ["This run leaves out the paper's algorithms, so it replicates none of its errors."]
    linear = [evaluation.baselines[target, "least_squares"].errors for target in TARGETS]

    def percentages(metric: str) -> str:
        return listed(f"{errors[metric]:.2f}" for errors in linear) + " %"

    return [
        f"The paper reports errors of {listed(str(printed.headline_error(t)) for t in TARGETS)} % "
        f"for rectal, skin and hair-coat temperature. On {data.phrase}, "
        f"{refitted_errors(claims, evaluation)}. Brackets give the range, since the paper's split "
        f"and seed are not known.{_ranking(evaluation)}",
        "These are errors of the mean temperature for each hour and lamp, and the means include "
        f"the training rows. Least squares scores {percentages(HEADLINE)} on the same measure, and "
        f"{percentages('mape_test_rows')} on single test readings.",
        _search_finding(evaluation),
        _fair_finding(fair),
    ]


def _ranking(evaluation: Evaluation) -> str:
    entrants = {target: evaluation.table3_methods(target) for target in TARGETS}
    if not evaluation.resplits or any(e.keys() != ALGORITHMS.keys() for e in entrants.values()):
        return ""
    best = {target: printed.best_algorithm(target) for target in TARGETS}
    wins = [least_test_errors(evaluation.resplits, entrants[t]).count(best[t]) for t in TARGETS]
    return (
        f" The paper's best algorithms, {listed(best.values())}, beat the other three in "
        f"{listed(map(str, wins))} of those splits."
    )


def _search_finding(evaluation: Evaluation) -> str:
    picks = [(target, evaluation.best(target)) for target in TARGETS]
    errors = [errors_of(evaluation.shortlist(key))[HEADLINE] for key in picks]
    drawn = sum(winner.drawn for winner in evaluation.winners.values())
    text = (
        f"A new search of {drawn:,} candidates picks {listed(method_label(m) for _, m in picks)}, "
        f"with errors of {listed(f'{e[0]:.2f}' for e in errors)} %."
    )
    if not all(key in evaluation.runners_up for key in picks):
        return text
    winners = [evaluation.winners[key] for key in picks]
    gap = max(winner.runners_up[-1].cv_mse / winner.cv_mse - 1 for winner in winners)
    return (
        f"{text} That is one draw: the best few candidates of the same algorithms, whose "
        f"cross-validation errors are at most {100 * gap:.0f} % higher, give "
        f"{listed(f'{e.min():.2f} to {e.max():.2f}' for e in errors)} %."
    )


def _fair_finding(fair: dict[str, HeldOut]) -> str:
    if not fair:
        return "These data have too few pens and days for the fair test."
    held_out = next(iter(fair.values()))

    def errors(method: str) -> str:
        return listed(f"{held_out.metrics[t][method]['rmse'].value:.2f}" for t in TARGETS) + " °C"

    skills = {t: held_out.metrics[t][SELECTED]["skill_over_least_squares"] for t in TARGETS}
    clear = [
        f"{'better' if skill.low > 0 else 'worse'} for {short_name(target).lower()} temperature"
        for target, skill in skills.items()
        if skill.low > 0 or skill.high < 0
    ]
    if any(pd.isna(skill.low) for skill in skills.values()):
        comparison = f"There are too few {held_out.noun} for intervals."
    elif clear:
        comparison = f"By the 95 % intervals, against least squares it is {listed(clear)}."
    else:
        comparison = "The 95 % intervals do not tell it apart from least squares."
    return (
        f"In the fair test, whole {held_out.noun} are held out. The model chosen in training then "
        f"has an RMSE per row of {errors(SELECTED)}, against {errors('least_squares')} for least "
        f"squares and {errors('mean')} for the training mean. The first are means of "
        f"{held_out.seeds} seeds, whose spread the intervals cover. {comparison}"
    )


def exhibits(
    rows: pd.DataFrame,
    readings: pd.DataFrame,
    description: Description,
    evaluation: Evaluation,
    settings: PigletSettings,
) -> list[Item]:
    training = rows[~evaluation.is_test]
    return [
        Figure(
            "figure1",
            "A small regression tree for hair-coat temperature, fitted on the training rows. A "
            "random forest averages many deeper trees; boosting adds them one after another.",
            partial(
                schematics.example_tree,
                training[INPUTS].to_numpy(),
                training["hair_temp"].to_numpy(),
            ),
        ),
        Figure(
            "figure2",
            "The feedforward network, at the size that the paper chose for rectal temperature.",
            partial(schematics.network, printed.table3("DNN", "rectal_temp")["neurons"]),
            SCHEMATIC,
        ),
        tables.table1(),
        Figure(
            "figure3",
            "The brooders' environment by hour and lamp power: mean ± standard error.",
            partial(figures.environment, readings),
        ),
        tables.table2(description),
        tables.table2_correlations(description),
        *_search_exhibits(rows, readings, evaluation, settings),
    ]


def _search_exhibits(
    rows: pd.DataFrame, readings: pd.DataFrame, evaluation: Evaluation, settings: PigletSettings
) -> list[Item]:
    training, fits = rows[~evaluation.is_test], evaluation.searched
    if not fits:
        names = ["figure4", "table3", *(f"figure{number}" for number in range(5, 11))]
        return [Unavailable(name, "this run leaves out the search.") for name in names]
    errors = {k: f.errors | {"cv_mse": evaluation.winners[k].cv_mse} for k, f in fits.items()}
    responses = {key: fit.response for key, fit in fits.items()}
    return [
        Figure(
            "figure4",
            f"Errors of each algorithm's best candidate, on {len(training):,} training and "
            f"{evaluation.is_test.sum():,} test rows. GLM: elastic net; RF: random forest; GBM: "
            "gradient boosting; DNN: neural network. H2O reports a forest's training error out of "
            "bag, so both forms are shown.",
            partial(figures.mean_squared_errors, errors),
        ),
        tables.search_errors(evaluation),
        tables.search_luck(evaluation),
        tables.table3(evaluation),
        *([tables.table3_refits(evaluation)] if evaluation.refits else []),
        Figure(
            "figure5",
            "Errors of the same candidates as training proceeds. The GLM has a single step.",
            partial(figures.learning_curves, {key: fit.curve for key, fit in fits.items()}),
        ),
        _figure6(readings, evaluation),
        *tables.headline_readings(evaluation),
        *(
            Figure(
                f"figure{number}",
                f"{VARIABLES[target].name} as the best candidates predict it along one input, with "
                "the others at their means. Outside the measured range there is no truth to "
                "compare with, and a tree is flat there by construction.",
                partial(figures.sweeps, rows, target, responses),
            )
            for number, target in enumerate(TARGETS, 7)
        ),
        Figure(
            "figure10",
            f"Mean ± standard deviation of the predictions on {settings.random_inputs:,} random "
            "inputs from the ranges of Figures 7 to 9. A constant would have the least spread, so "
            "a small one is no sign of accuracy.",
            partial(figures.random_inputs, rows, responses),
        ),
    ]


def _middle(fits: list[Fit]) -> Fit:
    return sorted(fits, key=lambda fit: fit.errors[HEADLINE])[len(fits) // 2]


def _figure6(readings: pd.DataFrame, evaluation: Evaluation) -> Figure:
    picks = [(target, evaluation.best(target)) for target in TARGETS]
    shown = {
        "This run's search": {key: evaluation.searched[key] for key in picks},
        "The paper's model, refitted": {
            key: _middle(evaluation.refits[key])
            for target in TARGETS
            if (key := evaluation.table3_methods(target).get(printed.best_algorithm(target)))
        },
    }
    caption = (
        "(a) Measured means (± standard error) of each hour and lamp power, and the predictions at "
        "their mean inputs. (b) The mean absolute percentage error (± standard error over strata). "
        "The refit is on the main split, with the seed whose error is the median."
    )
    return Figure("figure6", caption, partial(figures.stratum_predictions, readings, shown))


def fair_test_items(fair: dict[str, HeldOut]) -> list[Item]:
    names = {"leak_free": ("fair_test_pens", "pen"), "leak_free_days": ("fair_test_days", "day")}
    skipped = [
        f"Holding out whole {column}s needs a column {column} with at least {MIN_GROUPS} values."
        for protocol, (_, column) in names.items()
        if protocol not in fair
    ]
    if not fair:
        return [*skipped]
    return [
        "Pen-mates share all four inputs, so a random split puts near-twins on both sides, and the "
        "paper picks its algorithm on the test rows. Each pen, and then each day, is predicted "
        "here by models that never saw it. The settings and the algorithm are chosen inside each "
        "training part, on folds that also keep the groups whole.",
        "Where each pen has its own lamp, as in the paper, a held-out pen is also an unseen lamp "
        "level, but its days are those of the training pens: the interval speaks for those days "
        "only. Held-out days test the same animals at known levels. Neither tests a new litter.",
        "The seed draws the search's candidates, and so sways its winners. The search is therefore "
        f"run with {next(iter(fair.values())).seeds} seeds on the same folds. Each score is the "
        "mean over them, and its interval covers their spread as well as that of the groups.",
        *skipped,
        Figure(
            "held_out_errors",
            "Error per row on held-out groups, with 95 % intervals where there are five or more. "
            "Baselines are shaded, and the dashed line marks least squares. The tables' skill "
            "columns compare methods group by group, which is sharper than these intervals.",
            partial(figures.held_out_errors, fair),
        ),
        *(tables.fair_test_table(names[protocol][0], held) for protocol, held in fair.items()),
    ]

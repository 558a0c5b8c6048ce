"""The report: the order of its parts, and their captions."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from replications.benchmark.challenger_section import with_challenger
from replications.benchmark.matchups import RULE
from replications.benchmark.run import Run
from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees
from replications.common.article import (
    SCHEMATIC,
    Article,
    Design,
    Figure,
    Item,
    Section,
    Unavailable,
)
from replications.common.methods import CHALLENGER, SELECTED
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import (
    INPUTS,
    MIN_GROUPS,
    TARGETS,
    VARIABLES,
    Description,
    describe,
)
from replications.piglet_temperature.protocol import (
    HEADLINE,
    Evaluation,
    Fit,
)
from replications.piglet_temperature.report import figures, tables
from replications.piglet_temperature.report.claims import claims, errata, remarks
from replications.piglet_temperature.report.finding import LINEAR, Finding, headline_fits
from replications.piglet_temperature.report.labels import ABBREVIATIONS, method_label, text, texts
from replications.piglet_temperature.results import HeldOut, Results
from replications.piglet_temperature.settings import PigletSettings


def article(run: Run[PigletSettings], results: Results) -> Article:
    rows, readings, notes, evaluation, fair, doubts, scores, predictions = results
    description = describe(rows)
    verdicts = claims(run.data, rows, description, evaluation)
    found = Finding(run, results, verdicts)
    replication = Article(
        answer=found.answer(),
        key_figure="main_errors",
        summary=found.summary(),
        glance=found.glance(),
        headline=found.headline(),
        finding=[*found.paragraphs(), *doubts],
        abbreviations=ABBREVIATIONS,
        claims=verdicts,
        exhibits=_exhibits(rows, readings, description, evaluation, run.settings),
        fair_test=[*_fair_test_items(fair), _main_errors(evaluation, fair)],
        further=[Section("Remarks on the paper", remarks())],
        errata=errata(),
        readings=texts("readings"),
        design=Design(
            text("design", s=run.settings, ways=list(fair.values())),
            next((way.noun for way in fair.values()), ""),
            method_label,
            paper="gorczyca2018",
        ),
        data_notes=notes,
        scores=scores,
        predictions=predictions,
    )
    is_ours = isinstance(run.methods.get(CHALLENGER), MixedModelWithTrees)
    in_view = texts("piglets_in_view") * (run.data.own and is_ours)
    coverage = tables.challenger_coverage(fair, scores)
    return with_challenger(replication, run, found.standings, coverage, in_view)


def _main_errors(evaluation: Evaluation, fair: Mapping[str, HeldOut]) -> Figure:
    refits = {
        target: [fit.errors[HEADLINE] for fit in headline_fits(evaluation, target)]
        for target in TARGETS
    }
    held_out = next(iter(fair.values()), None)
    labels = {SELECTED: "The paper's method", LINEAR: "Linear regression", "mean": "Training mean"}
    errors = {
        label: [held_out.metrics[target][method]["rmse"] for target in TARGETS]
        for method, label in labels.items()
        if held_out and method in held_out.metrics[TARGETS[0]]
    }
    noun = held_out.noun if held_out else ""
    caption = text(
        "main_errors",
        over="random split of the rows" if evaluation.resplits else "seed",
        noun=noun,
        bars=held_out and tables.has_intervals(held_out),
    )
    theirs = [printed.headline_error(target) for target in TARGETS]
    draw = partial(figures.main_errors, refits, theirs, errors, noun)
    return Figure("main_errors", caption, draw, title="The errors at a glance")


def _exhibits(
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
                figures.example_tree,
                training[INPUTS].to_numpy(),
                training["hair_temp"].to_numpy(),
            ),
        ),
        Figure(
            "figure2",
            "The feedforward network, at the size that the paper chose for rectal temperature.",
            partial(figures.network, printed.table3("DNN", "rectal_temp")["neurons"]),
            SCHEMATIC,
        ),
        tables.table1(),
        Figure(
            "figure3",
            "The climate in the brooders, by hour and lamp power: mean ± standard error.",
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
            text("figure4", training=len(training), test=evaluation.is_test.sum()),
            partial(figures.mean_squared_errors, errors),
        ),
        tables.search_errors(evaluation),
        tables.search_luck(evaluation),
        tables.table3(evaluation),
        *([tables.table3_refits(evaluation)] if evaluation.refits else []),
        Figure(
            "figure5",
            "Errors of the same candidates as training proceeds, with iterations on a logarithmic "
            "scale. The GLM is fitted in a single step.",
            partial(figures.learning_curves, {key: fit.curve for key, fit in fits.items()}),
        ),
        _figure6(readings, evaluation),
        *tables.headline_readings(evaluation),
        *(
            Figure(
                f"figure{number}",
                text("figure7", name=VARIABLES[target].name),
                partial(figures.sweeps, rows, target, responses),
            )
            for number, target in enumerate(TARGETS, 7)
        ),
        Figure(
            "figure10",
            text("figure10", inputs=settings.random_inputs),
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
    caption = text("figure6")
    return Figure("figure6", caption, partial(figures.stratum_predictions, readings, shown))


def _fair_test_items(fair: dict[str, HeldOut]) -> list[Item]:
    names = {"leak_free": ("fair_test_pens", "pen"), "leak_free_days": ("fair_test_days", "day")}
    skipped = [
        f"Holding out whole {column}s needs a column {column} with at least {MIN_GROUPS} values."
        for protocol, (_, column) in names.items()
        if protocol not in fair
    ]
    if not fair:
        return [*skipped]
    return [
        *texts("fair_test", seeds=next(iter(fair.values())).seeds),
        *skipped,
        RULE,
        Figure(
            "held_out_errors",
            text("held_out_errors", bars=any(map(tables.has_intervals, fair.values()))),
            partial(figures.held_out_errors, {h.noun: h.metrics for h in fair.values()}),
            title="Errors in the fair test",
        ),
        *(tables.fair_test_table(names[protocol][0], held) for protocol, held in fair.items()),
    ]

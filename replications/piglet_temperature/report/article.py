"""The report's words, and the order of its parts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from replications.benchmark.challenger_section import Matchup, Standings, beaten_by, with_challenger
from replications.benchmark.run import Run
from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees
from replications.common.article import (
    SCHEMATIC,
    Article,
    Design,
    Figure,
    Headline,
    Item,
    Section,
    Unavailable,
)
from replications.common.data import Data
from replications.common.methods import SELECTED
from replications.common.report.claims import Claim
from replications.common.report.words import listed
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import (
    INPUTS,
    MIN_GROUPS,
    TARGETS,
    VARIABLES,
    Description,
    describe,
)
from replications.piglet_temperature.leak_free import KIND
from replications.piglet_temperature.protocol import (
    HEADLINE,
    Evaluation,
    Fit,
    errors_of,
    least_test_errors,
    mean_and_range,
)
from replications.piglet_temperature.report import figures, tables
from replications.piglet_temperature.report.claims import claims, errata, remarks
from replications.piglet_temperature.report.labels import method_label, short_name, text, texts
from replications.piglet_temperature.results import HeldOut, Results
from replications.piglet_temperature.search import ALGORITHMS
from replications.piglet_temperature.settings import PigletSettings


def article(run: Run[PigletSettings], results: Results) -> Article:
    rows, readings, notes, evaluation, fair, doubts, scores, predictions = results
    description, standings, whose = describe(rows), _standings(fair), run.data.phrase
    verdicts = claims(run.data, rows, description, evaluation)
    replication = Article(
        headline=Headline(
            "Machine learning predicts rectal, skin and hair-coat temperature with errors of "
            f"{listed(str(printed.headline_error(target)) for target in TARGETS)} %.",
            f"On {whose}, {_refitted_errors(verdicts, evaluation)}. These are errors of group "
            "means, training rows included.",
            _fair_headline(fair, whose),
            beaten_by(standings, run, MixedModelWithTrees, "an additive mixed model with trees"),
        ),
        finding=[*_finding(run.data, verdicts, evaluation, fair), *doubts],
        claims=verdicts,
        exhibits=_exhibits(rows, readings, description, evaluation, run.settings),
        fair_test=_fair_test_items(fair),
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
    return with_challenger(replication, run, standings, tables.challenger_coverage(fair, scores))


def _standings(fair: Mapping[str, HeldOut]) -> Standings:
    matchups = []
    for number, held_out in enumerate(fair.values()):
        for target, rows in held_out.predictions.items():
            measure = f"{short_name(target).lower()} RMSE (°C) on new {held_out.noun}"
            matchups.append(Matchup(measure, KIND.paired(rows), False, 3, headline=not number))
    units = f"held-out {' or '.join(held_out.noun for held_out in fair.values())}"
    return Standings(matchups, SELECTED, method_label, units)


def _headline_fits(evaluation: Evaluation, target: str) -> list[Fit]:
    """The paper's winning model over the random splits, or else over seeds on the main one."""
    key = evaluation.table3_methods(target).get(printed.best_algorithm(target))
    return evaluation.resplits.get(key, evaluation.refits[key]) if key else []


def _refitted_errors(claims: Sequence[Claim], evaluation: Evaluation) -> str:
    fits = [_headline_fits(evaluation, target) for target in TARGETS]
    if not any(fits):
        return "this run leaves out the paper's three best models"
    errors = listed(mean_and_range(some).text() if some else "no result" for some in fits)
    ids = {printed.claim_id("mape", target) for target in TARGETS}
    verdicts = Counter(claim.verdict for claim in claims if claim.id in ids)
    judged = listed(f"{'all' if n == len(ids) else n} {word}" for word, n in verdicts.items())
    repeats, over = max(map(len, fits)), "split" if evaluation.resplits else "seed"
    return f"its models give {errors} % over {repeats} {over}{'s' * (repeats > 1)}: {judged}"


def _rmses(held_out: HeldOut, method: str) -> str:
    return listed(f"{held_out.metrics[t][method]['rmse'].value:.2f}" for t in TARGETS) + " °C"


def _fair_headline(fair: Mapping[str, HeldOut], whose: str) -> str:
    held_out = next(iter(fair.values()), None)
    if held_out is None or SELECTED not in held_out.metrics[TARGETS[0]]:
        return "The paper's search has no result in this run's fair test."

    errors = partial(_rmses, held_out)
    skills = [held_out.metrics[t][SELECTED]["skill_over_least_squares"] for t in TARGETS]
    counts = {"better": sum(s.low > 0 for s in skills), "worse": sum(s.high < 0 for s in skills)}
    clear = listed(f"{word} for {count}" for word, count in counts.items() if count)
    verdict = f"clearly {clear} of the three" if clear else "no clear difference"
    return (
        f"On {whose}, with {held_out.noun} held out, the RMSEs are {errors(SELECTED)}, against "
        f"{errors('least_squares')} for least squares: {verdict}. The first are means of "
        f"{held_out.seeds} seeds."
    )


def _finding(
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
        f"{_refitted_errors(claims, evaluation)}. Brackets give the range, since the paper's split "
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
    told = (
        f"A new search of {drawn:,} candidates picks {listed(method_label(m) for _, m in picks)}, "
        f"with errors of {listed(f'{e[0]:.2f}' for e in errors)} %."
    )
    if not all(key in evaluation.runners_up for key in picks):
        return told
    winners = [evaluation.winners[key] for key in picks]
    gap = max(winner.runners_up[-1].cv_mse / winner.cv_mse - 1 for winner in winners)
    return (
        f"{told} That is one draw: the best few candidates of the same algorithms, whose "
        f"cross-validation errors are at most {100 * gap:.0f} % higher, give "
        f"{listed(f'{e.min():.2f} to {e.max():.2f}' for e in errors)} %."
    )


def _fair_finding(fair: dict[str, HeldOut]) -> str:
    if not fair:
        return "These data have too few pens and days for the fair test."
    held_out = next(iter(fair.values()))

    errors = partial(_rmses, held_out)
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
            text("figure4", training=len(training), test=evaluation.is_test.sum()),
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
        Figure(
            "held_out_errors",
            text("held_out_errors"),
            partial(figures.held_out_errors, {h.noun: h.metrics for h in fair.values()}),
        ),
        *(tables.fair_test_table(names[protocol][0], held) for protocol, held in fair.items()),
    ]

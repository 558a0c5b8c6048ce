"""The paper's results beside their replication, its errors, and remarks. All recomputed."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from replications.common.article import Erratum
from replications.common.data import Data
from replications.common.report.claims import (
    CUT_OFF,
    Claim,
    compare,
    compare_all,
    recurs,
    rounding,
    spread,
    untestable,
    within,
)
from replications.common.report.words import listed
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import (
    INPUTS,
    OUTLIER_Z,
    TARGETS,
    VARIABLES,
    Description,
    describe,
)
from replications.piglet_temperature.protocol import (
    HEADLINE,
    Evaluation,
    errors_of,
    least_test_errors,
    mean_and_range,
)
from replications.piglet_temperature.report.labels import method_label, short_name, text, texts
from replications.piglet_temperature.search import ALGORITHMS

FEWEST_SPLITS = 5
_TOO_FEW_SPLITS = (
    f"The paper's split is not known, so a verdict needs study.splits={FEWEST_SPLITS} or more."
)
_NOT_ALL_FOUR = "This run leaves out some of the four algorithms."
_LEVEL_OF_OUTLIERS = 0.025
_MEAN_HOUR = "Table 2, mean hour"
_CAUSES = {
    "table2_outliers": "The paper seems to have used a lower cut-off than the one it states.",
    "glm_globe_slope_ts": "The slope is near zero, so its sign depends on the penalty. The paper's "
    "conclusions do not rest on it.",
}
_UNKNOWN = "Not known. The paper gives neither its split nor its seeds, and used an older H2O."


def claims(
    data: Data, rows: pd.DataFrame, description: Description, evaluation: Evaluation
) -> list[Claim]:
    found = [
        *(headline_error(evaluation, target, data.own) for target in TARGETS),
        *(_best_model(evaluation, target, data.own) for target in TARGETS),
        *(_widest_spread(evaluation, target, data.own) for target in TARGETS),
        *(_globe_slope(evaluation, target, data.own) for target in TARGETS[:2]),
        *_data(data, rows, description),
        untestable(
            "other_iterations_lower",
            "RF, GBM and DNN need over ten iterations to converge",
            10,
            "The paper does not define convergence. Figure 5 shows the curves.",
        ),
        untestable(
            "time_total", "Hours of training and validation", 9.5, "It depends on the computer."
        ),
    ]
    return [_explained(claim) if claim.verdict == "differs" else claim for claim in found]


def _explained(claim: Claim) -> Claim:
    if claim.id == "table2_means":
        return replace(claim, erratum=_MEAN_HOUR)
    return replace(claim, cause=_CAUSES.get(claim.id, _UNKNOWN))


def headline_error(evaluation: Evaluation, target: str, own: bool) -> Claim:
    algorithm = printed.best_algorithm(target)
    about = (
        printed.claim_id("mape", target),
        f"{short_name(target)} error on the stratum means, {algorithm} (%)",
        printed.headline_error(target),
    )
    if not (key := evaluation.table3_methods(target).get(algorithm)):
        return untestable(*about, f"This run leaves out the {algorithm}.")
    if len(fits := evaluation.resplits.get(key, [])) < FEWEST_SPLITS:
        return untestable(*about, _TOO_FEW_SPLITS)
    errors = errors_of(fits)[HEADLINE]
    note = (
        "The paper gives neither its split nor its seed, so we refit Table 3's settings on "
        f"random splits, and get {errors.min():.2f} to {errors.max():.2f}. The main split gives "
        f"{mean_and_range(evaluation.refits[key]).value:.2f}, where least squares has "
        f"{evaluation.baselines[target, 'least_squares'].errors[HEADLINE]:.2f}."
    )
    return within(
        compare(*about, errors.mean(), spread(errors, "splits", 2), own=own, note=note), 0
    )


def _best_model(evaluation: Evaluation, target: str, own: bool) -> Claim:
    about = (
        printed.claim_id("best_model", target),
        f"Algorithm with the least test MSE, {short_name(target).lower()}",
        printed.best_algorithm(target),
    )
    entrants = evaluation.table3_methods(target)
    if entrants.keys() != ALGORITHMS.keys():
        return untestable(*about, _NOT_ALL_FOUR)
    if len(evaluation.resplits.get(entrants["GLM"], [])) < FEWEST_SPLITS:
        return untestable(*about, _TOO_FEW_SPLITS)
    on_main_split = least_test_errors(evaluation.refits, entrants)
    note = (
        f"Table 3's four models, ranked on {evaluation.is_test.sum()} test rows. On the main "
        f"split the {about[2]} wins for {on_main_split.count(about[2])} of {len(on_main_split)} "
        f"seeds. This run's one search picks {method_label(evaluation.best(target))}."
    )
    winners = least_test_errors(evaluation.resplits, entrants)
    return recurs(*about, winners, "splits", own=own, note=note)


def _widest_spread(evaluation: Evaluation, target: str, own: bool) -> Claim:
    about = (
        printed.claim_id("widest_spread", target),
        f"Widest spread on random inputs, {short_name(target).lower()}",
        "GLM",
    )
    entrants = evaluation.table3_methods(target)
    if entrants.keys() != ALGORITHMS.keys():
        return untestable(*about, _NOT_ALL_FOUR)
    spreads = pd.DataFrame(
        {
            name: [fit.response.random_sd for fit in evaluation.refits[key] if fit.response]
            for name, key in entrants.items()
        }
    )
    means = ", ".join(f"{name} {sd:.1f}" for name, sd in spreads.mean().items())
    note = f"Table 3's settings, refitted. Mean SD in °C: {means}."
    return recurs(*about, spreads.idxmax(axis=1), "seeds", own=own, note=note)


def _globe_slope(evaluation: Evaluation, target: str, own: bool) -> Claim:
    about = (
        printed.claim_id("glm_globe_slope", target),
        f"The GLM's {VARIABLES[target].name.lower()} as the black globe warms",
        "falls",
    )
    if not (key := evaluation.table3_methods(target).get("GLM")):
        return untestable(*about, "This run leaves out the GLM.")
    if len(evaluation.resplits.get(key, [])) < FEWEST_SPLITS:
        return untestable(*about, _TOO_FEW_SPLITS)
    fits = [evaluation.baselines[target, "least_squares"], *evaluation.resplits[key]]
    unpenalised, *slopes = (fit.response.slope("globe_temp") for fit in fits if fit.response)
    trends = ["is flat" if abs(s) < 1e-6 else "falls" if s < 0 else "rises" for s in slopes]
    note = (
        f"Table 3's penalty of {printed.table3('GLM', target)['penalty']:.3g} gives "
        f"{min(slopes):+z.3f} to {max(slopes):+z.3f} °C per °C. Without a penalty, the main split "
        f"gives {unpenalised:+z.3f}."
    )
    if unpenalised < 0 <= min(slopes):
        note += " So the paper's statement holds at a smaller penalty than the printed one."
    return recurs(*about, trends, "splits", own=own, note=note)


def _other_cut_off(rows: pd.DataFrame) -> str:
    z, theirs = stats.norm.isf(_LEVEL_OF_OUTLIERS / 2), printed.summary()["outliers"]
    agree = (describe(rows, z).summary["outliers"] - theirs).eq(0).sum()
    return text(
        "other_cut_off",
        stated=OUTLIER_Z,
        z=z,
        level=100 * _LEVEL_OF_OUTLIERS,
        agree=agree,
        counts=len(theirs),
    )


def _data(data: Data, rows: pd.DataFrame, description: Description) -> list[Claim]:
    ours, theirs = description.summary, printed.summary()
    symbols = {name: variable.symbol for name, variable in VARIABLES.items()}
    pairs = list(combinations(VARIABLES, 2))
    groups = [
        ("table2_means", "Means (Table 2)", theirs["mean"], ours["mean"], 3),
        ("table2_spreads", "Spreads, read as SDs (Table 2)", theirs["sd"], ours["sd"], 3),
        (
            "table2_correlations",
            "Correlations (Table 2)",
            printed.correlations().stack()[pairs],
            description.correlations.stack(),
            3,
        ),
        ("table2_outliers", "Outliers (Table 2)", theirs["outliers"], ours["outliers"], 0),
    ]
    if not data.own:
        reason = (
            "The generator is matched to Table 2, so agreement would show nothing."
            if data.origin == "synthetic"
            else "Table 2 describes the study's own animals."
        )
        return [
            untestable(id, about, f"{len(there)} values", reason) for id, about, there, *_ in groups
        ]
    humidity: pd.Series = data.tables["piglets"]["humidity"]
    counts = {
        "n_rows": ("Complete rows", ours["n"].max()),
        "n_rh": ("Complete rows with humidity", ours["n"]["humidity"]),
        "rh_lost": ("Humidity lost, of all planned rows (%)", 100 * humidity.isna().mean()),
    }
    notes = {
        id: _other_cut_off(rows)
        if id == "table2_outliers"
        else f"The largest difference is {(there - here[there.index].to_numpy()).abs().max():.4f}."
        for id, _, there, here, _ in groups
    }
    return [
        *(
            compare_all(
                id,
                about,
                there.rename(symbols),
                here.rename(symbols),
                CUT_OFF if d else rounding(0),
                own=True,
                note=notes[id],
            )
            for id, about, there, here, d in groups
        ),
        *(
            compare(id, about, printed.count(id), value, rounding(0), own=True)
            for id, (about, value) in counts.items()
        ),
    ]


def errata() -> list[Erratum]:
    summary, rows = printed.summary(), printed.count("n_rows")
    lamps = [0, *(printed.count(f"heat_{n}") for n in range(1, 5))]
    hour = summary.loc["hour", "mean"]
    return [
        Erratum(
            "Table 2, spreads",
            f"Spreads are standard errors, such as {summary.loc['heat', 'sd']} W for heat",
            f"The five lamps' standard deviation is {np.std(lamps):.1f} W. The standard error "
            f"would be {summary.loc['heat', 'sd'] / math.sqrt(rows):.1f} W",
            "The spreads are standard deviations under the wrong name.",
        ),
        Erratum(
            _MEAN_HOUR,
            f"Mean hour {hour:.3f}",
            f"{rows} whole hours can average {math.floor(hour * rows) / rows:.3f} or "
            f"{math.ceil(hour * rows) / rows:.3f}",
            f"It seems rounded to {hour:.2f}, and given a third decimal. Nothing depends on it.",
        ),
    ]


def remarks() -> list[str]:
    row_errors = listed(f"{linear_row_error(target):.2f}" for target in TARGETS)
    return texts("remarks", count=printed.count, row_errors=row_errors)


def linear_row_error(target: str) -> float:
    """The mean absolute percentage error of least squares, if its errors are Gaussian."""
    mean, sd = printed.summary().loc[target, ["mean", "sd"]]
    explained = printed.explained_share(target, INPUTS)
    return 100 * sd * math.sqrt((1 - explained) * 2 / math.pi) / mean

"""The paper's tables, the numbers behind its figures, and the fair test's tables."""

from collections import Counter
from collections.abc import Mapping
from itertools import product
from typing import Any

import pandas as pd

from replications.benchmark.numbers.measures import Z95
from replications.benchmark.scores import estimates_in
from replications.common.article import PRINTED, Table
from replications.common.intervals import Estimate
from replications.common.methods import CHALLENGER, SELECTED
from replications.common.over_seeds import SEED_NUMBER
from replications.common.report.claims import rounding
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import OUTLIER_Z, TARGETS, VARIABLES, Description
from replications.piglet_temperature.protocol import (
    HEADLINE,
    Evaluation,
    errors_of,
    least_test_errors,
    mean_and_range,
)
from replications.piglet_temperature.report.labels import method_label, short_name, text
from replications.piglet_temperature.results import HeldOut
from replications.piglet_temperature.search import algorithm_of


def table1() -> Table:
    table = printed.search_space()
    frame = {
        "Algorithm": table["model"],
        "Setting": table["hyperparameter"].str.replace("_", " "),
        "Distribution": table["distribution"].str.replace("_", " "),
        "From": table["low"].map(_shown),
        "To": table["high"].map(_shown),
    }
    caption = "The ranges that the random search draws from. Neurons and dropout are per layer."
    return Table("table1", caption, pd.DataFrame(frame), source=PRINTED)


def table2(description: Description) -> Table:
    ours, theirs = description.summary, printed.summary().loc[description.summary.index]
    frame = {
        "Variable": [f"{VARIABLES[name].symbol}: {VARIABLES[name].axis}" for name in ours.index],
        "Rows": ours["n"],
        "Mean": ours["mean"],
        "Printed mean": theirs["mean"],
        "SD": ours["sd"],
        "Printed “SEM”": theirs["sd"],
        "SEM": ours["sem"],
        "Outliers": ours["outliers"],
        "Printed outliers": theirs["outliers"],
    }
    caption = (
        "Means, spreads and outliers, beside the paper's. An outlier lies over "
        f"{OUTLIER_Z} SD from the mean, and is kept. The paper's “SEM” (standard error of the "
        "mean) is in fact the SD."
    )
    return Table("table2", caption, pd.DataFrame(frame))


def table2_correlations(description: Description) -> Table:
    ours, theirs = description.correlations, printed.correlations()
    rows = [
        (f"{VARIABLES[a].symbol} and {VARIABLES[b].symbol}", ours.loc[a, b], theirs.loc[a, b])
        for position, a in enumerate(ours)
        for b in ours.columns[position + 1 :]
    ]
    frame = pd.DataFrame(rows, columns=["Variables", "Correlation", "Printed"])
    return Table("table2_correlations", "Pearson correlations, beside the paper's.", frame)


def table3(evaluation: Evaluation) -> Table:
    rows: dict[tuple[str, str], dict[str, str]] = {}
    printed_names = {argument: name for name, argument in printed.ARGUMENT_OF.items()}
    for (target, method), winner in evaluation.winners.items():
        if algorithm := algorithm_of(winner.learner):
            ours, symbol = winner.learner.get_params(), VARIABLES[target].symbol
            for setting, value in printed.table3(algorithm, target).items():
                name = printed_names.get(setting, setting).replace("_", " ")
                row = rows.setdefault((method, name), {"Algorithm": algorithm, "Setting": name})
                row |= {symbol: _shown(ours[setting]), f"{symbol}, printed": _shown(value)}
    caption = (
        "The settings with the least cross-validation error in this run's search, beside the "
        "paper's. Many settings fit about equally well, so the two are not expected to agree."
    )
    frame = pd.DataFrame(rows.values()) if rows else pd.DataFrame({"Algorithm": ["none was run"]})
    return Table("table3", caption, frame)


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(f"{v:.2f}" if isinstance(v, float) else str(v) for v in value)
    return f"{value:.5g}" if value >= 1 else f"{value:.4g}"


def search_errors(evaluation: Evaluation) -> Table:
    rows = []
    for target in TARGETS:
        for (task, method), fit in (evaluation.searched | evaluation.baselines).items():
            if task == target:
                winner = evaluation.winners.get((target, method))
                rows.append(
                    {
                        "Temperature": short_name(target),
                        "Method": method_label(method),
                        "Candidates": winner.drawn if winner else None,
                        "Cross-validation MSE": winner.cv_mse if winner else None,
                        "Training MSE": fit.errors["train_mse"],
                        "Test MSE": fit.errors["test_mse"],
                        "Error on stratum means (%)": fit.errors["mape_stratum_means"],
                        "Error within strata (%)": fit.errors["mape_within_strata"],
                        "Error on test rows (%)": fit.errors["mape_test_rows"],
                    }
                )
    caption = text("search_errors")
    frame = pd.DataFrame(rows)
    digits = {"Candidates": 0} | {name: 2 for name in frame if name.endswith("(%)")}
    return Table("search_errors", caption, frame, digits, title="Errors of the search's winners")


def table3_refits(evaluation: Evaluation) -> Table:
    rows = []
    for (target, method), fits in evaluation.refits.items():
        row: dict[str, object] = {
            "Temperature": short_name(target),
            "Method": method_label(method),
            "Error on stratum means (%)": mean_and_range(fits, "mape_stratum_means"),
            "Test MSE (°C²)": mean_and_range(fits, "test_mse"),
        }
        if splits := evaluation.resplits.get((target, method)):
            row["Other splits: error (%)"] = mean_and_range(splits, "mape_stratum_means")
            row["Other splits: test MSE"] = mean_and_range(splits, "test_mse")
            entrants = {key[1]: key for key in evaluation.table3_methods(target).values()}
            wins = least_test_errors(evaluation.resplits, entrants).count(method)
            row["Splits won"] = f"{wins} of {len(splits)}"
        rows.append(row)
    seeds = len(next(iter(evaluation.refits.values())))
    return Table(
        "table3_refits",
        text("table3_refits", seeds=seeds),
        pd.DataFrame(rows),
        2,
        title="The paper's models, refitted",
    )


def headline_readings(evaluation: Evaluation) -> list[Table]:
    """Nothing without the random splits."""
    rows = []
    for target in TARGETS:
        algorithm, theirs = printed.best_algorithm(target), printed.headline_error(target)
        if not (key := evaluation.table3_methods(target).get(algorithm)):
            continue
        weights = {"": evaluation.resplits, ", keeping its best epoch": evaluation.best_epochs}
        means = {"All readings": HEADLINE, "Complete rows": "mape_complete_means"}
        for (kept, fits), (label, metric) in product(weights.items(), means.items()):
            if key in fits:
                low = errors_of(fits[key])[metric] <= theirs + rounding(2).width
                rows.append(
                    {
                        "Temperature": short_name(target),
                        "Model": algorithm + kept,
                        "Means of": label,
                        "Printed error (%)": theirs,
                        "Error (%)": mean_and_range(fits[key], metric),
                        "Splits at or below the printed error": f"{low.sum()} of {len(low)}",
                    }
                )
    return (
        [
            Table(
                "headline_readings",
                text("headline_readings"),
                pd.DataFrame(rows),
                2,
                title="The main errors under each reading",
            )
        ]
        if rows
        else []
    )


def search_luck(evaluation: Evaluation) -> Table:
    rows = []
    for key, winner in evaluation.winners.items():
        fits, validated = evaluation.shortlist(key), [winner, *winner.runners_up]
        errors = errors_of(fits)[HEADLINE]
        rows.append(
            {
                "Temperature": short_name(key[0]),
                "Method": method_label(key[1]),
                "Best candidates": f"{len(fits)} of {winner.drawn:,}",
                "Cross-validation MSE": _first_and_range([w.cv_mse for w in validated]),
                "Test MSE": _first_and_range(errors_of(fits)["test_mse"].tolist()),
                "Error on stratum means (%)": _first_and_range(errors.tolist()),
            }
        )
    return Table(
        "search_luck",
        text("search_luck"),
        pd.DataFrame(rows),
        {"Error on stratum means (%)": 2},
        title="Luck in the search",
    )


def _first_and_range(values: list[float]) -> Estimate:
    return Estimate(values[0], min(values), max(values))


def has_intervals(held_out: HeldOut) -> bool:
    return pd.notna(held_out.metrics[TARGETS[0]]["mean"]["rmse"].low)


def fair_test_table(name: str, held_out: HeldOut) -> Table:
    headings = {
        "rmse": "RMSE (°C)",
        "mae": "MAE (°C)",
        "skill": "Skill over the mean",
        "skill_over_least_squares": "Skill over least squares",
    }
    rows = [
        {"Temperature": short_name(target), "Method": method_label(method)}
        | {heading: metrics[key] for key, heading in headings.items()}
        | {"RMSE of single seeds": _rmse_range(held_out.predictions[target], method)}
        for target, methods in held_out.metrics.items()
        for method, metrics in methods.items()
    ]
    choices = "; ".join(
        f"{short_name(target).lower()} "
        + ", ".join(f"{method_label(m)} in {n}" for m, n in Counter(chosen).most_common())
        for target, chosen in held_out.choices.items()
    )
    caption = text("fair_test_table", groups=held_out.noun, intervals=has_intervals(held_out))
    if SELECTED in held_out.metrics[TARGETS[0]]:
        caption += (
            f" “{method_label(SELECTED)}” is the algorithm that does best within each fold's "
            f"training part. Over all folds and {held_out.seeds} seeds, the choices were: "
            f"{choices}."
        )
    return Table(name, caption, pd.DataFrame(rows), 2, title=f"Scores on new {held_out.noun}")


def _rmse_range(predictions: pd.DataFrame, method: str) -> str | None:
    """From the best seed to the worst, if they differ."""
    own = predictions[predictions["method"] == method]
    rmses = ((own["prediction"] - own["truth"]) ** 2).groupby(own[SEED_NUMBER]).mean() ** 0.5
    return f"{rmses.min():.2f} to {rmses.max():.2f}" if rmses.nunique() > 1 else None


def challenger_coverage(fair: Mapping[str, HeldOut], scores: pd.DataFrame) -> list[Table]:
    """Nothing for a challenger without intervals of its own."""
    rows = [
        {
            "Held out": held_out.noun,
            "Temperature": short_name(target),
            "Mean half-width (°C)": Z95 * held_out.predictions[target]["sd"].mean(),
            "Share inside": methods[CHALLENGER]["coverage"],
        }
        for protocol, held_out in fair.items()
        for target, methods in estimates_in(scores, protocol).items()
        if "coverage" in methods.get(CHALLENGER, {})
    ]
    caption = "How many held-out readings lie inside the challenger's own 95 % intervals."
    return [Table("challenger_coverage", caption, pd.DataFrame(rows), 2)] if rows else []

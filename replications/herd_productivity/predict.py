"""Each herd's next quarter, from its own reports and a method fitted to the training herds."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.prediction import FLAG, Panel, Prediction, Predictor
from replications.benchmark.run import Run
from replications.common import paired
from replications.common.article import Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER, call
from replications.common.running.tasks import Task
from replications.common.safeguards import bounds, health
from replications.herd_productivity import leak_free, quarters
from replications.herd_productivity.check import why_no_fair_test
from replications.herd_productivity.data import SCHEMAS, by_trait, reported_traits, sound_reports
from replications.herd_productivity.forecasters import (
    Z95,
    Forecaster,
    as_forecasters,
    baselines,
    held_out_forecast,
)
from replications.herd_productivity.records import TRAITS, Records, history_for
from replications.herd_productivity.report.labels import method_label
from replications.herd_productivity.settings import HerdSettings

_COLUMNS = [replace(c, required=c.name in SCHEMAS[0].key) for c in SCHEMAS[0].columns]
INPUT = (replace(SCHEMAS[0], columns=tuple(_COLUMNS), min_rows=1),)
DEFAULTS = (CHALLENGER, "network")
_ROW = [
    "herd",
    "trait",
    "quarter",
    "forecast",
    "low",
    "high",
    "reason",
    FLAG,
    "fair_rmse",
    "fair_coverage",
]
_AXES = {"daily_gain": "Gain (g/day)", "feed_conversion": "Feed per kg", "mortality": "Mortality"}


def predict(run: Run[HerdSettings], new: Data, name: str) -> Prediction:
    settings = run.settings
    training, notes = by_trait(run.data, settings.assumed_pigs)
    given = reported_traits(new, settings.assumed_pigs)
    chosen = as_forecasters({name: run.methods[name]}, run.seed)
    fair = leak_free.fair_test(
        training, chosen, **settings.fair_test.model_dump(), seed=run.seed, runner=run.runner
    )
    reported = new.tables["herds"].filter(list(TRAITS)).dropna(axis=1, how="all")
    if not (
        traits := [trait for trait in TRAITS if trait in reported and (trait, name) in fair.metrics]
    ):
        prediction.refuse_failure(run.runner.failures, name)
        raise UserError(
            f"{new.file('herds')} has no value of a trait that {name} has learned: "
            f"{', '.join(trait for trait, other in fair.metrics if other == name) or 'none'}."
            if fair.traits
            else f"{run.data.file('herds')}: {why_no_fair_test(training)}"
        )
    tasks = {}
    for trait in [trait for trait in traits if trait in given]:
        histories = [history_for(chosen[name], records, trait) for records in (training, given)]
        tasks[trait] = Task(partial(fit_and_forecast, chosen[name], *histories))
    parts, errors, unskilled = [], list[dict[str, Any]](), list[str]()
    for trait, (mean, sd) in run.runner.run_method("Next quarter", tasks).items():
        own, metrics = given[trait], fair.metrics[trait, name]
        tested = fair.held_out[trait, name]
        misses = ((tested["truth"] - tested["mean"]).abs() / tested["sd"]).to_numpy()
        width = np.fmax(bounds.error_bound(misses), Z95)
        coverage = bounds.held_out_coverage(misses, tested["herd"].to_numpy(), least=Z95)
        forecast, low, high = (own.as_next_report(mean + z * sd) for z in (0, -width, width))
        columns = {"herd": own.herds, "trait": trait, "quarter": quarters.to_names(own.latest + 1)}
        columns |= {"forecast": forecast, "low": low, "high": high, "reason": ""}
        columns[FLAG] = prediction.outside(own.history, training[trait].history).any(axis=1)
        columns |= {"fair_rmse": metrics["rmse"].value, "fair_coverage": coverage.value}
        parts.append(pd.DataFrame(columns))
        unskilled += _against_naive(fair, trait, name)
        errors.append(
            {
                "Trait": f"{TRAITS[trait].label} ({TRAITS[trait].unit})",
                "RMSE": metrics["rmse"].text(TRAITS[trait].digits),
                "Over that of the four-quarter mean": metrics.get("relative_rmse"),
                "Coverage of the interval": coverage,
            }
        )
    rows = _with_unforecast(parts, traits, new)
    made = rows[rows["reason"] == ""]
    # A herd is current only if each of its traits is.
    current = (
        rows.assign(lacks=rows["reason"] != "")
        .sort_values(["herd", "lacks", "quarter"], ascending=[True, True, False])
        .drop_duplicates("herd", keep="last")
    )
    summary = [
        f"The next quarter of {made['herd'].nunique():,} herds: {', '.join(traits)}.",
        *(
            f"{e['Trait']}, on held-out training herds: RMSE {e['RMSE']}, with "
            f"{e['Coverage of the interval'].text(0, 100)} % inside the interval."
            for e in errors
        ),
        *(
            f"{trait} is not forecast, since {name} could not be fitted to it and tested."
            for trait in given
            if trait not in traits
        ),
        *prediction.seen_in_training(
            rows.drop_duplicates(["herd", "quarter"]), run.data.tables["herds"], ["herd", "quarter"]
        ),
    ]
    caption = "The fair test on held-out herds, with 95 % intervals."
    return Prediction(
        method_label(name),
        rows,
        [
            *prediction.without_current_score(
                current["herd"],
                pd.Series(pd.PeriodIndex(current["quarter"], freq="Q") - 1),
                current["reason"],
                1,
                "herds",
                "{}",
            ),
            *unskilled,
        ],
        summary,
        [Table("measured_error", caption, pd.DataFrame(errors), digits=2)] * bool(errors),
        [
            "quarter is the one after the herd's latest value of that trait. low and high are the "
            "method's 95 % interval for that quarter's report, widened if it held fewer of the "
            "fair test's reports than that. For a herd with fewer reports than the training herds, "
            "expect more than the measured error. reason says why a row has no forecast.",
            f"{bounds.RULE} The values seen are the training herds' reports and the herd's own.",
            "Daily gain is in g/day. Mortality is a fraction, and its forecast a median; its "
            "fair_rmse is on the logit scale, on which it is modelled.",
            f"{FLAG} marks a herd with a report above or below all training reports of the trait.",
            *(f"In training: {note}" for note in notes),
        ],
        _panels(made, given),
        "Each herd's reports in grey, and its next quarter with the 95 % interval.",
    )


def _against_naive(fair: leak_free.FairTest, trait: str, name: str) -> list[str]:
    rows = {m: fair.held_out[trait, m] for m in [name, *baselines()] if (trait, m) in fair.held_out}
    squares = pd.DataFrame({m: (r["truth"] - r["mean"]) ** 2 for m, r in rows.items()})
    by_herd = squares.groupby(rows[name]["herd"])
    rmses = paired.ratios(by_herd.sum(), by_herd.size(), root=True).cross_validated()
    naive, digits = rmses.values.drop(name).idxmin(), TRAITS[trait].digits
    return prediction.against_naive(
        f"the forecast of {trait}",
        f"the naive baseline “{method_label(naive)}”",
        rmses.difference(naive, name).estimate,
        f"its RMSE is {rmses.values[name]:.{digits}f}, against {rmses.values[naive]:.{digits}f}",
    )


def _with_unforecast(forecasts: list[pd.DataFrame], traits: list[str], new: Data) -> pd.DataFrame:
    """A row for every herd and trait, with no forecast where the latest reports are copied."""
    reports, states = sound_reports(new)
    after = reports.groupby("herd")["number"].max() + 1
    made, parts = pd.concat(forecasts or [pd.DataFrame(columns=_ROW)]), []
    for trait in traits:
        own = made[made["trait"] == trait]
        state = states.get(trait, pd.Series(health.State.SOUND, reports.index))
        given = reports.assign(state=state)[state != health.State.SILENT].sort_values("number")
        latest = given.groupby("herd")["state"].last()
        copied = latest.index[latest == health.State.STUCK]
        kept = own[~own["herd"].isin(copied)]
        lacking = after.drop(kept["herd"])
        why = np.where(lacking.index.isin(copied), "stuck at one value", "no report")
        columns = {"herd": lacking.index, "quarter": quarters.to_names(lacking.to_numpy())}
        same = own.filter(like="fair_").max().to_dict() | {"trait": trait, FLAG: False}
        parts += [kept, pd.DataFrame(columns | same | {"reason": [f"{trait}: {w}" for w in why]})]
    rows = pd.concat([part for part in parts if len(part)]).reindex(columns=made.columns)
    return rows.sort_values("herd", kind="stable", ignore_index=True)


def fit_and_forecast(
    method: Forecaster, training: np.ndarray, history: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    fitted = deepcopy(method)
    call(fitted, "fit", training)
    said = held_out_forecast(fitted, training, history)
    return said.mean, said.sd


def _panels(rows: pd.DataFrame, given: Mapping[str, Records]) -> dict[str, list[Panel]]:
    places = {
        trait: dict(zip(r.herds, range(len(r.herds)), strict=True)) for trait, r in given.items()
    }
    panels: dict[str, list[Panel]] = {}
    for herd, trait, *said in rows[["herd", "trait", "forecast", "low", "high"]].to_numpy():
        records, place = given[trait], places[trait][herd]
        reports = records.select([place]).reports[0]
        reports = reports[np.isnan(reports).argmin() :]
        years = (records.latest[place] + 1 - np.arange(len(reports) + 1)[::-1]) / 4
        line, low, high = (np.r_[np.full(len(reports), np.nan), value] for value in said)
        panel = Panel(_AXES[trait], years, line, low, high, np.r_[reports, np.nan], joined=False)
        panels.setdefault(f"Herd {herd}", []).append(panel)
    return panels


PREDICTOR = Predictor(INPUT, DEFAULTS, predict)

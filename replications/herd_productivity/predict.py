"""Each herd's next quarter, from its own reports and a method fitted to the training herds."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.incremental.memory import Memory
from replications.benchmark.numbers.predict import Model, in_training
from replications.benchmark.prediction import FLAG, About, Panel, Prediction, Predictor
from replications.benchmark.run import Run
from replications.common.article import Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER, call
from replications.common.report.words import listed
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards import bounds, health
from replications.herd_productivity import quarters
from replications.herd_productivity.data import (
    MAX_SPAN_YEARS,
    SCHEMAS,
    by_trait,
    reported_traits,
    sound_reports,
)
from replications.herd_productivity.forecasters import (
    Forecaster,
    as_forecasters,
    baselines,
    held_out_forecast,
)
from replications.herd_productivity.leak_free import KIND, HeldOutHerds
from replications.herd_productivity.records import TRAITS, Records, history_for, why_no_fair_test
from replications.herd_productivity.report.labels import method_label, texts
from replications.herd_productivity.settings import HerdSettings

_COLUMNS = [replace(c, required=c.name in SCHEMAS[0].key) for c in SCHEMAS[0].columns]
INPUT = (replace(SCHEMAS[0], columns=tuple(_COLUMNS), min_rows=1),)
_ROW = ["herd", "trait", "quarter", "forecast", "low", "high", "reason", FLAG]
_ROW += ["fair_rmse", "fair_coverage"]
_AXES = {"daily_gain": "Gain (g/day)", "feed_conversion": "Feed per kg", "mortality": "Mortality"}


class Fitted(NamedTuple):
    name: str
    by_trait: dict[str, Model]
    """Those on which the method could be tested."""
    assumed_pigs: int
    notes: list[str]


def fit(run: Run[HerdSettings], name: str) -> Fitted:
    training, notes = by_trait(run.data, run.settings.assumed_pigs)
    chosen = {name: run.methods[name]}
    fair = HeldOutHerds(training, **run.settings.fair_test.model_dump()).predictions(chosen, run)
    if fair.empty or not (traits := list(fair.loc[fair["method"] == name, "task"].unique())):
        prediction.refuse_failure(run.runner.failures, name)
        why = why_no_fair_test(training) if fair.empty else f"it has no trait that {name} is for."
        raise UserError(f"{run.data.file('herds')}: {why}")
    tasks = {}
    for trait in traits:
        method = as_forecasters(chosen, run.seed)[name]
        work = partial(_fitted, method, history_for(method, training, trait))
        tasks[trait] = Task(work, method=name)
    models = {}
    for trait, fitted in prediction.final_fits("The final fit", tasks, run).items():
        tested, seen = (
            (KIND, fair[fair["task"] == trait], name, baselines()),
            training[trait].history,
        )
        models[trait] = Model.of(fitted, *tested, targets=seen, inputs={trait: seen}, in_sds=True)
    notes = [*texts("predicted_rows", rule=bounds.RULE, flag=FLAG), *in_training(notes)]
    return Fitted(name, models, run.settings.assumed_pigs, notes)


def _fitted(method: Forecaster, history: np.ndarray) -> Forecaster:
    call(method, "fit", history)
    return method


def next_quarter(model: Model, given: Mapping[str, Records], trait: str) -> pd.DataFrame:
    """A row for each herd, on the table's scale."""
    own, history = given[trait], history_for(model.fitted, given, trait)
    mean, sd, *_ = held_out_forecast(model.fitted, np.array(model.seen), history)
    said = model.interval.around(pd.DataFrame({"prediction": mean, "sd": sd}))
    columns = [
        *(own.herds, trait, quarters.to_names(own.latest + 1)),
        *(own.as_next_report(said[name].to_numpy()) for name in ("prediction", "low", "high")),
        *("", model.outside({trait: own.history})[trait].any(axis=1)),
        *(model.measured.error().value, model.interval.coverage.value),
    ]
    return pd.DataFrame(dict(zip(_ROW, columns, strict=True)))


def apply(fitted: Fitted, new: Data) -> Prediction:
    name, learned, assumed_pigs, notes = fitted
    given = reported_traits(new, assumed_pigs)
    reported = new.tables["herds"].dropna(axis=1, how="all")
    traits = [trait for trait in learned if trait in reported]
    if not traits and new.changed is not None:
        traits = list(learned)[:1]
    if not traits:
        raise UserError(
            f"{new.file('herds')} has no value of a trait that {name} has learned: "
            f"{', '.join(learned)}."
        )
    models = {trait: learned[trait] for trait in traits if trait in given}
    tasks = {t: Task(partial(next_quarter, m, given, t), method=name) for t, m in models.items()}
    rows = _with_unforecast([*Runner().run_method("Next quarter", tasks).values()], traits, new)
    made, (warnings, sentences, tables) = rows[rows["reason"] == ""], _tested(models)
    summary = [
        f"The next quarter of {made['herd'].nunique():,} herds: {', '.join(traits)}.",
        *sentences,
        *(
            f"{trait} is not forecast, since {name} could not be fitted to it and tested."
            for trait in given
            if trait not in traits
        ),
    ]
    return Prediction(
        method_label(name),
        rows,
        [*_without_current_forecast(rows), *warnings],
        summary,
        tables,
        notes,
        _panels(made, given) if new.changed is None else {},
        "Each herd's reports in grey, and its next quarter with the 95 % interval.",
    )


def about(fitted: Fitted) -> About:
    warnings, sentences, tables = _tested(fitted.by_trait)
    return About(
        method_label(fitted.name),
        f"It forecasts a herd's next quarterly report of {listed(fitted.by_trait)}, with a 95 % "
        "interval.",
        ["It uses the herd's earlier reports of a trait, and one is enough."],
        [*warnings, *sentences, *tables],
        fitted.notes,
    )


def memory(fitted: Fitted) -> Memory:
    """A forecast rests on all of a herd's reports, and they are few."""
    quarter, ever = pd.Timedelta(days=92), pd.Timedelta(days=366 * MAX_SPAN_YEARS)
    return Memory("herds", ("herd", "trait"), quarter, ever, pd.Timedelta(0), "quarter")


def _tested(models: Mapping[str, Model]) -> tuple[list[str], list[str], list[Table]]:
    """Any warnings, and the measured error in sentences and as a table."""
    errors, warnings = [_errors(*each) for each in models.items()], list[str]()
    for trait, model in models.items():
        digits = f".{TRAITS[trait].digits}f"
        warnings += model.measured.warning(f"the forecast of {trait}", method_label, digits)
    sentences = [
        f"{e['Trait']}, on held-out training herds: RMSE {e['RMSE']}, with "
        f"{e['Coverage of the interval'].text(0, 100)} % inside the interval."
        for e in errors
    ]
    caption = "The fair test on held-out herds, with 95 % intervals."
    table = Table("measured_error", caption, pd.DataFrame(errors), digits=2)
    return warnings, sentences, [table] * bool(errors)


def _errors(trait: str, model: Model) -> dict[str, Any]:
    (label, _, unit, digits), scores = TRAITS[trait], model.measured.scores[model.measured.method]
    return {
        "Trait": f"{label} ({unit})",
        "RMSE": scores["rmse"].text(digits),
        "Over that of the four-quarter mean": scores.get("relative_rmse"),
        "Coverage of the interval": model.interval.coverage,
    }


def _without_current_forecast(rows: pd.DataFrame) -> list[str]:
    """A herd is current only if each of its traits is."""
    last = (
        rows.assign(lacks=rows["reason"] != "")
        .sort_values(["herd", "lacks", "quarter"], ascending=[True, True, False])
        .drop_duplicates("herd", keep="last")
    )
    latest = pd.Series(pd.PeriodIndex(last["quarter"], freq="Q") - 1)
    return prediction.without_current_score(last["herd"], latest, last["reason"], 1, "herds", "{}")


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


PREDICTOR = Predictor(INPUT, (CHALLENGER, "network"), fit, apply, about, memory)

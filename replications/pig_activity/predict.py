"""Activity forecasts for new records, and the readings that depart from them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.incremental.memory import Memory
from replications.benchmark.numbers.measures import MAE
from replications.benchmark.numbers.predict import Measured, in_training, panel
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.prediction import FLAG, About, Prediction, Predictor
from replications.benchmark.run import Run
from replications.common import intervals
from replications.common.article import Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER
from replications.common.report.words import some_of
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards import bounds, health
from replications.pig_activity import fair_models
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.data import REACH, SCHEMAS, Herd, read_animals
from replications.pig_activity.fair_models import OneEach, OneForAll
from replications.pig_activity.leak_free import testable_herd
from replications.pig_activity.report.labels import method_label, paragraphs
from replications.pig_activity.series import STEP, STEPS_PER_DAY, STEPS_PER_HOUR, Series, usable
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Past, Rows

INPUT = (replace(SCHEMAS[0], min_rows=1),)
DEFAULTS = (CHALLENGER, "ensemble")
_WEEK = 7 * STEPS_PER_DAY
_LOOK_BACK = 2 * _WEEK
"""Of the bounds on a forecast, and of the challenger's summaries."""
_REVISES = REACH + 2 * STEP
_POOLED = Numbers("animals", (replace(MAE, label="mean absolute error"),))
_NO_LIMITS = "too few earlier errors to set limits"


class Usual(NamedTuple):
    """An animal's errors in the fair test."""

    mae: float
    limits: np.ndarray


class Fitted(NamedTuple):
    name: str
    models: OneEach | OneForAll
    window: int
    horizon: int
    unit: str
    known: dict[str, Usual]
    """By training animal."""
    others_mae: float
    tested: Measured
    errors: Table
    notes: list[str]


def fit(run: Run[PigActivitySettings], name: str) -> Fitted:
    settings, herd = run.settings, testable_herd(run.data, run.settings)
    window, horizon = max(settings.windows), settings.horizon
    models, errors, lent = fair_models.fit(run, name, herd)
    tested = Measured.of(_POOLED, _totals(errors.values()), "model", BASELINES)
    measured = {"Training animals": _measured(list(errors.values()), tested.naive, horizon)}
    if lent:
        measured["Other animals"] = _measured(lent, tested.naive, horizon)
    caption = (
        f"The fair test at {_hours(horizon)} ahead, in {herd.unit}, with 95 % intervals over "
        f"animals. The best naive baseline is “{method_label(tested.naive)}”. Coverage is measured "
        "on the later half of each animal's test rows: for a known animal with limits from the "
        "earlier half, and for a new one with limits that follow its errors."
    )
    frame = pd.DataFrame.from_dict(measured, "index").reset_index(names="For")
    known = {
        animal: Usual(own["model"].abs().mean(), bounds.limits(own["model"].to_numpy()))
        for animal, own in errors.items()
    }
    others_mae = pd.concat(lent or errors.values())["model"].abs().mean()
    explanation = paragraphs(
        "prediction",
        ahead=_hours(horizon),
        window=_hours(window),
        bounds=bounds.RULE,
        train_share=settings.train_share,
    )
    flag = f"{FLAG} marks a window with a mean above or below all that the model learned from."
    notes = [*explanation, flag, *in_training(herd.notes)]
    table = Table("measured_error", caption, frame)
    return Fitted(name, models, window, horizon, herd.unit, known, others_mae, tested, table, notes)


def apply(fitted: Fitted, new: Data) -> Prediction:
    given, ahead = read_animals(new, is_new=True), _hours(fitted.horizon)
    in_pieces, longest = new.changed is not None, max(map(len, given.states.values()))
    if longest <= fitted.window and not (given.left_out or in_pieces):
        raise UserError(
            f"{new.file('acceleration')}: a forecast looks back over {_hours(fitted.window)}, and "
            "no animal's record is longer. Add earlier rows, or shorten study.windows."
        )
    since = {a: _first_open(a, states, new.changed) for a, states in given.states.items()}
    wanted, behind_limits = {}, (_WEEK + 2 * fitted.horizon) * STEP
    for animal, series in given.series.items():
        some = _new_rows(series, given.states[animal], fitted.window, fitted.horizon)
        if len(some := some[series.start + some.origins * STEP >= since[animal] - behind_limits]):
            wanted[animal] = Past(series.start, some)
    tasks = {a: Task(partial(_forecasts, fitted, a, past)) for a, past in wanted.items()}
    forecasts = Runner().run_method("New rows", tasks)
    tables = {animal: _table(fitted, animal, given, forecasts.get(animal)) for animal in since}
    rows = pd.concat([own[own["time"] >= since[a]] for a, own in tables.items()], ignore_index=True)
    # A row's time lies ahead of the readings that it is made from.
    last_read = rows["time"] - fitted.horizon * STEP
    warnings, tested = _tested(fitted)
    strangers = [animal for animal in wanted if animal not in fitted.known]
    lent = f"Not in the training data: {some_of(strangers)}. They get {_for_others(fitted)}."
    return Prediction(
        method_label(fitted.name),
        rows,
        [
            *prediction.without_current_score(
                rows["animal"],
                last_read,
                rows["reason"],
                STEPS_PER_HOUR * STEP,
                "animals",
                "{:%Y-%m-%d %H:%M}",
            ),
            *warnings,
        ],
        [
            f"{rows['forecast'].count():,} forecasts, each made {ahead} ahead, "
            f"for {len(wanted):,} of {len(given.states):,} animals. {rows['unusual'].sum():,} of "
            f"{rows['unusual'].count():,} judged steps are unusual, and about 5 % are expected to "
            "be so by chance. Whether an unusual step means illness has not been tested.",
            tested,
            *given.notes[1:],
        ],
        [fitted.errors],
        [*[lent] * bool(strangers), *fitted.notes],
        {
            f"Animal {a}": [panel(own, f"Activity ({fitted.unit})", "time", "forecast")]
            for a, own in rows.groupby("animal", sort=False)
            if not in_pieces
        },
        "Observed ten-minute means in grey, and the forecast with its 95 % interval. Triangles "
        "are unusual.",
    )


def about(fitted: Fitted) -> About:
    warnings, tested = _tested(fitted)
    return About(
        method_label(fitted.name),
        f"It forecasts an animal's ten-minute mean activity {_hours(fitted.horizon)} ahead, with "
        "a 95 % interval, and marks the means that fall outside it.",
        [
            "It needs a reading at least every 10 min, and the "
            f"{_hours(fitted.window)} before each forecast.",
            f"It knows {len(fitted.known):,} animals by name. Others get {_for_others(fitted)}.",
        ],
        [*warnings, tested, fitted.errors],
        fitted.notes,
    )


def memory(fitted: Fitted) -> Memory:
    """Limits rest on a week of forecasts, each on its own past, and that on a day's level."""
    forecast = max(_LOOK_BACK, _WEEK + fitted.window) + STEPS_PER_DAY + fitted.horizon
    step = pd.Timedelta(STEP)
    needs = (fitted.horizon + _WEEK + forecast) * step + REACH
    return Memory("acceleration", ("animal", "time"), step, needs, _REVISES, waits=True)


def _tested(fitted: Fitted) -> tuple[list[str], str]:
    """Any warning, and a sentence on the error."""
    tested, label = fitted.tested, method_label(fitted.name)
    return tested.warning(f"the method “{label}”", method_label, unit=fitted.unit), (
        f"The method “{label}” was tested on the training animals' last rows: "
        f"{tested.compared(unit=fitted.unit)} for the naive baseline "
        f"“{method_label(tested.naive)}”."
    )


def _for_others(fitted: Fitted) -> str:
    if isinstance(fitted.models, OneForAll):
        return "the one model of the herd, at their own level"
    return (
        f"the model of animal {fitted.models.lender}, whose usual level is the most typical, at "
        "their own level"
    )


def _hours(steps: int) -> str:
    return f"{steps / STEPS_PER_HOUR:.3g} h"


def _first_open(animal: str, states: pd.Series, changed: pd.Series | None) -> np.datetime64:
    """The time from which its rows are wanted: in pieces, only those that can have changed."""
    times = states.index.to_numpy()
    if changed is None:
        return times[0]
    earlier = times[(states == health.State.SOUND) & (times < changed.get(animal, times[-1]))]
    return earlier[-1] - _REVISES.to_timedelta64() if len(earlier) else times[0]


def _new_rows(series: Series, states: pd.Series, window: int, horizon: int) -> Rows:
    """Every finished window that is usable. Targets beyond the record are not scorable."""
    steps = (states.index[-1].to_datetime64() - series.start) // STEP
    ahead = (0, max(steps - len(series), 0) + horizon)
    measured = np.pad(series.measured[:steps], ahead)
    values = np.pad(series.carried, (0, ahead[1]), "edge")[: len(measured)]
    rows = replace(Rows.of(values, window, horizon, measured), memory=_LOOK_BACK)
    # No window begins with a value that was carried over an outage of a week.
    is_recent = health.readings_in(measured, _WEEK)[rows.origins - window] > 0
    return rows[usable(measured, window)[rows.origins - 1] & is_recent]


def _table(fitted: Fitted, animal: str, given: Herd, said: pd.DataFrame | None) -> pd.DataFrame:
    """A row for every step of the record, and for those that are forecast beyond it."""
    states, horizon = given.states[animal].iloc[:-1], fitted.horizon
    first = given.states[animal].index[0]
    times = pd.date_range(first, periods=len(states) + horizon, freq=pd.Timedelta(STEP), unit="us")
    columns = ["forecast", "low", "high", "observed", FLAG, "fair_mae"]
    table = (pd.DataFrame(columns=columns, dtype=float) if said is None else said).reindex(times)
    if series := given.series.get(animal):
        means = np.where(series.measured, series.carried, np.nan)
        read = pd.Series(means, series.start + np.arange(len(series)) * STEP)
        table["observed"] = read.reindex(states.index)
    forecast, low, high, observed = (table[column] for column in columns[:4])
    now = states.reindex(times, fill_value=health.State.SOUND)
    then = now.shift(horizon, fill_value=health.State.SOUND)
    unusual = ((observed < low) | (observed > high)).astype("boolean")
    table.insert(4, "unusual", unusual.mask((observed + low).isna()))
    reason = prediction.reasons(
        (np.full(len(times), animal in given.left_out), given.left_out.get(animal, "")),
        (now > health.State.SILENT, health.REASONS[now]),
        (forecast.isna() & (then > 0), health.REASONS[then]),
        (forecast.isna(), health.TOO_LITTLE_PAST),
        (low.isna(), _NO_LIMITS),
        (now > 0, health.REASONS[now]),
    )
    table.insert(5, "reason", reason)
    mae = fitted.known[animal].mae if animal in fitted.known else fitted.others_mae
    table = table.assign(**{FLAG: table[FLAG].fillna(0).astype(bool)}, fair_mae=mae)
    table = table.reset_index(names="time")
    table.insert(0, "animal", animal)
    return table


def _forecasts(fitted: Fitted, animal: str, past: Past) -> pd.DataFrame:
    (start, rows), forecast = past, fitted.models.forecast(animal, past)
    steps, errors = rows.target_positions[:, -1], np.full(len(rows.values), np.nan)
    errors[steps] = np.where(rows.scored[:, -1], rows.targets[:, -1] - forecast, np.nan)
    limits = bounds.running_limits(errors, rows.horizon, _WEEK)[:, steps]
    if animal in fitted.known:
        usual = fitted.models.levels[animal].ratio(rows)[rows.origins - 1] == 1
        limits[:, usual] = fitted.known[animal].limits[:, None]
    low, high = np.maximum(forecast + limits, 0)
    columns = {"forecast": forecast, "low": low, "high": high, "observed": np.nan}
    outside = prediction.outside(rows.inputs, fitted.models.seen(animal)).any(axis=1)
    return pd.DataFrame(columns | {FLAG: outside.astype(float)}, start + steps * STEP)


def _totals(by_animal: Iterable[pd.DataFrame]) -> pd.DataFrame:
    rows = [
        (animal, method, len(errors), total)
        for animal, errors in enumerate(by_animal)
        for method, total in errors.abs().sum().items()
    ]
    totals = pd.DataFrame(rows, columns=["unit", "method", "n", "absolute"])
    return totals.assign(protocol="leak_free", task="last step")


def _measured(
    by_animal: Sequence[pd.DataFrame], naive: str, horizon: int
) -> dict[str, intervals.Estimate]:
    scores = Measured.of(_POOLED, _totals(by_animal), "model", [naive])
    known, new = list[list[int]](), list[list[int]]()
    for errors in (e["model"].to_numpy() for e in by_animal):
        earlier, later = np.array_split(errors, 2)
        running = bounds.running_limits(errors, horizon, _WEEK)[:, len(earlier) :]
        for counts, (low, high) in [(known, bounds.limits(earlier)), (new, running)]:
            counts.append(
                [((low <= later) & (later <= high)).sum(), np.isfinite(low + later).sum()]
            )
    return {
        "MAE": scores.error(),
        "MAE of the best naive baseline": scores.error(naive),
        "Coverage, known animal": intervals.proportion(*np.transpose(known)),
        "Coverage, new animal": intervals.proportion(*np.transpose(new)),
    }


PREDICTOR = Predictor(INPUT, DEFAULTS, fit, apply, about, memory)

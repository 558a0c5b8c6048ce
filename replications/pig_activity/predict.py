"""Activity forecasts for new records, and the readings that depart from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.numbers.measures import MAE
from replications.benchmark.numbers.predict import Measured, in_training, panel
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.prediction import FLAG, Prediction, Predictor
from replications.benchmark.run import Run
from replications.common import intervals
from replications.common.article import Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER
from replications.common.report.words import some_of
from replications.common.safeguards import bounds, health
from replications.pig_activity import fair_models
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.data import SCHEMAS, Herd, read_animals
from replications.pig_activity.fair_models import Applied
from replications.pig_activity.leak_free import testable_herd
from replications.pig_activity.report.labels import method_label, paragraphs
from replications.pig_activity.series import STEP, STEPS_PER_DAY, STEPS_PER_HOUR, Series, usable
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Past, Rows

INPUT = (replace(SCHEMAS[0], min_rows=1),)
DEFAULTS = (CHALLENGER, "ensemble")
_MEMORY = 7 * STEPS_PER_DAY
_POOLED = Numbers("animals", (replace(MAE, label="mean absolute error"),))
_NO_LIMITS = "too few earlier errors to set limits"


def fit(run: Run[PigActivitySettings], name: str) -> tuple[Run, str]:
    return run, name


def apply(model: tuple[Run, str], new: Data) -> Prediction:
    run, name = model
    settings, label = run.settings, method_label(name)
    herd, given, window = (
        testable_herd(run.data, settings),
        read_animals(new, is_new=True),
        max(settings.windows),
    )
    if not given.left_out and max(map(len, given.states.values())) <= window:
        raise UserError(
            f"{new.file('acceleration')}: a forecast looks back over {_hours(window)}, and no "
            "animal's record is longer. Add earlier rows, or shorten study.windows."
        )
    wanted = {
        animal: Past(series.start, rows)
        for animal, series in given.series.items()
        if len(rows := _new_rows(series, given.states[animal], window, settings.horizon))
    }
    applied = fair_models.apply(run, name, herd, wanted)
    rows = pd.concat(
        [_table(animal, given, wanted.get(animal), applied, settings) for animal in given.states],
        ignore_index=True,
    )
    tested = Measured.of(_POOLED, _totals(applied.errors.values()), "model", BASELINES)
    naive = tested.naive
    measured = {"Training animals": _measured(list(applied.errors.values()), naive, settings)}
    if applied.lent_errors:
        measured["Other animals"] = _measured(applied.lent_errors, naive, settings)
    caption = (
        f"The fair test at {_hours(settings.horizon)} ahead, in {herd.unit}, with 95 % intervals "
        f"over animals. The best naive baseline is “{method_label(naive)}”. Coverage is measured "
        "on the later half of each animal's test rows: for a known animal with limits from the "
        "earlier half, and for a new one with limits that follow its errors."
    )
    errors = pd.DataFrame.from_dict(measured, "index").reset_index(names="For")
    # A row's time lies ahead of the readings that it is made from.
    last_read = rows["time"] - settings.horizon * STEP
    return Prediction(
        label,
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
            *tested.warning(f"the method “{label}”", method_label, unit=herd.unit),
        ],
        [
            f"{rows['forecast'].count():,} forecasts, each made {_hours(settings.horizon)} ahead, "
            f"for {len(wanted):,} of {len(given.states):,} animals. {rows['unusual'].sum():,} of "
            f"{rows['unusual'].count():,} judged steps are unusual, and about 5 % are expected to "
            "be so by chance. Whether an unusual step means illness has not been tested.",
            f"The method “{label}” was tested on the training animals' last rows: "
            f"{tested.compared(unit=herd.unit)} for the naive baseline “{method_label(naive)}”.",
            *given.notes[1:],
        ],
        [Table("measured_error", caption, errors)],
        [*_explanation(settings, applied), *in_training(herd.notes)],
        {
            f"Animal {a}": [panel(own, f"Activity ({herd.unit})", "time", "forecast")]
            for a, own in rows.groupby("animal", sort=False)
        },
        "Observed ten-minute means in grey, and the forecast with its 95 % interval. Triangles "
        "are unusual.",
    )


def _hours(steps: int) -> str:
    return f"{steps / STEPS_PER_HOUR:.3g} h"


def _explanation(settings: PigActivitySettings, applied: Applied) -> Iterator[str]:
    yield from paragraphs(
        "prediction",
        ahead=_hours(settings.horizon),
        window=_hours(max(settings.windows)),
        bounds=bounds.RULE,
        train_share=settings.train_share,
    )
    if strangers := [animal for animal in applied.forecasts if animal not in applied.errors]:
        model = f"the model of animal {applied.lender}, whose usual level is the most typical"
        yield (
            f"Not in the training data: {some_of(strangers)}. They get "
            f"{model if applied.lender else 'the one model of the herd'}, at their own level."
        )
    yield f"{FLAG} marks a window with a mean above or below all that the model learned from."


def _new_rows(series: Series, states: pd.Series, window: int, horizon: int) -> Rows:
    """Every finished window that is usable. Targets beyond the record are not scorable."""
    steps = (states.index[-1].to_datetime64() - series.start) // STEP
    ahead = (0, max(steps - len(series), 0) + horizon)
    measured = np.pad(series.measured[:steps], ahead)
    values = np.pad(series.carried, (0, ahead[1]), "edge")[: len(measured)]
    rows = Rows.of(values, window, horizon, measured)
    return rows[usable(measured, window)[rows.origins - 1]]


def _table(
    animal: str, given: Herd, past: Past | None, applied: Applied, settings: PigActivitySettings
) -> pd.DataFrame:
    """A row for every step of the record, and for those that are forecast beyond it."""
    states, horizon = given.states[animal].iloc[:-1], settings.horizon
    first = given.states[animal].index[0]
    times = pd.date_range(first, periods=len(states) + horizon, freq=pd.Timedelta(STEP), unit="us")
    columns = ["forecast", "low", "high", "observed", FLAG, "fair_mae"]
    table = (
        _forecasts(animal, past, applied) if past else pd.DataFrame(columns=columns, dtype=float)
    )
    table = table.reindex(times)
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
    errors = applied.errors.get(animal)
    tested = applied.lent_errors or list(applied.errors.values()) if errors is None else [errors]
    table = table.assign(
        **{FLAG: table[FLAG].fillna(0).astype(bool)},
        fair_mae=pd.concat(tested)["model"].abs().mean(),
    )
    table = table.reset_index(names="time")
    table.insert(0, "animal", animal)
    return table


def _forecasts(animal: str, past: Past, applied: Applied) -> pd.DataFrame:
    (start, rows), forecast = past, applied.forecasts[animal]
    steps, errors = rows.target_positions[:, -1], np.full(len(rows.values), np.nan)
    errors[steps] = np.where(rows.scored[:, -1], rows.targets[:, -1] - forecast, np.nan)
    limits = bounds.running_limits(errors, rows.horizon, _MEMORY)[:, steps]
    if animal in applied.errors:
        usual = fair_models.level_ratio(rows, applied.training[animal])[rows.origins - 1] == 1
        limits[:, usual] = bounds.limits(applied.errors[animal]["model"].to_numpy())[:, None]
    seen = np.concatenate([train.used for train in applied.learned_from[animal]])
    low, high = np.maximum(forecast + limits, 0)
    columns = {"forecast": forecast, "low": low, "high": high, "observed": np.nan}
    outside = prediction.outside(rows.inputs, seen).any(axis=1)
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
    by_animal: Sequence[pd.DataFrame], naive: str, settings: PigActivitySettings
) -> dict[str, intervals.Estimate]:
    scores = Measured.of(_POOLED, _totals(by_animal), "model", [naive])
    known, new = list[list[int]](), list[list[int]]()
    for errors in (e["model"].to_numpy() for e in by_animal):
        earlier, later = np.array_split(errors, 2)
        running = bounds.running_limits(errors, settings.horizon, _MEMORY)[:, len(earlier) :]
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


PREDICTOR = Predictor(INPUT, DEFAULTS, fit, apply)

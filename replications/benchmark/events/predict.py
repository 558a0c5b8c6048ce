"""`predict` for alarms. Fitting gives a `Model`, which turns new cases into rows and a page.

A study or task says only how new rows become `Cases`, and gives its own `Wording`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.events import alarm_measures, probability
from replications.benchmark.events.scoring import Metrics
from replications.benchmark.prediction import FLAG, MOST_NAMED, About, Panel, Prediction
from replications.common.article import Item
from replications.common.intervals import Estimate
from replications.common.report.words import some_of


class Wording(NamedTuple):
    label: str
    words: alarm_measures.Words
    target: str
    """Such as "calving within 12 h"."""
    tested: str
    """As it follows "was tested", such as "on held-out training cows"."""
    assumed: str
    """A sentence on the rate of events behind the probabilities."""
    tables: Sequence[Item]
    """Of the measured error."""
    notes: Sequence[str]
    """How the columns are made, and what was left out in training."""
    quoted: Sequence[str] = ("sensitivity", "specificity")
    """The metrics that every row carries, as `fair_…`."""
    doubts: Sequence[str] = ()
    """For the first line."""
    caveats: Sequence[str] = ()
    """Sentences that follow the measured error."""


class Operating(NamedTuple):
    """All of a `Model` that depends on its threshold."""

    threshold: float
    metrics: Metrics
    wording: Wording


@dataclass(frozen=True)
class Model[F]:
    fitted: F
    """Whatever the study or task needs to score new rows."""
    threshold: float
    metrics: Metrics
    """As the fair test measured them."""
    calibration: probability.Calibration
    wording: Wording
    at_rate: Callable[[float], Operating] | None = None
    """For false alarms per 100 unit-days. It may hold the fair test's rows, so it is not saved."""


class Cases(NamedTuple):
    """New rows, each unit's in the order of time. The arrays have a value for each."""

    rows: pd.DataFrame
    """The first columns of the file."""
    score: np.ndarray
    reason: np.ndarray
    """Why a row gets no alarm or probability, or else an empty text. Its score is still shown."""
    outside: np.ndarray
    """Whether it rests on inputs outside the range of the training data."""
    unit: pd.Series
    time: pd.Series
    noun: str
    """What the rows are, such as "intervals"."""
    when: str
    """Formats a time, such as "{:%Y-%m-%d}"."""
    grace: pd.Timedelta
    """How long before the others a unit's rows may end, and still be current."""
    current_at: pd.Series | None = None
    """Where that is not `time`: when each row counts as a unit's latest. NaT if never."""
    titles: np.ndarray | None = None
    """Where they are not `unit`: the names by which rows are plotted together."""
    remarks: Sequence[str] = ()
    """For the summary."""
    notes: Sequence[str] = ()


def about(model: Model, *needs: str) -> About:
    told = model.wording
    rings = f"and an alarm where the method's score reaches {model.threshold:.4g}"
    if np.isinf(model.threshold):
        rings = "but never an alarm, since no threshold kept to the allowed rate of false alarms"
    predicts = f"It gives the probability of {told.target}, {rings}."
    doubts = [*_against_chance(told.label, model.metrics), *told.doubts]
    error = [*doubts, *_tested(model), *_tables(model)]
    return About(told.label, predicts, needs, error, told.notes)


def _tested(model: Model) -> list[str]:
    told = model.wording
    tested = f"The method “{told.label}” was tested {told.tested}."
    found = alarm_measures.sentence(model.metrics, told.words)
    return [" ".join([tested, found, *told.caveats]), told.assumed]


def _tables(model: Model) -> list[Item]:
    told, bands = model.wording, model.calibration.bands
    return [*told.tables, *probability.calibration_items(bands, told.words.units, told.assumed)]


def predict(model: Model, cases: Cases, plots: bool = True) -> Prediction:
    told, metrics, words = model.wording, model.metrics, model.wording.words
    said = np.where(cases.reason == "", cases.score, np.nan)
    rows = cases.rows.assign(
        probability=model.calibration.curve(said),
        alarm=pd.arrays.BooleanArray(said >= model.threshold, np.isnan(said)),
        score=cases.score,
        threshold=model.threshold,
        reason=cases.reason,
        **{FLAG: cases.outside},
        **{f"fair_{name}": metrics[name].value for name in told.quoted},
    )
    shown = rows[["probability", "alarm", "reason"]].assign(unit=cases.unit, time=cases.time)
    latest = shown
    if cases.current_at is not None:
        latest = shown.assign(time=cases.current_at).dropna(subset="time")
    units, times, why = (latest[column] for column in ("unit", "time", "reason"))
    titles = shown["unit"] if cases.titles is None else cases.titles
    return Prediction(
        told.label,
        rows,
        [
            *prediction.without_current_score(
                units, times, why, cases.grace, words.units, cases.when
            ),
            *_against_chance(told.label, metrics),
            *told.doubts,
        ],
        [
            alarms_found(latest, words, cases.grace, cases.noun, cases.when),
            *_tested(model),
            *cases.remarks,
        ],
        _tables(model),
        [*told.notes, *cases.notes],
        {
            f"{words.unit.capitalize()} {name}": [_panel(own)]
            for name, own in (shown.groupby(titles, sort=False, observed=True) if plots else ())
        },
        f"The probability of {told.target}. Triangles are alarms.",
    )


def _panel(rows: pd.DataFrame) -> Panel:
    alarms = rows["alarm"].fillna(False).to_numpy(dtype=bool)
    times, line = rows["time"].to_numpy(), rows["probability"].to_numpy()
    return Panel("Probability", times, line, marked=alarms)


def alarms_found(
    rows: pd.DataFrame, words: alarm_measures.Words, grace: Any, cases: str, when: str
) -> str:
    """From `unit`, `time` and `alarm`. One is current as in `without_current_score`."""
    last = rows.drop_duplicates("unit", keep="last")
    now, ringing = prediction.shared_end(last["time"]), last[last["alarm"].fillna(False)]
    is_current = ringing["time"] >= now - grace
    current, earlier = ringing["unit"][is_current], ringing["unit"][~is_current]
    named = some_of(current, MOST_NAMED) or "none"
    if len(current) and not named.lower().startswith(words.unit):
        named = f"{words.unit} {named}"
    ended = f" Earlier records that end on an alarm: {some_of(earlier)}." * bool(len(earlier))
    return (
        f"Alarms at the end of the input ({when.format(now)}): {named}.{ended} "
        f"In all, {rows['alarm'].sum():,} of {rows['alarm'].count():,} scored {cases} ring, in "
        f"{rows.groupby('unit')['alarm'].any().sum():,} of {len(last):,} {words.units}."
    )


def _against_chance(label: str, metrics: Metrics) -> list[str]:
    """An alarm is of use if either its AUC or the events that it warns of clearly beat chance."""
    if metrics["events_warned"].low > metrics["events_warned_by_chance"].value:
        return []
    gain = Estimate(*(value - 0.5 for value in metrics["auc"][:3]))
    scores = f"its AUC is {metrics['auc'].text()}, where chance is 0.5"
    return prediction.against_naive(
        f"the method “{label}”", "a naive baseline, alarms at random", gain, scores
    )

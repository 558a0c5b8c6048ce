"""Each unit's next steps, from a model of the training data."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.incremental.memory import Memory
from replications.benchmark.numbers import predict as numbers
from replications.benchmark.prediction import (
    FLAG,
    About,
    Panel,
    Prediction,
    Predictor,
    answers,
)
from replications.benchmark.run import Run
from replications.benchmark.tasks import new_rows
from replications.benchmark.tasks.forecast import model
from replications.benchmark.tasks.forecast.cases import Grid
from replications.benchmark.tasks.forecast.settings import Lengths
from replications.benchmark.tasks.layout import SERIES, UNITS, Layout
from replications.benchmark.tasks.nouns import Noun
from replications.benchmark.tasks.series import lay_out_new
from replications.benchmark.tasks.spans import Span
from replications.common.article import Table
from replications.common.data import Data
from replications.common.methods import CHALLENGER
from replications.common.report import prose
from replications.common.report.words import some_of
from replications.common.safeguards import bounds, health


@dataclass(frozen=True)
class Fitted:
    """All that new data need. It holds no training row, unless the method does."""

    model: model.Model
    layout: Layout
    own: Span | None
    limits: tuple[health.Limits, ...]
    lengths: Lengths
    slack: int
    measured: numbers.Measured
    by_step: pd.DataFrame
    """The fair test's `mae` and `coverage` at each step ahead."""
    noun: Noun
    labels: dict[str, str]
    notes: list[str]


@dataclass(frozen=True)
class _NewGrid(Grid):
    slack: int = 0
    """That of the training data, or one odd time stamp would change every later forecast."""


def apply(fitted: Fitted, new: Data) -> Prediction:
    history, horizon, _ = fitted.lengths
    series = lay_out_new(new, fitted.layout, history, fitted.own, fitted.limits)
    grid = _NewGrid(series, fitted.lengths, fitted.slack)
    step, target, is_batch = series.step, series.sensors[0], new.changed is None
    last, reason = _origins(grid)
    said, outside = np.full((3, len(last), horizon), np.nan), np.zeros(len(last), dtype=bool)
    if (able := reason == "").any():
        cases, seen = grid.cases(last[able]), (fitted.model.lowest, fitted.model.highest)
        work = partial(fitted.model.forecast, past := cases.past(), cases.known_at, is_batch)
        said[:, able] = answers(fitted.measured.method, work)
        outside[able] = prediction.outside(past.target, seen).any(axis=1)
    ends, ahead = last.repeat(horizon), np.tile(np.arange(1, horizon + 1), len(last))
    rows = pd.DataFrame(
        {
            "unit": _texts(series.units[series.unit[last]], horizon),
            "time": step.after(series.time[ends], ahead),
            "known_at": step.after(series.time[ends]),
            "horizon": ahead,
            "target": _texts(np.array([target]), len(ends)),
            **dict(zip(["prediction", "low", "high"], said.reshape(3, -1), strict=True)),
            "reason": _texts(reason, horizon),
            FLAG: outside.repeat(horizon),
            "fair_mae": fitted.by_step["mae"].reindex(ahead).to_numpy(),
        }
    )
    noun, latest = fitted.noun, rows[::horizon]
    when = "{:%Y-%m-%d}" if step.hours >= 24 else "{:%Y-%m-%d %H:%M}"
    grace = pd.Timedelta(hours=1.1 * step.hours)
    card = about(fitted)
    plotted = zip(last, rows.groupby("unit", sort=False), strict=True) if is_batch else ()
    return Prediction(
        method=card.method,
        rows=rows,
        first=[
            *prediction.without_current_score(
                latest["unit"], latest["known_at"], latest["reason"], grace, noun.many, when
            ),
            *_lacking(grid, last[able]),
            *_warning(fitted),
        ],
        summary=[
            f"“{card.method}” forecasts {target} for {able.sum():,} of {len(last):,} {noun.many}, "
            f"up to {step * horizon} ahead.",
            _tested(fitted),
        ],
        errors=[_errors(fitted)],
        notes=[*series.notes, *card.notes],
        panels={
            unit: [_panel(grid, row, own)]
            for row, (unit, own) in plotted
            if not own["reason"].iloc[0]
        },
        caption=f"The latest {target} in grey, and the forecast with its 95 % interval.",
    )


def _texts(texts: np.ndarray, repeats: int) -> pd.Index:
    return pd.Index(texts, dtype="str").repeat(repeats)


def about(fitted: Fitted) -> About:
    (history, horizon, _), layout = fitted.lengths, fitted.layout
    step, target = layout.step, layout.sensors[0]
    told = {"target": target, "history": step * history, "rule": bounds.RULE, "flag": FLAG}
    return About(
        fitted.labels[fitted.measured.method],
        f"It forecasts {target} up to {step * horizon} ahead, with a 95 % interval.",
        layout.needs(history),
        [*_warning(fitted), _tested(fitted), _errors(fitted)],
        [
            *prose.paragraphs(__package__, "rows", noun=fitted.noun, **told),
            *numbers.in_training(fitted.notes),
        ],
    )


def _warning(fitted: Fitted) -> list[str]:
    what = f"the forecast of {fitted.layout.sensors[0]}"
    return fitted.measured.warning(what, fitted.labels.__getitem__)


def _tested(fitted: Fitted) -> str:
    measured = fitted.measured
    coverage = measured.scores[measured.method]["coverage"]
    return (
        f"In the fair test, {measured.compared()} for the best naive forecast "
        f"({fitted.labels[measured.naive]}), and the 95 % intervals held "
        f"{100 * coverage.value:.1f} % of the readings."
    )


def _passed_over(lengths: Lengths) -> int:
    """The most empty steps after an origin. Beyond its horizon, a forecast is of the past."""
    return max(lengths.horizon, 2)


def _origins(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's latest reading, or else its last row, and why nothing follows from it.

    An unfinished or empty last step is passed over. A failed sensor is not.
    """
    series = grid.series
    state, ends = series.states[:, 0], series.firsts[1:] - 1
    readings = np.flatnonzero(np.r_[True, state != health.State.SILENT]) - 1
    read = readings[readings.searchsorted(ends, "right") - 1]
    near = ends - read <= np.minimum(series.age[ends], _passed_over(grid.lengths))
    last = np.where(near, read, ends)
    return last, prediction.reasons(
        (state[last] != health.State.SOUND, health.REASONS[state[last]]),
        (~grid.have_past(last), health.TOO_LITTLE_PAST),
    )


def _lacking(grid: Grid, rows: np.ndarray) -> list[str]:
    series = grid.series
    if not len(rows):
        return []
    history = grid.lengths.history
    edges = np.column_stack([rows - np.minimum(series.age[rows], history - 1), rows + 1]).ravel()
    read = np.pad(series.states.T == health.State.SOUND, [(0, 0), (0, 1)])
    gaps = history > 2 * np.add.reduceat(read, edges, axis=1, dtype=np.int32)[:, ::2].T
    return [
        f"Most of the history of {sensor} is missing for "
        f"{some_of(series.units[series.unit[own]])}, so the measured error may not hold there."
        for sensor, lacks in zip(series.sensors, gaps.T, strict=True)
        if len(own := rows[lacks])
    ]


def _errors(fitted: Fitted) -> Table:
    step, measured = fitted.layout.step, fitted.measured
    frame = {
        "Ahead": [str(step * int(steps)) for steps in fitted.by_step.index],
        "MAE": fitted.by_step["mae"],
        "Share inside the 95 % interval": fitted.by_step["coverage"],
    }
    caption = f"The fair test's mean absolute error (MAE). In all it is {measured.error().text(3)}."
    return Table("measured_error", caption, pd.DataFrame(frame))


def _panel(grid: Grid, row: int, said: pd.DataFrame) -> Panel:
    series, shown = grid.series, min(grid.lengths.history, max(6 * len(said), 24))
    before = slice(row - min(series.age[row], shown - 1), row + 1)
    past = pd.DataFrame({"time": series.time[before], "observed": grid.target[before]})
    rows = pd.concat([past, said[["time", "prediction", "low", "high"]]])
    return numbers.panel(rows, series.sensors[0][:20], "time", joined=len(said) > 1)


def _train(run: Run, name: str) -> Fitted:
    from replications.benchmark.tasks.forecast.training import train  # too slow for every hour

    return train(run, name)


def _memory(fitted: Fitted) -> Memory:
    form, lengths = (fitted.layout, fitted.own, fitted.limits), fitted.lengths
    return new_rows.memory(*form, lengths.history, ("unit", "horizon"), _passed_over(lengths))


PREDICTOR = Predictor(
    (SERIES, UNITS), (CHALLENGER, "lightgbm"), _train, apply, memory=_memory, about=about
)

"""For `state=`: how much of a series its results rest on, and which rows new input can change."""

from functools import partial

import numpy as np
import pandas as pd

from replications.benchmark.incremental.memory import Memory
from replications.benchmark.tasks import columns
from replications.benchmark.tasks.aggregation import on_grid_clock
from replications.benchmark.tasks.layout import Layout
from replications.benchmark.tasks.series import Series
from replications.benchmark.tasks.spans import Span
from replications.common.data import Data, Tables
from replications.common.safeguards import health


def memory(
    layout: Layout,
    own: Span | None,
    limits: tuple[health.Limits, ...],
    history: int,
    key: tuple[str, ...],
    waits: int = 0,
) -> Memory:
    """A result rests on `history` steps, and may be given `waits` steps after the last of them."""
    step = pd.Timedelta(hours=layout.step.hours)
    proof = pd.Timedelta(hours=max(one.reach(layout.step.hours) for one in limits))
    # A visit makes zeros of the pause before it, and those may prove a sensor stuck.
    pause = pd.Timedelta(seconds=layout.pauses.longest if layout.pauses else 0)
    needs = (history + 2) * step + proof + pause
    revises = max(proof + pause, waits * step) + 2 * step
    used = partial(_used, layout)
    return Memory("series", key, step, needs, revises, "known_at", visits=not own, used=used)


def _used(layout: Layout, data: Data) -> Tables:
    wanted = {"series": dict.fromkeys(layout.sensors), "units": layout.facts.levels}
    tables = {}
    for name in (name for name in wanted if wanted[name] and name in data.tables):
        table, file = data.tables[name], data.file(name)
        tables[name] = table.filter(["unit", "time"] if name == "series" else ["unit"])
        for ours, levels in wanted[name].items():
            column = columns.as_in_training(ours, table, file) if len(table) else None
            if column is None:
                tables[name][ours] = pd.Series(dtype="str" if levels else float)
            elif levels:
                tables[name][ours] = columns.labels(table[column])
            else:
                tables[name][ours] = columns.numbers(table, column, file)
    return tables


def last_rows(series: Series, among: np.ndarray) -> np.ndarray:
    """Each unit's last of those rows, or else its first."""
    firsts = series.firsts[:-1]
    return np.maximum(np.maximum.reduceat(among * np.arange(len(series)), firsts), firsts)


def affected(series: Series, new: Data) -> np.ndarray:
    """For each row, whether its own unit's steps up to it may differ from the last call's."""
    if new.changed is None:
        return np.ones(len(series), dtype=bool)
    since = on_grid_clock(new.changed, new, series.step).reindex(series.units)
    begins = since.to_numpy("datetime64[us]")
    if series.own != series.step and len(new.changed):
        # Any unit's row can show that the step of the row before is over, or that the log ran.
        times = on_grid_clock(new.tables["series"]["time"], new, series.step)
        first, before = since.min(), times[times < since.min()].max()
        begins = np.full(len(begins), np.fmin(first.to_datetime64(), before.to_datetime64()))
    touched = series.known_at > begins[series.unit]
    rows, edges = np.arange(len(series)), np.diff(series.unit, prepend=-1, append=-1) != 0
    firsts = np.flatnonzero(touched & (edges[:-1] | ~np.roll(touched, 1)))
    ends = series.firsts[series.unit[firsts] + 1]
    # The steps of a gap appear only with the row after it.
    read = np.maximum.accumulate(np.where(series.has_row, rows, 0))
    firsts = np.where(series.age[firsts] > 0, read[firsts - 1] + 1, firsts)
    if series.own is None:  # a unit's last step has no sum if its visits stop early
        firsts -= ~edges[firsts]
    firsts -= _stuck_before(series, firsts, ends - firsts)
    marks = np.bincount(firsts, minlength=len(rows) + 1)
    marks -= np.bincount(ends, minlength=len(marks))
    return marks[:-1].cumsum() > 0


def _stuck_before(series: Series, firsts: np.ndarray, following: np.ndarray) -> np.ndarray:
    """How many steps before `firsts` the `following` ones can prove stuck, or prove sound again."""
    steps, hours = np.zeros(len(firsts), dtype=int), series.step.hours
    for sensor, limits in enumerate(series.limits):
        back = np.arange(1, np.ceil(limits.reach(hours) / hours) + 1, dtype=int)
        rows, within = (firsts[:, None] - back).clip(0), back <= series.age[firsts, None]
        values = np.where(within, series.values[rows, sensor], np.nan)
        read = ~np.isnan(values)
        latest = np.take_along_axis(values, read.argmax(axis=1)[:, None], axis=1)
        same = np.logical_and.accumulate((values == latest) | ~read, axis=1) & within
        could_prove = (same & read).sum(axis=1) + following >= min(limits.counts(hours))
        failed = (series.states[rows, sensor] > health.State.SILENT) & within
        reached = (same & could_prove[:, None]) | failed
        steps = np.maximum(steps, (reached * back).max(axis=1))
    return steps

"""Every unit's steps end to end, with gaps and failed sensors as missing values."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from replications.benchmark.tasks import columns
from replications.benchmark.tasks.aggregation import aggregate, interval_of, was_logged
from replications.benchmark.tasks.layout import Layout
from replications.benchmark.tasks.spans import Span
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.report.words import some_of
from replications.common.safeguards import health

MAX_CELLS = 200 * 10**6
_LONGER_THAN_USUAL = 4
_FAST = Span(3 * 86_400)
"""A pause between visits that is this short is zeros, however short the history."""
_ROWS_TO_SHOW_AN_INTERVAL = 12  # for each unit
_SAMPLE = 10_000


@dataclass(frozen=True)
class Series:
    """The arrays have a row for each step, in the order of unit and time.

    A record is a stretch of one unit's steps. It ends at a gap that no history spans.
    """

    layout: Layout
    own: Span | None
    """The interval of the user's rows, or None for visits."""
    limits: tuple[health.Limits, ...]
    units: np.ndarray
    """Their names, which `unit` numbers."""
    unit: np.ndarray
    record: np.ndarray
    age: np.ndarray
    """Steps since the record began. It is never for a method to see."""
    time: np.ndarray
    """When the step begins."""
    values: np.ndarray
    """Rows by sensors."""
    states: np.ndarray
    """A `health.State` for each value."""
    group: pd.Categorical | None
    facts: pd.DataFrame
    """Numbers, with a row for each of `units`."""
    notes: tuple[str, ...]
    has_row: np.ndarray
    """False for the steps of a gap."""
    until: np.ndarray
    """By unit, in new data: a step that ends later is still under way, and has no values."""

    def __len__(self) -> int:
        return len(self.time)

    @property
    def step(self) -> Span:
        return self.layout.step

    @property
    def sensors(self) -> tuple[str, ...]:
        return self.layout.sensors

    @cached_property
    def known_at(self) -> np.ndarray:
        return self.step.after(self.time)

    @cached_property
    def firsts(self) -> np.ndarray:
        """Each unit's first row, and then the number of rows."""
        return self.unit.searchsorted(np.arange(len(self.units) + 1, dtype=self.unit.dtype))

    def windows(self, rows: np.ndarray, steps: int) -> np.ndarray:
        """Rows by sensors by steps, oldest first and ending with each row's own."""
        back = np.arange(steps - 1, -1, -1)
        found = self.values[(rows[:, None] - back).clip(0)]
        found[back > self.age[rows, None]] = np.nan
        return found.transpose(0, 2, 1)

    def whole_groups(self) -> np.ndarray:
        """For each unit, a name for its group. Groups that share a unit are one."""
        if self.group is None:
            raise UserError(
                "To hold out groups, name the column of the pens or herds, as in task.group=pen."
            )
        known, count = self.group.codes >= 0, len(self.units)
        if len(lacking := np.setdiff1d(np.arange(count), self.unit[known])):
            raise UserError(f"No {self.layout.group} is given for {some_of(self.units[lacking])}.")
        pairs = pd.DataFrame(
            {"unit": self.unit[known], "group": self.group[known]}
        ).drop_duplicates()
        joined = columns.whole_groups(pairs["unit"], pairs["group"].astype("str"))
        return joined.groupby(pairs["unit"]).first().to_numpy(dtype=object)


def lay_out(data: Data, layout: Layout, history: int) -> Series:
    """Training data. `history` is in steps."""
    return _lay_out(data, layout, history, interval_of(data), None)


def lay_out_new(
    data: Data, layout: Layout, history: int, own: Span | None, limits: tuple[health.Limits, ...]
) -> Series:
    """New data in the training data's form, where a fault is only a missing value."""
    # A few visits can look regular, and a few regular rows cannot show their interval.
    # A state holds its rows unit by unit, so a part of them shows their interval.
    table = data.tables["series"][None if data.changed is None else -_SAMPLE :]
    if own and (shown := interval_of(replace(data, tables={"series": table}))):
        is_sure = len(table) >= _ROWS_TO_SHOW_AN_INTERVAL * table["unit"].nunique()
        own = shown if shown.hours < own.hours or is_sure else own
    if own and own.hours > 1.1 * layout.step.hours:
        raise UserError(
            f"The rows of {data.file('series')} are {own} apart, but the training data's step is "
            f"{layout.step}."
        )
    return _lay_out(data, layout, history, own, limits)


def _lay_out(
    data: Data,
    layout: Layout,
    history: int,
    own: Span | None,
    limits: tuple[health.Limits, ...] | None,
) -> Series:
    steps, step = aggregate(data, layout, own, forgiving=limits is not None), layout.step
    bridged = max(history, _FAST.steps(step) if layout.summed and not own else 1)
    if steps.pauses:
        longest = (bridged + 2) * step.hours * 3600
        layout = layout._replace(pauses=steps.pauses._replace(longest=longest))
    begins = np.r_[True, steps.unit[1:] != steps.unit[:-1]] | (steps.since > bridged + 1)
    place = np.where(begins, 1, steps.since).cumsum() - 1
    if (size := int(place[-1]) + 1) * len(layout.sensors) > MAX_CELLS:
        raise UserError(
            f"At a step of {step}, these data make {size * len(layout.sensors):,} values, and the "
            f"limit is {MAX_CELLS:,}. Choose a longer task.step, or fewer task.sensors."
        )
    has_row = np.zeros(size, dtype=bool)
    has_row[place] = True
    latest, idle, starts = has_row.cumsum() - 1, np.flatnonzero(~has_row), place[begins]
    time, lengths = steps.time[latest], np.diff(starts, append=size)
    time[idle] = step.after(time[idle], idle - place[latest[idle]])
    unit = steps.unit[begins].repeat(lengths)
    record = np.arange(len(starts), dtype=np.int32).repeat(lengths)
    values = steps.values.T.take(latest, axis=1).T
    values[idle] = np.nan
    if steps.logging is not None:
        idle = idle[was_logged(steps.logging, time[idle], step)]
        values[np.ix_(idle, np.isin(layout.sensors, layout.summed))] = 0

    if not np.isnat(steps.until).all():
        values[step.after(time) > steps.until[unit]] = np.nan

    new_times = time if limits else None
    limits = limits or tuple(_limits(column, record, step) for column in values.T)
    states, notes = np.empty_like(values, dtype=np.int8), list(steps.notes)
    for number, sensor in enumerate(layout.sensors):
        found = health.states(values[:, number], record, step.hours, limits[number], new_times)
        states[:, number], failed = found, found > health.State.SILENT
        if failed.any():
            notes += health.notes(found[failed], steps.units[unit[failed]], sensor, "Units")
            values[failed, number] = np.nan
    facts, lacking = _facts(data, layout, steps.units)
    return Series(
        layout,
        own,
        limits,
        steps.units,
        unit,
        record,
        np.arange(size, dtype=np.int32) - starts.astype(np.int32).repeat(lengths),
        time,
        values,
        states,
        _groups(data, layout.group, steps.source[latest], steps.units, unit),
        facts,
        (*notes, *lacking),
        has_row,
        steps.until,
    )


def _limits(values: np.ndarray, record: np.ndarray, step: Span) -> health.Limits:
    """Nothing is known of the sensor, so a stretch has failed if it far outlasts its usual ones."""
    read = ~np.isnan(values)
    begins = (np.diff(values[read], prepend=np.nan) != 0) | (np.diff(record[read], prepend=-1) != 0)
    lengths = np.diff(np.flatnonzero(begins), append=len(begins))
    usual = np.quantile(lengths, 0.99) if len(lengths) else 1
    hours = max(24.0, _LONGER_THAN_USUAL * usual * step.hours)
    # Zero is nothing special to a reading that can be negative.
    zero_hours, pauses = np.inf if (values < 0).any() else hours, np.diff(np.flatnonzero(read))
    return health.Limits(zero_hours, hours, every=float(np.median(pauses)) if len(pauses) else 1)


def _facts(data: Data, layout: Layout, units: np.ndarray) -> tuple[pd.DataFrame, list[str]]:
    if not layout.facts.levels:
        return pd.DataFrame(index=units), []
    if "units" not in data.tables:
        raise UserError(
            f"The training data have fixed facts in a table units, so {data.name} needs that too. "
            "Give a folder with series.csv and units.csv, or a workbook or data frames with both."
        )
    table, file = data.tables["units"], data.file("units")
    facts = layout.facts.apply(table, file).set_axis(table["unit"].to_numpy(dtype=object))
    lacking = list(units[facts.index.get_indexer(units) < 0])
    told = f"Not in {file}, so without fixed facts: {some_of(lacking)}."
    return facts.reindex(units), [told] * bool(lacking)


def _groups(
    data: Data, name: str | None, source: np.ndarray, units: np.ndarray, unit: np.ndarray
) -> pd.Categorical | None:
    series, facts = data.tables["series"], data.tables.get("units", pd.DataFrame())
    if name and (column := columns.find(name, series)):
        return pd.Categorical(columns.labels(series[column])).take(source)
    if name and (column := columns.find(name, facts)):
        by_unit = columns.labels(facts.set_index("unit")[column]).reindex(units)
        return pd.Categorical(by_unit).take(unit)
    return None

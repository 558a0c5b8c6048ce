"""The rows that are scored, and whether an event follows each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from replications.benchmark.tasks import columns
from replications.benchmark.tasks.aggregation import on_grid_clock
from replications.benchmark.tasks.alarm import settings as defaults
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.benchmark.tasks.layout import TIME, UNIT, Layout, layout, ordered
from replications.benchmark.tasks.series import Series, lay_out
from replications.benchmark.tasks.spans import Span
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.report.words import listed, some_of
from replications.common.safeguards.health import TOO_LITTLE_PAST
from replications.common.seeds import derive_rng
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema

KIND = Column("kind", parsing.text, required=False, blanks=True)
EVENTS = Schema("events", (UNIT, replace(TIME, blanks=True), KIND))
MAX_HISTORY = 5000


@dataclass(frozen=True)
class Cases:
    series: Series
    history: int
    """In steps."""
    horizon: Span
    rows: np.ndarray
    """Of the series. The next two arrays have a value for each of them."""
    truth: np.ndarray
    following: np.ndarray
    """The next event's place in `event_times`."""
    event_times: np.ndarray
    """The last is NaT, for where no event follows."""
    events: pd.DataFrame
    """`unit`, `time` and `record` of those that some case comes in time for."""
    event_name: str
    left_out: tuple[str, ...]
    """Notes on the events and units that are not used."""
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def unit(self) -> np.ndarray:
        return self.series.unit[self.rows]

    @property
    def record(self) -> np.ndarray:
        return self.series.record[self.rows]

    @property
    def known_at(self) -> np.ndarray:
        return self.series.known_at[self.rows]

    def next_event(self, cases: np.ndarray) -> np.ndarray:
        return self.event_times[self.following[cases]]

    @property
    def events_keep_hours(self) -> bool:
        """Whether the hour of the day foretells events, as when all are entered at one hour."""
        return bool(self.horizon.hours % 24) and _keep_hours(self.events)

    @property
    def takes_rhythm(self) -> bool:
        """Taking the herd's daily rhythm out leaves traces of the hour, which must not matter."""
        return self.history > 1 and not self.events_keep_hours


def cases_of(data: Data, settings: AlarmSettings) -> Cases:
    form, match = _layout(data, settings)
    events, name, notes = _chosen_events(data, settings.event)
    step = form.step
    history = (settings.history or defaults.default_history(step, _record_steps(data, step))).steps(
        step
    )
    if history > MAX_HISTORY:
        raise UserError(
            f"task.history is {history:,} steps of {step}, and the limit is {MAX_HISTORY:,}. "
            "Choose a longer task.step."
        )
    horizon = settings.horizon or defaults.default_horizon(step, _keep_hours(events))
    if horizon.months or step.months:
        horizon = step * horizon.steps(step)
    series, strata = lay_out(data, form, history), None
    if match:
        strata = pd.factorize(_latest(data, match, series), sort=True)[0]

    events["time"] = on_grid_clock(events["time"], data, step)
    events["number"] = pd.Index(series.units).get_indexer(events["unit"].to_numpy(dtype=object))
    known = events[events["number"] >= 0]
    rows = old_enough = np.flatnonzero(why_unscored(series, history) == 0)
    # The first event from a row's start on. If the row's interval holds it, the row is left out.
    following = _following(known, series.unit[rows], series.time[rows])
    times = np.append(known["time"].to_numpy("datetime64[us]"), np.datetime64("NaT", "us"))
    kept = ~(times[following] < series.known_at[rows])
    rows, following = rows[kept].astype(np.int32), following[kept].astype(np.int32)
    truth = times[following] < horizon.after(series.known_at[rows])

    if strata is not None:
        kept = _matched(truth, strata[rows])
        notes.append(
            f"Rows are matched on {match}: at each of its values, as many quiet rows are drawn for "
            f"each row before an event, so {match} alone scores chance. That keeps "
            f"{truth[kept].sum():,} of {truth.sum():,} rows before an event, and "
            f"{(~truth[kept]).sum():,} of {(~truth).sum():,} quiet ones."
        )
        rows, truth, following = rows[kept], truth[kept], following[kept]

    warned, told = _warned(known, series, rows, horizon)
    if len(strangers := events["unit"][events["number"] < 0]):
        told.append(
            f"Events of units that are not in {data.file('series')} are left out: "
            f"{len(strangers):,} ({some_of(strangers.unique())})."
        )
    if len(unscored := np.setdiff1d(np.arange(len(series.units)), series.unit[old_enough])):
        told.append(
            f"Left out, with no record as long as the history of {step * history}: "
            f"{some_of(series.units[unscored])}."
        )
    all_notes = (*notes, *form.notes, *series.notes)
    return Cases(
        series,
        history,
        horizon,
        rows,
        truth,
        following,
        times,
        warned,
        name,
        tuple(told),
        all_notes,
    )


REASONS = np.array(["", "no sound reading", TOO_LITTLE_PAST], dtype=object)


def why_unscored(series: Series, history: int) -> np.ndarray:
    """For each row, a place in `REASONS`. A part window would tell the age of its record."""
    return np.select([np.isnan(series.values).all(axis=1), series.age + 1 < history], [1, 2], 0)


def _keep_hours(events: pd.DataFrame) -> bool:
    return bool(events["time"].dt.hour.value_counts(normalize=True).max() > 0.5)


def _layout(data: Data, settings: AlarmSettings) -> tuple[Layout, str | None]:
    """And the column to match on, which is never a sensor."""
    if not settings.match:
        return layout(data, settings), None
    table = data.tables["series"]
    match = columns.named("match", settings.match, table, data.file("series"))
    without = replace(data, tables=data.tables | {"series": table.drop(columns=match)})
    return layout(without, settings), match


def _latest(data: Data, column: str, series: Series) -> pd.Series:
    """For each step, the column's value in the unit's last row before the step ends."""
    table = data.tables["series"].dropna(subset=column)
    rows = ordered(table.assign(time=on_grid_clock(table["time"], data, series.step)))
    unit = pd.Index(series.units).get_indexer(rows.units)[rows.unit]
    last = _line(unit, rows.time).searchsorted(_line(series.unit, series.known_at)) - 1
    return table[column].iloc[rows.order[last]].where((last >= 0) & (unit[last] == series.unit))


def _matched(truth: np.ndarray, stratum: np.ndarray) -> np.ndarray:
    """Which cases to keep, for one ratio of quiet to other cases in every stratum from 0 up."""
    cell = 2 * (stratum + 1) + truth
    quiet, near = np.bincount(cell, minlength=2 * (stratum.max(initial=0) + 2)).reshape(-1, 2).T
    near[0] = 0
    # The ratio that leaves the AUC its least variance.
    ratio = max(range(1, 101), key=lambda r: np.minimum(near, quiet // r).sum() * r / (r + 1))
    wanted = np.outer(np.minimum(near, quiet // ratio), [ratio, 1]).ravel()
    turn = pd.Series(derive_rng(0, "match").random(len(cell))).groupby(cell).rank(method="first")
    return turn.to_numpy() <= wanted[cell]


def _chosen_events(data: Data, wanted: str | None) -> tuple[pd.DataFrame, str, list[str]]:
    """Each once, by unit and time; their name; and notes."""
    table, file = data.tables["events"].dropna(subset="time"), data.file("events")
    written = table.get("kind", pd.Series(None, table.index, "str"))
    kind, notes = written.str.casefold(), []
    kinds = written.astype(object).groupby(kind).min().tolist()
    if wanted and kinds:
        if not (kind == wanted.casefold()).any():
            raise UserError(f"task.event: {file} has no {wanted}. Its kinds are: {some_of(kinds)}.")
        table = table[kind == wanted.casefold()]
        if others := len(kind) - len(table):
            notes.append(f"Events of other kinds count as no event: {others:,}.")
    elif len(kinds) > 1:
        notes.append(f"Every kind of event counts: {some_of(kinds)}. task.event=KIND picks one.")
    name = wanted or (listed(kinds).replace(" and ", " or ") if 0 < len(kinds) < 4 else "an event")
    events = table[["unit", "time"]].drop_duplicates().sort_values(["unit", "time"])
    return events, name.replace("_", " "), notes


def _record_steps(data: Data, step: Span) -> float:
    """The median length of a stretch of rows, by the steps that it spans."""
    rows = ordered(data.tables["series"])
    hours = (rows.time - rows.time[0]) / np.timedelta64(1, "h")
    longest_gap = defaults.default_history(step, 10**9).hours + step.hours
    breaks = np.flatnonzero((np.diff(rows.unit) != 0) | (np.diff(hours) > longest_gap))
    spans = hours[np.r_[breaks, -1]] - hours[np.r_[0, breaks + 1]]
    return float(np.median(spans)) / step.hours + 1


def _following(events: pd.DataFrame, unit: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The place of each unit's first event at or after that time, or -1."""
    whose = events["number"].to_numpy()
    place = _line(whose, events["time"].to_numpy()).searchsorted(_line(unit, time))
    return np.where(np.append(whose, -1)[place] == unit, place, -1)


def _line(unit: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Numbers in the order of unit and then time, to the second."""
    return unit.astype(np.int64) * 2**40 + time.astype("datetime64[s]").view(np.int64)


def _warned(
    events: pd.DataFrame, series: Series, rows: np.ndarray, horizon: Span
) -> tuple[pd.DataFrame, list[str]]:
    """The events that have a case in their warning period, and a note on the others."""
    unit, time = events["number"].to_numpy(), events["time"].to_numpy("datetime64[us]")
    line = _line(series.unit[rows], series.known_at[rows])
    last = np.append(rows, 0)[line.searchsorted(_line(unit, time), side="right") - 1]
    known_at = series.known_at[last]
    seen = (series.unit[last] == unit) & (known_at <= time) & (time < horizon.after(known_at))
    seen &= np.isin(last, rows)
    missed = [
        f"{own} on {at:%Y-%m-%d}" for own, at in events.loc[~seen, ["unit", "time"]].to_numpy()
    ]
    told = (
        f"Events that no row can warn of are not counted: {len(missed):,} ({some_of(missed, 6)}). "
        f"They lie outside their unit's record or too early in it, or the {horizon} before them "
        "hold no scored row."
    )
    warned = events.loc[seen, ["unit", "time"]].assign(record=series.record[last[seen]])
    return warned, [told] * bool(missed)

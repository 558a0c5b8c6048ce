"""One call: from the state and new rows to the results, and the next state."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.incremental import given
from replications.benchmark.incremental.memory import Memory
from replications.benchmark.incremental.tail import NEVER, Tail, moments
from replications.benchmark.prediction import MOST_NAMED, Prediction, Predictor
from replications.common.data import Data, Tables
from replications.common.errors import UserError
from replications.common.reading.identifiers import stem
from replications.common.report.words import some_of

LATE, LATE_STEPS = pd.Timedelta(days=3), 3
"""How late a row may come: the longer of the two, not counting time in which no unit has rows."""
WATCHED = pd.Timedelta(days=30)
"""How much longer a unit without rows is named as having no current score."""
_WHEN = "{:%Y-%m-%d %H:%M}"


@dataclass(frozen=True)
class State:
    tail: Tail | None = None
    lists: Tables = field(default_factory=dict)
    """The input's other tables, such as the units' fixed facts."""
    given: pd.DataFrame = field(default_factory=pd.DataFrame)
    closed: np.datetime64 = NEVER
    """Rows before this time come too late."""
    last_input: str = ""
    """The checksum of the last input that changed anything."""
    last_rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    """What that call gave."""


class Call(NamedTuple):
    state: State
    found: Prediction
    """With the rows that are new or revised, and no plots."""
    is_repeat: bool


def advance[M](state: State, predictor: Predictor[M], model: M, new: Data) -> Call:
    """The state that is returned is the one given, if nothing has changed."""
    assert predictor.memory
    memory, keys = predictor.memory(model), {s.name: list(s.key) for s in predictor.input}
    unit, time = keys[memory.table]
    tables = memory.used(new) if memory.used else new.tables
    tables, respelt = _as_spelt_before(tables, state, unit)
    rows = tables[memory.table]
    rows = rows[[unit, time, *rows.columns.drop([unit, time])]]
    digest = _checksum(tables)
    is_late = moments(rows[time]) < state.closed
    tail, changed, corrected = (state.tail or Tail.of(rows[:0])).add(rows[~is_late], memory.visits)
    if not len(tail):
        raise UserError(f"{new.file(memory.table)} has no row, and nor has the state so far.")
    lists, relisted = _lists(state.lists, tables, keys, memory)
    # New facts count for a unit's rows as far back as a late row could.
    if len(relisted := relisted.intersection(tail.units)) and state.tail:
        opened = np.fmax(state.closed, tail.time.min())
        changed = pd.concat([changed, pd.Series(opened, relisted)]).groupby(level=0).min()

    first = changed.min().to_datetime64() if len(changed) else tail.time.max()
    part, part_lists, sure = _needed(tail, lists, first, memory)
    label = {name: f"{new.file(name)}, with the rows kept in the state" for name in keys}
    recent = replace(new, tables={memory.table: part.rows, **part_lists}, files=label)
    found = predictor.apply(model, replace(recent, changed=changed))
    results = found.rows
    if state.tail:
        results = results[_can_have_changed(results, tail, changed, sure, memory)]
    record, is_news, is_revised = given.compare(state.given, results, memory)
    results = results[is_news].reset_index(drop=True)

    is_idle = changed.empty and results.empty and lists is state.lists
    is_repeat, gone = is_idle and digest == state.last_input, pd.Index([])
    told = _told(results, is_revised.sum(), memory, _usual_end(tail))
    if is_repeat:
        results = state.last_rows
        told = f"The input is the same as the last, and so are these {len(results):,} rows."
    remarks = _remarks(rows[unit][is_late & (not is_repeat)], corrected, respelt, state.closed)
    if not is_idle:
        closed = np.fmax(state.closed, _closing(tail, changed, memory))
        watched = max(WATCHED, memory.needs + memory.revises).to_timedelta64()
        gone = tail.units[tail.before() < closed - watched]
        if len(gone):
            tail = tail.without(gone)
            lists = {name: _unlisted(table, gone, memory) for name, table in lists.items()}
        tail, lists, sure = _needed(tail, lists, closed, memory)
        state = State(tail, lists, given.since(record, sure), closed, digest, results)
    left = f"Without a row for so long that they are no longer named: {some_of(gone, MOST_NAMED)}."
    found = found._replace(
        rows=results,
        first=[*found.first, *remarks, *[left] * bool(len(gone))],
        summary=[told, *found.summary[1:]],
        panels={},
    )
    return Call(state, found, is_repeat)


def _checksum(tables: Tables) -> str:
    """Whatever the order of the rows."""
    rows = (pd.util.hash_pandas_object(tables[name], index=False) for name in sorted(tables))
    return hashlib.sha256(b"".join(np.sort(own).tobytes() for own in rows)).hexdigest()


def _as_spelt_before(tables: Tables, state: State, unit: str) -> tuple[Tables, dict[str, str]]:
    """As in a batch, Cow 7 is cow_07, unless the two come side by side."""
    known = pd.Index(state.tail.units if state.tail else [], dtype="str")
    for table in state.lists.values():
        known = known.union(table[unit].unique())
    names = pd.Index(pd.concat([table[unit] for table in tables.values()]).unique())
    if (strange := names.difference(known)).empty:
        return tables, {}
    absent = {stem(name): name for name in known.difference(names)}
    respelt = {name: absent.pop(stem(name)) for name in strange if stem(name) in absent}
    return {n: t.assign(**{unit: t[unit].replace(respelt)}) for n, t in tables.items()}, respelt


def _lists(
    old: Tables, new: Tables, keys: dict[str, list[str]], memory: Memory
) -> tuple[Tables, pd.Index]:
    """With each new row in the place of the one of its key, and the units that this changes."""
    lists, units = old, pd.Index([], dtype="str")
    for name in new.keys() - {memory.table}:
        earlier = old.get(name, new[name][:0])
        both = pd.concat([earlier, new[name]], ignore_index=True)
        if len(news := both[len(earlier) :][~both.duplicated()[len(earlier) :]]):
            lists = lists | {name: both.drop_duplicates(keys[name], keep="last")}
            units = units.union(news[memory.key[0]].unique())
    return lists, units


def _unlisted(table: pd.DataFrame, gone: pd.Index, memory: Memory) -> pd.DataFrame:
    """Their stays have ended, but their facts hold if they come back."""
    return table[~table[memory.key[0]].isin(gone)] if memory.starts in table else table


def _needed(
    tail: Tail, lists: Tables, first: np.datetime64, memory: Memory
) -> tuple[Tail, Tables, np.datetime64]:
    """All that it takes to score new rows from `first` on, and the earliest result they can change.

    A unit that fell silent before then keeps the past of its last result.
    """
    if np.isnat(first):
        return tail, lists, first
    latest = tail.before(first)
    sure = np.fmin(np.fmax.reduce(latest), first) - memory.revises.to_timedelta64()
    wanted = np.fmin(latest, sure)
    # One row more, so that a gap at the edge is not taken for the start of a record.
    kept, lists = tail.before(wanted - memory.needs.to_timedelta64()), dict(lists)
    for name, table in lists.items():
        if memory.starts in table:
            unit, start = table[memory.key[0]], table[memory.starts]
            begun = start <= pd.Series(wanted, tail.units).reindex(unit).to_numpy()
            current = start[begun].groupby(unit).max()
            lists[name] = table[~(start < current.reindex(unit).to_numpy())]
            kept = np.minimum(kept, moments(current.reindex(tail.units)) - np.timedelta64(1, "D"))
    return tail.since(kept), lists, sure


def _can_have_changed(
    results: pd.DataFrame, tail: Tail, changed: pd.Series, sure: np.datetime64, memory: Memory
) -> np.ndarray:
    """Earlier results may lack a part of their past, and were given when they had it."""
    dates = moments(results[memory.dated])
    if (found := (dates >= sure) & (len(changed) > 0)).all():
        return found
    firsts = moments(changed.reindex(tail.units))
    gap_begins = pd.Series(tail.before(firsts), tail.units)[changed.index]
    unit = results[memory.key[0]]
    in_gap = unit.isin(changed.index).to_numpy() & ~(dates <= moments(gap_begins.reindex(unit)))
    return found | in_gap


def _usual_end(tail: Tail, units: pd.Index | None = None) -> np.datetime64:
    """Where the middle one of these units ends, since a few clocks may be wrong."""
    ends = np.sort(tail.before()[slice(None) if units is None else tail.units.isin(units)])
    return ends[(len(ends) - 1) // 2]


def _closing(tail: Tail, changed: pd.Series, memory: Memory) -> np.datetime64:
    """It counts the steps that have rows, so that one input with a wrong date closes nothing."""
    if changed.empty or not tail.units.isin(changed.index).any():
        return NEVER
    step, count = memory.step.to_timedelta64(), max(int(LATE / memory.step), LATE_STEPS) + 1
    times = pd.unique(tail.time.view(np.int64)).view(tail.time.dtype)
    times = np.sort(times[times <= _usual_end(tail, changed.index)])
    firsts = times[np.unique((times - np.datetime64(0, "us")) // step, return_index=True)[1]]
    return firsts[-count] if len(firsts) >= count else NEVER


def _told(rows: pd.DataFrame, revised: int, memory: Memory, end: np.datetime64) -> str:
    if rows.empty:
        return f"There is nothing new. Most records end at {_WHEN.format(pd.Timestamp(end))}."
    told = f"New rows: {len(rows) - revised:,}. Rows that replace earlier ones: {revised:,}."
    if "alarm" not in rows:
        return told
    ringing = rows[memory.key[0]][rows["alarm"].fillna(False)].unique()
    return f"{told} Alarms among them: {some_of(ringing, MOST_NAMED) or 'none'}."


def _remarks(
    late: pd.Series, corrected: pd.Series, respelt: dict[str, str], closed: np.datetime64
) -> list[str]:
    told = []
    if len(late):
        told.append(
            f"Rows before {_WHEN.format(pd.Timestamp(closed))} can no longer be added or changed, "
            f"so {len(late):,} are not used ({some_of(late.unique())}). If they are new, score the "
            "whole record again with a new state."
        )
    if len(corrected):
        told.append(
            f"{len(corrected):,} rows replace earlier readings of the same time "
            f"({some_of(corrected.unique())})."
        )
    if respelt:
        pairs = some_of(f"{new!r} as {old!r}" for new, old in respelt.items())
        told.append(f"Names that are read as they were spelt before: {pairs}.")
    return told

"""One call: from the state and new rows to the results, and the next state."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.incremental import as_before, given, wording
from replications.benchmark.incremental.memory import Memory
from replications.benchmark.incremental.tail import NEVER, Added, Tail, moments, usual
from replications.benchmark.prediction import Prediction, Predictor
from replications.common.article import Figure
from replications.common.data import Data, Tables
from replications.common.errors import UserError

LATE, LATE_STEPS = pd.Timedelta(days=3), 3
"""How late a row may come: the longer of the two, not counting time in which no unit has rows."""
WATCHED = pd.Timedelta(days=30)
"""How much longer a unit without rows is named, and how long a few units wait for the rest."""
_FAR = pd.Timedelta(days=21)
_SPARE = 0.02  # of the rows, which a state may keep beyond its need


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
    waited: int = 0
    """The steps by which a few units have gone on alone, since `closed` last moved."""


class Call(NamedTuple):
    state: State
    """The one that was given, if nothing has changed."""
    found: Prediction
    """With the rows that are new or revised, and nothing to draw, which would take seconds."""
    is_repeat: bool
    remarks: list[str]
    """On input rows that were not simply added."""


def advance[M](
    state: State,
    predictor: Predictor[M],
    model: M,
    new: Data,
    ahead: Callable[[State], None] = lambda _: None,
) -> Call:
    """If the state changes, `ahead` gets all of it but its results, before the model is applied."""
    assert predictor.memory
    memory, keys = predictor.memory(model), {s.name: list(s.key) for s in predictor.input}
    tables = memory.used(new) if memory.used else new.tables
    tables, respelt = as_before.spelt(tables, state.tail, state.lists, memory.key[0])
    (unit, time), rows, digest = keys[memory.table], tables[memory.table], _checksum(tables)
    rows = rows[[unit, time, *rows.columns.drop([unit, time])]]
    tail, is_late = state.tail or Tail.of(rows[:0]), moments(rows[time]) < state.closed
    added = tail.add(as_before.on_the_clock(rows[~is_late], tail, new), memory.visits)
    if not len(tail := added.tail):
        raise UserError(f"{new.file(memory.table)} has no row, and nor has the state so far.")
    lists, relisted = _lists(state.lists, tables, keys, memory)
    changed = added.changed
    if state.tail and len(relisted := relisted.intersection(tail.units)):
        # New facts count for a unit's rows as far back as a late row could.
        opened = pd.Series(np.fmax(state.closed, tail.time.min()), relisted)
        changed = pd.concat([changed, opened]).groupby(level=0).min()

    unused = _never_given(rows[is_late], state, memory)
    remarks = wording.remarks(unused, state.closed, added.corrected, respelt)
    if not (is_idle := changed.empty and lists is state.lists):
        following, oldest, dropped = _following(state, added, lists, digest, memory)
        remarks += dropped
        ahead(following)

    first = changed.min().to_datetime64() if len(changed) else tail.time.max()
    part, its_lists, sure = _needed(tail, lists, first, memory)
    files = {name: f"{new.file(name)}, after the rows in the state" for name in keys}
    readings = part.table if memory.used else part.rows
    recent = replace(new, tables={memory.table: readings, **its_lists}, files=files)
    found = predictor.apply(model, replace(recent, changed=changed))
    results = found.rows
    if state.tail:
        results = results[_can_have_changed(results, tail, changed, sure, memory)]
    record, is_news, is_revised = given.compare(state.given, results, memory)
    results = results[is_news].reset_index(drop=True)

    if is_idle and digest == state.last_input:
        told = wording.repeated(state.last_rows)
        return Call(state, _telling(found, state.last_rows, told), True, [])
    told = wording.results(results, is_revised.sum(), unit, usual(tail.before()))
    if not is_idle:
        state = replace(following, given=given.since(record, oldest), last_rows=results)
    return Call(state, _telling(found, results, told), False, remarks)


def _telling(found: Prediction, rows: pd.DataFrame, count: str) -> Prediction:
    errors = [item for item in found.errors if not isinstance(item, Figure)]
    return found._replace(rows=rows, summary=[count, *found.summary[1:]], errors=errors, panels={})


def _never_given(late: pd.DataFrame, state: State, memory: Memory) -> pd.Series:
    """The unit of each late row that is no repeat, since many exports overlap by weeks.

    What is too old to be compared counts as a repeat if its unit's other late rows have one.
    """
    if late.empty or not state.tail:
        return late.iloc[:, 0]
    *_, rows, is_fresh = state.tail.add(late, memory.visits)
    is_forgotten = rows.time < state.closed - (memory.needs + memory.revises).to_timedelta64()
    repeats = np.isin(rows.unit, rows.unit[~is_fresh])
    return pd.Series(rows.units[rows.unit[is_fresh & ~(is_forgotten & repeats)]])


def _without_misdated(tail: Tail, ends: np.ndarray, memory: Memory) -> tuple[Tail, pd.Index]:
    """Once a unit goes on in the present, a row of its far future must not stay its latest."""
    far = usual(ends) + max(_FAR, LATE_STEPS * memory.step).to_timedelta64()
    if not (units := (ends < far) & (tail.before() > far)).any():
        return tail, tail.units[units]
    return tail[~(units[tail.unit] & (tail.time > far))], tail.units[units]


def _following(
    state: State, added: Added, lists: Tables, digest: str, memory: Memory
) -> tuple[State, np.datetime64, list[str]]:
    """The rows that later calls can need, the oldest result they can change, and what is gone."""
    tail, told, (now, waited) = added.tail, [], _present(state, added, memory)
    closed = np.fmax(state.closed, _closing(tail, now, memory))
    if closed > state.closed:
        tail, misdated = _without_misdated(tail, added.ends, memory)
        told, waited = wording.misdated(misdated), 0
    watched = max(WATCHED, memory.needs + memory.revises).to_timedelta64()
    if len(gone := tail.units[tail.before() < closed - watched]):
        # Their stays have ended, but their facts hold if they come back.
        stays = {n: t[~t[memory.key[0]].isin(gone)] for n, t in lists.items() if memory.starts in t}
        tail, lists = tail.without(gone), lists | stays
    tail, lists, sure = _needed(tail, lists, closed, memory, _SPARE)
    following = State(tail, lists, closed=closed, last_input=digest, waited=waited)
    return following, sure, [*told, *wording.gone(gone)]


def _checksum(tables: Tables) -> str:
    """Whatever the order of the rows."""
    rows = (pd.util.hash_pandas_object(tables[name], index=False) for name in sorted(tables))
    return hashlib.sha256(b"".join(np.sort(own).tobytes() for own in rows)).hexdigest()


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


def _needed(
    tail: Tail, lists: Tables, first: np.datetime64, memory: Memory, spare: float = 0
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
    return tail.since(kept, spare), lists, sure


def _can_have_changed(
    results: pd.DataFrame, tail: Tail, changed: pd.Series, sure: np.datetime64, memory: Memory
) -> np.ndarray:
    """Earlier results may lack a part of their past, and were given when they had it."""
    dates = moments(results[memory.dated])
    if (found := (dates >= sure) & (len(changed) > 0)).all():
        return found
    firsts = moments(changed.reindex(tail.units))
    gap_begins = pd.Series(tail.before(firsts), tail.units)[changed.index]
    gap_begins, unit = gap_begins - int(memory.waits) * memory.step, results[memory.key[0]]
    in_gap = unit.isin(changed.index).to_numpy() & ~(dates <= moments(gap_begins.reindex(unit)))
    return found | in_gap


def _present(state: State, added: Added, memory: Memory) -> tuple[np.datetime64, int]:
    """How far most units have come, and the steps for which the others have waited for them.

    A few that go on alone may have a wrong clock. Only after long have the rest surely left.
    """
    ends, own = added.tail.before(), usual(added.ends)
    most = usual(ends[~(ends < state.closed)])
    if not (state.tail and most < own):
        return own, state.waited
    waited = state.waited + len(_steps(added.tail, memory)) - len(_steps(state.tail, memory))
    return own if waited > max(WATCHED / memory.step, LATE_STEPS) else most, waited


def _closing(tail: Tail, now: np.datetime64, memory: Memory) -> np.datetime64:
    """It counts the steps that have rows, so that one input with a wrong date closes nothing."""
    firsts, count = _steps(tail, memory), max(int(LATE / memory.step), LATE_STEPS) + 1
    firsts = firsts[firsts <= now]
    return firsts[-count] if len(firsts) >= count else NEVER


def _steps(tail: Tail, memory: Memory) -> np.ndarray:
    """The time of the first row in each step that has one."""
    times = np.sort(pd.unique(tail.time.view(np.int64)).view(tail.time.dtype))
    numbers = (times - np.datetime64(0, "us")) // memory.step.to_timedelta64()
    return times[np.unique(numbers, return_index=True)[1]]

"""The tables of a series, and what training data and settings settle about their form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.tasks import columns
from replications.benchmark.tasks.columns import Coding
from replications.benchmark.tasks.settings import SeriesSettings
from replications.benchmark.tasks.spans import Span, own_step
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.intervals import MIN_UNITS
from replications.common.report.words import listed, some_of
from replications.common.tables import parsing, periods
from replications.common.tables.schema import Column, Schema

UNIT = Column("unit", parsing.text)
TIME = Column("time", periods.any_time)
GROUP = Column("group", parsing.text, required=False, blanks=True)
SERIES = Schema("series", (UNIT, TIME, GROUP), ("unit", "time"), 2, others=True, visits=True)
UNITS = Schema("units", (UNIT, GROUP), ("unit",), required=False, others=True)

SHORTEST, LONGEST = Span(60), Span(months=3)
MAX_SENSORS = 200


class Pauses(NamedTuple):
    """What is usual between the visits of the training data, in seconds."""

    of_one: float
    of_all: float
    """The longest without a visit of one unit, and of any."""
    daily: bool
    """False where days without a row are usual, as weekends may be."""
    dated: bool
    """Whether visits have dates alone."""
    longest: float = np.inf
    """A longer pause ends a unit's record."""

    @property
    def at_the_end(self) -> float:
        """For how long after its last visit a log may be taken to have run."""
        return min(self.of_all + 43_200 * self.dated, self.longest)


class Layout(NamedTuple):
    """New data are laid out as the training data were. It holds none of their rows."""

    step: Span
    sensors: tuple[str, ...]
    summed: tuple[str, ...]
    sparse: tuple[str, ...]
    """Sensors that are read less often than the rows come, such as milk yield in hourly rows."""
    group: str | None
    """The column of the groups, in either table."""
    facts: Coding
    notes: tuple[str, ...]
    pauses: Pauses | None = None
    """Once visits have been laid out."""

    def needs(self, history: int) -> list[str]:
        """What new data must hold, in sentences."""
        summed = f" It adds up {listed(self.summed)} within a step." if self.summed else ""
        return [
            f"The model reads {listed(self.sensors)} at a step of {self.step}, and looks back over "
            f"{self.step * history}.{summed}",
            *([f"Fixed facts in units: {listed(self.facts.levels)}."] if self.facts.levels else []),
        ]


class Ordered(NamedTuple):
    """The rows of `series` by unit and time."""

    order: np.ndarray
    units: np.ndarray
    unit: np.ndarray
    time: np.ndarray


def ordered(table: pd.DataFrame) -> Ordered:
    unit, units = _numbered(table["unit"])
    time = table["time"].to_numpy("datetime64[us]")
    order = np.arange(len(unit))
    changes = np.diff(unit)
    if ((changes < 0) | ((changes == 0) & (time[1:] < time[:-1]))).any():
        order = np.lexsort((time, unit))
        unit, time = unit[order], time[order]
    return Ordered(order, np.asarray(units, dtype=object), unit.astype(np.int32), time)


def _numbered(names: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """A state's names are numbered already, and nearly always each has rows."""
    if isinstance(names.dtype, pd.CategoricalDtype):
        codes, units = names.array.codes, names.dtype.categories
        if np.array_equal(
            np.r_[codes[:1], codes[1:][codes[1:] != codes[:-1]]], np.arange(len(units))
        ):
            return codes, units
    return names.factorize(sort=True)


def layout(data: Data, settings: SeriesSettings, also: Sequence[str] = ()) -> Layout:
    """`also` are kept whatever `task.sensors` says, such as a forecast's target."""
    table, file = data.tables["series"], data.file("series")
    rows, group = ordered(table), _group(data, settings.group)
    step, notes = _step(rows, settings.step, file), list[str]()
    summed = [columns.named("sum", name, table, file) for name in settings.sum or ()]
    if settings.sensors:
        sensors = [columns.named("sensors", name, table, file) for name in settings.sensors]
    else:
        sensors, left_out = _measurements(table, rows, group, summed, file)
        notes += [
            f"Not used as {'sensors' if len(names) > 1 else 'a sensor'}: {some_of(names)} ({why}). "
            "To use one all the same, name it in task.sensors."
            for why, found in left_out.items()
            if (names := [name for name in found if name not in also])
        ]
    if not (sensors := list(dict.fromkeys([*also, *sensors]))):
        raise UserError(" ".join([f"{file} has no column of measurements.", *notes]))
    if len(sensors) > MAX_SENSORS:
        raise UserError(
            f"{file} has {len(sensors)} sensors, and the limit is {MAX_SENSORS}. Choose some with "
            "task.sensors=[a,b]."
        )
    units = data.tables.get("units", pd.DataFrame())
    offered = [name for name in units if name not in ("unit", "group", group)]
    numbered = [n for n in columns.numeric(units[offered], ()) if columns.NAMES.fullmatch(n)]
    facts = Coding.of(units, [name for name in offered if name not in numbered])
    if facts.levels:
        notes.append(f"Fixed facts that the methods may use: {listed(facts.levels)}.")
    if unused := [name for name in offered if name not in facts.levels]:
        notes.append(f"Not used as facts, being names or the same for all: {some_of(unused)}.")
    kept = tuple(name for name in summed if name in sensors)
    sparse = tuple(n for n in sensors if _is_sparse(table[n].notna().to_numpy()[rows.order]))
    return Layout(step, tuple(sensors), kept, sparse, group, facts, tuple(notes))


def _is_sparse(read: np.ndarray) -> bool:
    return bool((read[1:] & read[:-1]).sum() < 0.2 * read.sum())


def _step(rows: Ordered, asked: Span | None, file: str) -> Span:
    own = own_step(rows.time, rows.unit)
    if not (step := asked or own):
        raise UserError(
            f"{file}: the rows do not come at one regular interval. If they are visits or "
            "milkings, or if the loggers differ, say which step to bring them to, as in "
            "task.step=1d. Values are then averaged; name those to add up, as in task.sum=[intake]."
        )
    if not asked and step.hours < SHORTEST.hours:
        return SHORTEST
    if not SHORTEST.hours <= step.hours <= LONGEST.hours:
        raise UserError(f"The step is {step}, and it must be from a minute to a quarter.")
    if own and step.hours < 0.9 * own.hours:
        raise UserError(f"task.step is {step}, but the rows of {file} are {own} apart.")
    if step.hours < 24 and not own and (rows.time == rows.time.astype("datetime64[D]")).all():
        raise UserError(
            f"task.step is {step}, but {file} has dates without a time of day. If another column "
            "holds that, name it with data.columns.time=NAME"
        )
    return step


def _group(data: Data, name: str | None) -> str | None:
    tables = [data.tables[table] for table in ("series", "units") if table in data.tables]
    found = next(filter(None, (columns.find(name or "group", table) for table in tables)), None)
    if name and not found:
        columns.named("group", name, tables[0], data.file("series"))
    return found


def _measurements(
    table: pd.DataFrame, rows: Ordered, group: str | None, summed: Sequence[str], file: str
) -> tuple[list[str], dict[str, list[str]]]:
    """The numeric columns, but for those that would tell a method whose row it is, or how late."""
    sensors, left_out = list[str](), dict[str, list[str]]()
    offered = [name for name in table if name not in ("unit", "time", "group", group)]
    measured = columns.numeric(table[offered], ())
    for name in offered:
        why = "words or empty cells"
        if name in measured:
            why = _no_measurement(columns.numbers(table, name, file)[rows.order], rows)
        (left_out.setdefault(why, []) if why and name not in summed else sensors).append(name)
    return sensors, left_out


def _no_measurement(values: np.ndarray, rows: Ordered) -> str:
    read = ~np.isnan(values)
    within = np.diff(rows.unit[read]) == 0
    changes, whose = np.diff(values[read])[within], rows.unit[read][1:][within]
    if not (moved := changes[changes != 0]).size:
        return "the same in all of a unit's rows"
    pauses = np.diff(rows.time[read])[within] / np.timedelta64(1, "s")
    if len(moved) > 10 and (_counts(moved) or _keeps_time(changes, pauses, whose)):
        return "a count of time or rows, which can give the answer away"
    return ""


def _counts(moved: np.ndarray) -> bool:
    """Nearly every change is in one direction and of one size."""
    size = np.median(moved)
    counted = np.isclose(moved / size, np.rint(moved / size).clip(1)) if size else moved == 0
    return bool(counted.mean() > 0.9 and np.isclose(moved, size).mean() > 0.6)


def _keeps_time(changes: np.ndarray, pauses: np.ndarray, unit: np.ndarray) -> bool:
    """It runs one way, and unlike growth at one pace in all units, as do days with decimals."""
    onward = changes * np.sign(np.sign(changes).sum())
    if (onward > 0).sum() <= 0.9 * np.count_nonzero(changes):
        return False
    gained, waited = (np.bincount(unit, part * (onward >= 0)) for part in (onward, pauses))
    paces = gained[waited > 0] / waited[waited > 0]
    return len(paces) >= MIN_UNITS and bool(
        np.isclose(paces, np.median(paces), 0.01, 0).mean() > 0.8
    )

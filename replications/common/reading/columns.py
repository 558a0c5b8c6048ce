"""From one sheet to the checked values of a schema's columns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from replications.common.errors import UserError
from replications.common.reading import clocks, faults, headers, repeats, units
from replications.common.reading.sheets import Row, Sheet
from replications.common.reading.threads import side_by_side
from replications.common.tables import parsing, periods
from replications.common.tables.cells import (
    NO_VALUE,
    Ambiguous,
    DateOrder,
    Dialect,
    Unreadable,
    once_each,
)
from replications.common.tables.coded import as_text, as_times, has_times, holding, is_coded
from replications.common.tables.dates import NOT_A_DATE
from replications.common.tables.schema import (
    ERROR_VALUES,
    TIMED,
    Column,
    Schema,
    cell_problem,
    extremes,
    refuse,
    table_problems,
)

_UNIT = re.compile(
    r"[(\[]\D.*[)\]]|\D*(?:[°º%/]|yy|dd|hh|deg|celsius|fahrenheit|count|lit[er]{2}|watt)\D*"
    r"|m/s\^?2|[cfghlnsw]|kg|mg|min|no\.?|hours?|date|time",
    re.IGNORECASE,
)
_MOST_COMPLAINTS = 4  # about one column
_ANY_MOMENT = (parsing.moment, periods.any_time)
_TIMES_REPEAT_FROM = 100_000  # rows, which are then those of several animals
# These give the same for the distinct texts as for all rows. Others may count or look beside.
_BY_TEXT_ALONE = (
    *(parsing.text, parsing.number, parsing.number_or_text, parsing.yes_no),
    *(parsing.date, parsing.moment, parsing.day_or_moment, periods.any_time),
)


@dataclass(frozen=True)
class Options:
    """What the user says of the files."""

    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    zone: tzinfo | None = None
    """Of times that state no offset."""
    encoding: str | None = None
    export_keys: Mapping[str, Any] = field(default_factory=dict)
    """The keys under `data`, for an export that has some of its own."""
    forgiving: bool = False
    """Whether one sensor's faults become missing readings, as in `predict`'s input."""
    steady_days: frozenset[np.datetime64] = frozenset()
    """Those on which the table's rows show that clocks did not change."""


class Tally(dict[str, int]):
    """How often each thing was done to a table's rows or cells."""

    def __init__(self) -> None:
        self.faults = faults.Faults()
        self.times: list[clocks.Times] = []
        self.clocks_changed = False

    def extend(self, other: Tally) -> None:
        for what, number in other.items():
            self.count(what, number)
        self.faults.extend(other.faults)

    def count(self, what: str, number: int | np.integer) -> None:
        if number:
            self[what] = self.get(what, 0) + int(number)


def read_columns(
    sheet: Sheet,
    header: Row,
    schema: Schema,
    options: Options,
    tally: Tally,
    *,
    logger: bool = False,
    standard: bool = False,
) -> pd.DataFrame:
    """Values by row number. All the sheet's problems are raised at once.

    A `logger`'s file is one unbroken record, and may have remarks to the right of its columns.
    Only there and in a `standard` table is an empty cell a missing reading, and a fault forgiven.
    """
    forgiving = options.forgiving and schema.has_readings and (logger or standard)
    found, problems = headers.positions(header, schema, options.columns, sheet.label)
    if not found and (problems or not schema.others):
        refuse(problems)
    columns = [column for column in schema.columns if column.name in found]
    dates = [column.name for column in columns if column.name in schema.moments]
    besides = {c.name: _beside(header, c, found, options) for c in columns}
    taken = {*found.values(), *(place for place in besides.values() if place is not None)}
    others = headers.other_columns(header, taken, sheet.label) if schema.others else {}
    # A column with one of our names is not ours, if the user has named another for it.
    others = {f"{name} (in the file)" if name in found else name: at for name, at in others.items()}
    found, taken = found | others, taken | set(others.values())
    if not found:
        raise UserError(f"{sheet.label} holds no table.")
    times = [found[column.name] for column in columns if column.parse in _ANY_MOMENT]
    cells = _rows_of_values(sheet, header, taken, times, tally)
    for name, place in others.items():
        is_reading = forgiving and parsing.mostly_numbers(cells[place])
        parse = parsing.number if is_reading else parsing.number_or_text
        columns.append(Column(name, parse, required=False, blanks=True, known=False))
    beyond = None if logger else cells.get(len(header.cells))
    if beyond is not None and len(spilled := beyond.dropna().index):
        problems.append(
            f"{sheet.label}, row {spilled[0]}: more cells than the header has. "
            f"Put quotes round any value that holds {header.separator!r}."
        )
        cells = cells.drop(spilled)
    names = {name: header.cells[position] for name, position in found.items()}
    if _starts_with_units(cells, [found[c.name] for c in columns if c.parse is not parsing.text]):
        stated = _row(cells, 0)
        names = {
            name: f"{names[name]} ({stated.get(position, '')})" for name, position in found.items()
        }
        cells = cells.iloc[1:]
        tally.count("rows of units read as part of the header", 1)

    rows, unread = cells.index, {}

    def checked(name: str, values: pd.Series, complaints: list[Unreadable]) -> pd.Series:
        problems.extend(
            cell_problem(sheet.label, names[name], bad.cells, bad.complaint) for bad in complaints
        )
        unread[name] = rows[:0] if values.index.equals(rows) else rows.difference(values.index)
        return values

    texts = {place: cells[place] for place in taken}
    del cells
    beside = {name: as_text(texts[place]) for name, place in besides.items() if place is not None}

    def parsed(column: Column) -> tuple[pd.Series, list[Unreadable], Tally]:
        name, own = column.name, Tally()
        dialect = Dialect(
            header.separator, options.date_order, names[name], logger, beside.get(name)
        )
        # Text is let go once it is parsed, since it may take more memory than the values.
        return *_values(texts.pop(found[name]), column, dialect, own), own

    read, readable, forgiven = {}, [], list[tuple[str, Unreadable]]()
    results = side_by_side(parsed, columns, len(rows))
    for column, (values, complaints, own) in zip(columns, results, strict=True):
        tally.extend(own)
        if forgiving and _are_a_sensors(complaints, column, len(rows) - len(values)):
            forgiven += [(column.name, bad) for bad in complaints]
            values, complaints = values.reindex(rows), []
        read[column.name] = checked(column.name, values, complaints)
        readable += [] if complaints else [column.name]
    table = pd.DataFrame(read, rows, copy=False)
    del read
    if forgiving:
        whose = faults.units_of(table, schema, sheet.name * logger)
        tally.faults.rows.update(faults.by_unit(whose))
        for name, bad in forgiven:
            text = bad.cells.rename(name)
            tally.faults.add(sheet.label, names[name], text, bad.complaint, whose[text.index])
            table = table.drop(text.index, errors="ignore") if name in dates else table
        for column in (column for column in schema.readings if column.name in readable):
            table[column.name] = faults.without_impossible(
                table[column.name], column, whose[table.index], sheet.label, tally.faults
            )

    zones = {name: _zone(names[name], options) for name in dates if name in readable}
    zones = {name: zone for name, zone in zones.items() if not table[name].dt.tz}
    key = schema.key or (tuple(dates) if logger else ())
    unique = False
    if (key or schema.usual_key) and not problems:
        copies, conflicts = repeats.compare(table, key, schema.visits)
        unique = not (copies | conflicts).any()
        table = _without(table, repeats.sure_copies(table, copies, key, zones), tally)
    for name, zone in zones.items():
        owners = schema.key or ("unit",)  # a task's events have no key
        animals = [table[other] for other in owners if other in table and other != name]
        rows = table.index
        table[name] = checked(name, *_placed_in_time(table[name], animals, zone, options, tally))
    if not problems:  # the only unread rows are then those of an hour that came twice
        for lost in filter(len, unread.values()):
            table = table.drop(lost)
        if key and zones and not unique:
            table = _without(table, repeats.compare(table, key, schema.visits)[0], tally)
        if forgiving and key and not unique and not schema.visits:
            table = faults.without_clashes(
                table, key, whose[table.index], sheet.label, tally.faults
            )
    optional = (c.name for c in columns if c.known and not c.required)
    if empty := [name for name in optional if table[name].isna().all()]:
        table = table.drop(columns=empty)
    unchecked = replace(schema, key=()) if unique else schema
    refuse([*problems, *table_problems(table, unchecked, sheet.label, unread)])
    return table


def _are_a_sensors(complaints: list[Unreadable], column: Column, unread: int) -> bool:
    """Whether these cells can be left out, and cast no doubt on how the others were read."""
    return unread == sum(len(bad.cells) for bad in complaints) and all(
        not isinstance(bad, Ambiguous)
        if column.blanks and column.parse is not parsing.text
        else column.parse in _ANY_MOMENT and bad.complaint == NOT_A_DATE
        for bad in complaints
    )


def _beside(header: Row, column: Column, found: Mapping[str, int], options: Options) -> int | None:
    """The place of the dates for a column of times, or of the years for one of quarters."""
    timed = column.parse in TIMED
    for name in filter(
        None, [column.name.replace("time", "date"), "date"] if timed else [column.beside]
    ):
        there = headers.places(header, options.columns.get(name, name)) or headers.places(
            header, name
        )
        if len(there := [place for place in there if place not in found.values()]) == 1:
            return there[0]
    return None


def _rows_of_values(
    sheet: Sheet, header: Row, taken: set[int], times: list[int], tally: Tally
) -> pd.DataFrame:
    cells = sheet.cells(header, taken, times)
    if len(cells):
        tally.count("empty rows skipped", cells.index[-1] - header.number - len(cells))
    is_remark = _in_all(cells[place].array.isna() for place in taken)
    is_header = _in_all(holding(cells[place], header.cells[place]) for place in taken)
    tally.count("rows of remarks skipped", np.count_nonzero(is_remark))
    tally.count("repeats of the header skipped", np.count_nonzero(is_header))
    return cells[~skipped] if (skipped := is_remark | is_header).any() else cells


def _in_all(columns: Iterator[np.ndarray]) -> np.ndarray:
    """The first column mostly rules out every row."""
    rows = next(columns)
    while rows.any() and (column := next(columns, None)) is not None:
        rows = rows & column
    return rows


def _clock_only(text: pd.Series) -> bool:
    return bool(
        as_text(text.iloc[:1000]).dropna().str.match(r"\d{1,2}(?::\d\d|\.\d\d$)|0[.,]\d+$").any()
    )


def _row(cells: pd.DataFrame, place: int) -> dict[int, str]:
    """Its filled cells."""
    row = {position: column.array[place] for position, column in cells.items()}
    return {position: str(cell) for position, cell in row.items() if not pd.isna(cell)}


def _starts_with_units(cells: pd.DataFrame, measured: list[int]) -> bool:
    """Dashes, or units and nothing else in the columns where the next row has figures."""
    if len(cells) < 2:
        return False
    first, second = _row(cells, 0), _row(cells, 1)
    words = (first[p] for p in measured if p in first and re.search("[0-9]", second.get(p, "")))
    are_units = [bool(_UNIT.fullmatch(word)) for word in words if word.lower() not in NO_VALUE]
    return bool(are_units and all(are_units)) or set(first.values()) <= {"-"}


def _values(
    text: pd.Series, column: Column, dialect: Dialect, tally: Tally
) -> tuple[pd.Series, list[Unreadable]]:
    if has_times(text):
        return as_times(text), []
    days = dialect.beside
    if days is not None and (column.beside or not _clock_only(text)):
        days = None
    if days is not None or column.unit in ("h", "%") or column.parse not in _BY_TEXT_ALONE:
        text = as_text(text)
    if days is not None or column.unit == "h":
        try:
            times = units.day_fractions(text)
        except Unreadable as bad:
            return pd.Series(dtype=float), [bad]
        tally.count(f"values of {column.name} converted from fractions of a day", len(times))
        text = text.mask(text.index.isin(times.index), times) if len(times) else text
    if days is not None:
        text = days.str.replace(r"[ T]00:00(:00(\.0+)?)?$", "", regex=True) + " " + text
    if column.unit == "%":
        text = text.str.removesuffix("%").str.strip()
    values, complaints = _parse(text, column, dialect._replace(whole=column.whole))
    if pd.api.types.is_float_dtype(values):
        values = _in_our_unit(values, column, dialect, tally)
    return values, complaints


def _parse(text: pd.Series, column: Column, dialect: Dialect) -> tuple[pd.Series, list[Unreadable]]:
    """The values of the cells that can be read, and the complaints about the others."""

    def parse(cells: pd.Series) -> pd.Series:
        return column.parse(cells, dialect)

    once = is_coded(text) or (column.parse in _ANY_MOMENT and len(text) > _TIMES_REPEAT_FROM)
    complaints: list[Unreadable] = []
    while len(complaints) < _MOST_COMPLAINTS:
        try:
            return (once_each(text, parse) if once else parse(text)), complaints
        except Unreadable as bad:
            complaints.append(bad)
            text = text.drop(bad.cells.index)
    return pd.Series(dtype=float), complaints


def _zone(header: str, options: Options) -> tzinfo | None:
    stated = headers.stated_zone(header)
    return clocks.zone_named(stated) if stated else options.zone


def _without(table: pd.DataFrame, copies: np.ndarray, tally: Tally) -> pd.DataFrame:
    tally.count(repeats.DROPPED, copies.sum())
    return table[~copies] if copies.any() else table


def _placed_in_time(
    times: pd.Series, animals: list[pd.Series], zone: tzinfo | None, options: Options, tally: Tally
) -> tuple[pd.Series, list[Unreadable]]:
    try:
        if not zone:
            tally.times.append((times, animals))
            clocks.require_steady(times, animals, options.steady_days)
            return times, []
        placed = clocks.in_zone(times, zone, animals)
    except Unreadable as bad:
        tally.clocks_changed = True
        return times.drop(bad.cells.index), [bad]
    lost = placed.isna() & times.notna()
    tally.count("unsorted rows left out, in the hour that the clocks repeated", lost.sum())
    return placed[~lost] if lost.any() else placed, []


def _in_our_unit(values: pd.Series, column: Column, dialect: Dialect, tally: Tally) -> pd.Series:
    if column.blanks and _may_hold_error_values(values):
        impossible = [value for value in ERROR_VALUES if not column.low <= value <= column.high]
        impossible = impossible if column.known else _far_out(values)
        if impossible and (failed := values.isin(impossible)).any():
            what = f"logger error values in {column.name}, such as {values[failed].iloc[0]:g},"
            tally.count(f"{what} treated as missing", failed.sum())
            values = values.mask(failed)
    values, before = units.converted(values, column.unit, dialect.header)
    tally.count(f"values of {column.name} converted from {before}", values.count() if before else 0)
    return values


def _may_hold_error_values(values: pd.Series) -> bool:
    lowest, highest = extremes(values)
    return any(lowest <= code <= highest for code in ERROR_VALUES)


def _far_out(values: pd.Series) -> list[float]:
    """Where nothing says what is possible: the error values that no other reading comes near."""
    others = values[~values.isin(ERROR_VALUES)]
    lowest, highest = min(2 * others.min(), 0), max(2 * others.max(), 0)
    return [code for code in ERROR_VALUES if not lowest < code < highest]

"""Reads a user's files into a study's standard tables, and counts what was done to them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

import numpy as np
import pandas as pd

from replications.common.data import Tables, checksum
from replications.common.errors import UserError
from replications.common.reading import (
    clocks,
    faults,
    frames,
    headers,
    identifiers,
    locating,
    repeats,
)
from replications.common.reading.columns import Options, Tally
from replications.common.reading.exports import Export
from replications.common.reading.locating import Source
from replications.common.reading.parts import LeftOut, damaged, read_parts
from replications.common.reading.sheets import Row
from replications.common.report.words import some_of
from replications.common.tables.cells import DateOrder
from replications.common.tables.schema import Schema, duplicate_problems, refuse, table_problems

_MOST_NAMES = 10


@dataclass
class Reading:
    """The tables that could be read, and the problems of the others."""

    tables: Tables = field(default_factory=dict)
    sources: dict[str, list[Source]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    clock: tzinfo | None = None
    """The UTC offset of all times, if it is known."""
    zone: tzinfo | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """In a few lines: what was forgiven."""
    lost: list[str] = field(default_factory=list)
    """The animals of which nothing could be read."""
    checksums: dict[str, str] = field(default_factory=dict)
    """By file name."""

    @property
    def paths(self) -> list[Path]:
        sheets = (source.sheet for found in self.sources.values() for source in found)
        return list(dict.fromkeys(s.path for s in sheets if not isinstance(s, frames.FrameSheet)))

    def label(self, table: str) -> str:
        first, *others = self.sources[table]
        if others and not first.export:
            return f"{first.sheet.path}{_tabs(self.sources[table])} (rows numbered through them)"
        return str(first.sheet.path.parent) if others else first.sheet.label

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.problems.append(str(error))


def read(
    path: Path | frames.Frames,
    schemas: Sequence[Schema],
    options: Options,
    exports: Sequence[Export] = (),
    key: str = "data.path",
    clock: tzinfo | None = None,
) -> Reading:
    """`path` is a folder, a workbook, or the file of the only table; or else data frames.

    Times with offsets go on `clock` if it is given, and otherwise on that of the earliest.
    """
    reading = Reading(clock=clock, zone=options.zone, headers=options.columns)
    names = [schema.name for schema in schemas]
    if not isinstance(path, Path):
        return _read_frames(reading, path, schemas, options, key.removesuffix(".path"))
    locating.check_path(key, path, schemas)
    schemas = [s for s in schemas if s.required or locating.holds(path, s, options)]
    unopened = {}
    for schema in schemas:
        with reading.collecting():
            found = locating.sources(path, schema, names, options, exports)
            reading.sources[schema.name] = found
            named = found[0].sheet.path.stem.lower() == schema.name
            if options.forgiving and found[0].export and path.is_dir() and not named:
                files = locating.export_files(path, schema, names)
                unopened[schema.name] = dict(damaged(files, found, options.encoding))
    with ThreadPoolExecutor(1) as meanwhile:
        checksums = {file.name: meanwhile.submit(checksum, file) for file in reading.paths}
        _fill(reading, schemas, options, unopened)
    reading.checksums = {name: found.result() for name, found in checksums.items()}
    if len(reading.sources) == len(schemas):
        reading.notes += _not_read(path, reading)
    return reading


def _read_frames(
    reading: Reading, given: frames.Frames, schemas: Sequence[Schema], options: Options, key: str
) -> Reading:
    sheets = frames.sheets(given, schemas, key)
    reading.sources = {name: [Source(sheet, sheet.top[0])] for name, sheet in sheets.items()}
    _fill(reading, [schema for schema in schemas if schema.name in sheets], options, {})
    if isinstance(given, Mapping) and (others := [n for n in given if n not in sheets]):
        reading.notes.append(f"Other data frames, not read: {listed(others)}.")
    return reading


def _not_read(path: Path, reading: Reading) -> Iterator[str]:
    sheets = [source.sheet for found in reading.sources.values() for source in found]
    held = {(sheet.path.name, tab) for sheet in sheets for tab in sheet.siblings}
    if tabs := sorted(held - {(sheet.path.name, sheet.name) for sheet in sheets}):
        yield f"Other sheets, not read: {listed(f'{tab} of {file}' for file, tab in tabs)}."
    if path.is_dir():
        folders = {path, *(file.parent for file in reading.paths)}
        files = {file for folder in folders for file in locating.table_files(folder)}
        if others := sorted(files - set(reading.paths)):
            yield f"Other files, not read: {listed(f.name for f in others)}."


def read_tables(
    files: Mapping[str, Path],
    schemas: Sequence[Schema],
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> Tables:
    """Validated tables, indexed by row number. `columns` maps our names to the files' headers."""
    options, names = Options(columns or {}, date_order, encoding=encoding), list(files)
    reading = Reading(
        sources={s.name: locating.sources(files[s.name], s, names, options, ()) for s in schemas}
    )
    _fill(reading, schemas, options, {})
    refuse(problems_of([reading], options))
    return reading.tables


def problems_of(readings: Sequence[Reading], options: Options) -> list[str]:
    """All their problems, and every name in `data.columns` that none of the files has."""
    sources = [s for reading in readings for found in reading.sources.values() for s in found]
    problems = [problem for reading in readings for problem in reading.problems]
    cells = list(dict.fromkeys(cell for source in sources for cell in source.header.cells))
    for ours, theirs in options.columns.items():
        complaint = headers.missing(ours, theirs, cells)
        said = any(complaint.partition(". ")[0] in problem for problem in problems)
        if sources and not said and not headers.places(Row(0, "", cells), theirs):
            problems.append(f"{listed(source.sheet.label for source in sources)}: {complaint}")
    return problems


def listed(names: Iterable[str]) -> str:
    return some_of(names, _MOST_NAMES)


def _fill(
    reading: Reading,
    schemas: Sequence[Schema],
    options: Options,
    unopened: Mapping[str, Mapping[Path, str]],
) -> None:
    left_out: dict[str, list[LeftOut]] = {}
    parts: dict[str, list[tuple[str, pd.DataFrame]]] = {}
    tallies = {schema.name: Tally() for schema in schemas}
    for schema in schemas:
        if sources := reading.sources.get(schema.name):
            with reading.collecting():
                found = read_parts(sources, schema, options, unopened.get(schema.name, {}))
                reading.problems += found.problems
                if not found.problems:
                    tallies[schema.name], left_out[schema.name] = found.tally, found.left_out
                    label = reading.label(schema.name)
                    parts[schema.name] = [(own or label, rows) for own, rows in found.frames]
    whole = [schema for schema in schemas if schema.name in parts]
    counts = {name: sum(len(rows) for _, rows in found) for name, found in parts.items()}
    respelt = []
    with reading.collecting():
        moments = {schema.name: schema.moments for schema in schemas}
        times = [(f, rows[c]) for name in parts for f, rows in parts[name] for c in moments[name]]
        own = clocks.one_clock(times, options.zone)
        reading.clock = own and (reading.clock or own)
        for schema in whole:
            forgiving = options.forgiving and schema.has_readings
            _join(reading, schema, parts.pop(schema.name), tallies[schema.name], forgiving)
        respelt = _respell(reading, whole, tallies)
    counts |= {name: len(table) for name, table in reading.tables.items()}
    for schema in whole:
        sources = reading.sources[schema.name]
        reading.notes.append(_note(sources, counts[schema.name], tallies[schema.name]))
        _tell_faults(reading, schema, tallies[schema.name].faults, left_out[schema.name])
        own_headers = (source.header for source in sources if not source.export)
        said = (s for h in own_headers for s in headers.remarks(h, schema, options.columns))
        reading.notes += dict.fromkeys(said)
    reading.notes += respelt
    if reading.clock:
        reading.notes.append(f"All times are on one clock, {reading.clock}.")


def _tell_faults(
    reading: Reading, schema: Schema, found: faults.Faults, left_out: Sequence[LeftOut]
) -> None:
    reading.notes += [f"Treated as missing. {fault}" for fault in found.found]
    reading.notes += [f"Left out. {export.problem}" for export in left_out]
    if left_out:
        more = " The page has the others' causes." * (len(left_out) > 1)
        files = listed(export.file for export in left_out)
        reading.faults.append(f"Exports left out: {files}. {left_out[0].problem}{more}")
    reading.faults += found.summary()
    if schema.name in reading.tables and (found.found or left_out):
        units = faults.units_of(reading.tables[schema.name], schema).dropna().unique()
        present = set(map(identifiers.stem, units))
        exported = reading.sources[schema.name][0].export
        names = dict.fromkeys([one.animal for one in left_out] if exported else found.rows)
        reading.lost += [name for name in names if name and identifiers.stem(name) not in present]


def _join(
    reading: Reading,
    schema: Schema,
    parts: list[tuple[str, pd.DataFrame]],
    tally: Tally,
    forgiving: bool,
) -> None:
    for _, rows in parts:
        for name in schema.moments:
            if rows[name].dt.tz:
                rows[name] = rows[name].dt.tz_convert(reading.clock).dt.tz_localize(None)
    table, sources = pd.concat([rows for _, rows in parts]), reading.sources[schema.name]
    copies = repeats.copies_across(parts, table, schema, forgiving)
    tally.count(repeats.DROPPED, copies.sum())
    if sources[0].export:
        if table.empty:
            raise UserError(
                f"{reading.label(schema.name)}: too few rows. {_note(sources, 0, tally)}"
            )
        if all(rows.index[:1].isin([0]).all() for _, rows in parts):  # derived, not read
            table = table.set_axis(pd.RangeIndex(2, len(table) + 2))
    elif len(parts) > 1:
        ends = np.cumsum([0, *(max(rows.index, default=0) for _, rows in parts[:-1])])
        table.index += np.repeat(ends, [len(rows) for _, rows in parts])
    table, label = table[~copies] if copies.any() else table, reading.label(schema.name)
    if forgiving and schema.unique_key and len(parts) > 1:
        units = faults.units_of(table, schema)
        table = faults.without_clashes(table, schema.key, units, label, tally.faults)
        refuse(tally.faults.of_the_whole())
    if len(parts) > 1 and not sources[0].export:
        refuse(table_problems(table, schema, label))
    reading.tables[schema.name] = table


def _respell(
    reading: Reading, schemas: Sequence[Schema], tallies: Mapping[str, Tally]
) -> list[str]:
    """Gives each animal, pen or herd one name in all tables, and returns notes that say so."""
    notes, tables = [], reading.tables
    files = {name: reading.label(name) for name in tables}
    for column in dict.fromkeys(name for schema in schemas for name in schema.identifiers):
        if not (respelt := identifiers.respellings(tables, schemas, column, files)):
            continue
        pairs = listed(f"{rare!r} as {usual!r}" for rare, usual in respelt.items())
        notes.append(f"Names in the column {column} that are spelt in two ways are one: {pairs}.")
        for schema in (schema for schema in schemas if column in tables[schema.name]):
            table = tables[schema.name]
            table[column] = table[column].map(respelt).fillna(table[column]).astype("str")
            if schema.key or schema.usual_key:
                copies = repeats.compare(table, schema.key, schema.visits)[0]
                tallies[schema.name].count(repeats.DROPPED, copies.sum())
                tables[schema.name] = table[~copies]
    if notes:  # two respelt columns can bring rows together that neither did alone
        for s in schemas:
            refuse(duplicate_problems(tables[s.name], s.unique_key, files[s.name]))
    return notes


def _tabs(sources: Sequence[Source]) -> str:
    if len(sources) > 1:
        return f", sheets {listed(source.sheet.name for source in sources)}"
    return sources[0].sheet.label.removeprefix(str(sources[0].sheet.path))


def _note(sources: Sequence[Source], rows: int, tally: Tally) -> str:
    names = listed(dict.fromkeys(source.sheet.path.name for source in sources))
    if forms := " and ".join(dict.fromkeys(s.export.name for s in sources if s.export)):
        note = f"Made {rows:,} rows from {forms} exports: {names}."
    else:
        note = f"Read {rows:,} rows of {names}{_tabs(sources)}."
    counts = (f"{what[0].upper()}{what[1:]}: {n:,}." for what, n in tally.items())
    return " ".join([note, *counts])

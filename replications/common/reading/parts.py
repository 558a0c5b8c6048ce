"""Reads each file or sheet of one table. In `predict`'s input, a bad export blocks no other."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from replications.common.errors import UserError
from replications.common.reading import clocks, headers
from replications.common.reading.columns import Options, Tally, read_columns
from replications.common.reading.exports import Join
from replications.common.reading.locating import Source
from replications.common.reading.sheets import Sheet, open_sheets
from replications.common.reading.threads import side_by_side
from replications.common.tables.schema import Schema

_MOST_JOINS = 10  # each takes as long as the first


class LeftOut(NamedTuple):
    animal: str
    file: str
    problem: str


@dataclass
class Parts:
    frames: list[tuple[str, pd.DataFrame]] = field(default_factory=list)
    """Each with its sheet's label, or with none if it is made of them all."""
    tally: Tally = field(default_factory=Tally)
    left_out: list[LeftOut] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class _Part(NamedTuple):
    source: Source
    rows: Any
    tally: Tally
    problem: str = ""

    def left_out(self, problem: str) -> LeftOut:
        sheet, header, _ = self.source
        animal = headers.stated_above(sheet, header, "Animal ID") or sheet.name
        return LeftOut(animal, sheet.path.name, problem)


def read_parts(
    sources: Sequence[Source], schema: Schema, options: Options, unopened: Mapping[Path, str]
) -> Parts:
    """`unopened` holds the problems of exports that are too damaged to be among the `sources`."""
    each = replace(schema, min_rows=0) if len(sources) > 1 else schema
    rows = sum(source.sheet.likely_rows for source in sources) * (len(sources) > 1)
    parts = list(side_by_side(partial(_read, schema=each, options=options), sources, rows))
    if any(part.tally.clocks_changed for part in parts):
        days = clocks.steady_days(times for part in parts for times in part.tally.times)
        knowing = replace(options, steady_days=days)
        parts = [
            _read(part.source, each, knowing) if days and part.tally.clocks_changed else part
            for part in parts
        ]
    found, export = Parts(), sources[0].export
    found.left_out = [LeftOut(file.stem, file.name, why) for file, why in unopened.items()]
    found.left_out += [part.left_out(part.problem) for part in parts if part.problem]
    good = [part for part in parts if not part.problem]
    forgiving = options.forgiving and export and not any(p.tally.clocks_changed for p in parts)
    spare = (len(parts) + len(unopened)) // 2 if forgiving else 0
    if len(found.left_out) > spare:
        return Parts(problems=[one.problem for one in found.left_out])
    for part in good:
        found.tally.extend(part.tally)
    if problems := list(found.tally.faults.of_the_whole()):
        return Parts(problems=problems)
    found.frames = [(part.source.sheet.label, part.rows) for part in good]
    if export and export.join:
        found.frames = [("", _joined(export.join, good, options, found, spare))]
    return found


def _read(source: Source, schema: Schema, options: Options) -> _Part:
    (sheet, header, export), tally = source, Tally()
    try:
        if not export:
            rows = read_columns(sheet, header, schema, options, tally, standard=True)
            return _Part(source, rows, tally)
        rows = export.read(sheet, header, options, tally)
    except UserError as error:
        return _Part(source, None, tally, str(error))
    if options.forgiving and not len(rows):
        causes = [fault.problem for fault in tally.faults.found]
        return _Part(source, None, tally, " ".join([f"{sheet.label} has no reading.", *causes]))
    return _Part(source, rows, tally)


def _joined(
    join: Join, parts: list[_Part], options: Options, found: Parts, spare: int
) -> pd.DataFrame:
    """Without the exports that a refusal names, while no more than `spare` are left out."""
    problems = []
    while True:
        tally = Tally()
        try:
            table = join([part.rows for part in parts], options, tally)
        except UserError as error:
            problems.append(problem := str(error))
            others = [part for part in parts if not _names(problem, part.source.sheet)]
            named = [part for part in parts if _names(problem, part.source.sheet)]
            found.left_out += [part.left_out(problem) for part in named]
            if not named or len(found.left_out) > spare or len(problems) > _MOST_JOINS:
                raise UserError(problems[0]) from error
            parts = others
        else:
            found.tally.extend(tally)
            return table


def _names(problem: str, sheet: Sheet) -> bool:
    return any(f"{sheet.label}{following}" in problem for following in (",", ":", " and "))


def damaged(
    files: Sequence[Path], sources: Sequence[Source], encoding: str | None
) -> Iterator[tuple[Path, str]]:
    """Files of the exports' type that hold no table, or begin like an export and have no header."""
    known = {source.sheet.path for source in sources}
    suffixes = {path.suffix.lower() for path in known}
    openings = {(), *(_opening(source.sheet) for source in sources if source.header.number > 1)}
    for file in files:
        if file not in known and file.suffix.lower() in suffixes:
            try:
                sheets = open_sheets(file, encoding)
                if all(_opening(sheet) in openings or _is_garbled(sheet) for sheet in sheets):
                    yield file, f"{file} is empty, or lacks an export's header."
            except UserError as error:
                yield file, str(error)


def _opening(sheet: Sheet) -> tuple[str, ...]:
    first = next((cell for row in sheet.top for cell in row.cells if cell), "")
    return tuple(re.findall(r"[^\W\d_]+", first)[:2])


def _is_garbled(sheet: Sheet) -> bool:
    """Without two rows of a table. A `.txt` like that is more likely someone's notes."""
    rows = {row.number for row in sheet.top if sum(map(bool, row.cells)) > 1}
    return len(rows) < 2 and sheet.path.suffix.lower() != ".txt"

"""Which of the user's files hold each of a study's tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from replications.common.errors import UserError
from replications.common.reading import headers
from replications.common.reading.columns import Options
from replications.common.reading.exports import Export
from replications.common.reading.sheets import SUFFIXES, WORKBOOKS, Row, Sheet, open_sheets
from replications.common.report.words import some_of
from replications.common.tables.schema import Schema, refuse

MAX_TABLE_BYTES = 2 * 10**9
MAX_FILES = 10_000


class Source(NamedTuple):
    sheet: Sheet
    header: Row
    export: Export | None = None


def standard_sources(
    sheets: Sequence[Sheet], schema: Schema, other_tables: Sequence[str], options: Options
) -> list[Source]:
    """In a workbook: the tab with the table's name, and every other one with its columns."""
    renamed = options.columns
    names = {name for c in schema.columns for name in (c.name, renamed.get(c.name, c.name))}
    others = tuple(headers.plain(name) for name in other_tables if name != schema.name)
    named, fitting, nearest = [], [], []
    for sheet in sheets:
        find = headers.find_open_header if schema.others else headers.find_header
        source = Source(sheet, find(sheet, names))
        found, problems = headers.positions(source.header, schema, renamed, "")
        nearest.append((len(found), source))
        has_values = found.keys() - set(schema.key) or len(found) == len(schema.columns)
        has_values = has_values or (schema.others and schema.required and bool(found))
        if (title := headers.plain(sheet.name)) == headers.plain(schema.name):
            named.append(source)
        elif has_values and not (problems or sheet.hidden or title.startswith(others)):
            fitting.append(source)
    if schema.is_general:
        fitting = _of_one_table(named, fitting, schema)
    # Failing all, the nearest, so that its problems are the ones reported.
    return named + fitting or [max(nearest, key=lambda near: near[0])[1]]


def _of_one_table(named: list[Source], fitting: list[Source], schema: Schema) -> list[Source]:
    """A tab of weighings has a unit and a time too, and is neither readings nor events."""
    titled = [one for one in fitting if headers.plain(one.sheet.name).startswith(schema.name)]
    if named or titled:
        return titled
    if len({frozenset(filter(None, map(headers.plain, one.header.cells))) for one in fitting}) > 1:
        tabs = some_of(one.sheet.name for one in fitting)
        raise UserError(
            f"{fitting[0].sheet.path}: the sheets {tabs} have different columns. Give the name "
            f"{schema.name} to the one that is to be read as such."
        )
    return fitting


def check_size(files: Sequence[Path]) -> None:
    if sum(file.stat().st_size for file in files) > MAX_TABLE_BYTES:
        what = files[0] if len(files) == 1 else files[0].parent
        raise UserError(f"{what} is larger than the limit of {MAX_TABLE_BYTES / 1e9:g} GB a table.")


def check_path(key: str, path: Path, schemas: Sequence[Schema]) -> None:
    schemas = [schema for schema in schemas if schema.required]
    if not path.exists():
        raise UserError(f"{key}: {path} does not exist. It should hold {_listed(schemas)}.")
    if not path.is_dir() and len(schemas) > 1 and path.suffix.lower() not in WORKBOOKS:
        raise UserError(f"{key}: {path} is a file. Give the folder that holds {_listed(schemas)}.")


def holds(path: Path, schema: Schema, options: Options) -> bool:
    """Whether a file or a workbook's tab has this table's name."""
    if path.is_dir():
        return any(file.stem.lower() == schema.name for file in table_files(path))
    tabs = open_sheets(path, options.encoding) if path.suffix.lower() in WORKBOOKS else []
    return any(headers.plain(tab.name) == schema.name for tab in tabs)


def table_files(folder: Path) -> list[Path]:
    """Without hidden files, and those that Excel keeps beside an open workbook."""
    files = sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in SUFFIXES and not file.name.startswith((".", "~$"))
    )
    if len(files) > MAX_FILES:
        raise UserError(f"{folder} has more files than the limit of {MAX_FILES:,}.")
    return files


def export_files(folder: Path, schema: Schema, other_tables: Sequence[str]) -> list[Path]:
    files = [file for file in table_files(folder) if file.stem.lower() not in other_tables]
    return files + (table_files(own) if (own := folder / schema.name).is_dir() else [])


def sources(
    path: Path,
    schema: Schema,
    other_tables: Sequence[str],
    options: Options,
    exports: Sequence[Export],
) -> list[Source]:
    """The table's one file, or else the exports in the folder or a subfolder of its name."""
    exports = [export for export in exports if export.table == schema.name]

    def exports_in(sheets: Sequence[Sheet]) -> list[Source]:
        unit = options.columns.get(schema.columns[0].name, schema.columns[0].name)
        return [
            Source(sheet, header, export)
            for sheet in sheets
            for export in exports
            if (header := export.header_in(sheet, options.columns))
            # With a column of animals, it is a table that someone has made from exports.
            and (schema.columns[0].name in export.columns or not headers.places(header, unit))
        ]

    if not path.is_dir():
        check_size([path])
        sheets = open_sheets(path, options.encoding)
        return exports_in(sheets) or standard_sources(sheets, schema, other_tables, options)
    files = table_files(path)
    named = [file for file in files if file.stem.lower() == schema.name]
    if not named and len(files) == 1 and schema.others and len(other_tables) == 1:
        named = files
    if len(named) > 1:
        raise UserError(f"{path} has both {named[0].name} and {named[1].name}. Keep one.")
    if named:
        return sources(named[0], schema, other_tables, options, exports)
    if exports:
        check_size(files := export_files(path, schema, other_tables))
        found, unopened = [], []
        for file in files:
            try:
                found += exports_in(open_sheets(file, options.encoding))
            except UserError as error:
                unopened.append(str(error))
        refuse(unopened[:1] if not (found and options.forgiving) else [])
        if found:
            return found
    forms = " or ".join(dict.fromkeys(export.name for export in exports))
    raise UserError(
        f"{path} has no {schema.file}, nor that table as .tsv, .xlsx or .parquet"
        + (f", nor an export of {forms}." if forms else ".")
    )


def _listed(schemas: Sequence[Schema]) -> str:
    return " and ".join(schema.file for schema in schemas)

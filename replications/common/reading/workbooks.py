"""The filled rows of a workbook's sheets, as the text that a person would have typed."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from warnings import catch_warnings

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from replications.common.errors import UserError
from replications.common.reading import open_document

MAX_BYTES = 200 * 10**6
_PERCENT_STYLE = re.compile(rb'<cellXfs.*numFmtId="(?:9|10)"|formatCode="[^"]*%', re.DOTALL)
_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_LITERAL = re.compile(r'"[^"]*"|\\.')
_LAST_DAY = 2_958_465  # 31 December 9999
_SMALL_GRID = 10**6  # cells
_BYTES_A_CELL = 8  # of XML, and a filled cell takes more

Rows = Iterator[tuple[int, list[str]]]


class Tab(NamedTuple):
    name: str
    hidden: bool
    rows: Callable[[], Rows]
    """Each with its number, and without the empty cells at its end."""


def tabs(path: Path) -> list[Tab]:
    if path.stat().st_size > MAX_BYTES:
        limit = f"{MAX_BYTES / 1e6:g} MB"
        raise UserError(f"{path} is larger than the limit of {limit} for a workbook. Use CSV.")
    with _refusing(path):
        if path.suffix.lower() == ".xls":
            return _old_excel(path)
        if path.suffix.lower() != ".ods":
            return _cell_by_cell(path) if _needs_care(path) else _as_grids(path)
        if not open_document.needs_care(path):
            return _as_grids(path)
        return [
            Tab(name, hidden, rows.__iter__) for name, hidden, rows in open_document.sheets(path)
        ]


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (CalamineError, zipfile.BadZipFile, SyntaxError, KeyError, ValueError) as error:
        cause = str(error).strip()[:200]
        raise UserError(f"{path} cannot be opened as a workbook ({cause}).") from error


def _needs_care(path: Path) -> bool:
    """Calamine is several times faster than openpyxl, but it cannot tell 3.5 % from 0.035, and it
    takes memory for every empty cell up to the furthest stray one.
    """
    with zipfile.ZipFile(path) as archive:
        for part in archive.infolist():
            if part.filename == "xl/styles.xml" and _PERCENT_STYLE.search(archive.read(part)):
                return True
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                with archive.open(part) as file:
                    extent = _EXTENT.search(file.read(4096))
                if not extent or _area(extent) > _SMALL_GRID + part.file_size / _BYTES_A_CELL:
                    return True
    return False


def _area(extent: re.Match[bytes]) -> int:
    letters = enumerate(reversed(extent[1]))
    return int(extent[2]) * sum((letter - ord("A") + 1) * 26**place for place, letter in letters)


def _as_grids(path: Path) -> list[Tab]:
    def rows(sheet: Any) -> Rows:
        return _filled(sheet.iter_rows() if sheet.start else [], _as_typed)

    with CalamineWorkbook.from_path(path) as book:
        return [
            Tab(
                sheet.name,
                sheet.visible != SheetVisibleEnum.Visible,
                partial(rows, book.get_sheet_by_name(sheet.name, load_merged_cells=False)),
            )
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        ]


def _cell_by_cell(path: Path) -> list[Tab]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Rows:
        sheet.reset_dimensions()
        with _refusing(path):
            yield from _filled(sheet.iter_rows(), _as_shown)

    with catch_warnings(action="ignore"):  # about parts that would be lost on saving
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    return [Tab(s.title, s.sheet_state != "visible", partial(rows, s)) for s in book.worksheets]


def _old_excel(path: Path) -> list[Tab]:
    import xlrd

    def as_shown(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return ""
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return str(bool(cell.value))
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < _LAST_DAY:
            when = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return str(when.time() if cell.value < 1 else when).removesuffix(" 00:00:00")
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            form = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
            return _in_its_format(cell.value, form or "")
        return _as_typed(cell.value)

    def rows(sheet: Any) -> Rows:
        with _refusing(path):
            yield from _filled(sheet.get_rows(), as_shown)

    try:
        book = xlrd.open_workbook(path, io.StringIO(), formatting_info=True, ragged_rows=True)
    except Exception as error:  # a damaged file fails in any of xlrd's steps, each in its own way
        raise ValueError(error) from error
    return [Tab(s.name, bool(s.visibility), partial(rows, s)) for s in book.sheets()]


def _filled(rows: Iterable[Any], as_text: Callable[[Any], str]) -> Rows:
    for number, row in zip(count(1), rows):
        cells = list(map(as_text, row))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _as_typed(value: Any) -> str:
    """A workbook holds every number as a float, animal 7 too."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).strip()


def _in_its_format(number: float, form: str) -> str:
    is_percentage = "%" in form and "%" in _LITERAL.sub("", form)
    return f"{100 * number:.14g}%" if is_percentage else _as_typed(number)


def _as_shown(cell: Any) -> str:
    if (value := cell.value) is None or cell.data_type == "e":
        return ""
    if cell.data_type == "n":
        return _in_its_format(value, cell.number_format)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return _as_typed(value)

"""Text, Excel and Parquet files as cells of text, so that one set of parsers serves all three."""

import csv
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile, zip_longest
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from replications.common.errors import UserError
from replications.common.reading import workbooks

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *WORKBOOKS)
MAX_ROWS = 50 * 10**6
MAX_COLUMNS = 2000
TOP_ROWS = 100
_SEPARATORS = ",;\t|"


class Row(NamedTuple):
    number: int
    separator: str
    cells: list[str]


class Sheet(ABC):
    """One table's cells, with anything above its header."""

    hidden = False
    siblings: Sequence[str] = ()
    """The names of its workbook's sheets that hold anything."""

    def __init__(self, path: Path, tab: str | None = None) -> None:
        self.path = path
        self.name = tab or path.stem
        self.label = f"{path}, sheet {tab}" if tab else str(path)

    @property
    @abstractmethod
    def top(self) -> list[Row]:
        """The first rows. A line of text is there once for each separator that it might use."""

    @abstractmethod
    def _below(self, header: Row, wanted: Collection[int]) -> pd.DataFrame:
        """Text by row number and position. The position after the header's last holds any more."""

    def cells(self, header: Row, wanted: Collection[int]) -> pd.DataFrame:
        """The stripped cells under the header, with empty ones missing, and no empty rows."""
        if len(header.cells) > MAX_COLUMNS:
            raise UserError(f"{self.label} has more columns than the limit of {MAX_COLUMNS:,}.")
        cells = self._below(header, wanted)
        filled = np.zeros(len(cells), dtype=bool)
        for position in cells:
            column = cells[position].str.strip()
            if column.str.startswith('"').any():  # quotes that followed a space
                column = column.str.replace(r'^"(.*)"$', r"\1", regex=True)
            cells[position] = column.mask(column == "") if (column == "").any() else column
            filled |= cells[position].notna().to_numpy()
        cells = cells if filled.all() else cells[filled]
        for position in {*wanted, len(header.cells)} - set(cells):
            cells[position] = pd.Series(index=cells.index, dtype="str")
        return cells

    def _check_rows(self, rows: int) -> None:
        if rows > MAX_ROWS:
            raise UserError(f"{self.label} has more rows than the limit of {MAX_ROWS:,}.")


def open_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    """One for each tab of a workbook, and otherwise one. Text is UTF-8 by default."""
    if path.suffix.lower() == ".parquet":
        return [_Parquet(path)]
    if path.suffix.lower() not in WORKBOOKS:
        return [_Text(path, encoding or "UTF-8")]
    tabs = workbooks.tabs(path)
    sheets: list[Sheet] = [_Tab(path, tab, alone=len(tabs) == 1) for tab in tabs]
    for sheet in sheets:
        sheet.siblings = [other.name for other in sheets if other.top]
    return sheets


@contextmanager
def _refusing(errors: type[Exception] | tuple[type[Exception], ...], what: str) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise UserError(f"{what} ({str(error).strip()[:200]}).") from error


class _Text(Sheet):
    def __init__(self, path: Path, encoding: str) -> None:
        super().__init__(path)
        self._encoding = encoding

    def _read(self, characters: int = -1) -> str:
        try:
            with self.path.open(encoding=self._encoding) as file:
                content = file.read(characters)
        except UnicodeError:
            content = "\0"
        if "\0" in content:
            raise UserError(
                f"{self.path} is not {self._encoding} text. Save it as 'CSV UTF-8', or name its "
                "encoding: data.encoding=cp1252 for Excel's plain CSV in western Europe and the "
                "Americas, or data.encoding=utf-16 for its 'Unicode text'."
            )
        return content.removeprefix("\ufeff")

    @cached_property
    def top(self) -> list[Row]:
        return [
            Row(number, separator, [cell.strip() for cell in _split(line, separator)])
            for number, line in enumerate(self._read(100_000).split("\n")[:TOP_ROWS], 1)
            for separator in _SEPARATORS
        ]

    def _below(self, header: Row, wanted: Collection[int]) -> pd.DataFrame:
        content, start = self._read().encode(), 0
        self._check_rows(content.count(b"\n") - header.number)
        for _ in range(header.number):
            start = content.find(b"\n", start) + 1 or len(content)
        widths = [
            len(row.cells)
            for row in self.top
            if row.number > header.number and row.separator == header.separator and any(row.cells)
        ]
        unclosed = f"{self.path}: a quote is opened and not closed"
        with _refusing((pa.ArrowInvalid, csv.Error), unclosed):
            cells = _grid(
                pa.py_buffer(content)[start:],
                header.separator,
                mode(widths or [1]),
                len(header.cells),
            )
        cells.index += header.number
        for _, column in cells.items():
            broken = column[column.str.contains("\n", regex=False)]
            swallowed = broken.str.count(f"[{header.separator}]") >= len(header.cells) - 1
            if swallowed.any():
                raise UserError(f"{unclosed}, in row {swallowed.idxmax()}.")
        return _folded(cells, len(header.cells))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _grid(content: pa.Buffer, separator: str, width: int, widest: int) -> pd.DataFrame:
    """Rows numbered from 1. Arrow takes only rows of one `width`, and hands over the others."""
    ragged: dict[int, list[str]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        cells = _split(row.text, separator)
        # Or one very long row would widen them all.
        ragged[row.number] = cells[:widest] + ["".join(cells[widest:])] * (len(cells) > widest)
        return "skip"

    if not content.size:
        return pd.DataFrame()
    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=keep,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    cells = table.to_pandas().set_axis(range(width), axis=1)
    cells.index = pd.RangeIndex(1, len(cells) + len(ragged) + 1).difference(list(ragged))
    if not ragged:
        return cells
    others = pd.DataFrame(dict(enumerate(zip_longest(*ragged.values()))), list(ragged), dtype="str")
    return pd.concat([cells, others]).sort_index()


def _folded(cells: pd.DataFrame, width: int) -> pd.DataFrame:
    """With everything beyond the header in one column."""
    for position in cells.columns[width + 1 :]:
        cells[width] = cells[width].fillna("") + cells.pop(position).fillna("")
    return cells


class _Tab(Sheet):
    def __init__(self, path: Path, tab: workbooks.Tab, alone: bool) -> None:
        super().__init__(path, None if alone else tab.name)
        self.hidden, self._rows = tab.hidden, tab.rows

    @cached_property
    def top(self) -> list[Row]:
        rows = takewhile(lambda row: row[0] <= TOP_ROWS, self._rows())
        return [Row(number, "", cells) for number, cells in rows]

    def _below(self, header: Row, wanted: Collection[int]) -> pd.DataFrame:
        width = len(header.cells)  # what stands beside the table is no part of it
        rows = {number: cells[:width] for number, cells in self._rows() if number > header.number}
        return pd.DataFrame(list(rows.values()), list(rows), dtype="str")


class _Parquet(Sheet):
    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        with (
            _refusing((pa.ArrowException, OSError), f"{self.path} cannot be read as Parquet"),
            ParquetFile(self.path) as file,
        ):
            yield file

    @cached_property
    def top(self) -> list[Row]:
        with self._opened() as file:
            return [Row(1, "", file.schema_arrow.names)]

    def _below(self, header: Row, wanted: Collection[int]) -> pd.DataFrame:
        with self._opened() as file:
            self._check_rows(file.metadata.num_rows)
            columns = {p: file.read([header.cells[p]])[0].cast(pa.large_string()) for p in wanted}
        cells = pd.DataFrame({position: text.to_pandas() for position, text in columns.items()})
        return cells.set_axis(cells.index + 2)

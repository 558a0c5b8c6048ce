"""Text, Excel and Parquet files as cells of text, so that one set of parsers serves all three."""

import codecs
import csv
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from itertools import takewhile, zip_longest
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from replications.common.errors import UserError
from replications.common.reading import grids, workbooks
from replications.common.reading.grids import Grid
from replications.common.reading.threads import side_by_side
from replications.common.tables import coded

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *WORKBOOKS)
MAX_ROWS = 50 * 10**6
MAX_COLUMNS = 2000
TOP_ROWS = 100
_SEPARATORS = ",;\t|"
_NO_TEXTS = pa.dictionary(pa.int32(), pa.large_string())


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
    def _below(self, header: Row, wanted: Collection[int]) -> Grid:
        """The position after the header's last holds any more."""

    def cells(self, header: Row, wanted: Collection[int]) -> pd.DataFrame:
        """The stripped cells under the header, with empty ones missing, and no empty rows.

        Columns whose texts repeat are `coded`.
        """
        if len(header.cells) > MAX_COLUMNS:
            raise UserError(f"{self.label} has more columns than the limit of {MAX_COLUMNS:,}.")
        rows, columns = self._below(header, wanted)

        def tidy(position: int) -> coded.Texts:
            # Text is let go once it is coded, since it takes several times the memory.
            texts = columns.pop(position, None) or pa.nulls(len(rows), _NO_TEXTS)
            return coded.tidied(coded.coded(texts))

        positions = sorted({*columns, *wanted, len(header.cells)})
        tidied = dict(zip(positions, side_by_side(tidy, positions, len(rows)), strict=True))
        if all(texts.null_count for texts in tidied.values()):
            filled = reduce(pc.or_, (texts.is_valid() for texts in tidied.values()))
            if not pc.all(filled).as_py():
                rows = rows[filled.to_numpy(zero_copy_only=False)]
                tidied = {position: texts.filter(filled) for position, texts in tidied.items()}
        arrays = {position: coded.for_pandas(texts) for position, texts in tidied.items()}
        return pd.DataFrame(arrays, rows, copy=False)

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
            Row(number, separator, [cell.strip() for cell in grids.split(line, separator)])
            for number, line in enumerate(self._read(100_000).split("\n")[:TOP_ROWS], 1)
            for separator in _SEPARATORS
        ]

    def _below(self, header: Row, wanted: Collection[int]) -> Grid:
        widths = [
            len(row.cells)
            for row in self.top
            if row.number > header.number and row.separator == header.separator and any(row.cells)
        ]
        width = mode(widths or [1])
        grid = self._even_rows(header, width) or self._any_rows(header, width)
        return grids.folded(grid, len(header.cells))

    def _even_rows(self, header: Row, width: int) -> Grid | None:
        """Most files need no more than this."""
        is_utf8 = codecs.lookup(self._encoding).name in ("utf-8", "utf-8-sig")
        if not is_utf8 or (lines := grids.lines_in(self.path)) <= header.number:
            return None
        self._check_rows(lines - header.number)
        return grids.of_even_lines(self.path, header.number, lines, header.separator, width)

    def _any_rows(self, header: Row, width: int) -> Grid:
        content, start = self._read().encode(), 0
        self._check_rows(content.count(b"\n") - header.number)
        for _ in range(header.number):
            start = content.find(b"\n", start) + 1 or len(content)
        body, widest = pa.py_buffer(content)[start:], len(header.cells)
        unclosed = f"{self.path}: a quote is opened and not closed"
        with _refusing((pa.ArrowInvalid, csv.Error), unclosed):
            grid = grids.of_any_lines(body, header.number, header.separator, width, widest)
        if b'"' in content and (row := grids.first_unclosed(grid, header.separator, widest)):
            raise UserError(f"{unclosed}, in row {row}.")
        return grid


class _Tab(Sheet):
    def __init__(self, path: Path, tab: workbooks.Tab, alone: bool) -> None:
        super().__init__(path, None if alone else tab.name)
        self.hidden, self._rows = tab.hidden, tab.rows

    @cached_property
    def top(self) -> list[Row]:
        rows = takewhile(lambda row: row[0] <= TOP_ROWS, self._rows())
        return [Row(number, "", cells) for number, cells in rows]

    def _below(self, header: Row, wanted: Collection[int]) -> Grid:
        width = len(header.cells)  # what stands beside the table is no part of it
        rows = {number: cells[:width] for number, cells in self._rows() if number > header.number}
        columns = (pa.array(cells, pa.large_string()) for cells in zip_longest(*rows.values()))
        return Grid(pd.Index(list(rows), dtype=int), dict(enumerate(columns)))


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

    def _below(self, header: Row, wanted: Collection[int]) -> Grid:
        with self._opened() as file:
            self._check_rows(file.metadata.num_rows)
            columns = {p: file.read([header.cells[p]])[0].cast(pa.large_string()) for p in wanted}
            return Grid(pd.RangeIndex(2, file.metadata.num_rows + 2), columns)

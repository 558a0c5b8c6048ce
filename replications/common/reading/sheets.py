"""Text, Excel and Parquet files as cells of text, so that one set of parsers serves all three."""

import csv
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial, reduce
from itertools import takewhile, zip_longest
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple, TextIO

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


class Row(NamedTuple):
    number: int
    separator: str
    cells: list[str]


class Sheet(ABC):
    """One table's cells, with anything above its header."""

    hidden = False
    siblings: Sequence[str] = ()
    """The names of its workbook's sheets that hold anything."""
    likely_rows = 0
    """Of text, by its size. Other sheets gain nothing from being read side by side."""

    def __init__(self, path: Path, tab: str | None = None) -> None:
        self.path = path
        self.name = tab or path.stem
        self.label = f"{path}, sheet {tab}" if tab else str(path)

    @property
    @abstractmethod
    def top(self) -> list[Row]:
        """The first rows. A line of text is there once for each separator that it might use."""

    @abstractmethod
    def _below(self, header: Row, wanted: Collection[int], times: Collection[int]) -> Grid:
        """At least the `wanted` positions that any row has."""

    def cells(self, header: Row, wanted: Collection[int], times: Collection[int]) -> pd.DataFrame:
        """The stripped `wanted` cells, with empty ones missing, and no empty rows.

        Columns may be `coded`, and those at the positions `times` as such. The position after
        the header's last is there only if a row has more cells.
        """
        if len(header.cells) > MAX_COLUMNS:
            raise UserError(f"{self.label} has more columns than the limit of {MAX_COLUMNS:,}.")
        rows, columns = self._below(header, wanted, times)

        def tidy(position: int) -> coded.Texts:
            # Text is let go once it is coded, since it takes several times the memory.
            texts = columns.pop(position, None) or coded.empty(len(rows))
            return coded.tidied(coded.coded(texts, position in times))

        def all_tidy(positions: Collection[int]) -> dict[int, coded.Texts]:
            return dict(zip(positions, side_by_side(tidy, positions, len(rows)), strict=True))

        tidied = all_tidy(sorted({*wanted, *columns.keys() & {len(header.cells)}}))
        if tidied and all(texts.null_count for texts in tidied.values()):
            every = [*tidied.values(), *all_tidy(list(columns)).values()]
            if not pc.all(filled := reduce(pc.or_, (one.is_valid() for one in every))).as_py():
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
        self._encoding, self.likely_rows = encoding, path.stat().st_size // 50

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self._encoding) as file:
                yield file
        except UnicodeError as error:
            raise self._not_text() from error

    def _not_text(self) -> UserError:
        return UserError(
            f"{self.path} is not {self._encoding} text. Save it as 'CSV UTF-8', or name its "
            "encoding: data.encoding=cp1252 for Excel's plain CSV in western Europe and the "
            "Americas, or data.encoding=utf-16 for its 'Unicode text'."
        )

    @cached_property
    def top(self) -> list[Row]:
        with self._opened() as file:
            if "\0" in (start := file.read(100_000).removeprefix("\ufeff")):
                raise self._not_text()
        return [
            Row(number, separator, [cell.strip() for cell in grids.split(line, separator)])
            for number, line in enumerate(start.split("\n", TOP_ROWS)[:TOP_ROWS], 1)
            for separator in _SEPARATORS
        ]

    def _below(self, header: Row, wanted: Collection[int], times: Collection[int]) -> Grid:
        widths = [
            len(row.cells)
            for row in self.top
            if row.number > header.number and row.separator == header.separator and any(row.cells)
        ]
        form = grids.Form(header.separator, mode(widths or [1]), len(header.cells), times)
        unclosed = f"{self.path}: a quote is opened and not closed"
        with _refusing((pa.ArrowInvalid, csv.Error), unclosed):
            parts = self._parts(header, form, grids.BLOCK)
            if len(parts) > 1 and any(part.has_line_breaks for part in parts):
                parts = self._parts(header, form, None)
        if parts and parts[0].unclosed is not None:
            raise UserError(f"{unclosed}, in row {header.number + 1 + parts[0].unclosed}.")
        return grids.joined(parts, header.number + 1)

    def _parts(self, header: Row, form: grids.Form, size: int | None) -> list[grids.Part]:
        def checked(blocks: Iterator[grids.Block]) -> Iterator[grids.Block]:
            lines = 0
            for block in blocks:
                if b"\0" in block.content:
                    raise self._not_text()
                self._check_rows(lines := lines + block.lines)
                yield block

        with self._opened() as file:
            for _ in range(header.number):
                file.readline()
            blocks = checked(grids.blocks(file, size))
            return list(side_by_side(partial(grids.parsed, form=form), blocks, self.likely_rows))


class _Tab(Sheet):
    def __init__(self, path: Path, tab: workbooks.Tab, alone: bool) -> None:
        super().__init__(path, None if alone else tab.name)
        self.hidden, self._rows = tab.hidden, tab.rows

    @cached_property
    def top(self) -> list[Row]:
        rows = takewhile(lambda row: row[0] <= TOP_ROWS, self._rows())
        return [Row(number, "", cells) for number, cells in rows]

    def _below(self, header: Row, wanted: Collection[int], times: Collection[int]) -> Grid:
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

    def _below(self, header: Row, wanted: Collection[int], times: Collection[int]) -> Grid:
        with self._opened() as file:
            self._check_rows(file.metadata.num_rows)
            columns = {p: file.read([header.cells[p]])[0].cast(pa.large_string()) for p in wanted}
            return Grid(pd.RangeIndex(2, file.metadata.num_rows + 2), columns)

"""Delimited text as columns of cells."""

import csv
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from replications.common.tables.coded import Texts

_TEXT = pa.string()


class Grid(NamedTuple):
    rows: pd.Index
    """Their numbers."""
    columns: dict[int, Texts]
    """By position."""


def split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def lines_in(path: Path) -> int:
    """0 if it has a NUL, and so is no text."""
    lines, last = 0, b"\n"
    with path.open("rb") as file:
        while block := file.read(2**18):
            if b"\0" in block:
                return 0
            lines += np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            last = block
    return int(lines) + (not last.endswith(b"\n"))


def of_even_lines(path: Path, above: int, lines: int, separator: str, width: int) -> Grid | None:
    """On all cores, if the file is UTF-8 and each line below those `above` is one full row."""
    try:
        with pa.OSFile(bytes(path)) as file:
            columns = _columns(file, separator, width, above)
    except pa.ArrowInvalid:
        return None
    rows = pd.RangeIndex(above + 1, lines + 1)
    return Grid(rows, dict(enumerate(columns))) if len(columns[0]) == len(rows) else None


def of_any_lines(content: pa.Buffer, above: int, separator: str, width: int, widest: int) -> Grid:
    """Arrow takes only rows of one `width`, and hands over the others."""
    ragged: dict[int, list[str]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        cells = split(row.text, separator)
        # Or one very long row would widen them all.
        ragged[row.number] = cells[:widest] + ["".join(cells[widest:])] * (len(cells) > widest)
        return "skip"

    if not content.size:
        return Grid(pd.RangeIndex(0), {})
    columns = _columns(pa.BufferReader(content), separator, width, 0, keep)
    even = len(columns[0])
    rows = pd.RangeIndex(above + 1, above + 1 + even + len(ragged))
    if ragged:
        is_ragged = np.zeros(len(rows), dtype=bool)
        is_ragged[np.array(list(ragged)) - 1] = True
        order = np.where(is_ragged, even + is_ragged.cumsum(), (~is_ragged).cumsum()) - 1
        others = list(zip_longest(*ragged.values()))
        columns += [pa.chunked_array([pa.nulls(even, _TEXT)])] * (len(others) - width)
        for position, column in enumerate(columns):
            more = others[position] if position < len(others) else [None] * len(ragged)
            columns[position] = pa.chunked_array([*column.chunks, pa.array(more, _TEXT)]).take(
                order
            )
    return Grid(rows, dict(enumerate(columns)))


def _columns(
    source: pa.NativeFile,
    separator: str,
    width: int,
    skipped: int,
    keep: Callable[[pyarrow.csv.InvalidRow], str] | None = None,
) -> list[pa.ChunkedArray]:
    """To `keep` uneven rows with their numbers, Arrow must go through them one by one."""
    names = [str(position) for position in range(width)]
    return pyarrow.csv.read_csv(
        source,
        pyarrow.csv.ReadOptions(
            column_names=names,
            skip_rows=skipped,
            use_threads=not keep,
            block_size=2**24 if keep else 2**20,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=bool(keep),
            ignore_empty_lines=False,
            invalid_row_handler=keep,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, _TEXT), null_values=[""], strings_can_be_null=True
        ),
    ).columns


def first_unclosed(grid: Grid, separator: str, width: int) -> int | None:
    """The row of a cell that has swallowed the rest of its line, and more."""
    for column in grid.columns.values():
        broken = pc.indices_nonzero(pc.match_substring(column, "\n")).to_numpy()
        if len(broken):
            separators = pc.count_substring(column.take(broken), separator).to_numpy()
            if (swallowed := broken[separators >= width - 1]).size:
                return grid.rows[swallowed[0]]
    return None


def folded(grid: Grid, width: int) -> Grid:
    """With everything beyond the header in one column."""
    if len(beyond := list(grid.columns.values())[width:]) < 2:
        return grid
    nothing = pa.scalar("", _TEXT)
    joined = pc.binary_join_element_wise(*beyond, nothing, null_handling="replace")
    return Grid(grid.rows, {place: grid.columns[place] for place in range(width)} | {width: joined})

"""Delimited text as columns of cells."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from replications.common.reading.threads import side_by_side
from replications.common.tables import coded

BLOCK = 2**22
"""Characters that are parsed at once."""
_PIECE = 2**18  # stays in the processor's cache
_LONGEST_ROW = 2**24
_TEXT = pa.string()


class Grid(NamedTuple):
    rows: pd.Index
    """Their numbers."""
    columns: dict[int, coded.Texts]
    """By position."""


class Block(NamedTuple):
    content: bytes
    """Whole lines of UTF-8, and an empty one, which is a row unless a quote is still open."""
    lines: int


class Form(NamedTuple):
    separator: str
    usual: int
    """The number of cells in most rows."""
    named: int
    """That in the header."""
    times: Collection[int]
    """The positions of times."""


class Part(NamedTuple):
    columns: dict[int, coded.Texts]
    """By position. The one after the header's last holds any more."""
    has_line_breaks: bool
    """In a cell, which may then go on in the next block."""
    unclosed: int | None
    """The place of a row with a cell that has swallowed the rest of its line, and more."""


def split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def blocks(file: TextIO, size: int | None) -> Iterator[Block]:
    """Of about `size` characters, or else one."""
    pieces = iter(lambda: (file.read(min(size or _PIECE, _PIECE)) + file.readline()).encode(), b"")
    while own := list(islice(pieces, size and -(-size // _PIECE))):
        own += [b"\n"] * (not own[-1].endswith(b"\n"))
        lines = sum(np.count_nonzero(np.frombuffer(one, np.uint8) == ord("\n")) for one in own)
        yield Block(b"".join([*own, b"\n"]), int(lines))


def parsed(block: Block, form: Form) -> Part:
    columns = _columns(block.content, form)
    if len(columns) > form.named + 1:
        rest = pc.binary_join_element_wise(*columns[form.named :], "", null_handling="replace")
        columns[form.named :] = [rest]
    if len(columns[0]) == block.lines + 1:
        own = [coded.coded(texts[:-1], place in form.times) for place, texts in enumerate(columns)]
        return Part(dict(enumerate(own)), False, None)
    return Part(dict(enumerate(columns)), True, _first_unclosed(columns, form))


def _columns(content: bytes, form: Form) -> list[pa.ChunkedArray]:
    """Arrow takes only rows of the usual width, and hands over the others."""
    ragged: dict[int, list[str]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        cells, widest = split(row.text, form.separator), form.named
        # Or one very long row would widen them all.
        ragged[row.number] = cells[:widest] + ["".join(cells[widest:])] * (len(cells) > widest)
        return "skip"

    names = [str(position) for position in range(form.usual)]
    columns = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_LONGEST_ROW),
        pyarrow.csv.ParseOptions(
            delimiter=form.separator,
            newlines_in_values=b'"' in content,
            ignore_empty_lines=False,
            invalid_row_handler=keep,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, _TEXT),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    ).columns
    return _with_ragged(columns, ragged) if ragged else columns


def _with_ragged(
    columns: list[pa.ChunkedArray], ragged: dict[int, list[str]]
) -> list[pa.ChunkedArray]:
    even = len(columns[0])
    is_ragged = np.zeros(even + len(ragged), dtype=bool)
    is_ragged[np.array(list(ragged)) - 1] = True
    order = np.where(is_ragged, even + is_ragged.cumsum(), (~is_ragged).cumsum()) - 1
    whole = []
    for own, others in zip_longest(columns, zip_longest(*ragged.values())):
        chunks = [pa.nulls(even, _TEXT)] if own is None else own.chunks
        more = pa.array(others or [None] * len(ragged), _TEXT)
        whole.append(pa.chunked_array([*chunks, more]).take(order))
    return whole


def _first_unclosed(columns: Iterable[pa.ChunkedArray], form: Form) -> int | None:
    for column in columns:
        broken = pc.indices_nonzero(pc.match_substring(column, "\n")).to_numpy()
        separators = pc.count_substring(column.take(broken), form.separator).to_numpy()
        if len(swallowed := broken[separators >= form.named - 1]):
            return int(swallowed[0])
    return None


def joined(parts: Sequence[Part], first_row: int) -> Grid:
    """The parts are emptied, so that their memory can be used again."""
    sizes = [len(part.columns[0]) for part in parts]

    def join(position: int) -> coded.Texts:
        own = zip((part.columns.pop(position, None) for part in parts), sizes, strict=True)
        return coded.joined([texts or coded.empty(size) for texts, size in own])

    positions = range(max((len(part.columns) for part in parts), default=0))
    columns = side_by_side(join, positions, sum(sizes))
    return Grid(pd.RangeIndex(first_row, first_row + sum(sizes)), dict(enumerate(columns)))

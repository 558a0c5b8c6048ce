"""Data frames, as the cells of the CSV files that they would be saved as."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from replications.common.errors import UserError
from replications.common.reading.grids import Grid
from replications.common.reading.sheets import Row, Sheet
from replications.common.report.words import listed
from replications.common.tables import coded
from replications.common.tables.schema import Schema

type Frames = pd.DataFrame | Mapping[str, pd.DataFrame]
"""By the tables' names. Where only one table is needed, it may stand alone."""


class FrameSheet(Sheet):
    """Its header is row 1, as in a file. The frame is never changed."""

    def __init__(self, table: str, frame: pd.DataFrame) -> None:
        super().__init__(Path(f"the data frame {table}"))
        self.name, self.frame = table, _with_index(frame)

    @cached_property
    def top(self) -> list[Row]:
        names = (name if isinstance(name, tuple) else [name] for name in self.frame.columns)
        return [Row(1, "", [" ".join(map(str, parts)).strip() for parts in names])]

    def _below(self, header: Row, wanted: Collection[int], times: Collection[int]) -> Grid:
        self._check_rows(len(self.frame))
        texts = {place: _text(self.frame.iloc[:, place]) for place in wanted}
        return Grid(pd.RangeIndex(2, len(self.frame) + 2), texts)


def sheets(frames: Frames, schemas: Sequence[Schema], key: str) -> dict[str, FrameSheet]:
    """By table. `key` is what the user gave them as."""
    needed = [schema.name for schema in schemas if schema.required]
    example = "{" + ", ".join(f'"{name}": ...' for name in needed) + "}"
    if isinstance(frames, pd.DataFrame):
        if len(needed) > 1:
            raise UserError(f"{key} needs a data frame for each of {listed(needed)}: {example}")
        frames = {needed[0]: frames}
    if missing := [name for name in needed if name not in frames]:
        held = listed(map(repr, frames)) or "nothing"
        raise UserError(f"{key} has no {missing[0]!r}. It holds {held}, and needs {example}")
    found = {}
    for name in (schema.name for schema in schemas if schema.name in frames):
        if not isinstance(frames[name], pd.DataFrame):
            kind = type(frames[name]).__name__
            raise UserError(f"{key}[{name!r}] must be a pandas data frame, and is a {kind}.")
        found[name] = FrameSheet(name, frames[name])
    return found


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name, or that holds times, is a column."""
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) and frame.index.name is None:
        frame = frame.rename_axis("time")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(levels) if levels else frame


def _text(column: pd.Series) -> coded.Texts:
    """Each distinct value is written once."""
    if pd.api.types.is_object_dtype(column) or isinstance(column.dtype, pd.StringDtype):
        return _strings(column)
    if pd.api.types.is_float_dtype(column) and not isinstance(column.dtype, pd.SparseDtype):
        numbers = coded.coded(pa.array(column, from_pandas=True))
        if isinstance(numbers, pa.DictionaryArray):
            return pa.DictionaryArray.from_arrays(numbers.indices, _figures(numbers.dictionary))
        return _figures(numbers)
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, distinct = column.factorize()
    if isinstance(distinct, pd.PeriodIndex):
        distinct = distinct.start_time
    texts = coded.whole(_strings(distinct).dictionary_encode())
    places = texts.indices.take(pa.array(codes, mask=codes < 0))
    return pa.DictionaryArray.from_arrays(places, texts.dictionary)


def _strings(values: pd.Series | pd.Index) -> coded.Texts:
    return pa.array(values.astype("str").array).cast(pa.large_string())


def _figures(numbers: coded.Texts) -> coded.Texts:
    values = numbers.to_numpy(zero_copy_only=False).astype(float)
    # An ear tag in a column with gaps is a float, and must keep all its digits.
    if (np.isnan(values) | ((np.abs(values) < 2**53) & (values == np.rint(values)))).all():
        numbers = numbers.cast(pa.int64(), safe=False)
    return numbers.cast(pa.large_string())

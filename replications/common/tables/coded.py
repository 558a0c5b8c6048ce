"""Columns of text in a form that takes little memory, and is quick to parse.

Millions of rows hold few different names and readings, so they are kept as codes into their
distinct texts, each of which is tidied and parsed once. Times like 2024-03-31 14:00 need no
parser, and are kept as times. A coded column has no `.str`: use `once_each` or `as_text`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

type Texts = pa.Array | pa.ChunkedArray

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_TIME, _YEAR_1 = pa.timestamp("us"), np.datetime64("0001-01-01", "us").astype(int)
_SAMPLE = 4096  # rows


def coded(texts: Texts, of_times: bool = False) -> Texts:
    """Left as they are if they are many, and the first ones seldom repeat."""
    if of_times and (times := _standard_times(texts)) is not None:
        return times
    if pa.types.is_dictionary(texts.type) or texts.type == _TIME:
        return texts
    if len(texts) > _SAMPLE and len(texts[:_SAMPLE].unique()) > 0.8 * _SAMPLE:
        return texts
    return _encoded(texts)


def _standard_times(texts: Texts) -> Texts | None:
    if isinstance(texts, pa.DictionaryArray):
        times = _standard_times(texts.dictionary)
        return None if times is None else times.take(texts.indices)
    if texts.type == _TIME or texts.null_count == len(texts):
        return None
    try:
        texts[:10].cast(_TIME)  # Arrow would try every cell before it gave up, and slowly
        times = texts.cast(_TIME)
    except pa.ArrowInvalid:
        return None
    # It also takes a date alone, an hour without minutes, and the year 0.
    has_clock = pc.min(pc.binary_length(texts)).as_py() >= len("2024-03-31 14:00")
    return times if has_clock and pc.min(times).value >= _YEAR_1 else None


def _encoded(texts: Texts) -> pa.DictionaryArray:
    codes = texts.dictionary_encode()
    if isinstance(codes, pa.ChunkedArray) and codes.num_chunks > 1:
        # They share one dictionary, which `combine_chunks` would go through for each.
        indices = pa.concat_arrays([chunk.indices for chunk in codes.chunks])
        return pa.DictionaryArray.from_arrays(indices, codes.chunk(0).dictionary, safe=False)
    return whole(codes)


def empty(rows: int) -> pa.DictionaryArray:
    return pa.nulls(rows, pa.dictionary(pa.int32(), pa.string()))


def joined(parts: Sequence[Texts]) -> Texts:
    """Coded if most of them are."""
    if len(parts) == 1:
        return parts[0]
    if not all(part.type == _TIME for part in parts):
        parts = [_written(part) if part.type == _TIME else part for part in parts]
        if 2 * sum(pa.types.is_dictionary(part.type) for part in parts) > len(parts):
            return pa.concat_arrays([_encoded(part) for part in parts])
        parts = [part.cast(pa.string()) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in _chunks(part)])


def _written(texts: Texts) -> Texts:
    if texts.type == _TIME:
        return pc.replace_substring(texts.cast(pa.string()), ".000000", "")
    return texts.cast(pa.large_string())


def _chunks(texts: Texts) -> list[pa.Array]:
    return texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]


def tidied(texts: Texts) -> Texts:
    """Stripped, and missing where nothing is left."""
    if texts.type == _TIME:
        return texts
    if not isinstance(texts, pa.DictionaryArray):
        return _tidied(texts)
    if (distinct := _tidied(texts.dictionary)).equals(texts.dictionary):
        return texts
    again = distinct.dictionary_encode()
    indices = again.indices.take(texts.indices)
    return pa.DictionaryArray.from_arrays(indices, again.dictionary, safe=False)


def _tidied(texts: Texts) -> Texts:
    texts = pc.utf8_trim_whitespace(texts)
    if pc.any(pc.starts_with(texts, '"')).as_py():  # quotes that followed a space
        texts = pc.replace_substring_regex(texts, r'^"(.*)"$', r"\1")
    is_empty = pc.equal(pc.binary_length(texts), 0)
    return pc.if_else(is_empty, None, texts) if pc.any(is_empty).as_py() else texts


def for_pandas(texts: Texts) -> pd.api.extensions.ExtensionArray:
    if pa.types.is_dictionary(texts.type) or texts.type == _TIME:
        return pd.arrays.ArrowExtensionArray(texts)
    return pd.arrays.ArrowStringArray(texts.cast(pa.large_string()), dtype=_TEXT)


def is_coded(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.ArrowDtype)


def has_times(cells: pd.Series) -> bool:
    return is_coded(cells) and cells.dtype.pyarrow_dtype == _TIME


def as_times(cells: pd.Series) -> pd.Series:
    parts = [part.to_numpy(zero_copy_only=False) for part in _chunks(pa.array(cells.array))]
    return pd.Series(np.concatenate(parts or [np.empty(0, "M8[us]")]), cells.index, copy=False)


def as_text(cells: pd.Series) -> pd.Series:
    if not is_coded(cells):
        return cells
    texts = _written(pa.array(cells.array))
    return pd.Series(for_pandas(texts), cells.index, name=cells.name, copy=False)


def factorized(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each cell's place among the distinct texts, of which one may be missing."""
    if not is_coded(cells) or has_times(cells):
        codes, distinct = as_text(cells).factorize(use_na_sentinel=False)
        return codes, pd.Series(distinct, dtype="str")
    column = whole(pa.array(cells.array))
    texts, indices = column.dictionary, column.indices
    if indices.null_count:
        indices = indices.fill_null(len(texts))
        texts = pa.concat_arrays([texts, pa.nulls(1, texts.type)])
    codes, used = indices.to_numpy(), np.zeros(len(texts), dtype=bool)
    used[codes] = True
    if not used.all():  # rows have been dropped
        codes, texts = (used.cumsum(dtype=np.int32) - 1)[codes], texts.filter(used)
    return codes, pd.Series(for_pandas(texts), copy=False)


def holding(cells: pd.Series, text: str) -> np.ndarray:
    if not is_coded(cells):
        return (cells == text).to_numpy()
    column = None if has_times(cells) else whole(pa.array(cells.array))
    if column is None or (code := column.dictionary.index(text).as_py()) < 0:
        return np.zeros(len(cells), dtype=bool)
    return column.indices.fill_null(-1).to_numpy() == code


def whole(texts: Texts) -> pa.Array:
    if isinstance(texts, pa.Array):
        return texts
    return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()

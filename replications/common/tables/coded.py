"""Columns of text as codes into their distinct texts.

Millions of rows hold few different names, times and readings, so each is tidied and parsed once.
A coded column has no `.str`: use `once_each` or `as_text`.
"""

from math import isqrt

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

type Texts = pa.Array | pa.ChunkedArray

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_ALWAYS_UP_TO = 5000  # rows


def coded(texts: Texts) -> Texts:
    """Left as they are if a sample shows that they seldom repeat."""
    if pa.types.is_dictionary(texts.type) or not _repeats(texts):
        return texts
    codes = texts.dictionary_encode()
    if isinstance(codes, pa.ChunkedArray) and codes.num_chunks:
        # They share one dictionary, which `combine_chunks` would go through for each.
        indices = pa.concat_arrays([chunk.indices for chunk in codes.chunks])
        return pa.DictionaryArray.from_arrays(indices, codes.chunk(0).dictionary, safe=False)
    return whole(codes)


def _repeats(texts: Texts) -> bool:
    """Among 8 √n of n texts that each come four times, about 96 repeat another."""
    if len(texts) <= _ALWAYS_UP_TO:
        return True
    parts = texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]
    drawn = np.sort(np.random.default_rng(0).choice(len(texts), 8 * isqrt(len(texts)), False))
    # Part by part, since Arrow would first copy them all into one.
    starts = np.cumsum([0, *map(len, parts[:-1])])
    places = zip(parts, starts, np.split(drawn, drawn.searchsorted(starts[1:])), strict=True)
    sample = pa.concat_arrays([part.take(own - start) for part, start, own in places])
    return len(sample) - len(sample.unique()) > 96


def tidied(texts: Texts) -> Texts:
    """Stripped, and missing where nothing is left."""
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
    if pa.types.is_dictionary(texts.type):
        return pd.arrays.ArrowExtensionArray(texts)
    return pd.arrays.ArrowStringArray(texts.cast(pa.large_string()), dtype=_TEXT)


def is_coded(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.ArrowDtype)


def as_text(cells: pd.Series) -> pd.Series:
    if not is_coded(cells):
        return cells
    texts = pa.array(cells.array).cast(pa.large_string())
    return pd.Series(for_pandas(texts), cells.index, name=cells.name, copy=False)


def factorized(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each cell's place among the distinct texts, of which one may be missing."""
    if not is_coded(cells):
        codes, distinct = cells.factorize(use_na_sentinel=False)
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
    column = whole(pa.array(cells.array))
    if (code := column.dictionary.index(text).as_py()) < 0:
        return np.zeros(len(cells), dtype=bool)
    return column.indices.fill_null(-1).to_numpy() == code


def whole(texts: Texts) -> pa.Array:
    if isinstance(texts, pa.Array):
        return texts
    return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()

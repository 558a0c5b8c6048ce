"""A record of the results given so far, which tells a new or changed one from a repeat."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.incremental.memory import Memory
from replications.benchmark.incremental.tail import moments

_KEY, _DATE, _WORDS = "the key", "the date", "the words"
_ROUNDING = 1e-5  # a method's last digits may depend on the size of its batch


class Compared(NamedTuple):
    given: pd.DataFrame
    """The record, with these results."""
    is_news: np.ndarray
    is_revised: np.ndarray


def compare(given: pd.DataFrame, rows: pd.DataFrame, memory: Memory) -> Compared:
    rows = rows.filter(regex="^(?!fair_)")  # which follow from the model and its threshold
    numbers = rows.select_dtypes("floating").astype(np.float32)
    words = rows.drop(columns=[*numbers, *memory.key])
    entries = numbers.assign(
        **{
            _KEY: _hashed(rows[list(memory.key)]),
            _DATE: moments(rows[memory.dated]),
            _WORDS: _hashed(words),
        }
    )
    given = entries[:0] if given.empty else given
    near = np.flatnonzero(given[_KEY].isin(entries[_KEY]))
    place = pd.Index(given[_KEY].to_numpy()[near]).get_indexer(entries[_KEY])
    known = np.flatnonzero(place >= 0)
    earlier, later = given.iloc[near[place[known]]], entries.iloc[known]
    is_news, is_revised = np.ones(len(rows), dtype=bool), np.zeros(len(rows), dtype=bool)
    close = np.isclose(
        earlier.reindex(columns=numbers.columns), later[numbers.columns], _ROUNDING, 1e-7, True
    )
    same_date, same_words = (earlier[c].to_numpy() == later[c].to_numpy() for c in (_DATE, _WORDS))
    is_news[known] = ~(close.all(axis=1) & same_date & same_words)
    is_revised[known] = is_news[known] & same_date
    stands = np.ones(len(given), dtype=bool)
    stands[near[place[known]]] = ~is_news[known]
    standing = given if stands.all() else given[stands]
    record = pd.concat([standing, entries[is_news]], ignore_index=True)
    return Compared(record, is_news, is_revised)


def since(given: pd.DataFrame, time: np.datetime64) -> pd.DataFrame:
    return given[~(given[_DATE].to_numpy() < time)]


def _hashed(rows: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(rows, index=False).to_numpy()

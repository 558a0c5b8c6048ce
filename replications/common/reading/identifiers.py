"""Finds the animals, pens and herds whose name is spelt in two ways, and gives each one name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from replications.common.data import Tables
from replications.common.errors import UserError
from replications.common.reading import repeats
from replications.common.report.words import listed
from replications.common.tables.schema import Schema

_GAP = re.compile(r"(?<=[^\W_])[\s_./-]+(?=[^\W_])")
_SAME_INTERVAL = 0.6  # of the usual step between rows


@lru_cache(2**16)  # an hourly call meets the same names again
def stem(name: str) -> str:
    """What the spellings of one name share.

    >>> {stem(name) for name in ["Cow 1", "cow_01", "COW1"]}, stem("7.0"), stem("1-12")
    ({'cow1'}, '7', '1.12')
    """
    name = re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFKC", name).casefold())

    def closed(gap: re.Match[str]) -> str:
        return "." if name[gap.start() - 1].isdigit() and name[gap.end()].isdigit() else ""

    return re.sub(r"(?<!\d)0+(?=\d)", "", _GAP.sub(closed, name))


def stems(rows: pd.DataFrame) -> pd.DataFrame:
    """For matching the rows of two data sets, whatever the spelling of their names."""
    texts = [name for name in rows if pd.api.types.is_string_dtype(rows[name])]
    return rows.assign(
        **{c: rows[c].map({n: stem(n) for n in rows[c].dropna().unique()}) for c in texts}
    )


def shared_names(new: Tables, training: Tables, schemas: Sequence[Schema]) -> list[str]:
    """Notes on the names that training data spell in another way. Each keeps its own spelling."""
    notes = {}
    for schema in (schema for schema in schemas if schema.name in new.keys() & training.keys()):
        ours, theirs = new[schema.name], training[schema.name]
        for column in (name for name in schema.identifiers if name in ours and name in theirs):
            own, known = (set(table[column].dropna().unique().tolist()) for table in (ours, theirs))
            by_stem = {stem(name): name for name in sorted(known - own)}
            if others := [name for name in sorted(own - known) if stem(name) in by_stem]:
                notes[column] = (
                    f"Names in the column {column} that the training data spell in another way, "
                    f"such as {others[0]!r} for {by_stem[stem(others[0])]!r}: {len(others):,}. "
                    "They count as the same, and the predictions keep the input's spelling."
                )
    return list(notes.values())


def respellings(
    tables: Tables, schemas: Sequence[Schema], column: str, files: Mapping[str, str]
) -> dict[str, str]:
    """For each rarer spelling in this column of any table, the commonest spelling of that name.

    Two spellings with different values at the same time cannot be one animal. Names like 007
    and 7 are two if they run side by side, or if all tables list both. Other clashes are refused.
    """
    holders = [s for s in schemas if s.name in tables and column in tables[s.name]]
    spelt = {name for s in holders for name in tables[s.name][column].unique().dropna().tolist()}
    if len(set(map(stem, spelt))) == len(spelt):
        return {}
    counts = {s.name: tables[s.name][column].value_counts(sort=False).to_dict() for s in holders}
    total: Counter[str] = sum(map(Counter, counts.values()), Counter())
    by_stem = defaultdict(list)
    for name in sorted(total, key=lambda name: (-total[name], name)):
        by_stem[stem(name)].append(name)
    groups = [names for names in by_stem.values() if len(names) > 1]

    clashes: dict[str, Counter[frozenset[str]]] = {}
    for schema in holders:
        together = [
            own for g in groups if len(own := [n for n in g if n in counts[schema.name]]) > 1
        ]
        clashes[schema.name] = _clashes(tables[schema.name], schema, column, together)
    respelt: dict[str, str] = {}
    for names in groups:
        apart = set()
        for pair in combinations(names, 2):
            shares = {
                table: found[frozenset(pair)] / min(counts[table][name] for name in pair)
                for table, found in clashes.items()
                if found[frozenset(pair)]
            }
            held = [len(own.keys() & pair) for own in counts.values()]
            two = max(shares.values(), default=0) > 0.5 or (held.count(2) > 1 and 1 not in held)
            if two and _lower(pair[0]) != _lower(pair[1]):
                apart |= set(pair)
            elif shares:
                raise UserError(
                    f"{files[next(iter(shares))]}, column {column}: {_quoted(pair)} look like one "
                    "name, but have different values for the same time. If they are one, correct "
                    "or remove those rows. If they are two, rename one."
                )
        if not apart:
            respelt |= dict.fromkeys(names[1:], names[0])
        elif unclear := [name for name in names if name not in apart]:
            file = next(files[table] for table, own in counts.items() if unclear[0] in own)
            raise UserError(
                f"{file}, column {column}: {unclear[0]!r} could be any of "
                f"{_quoted(sorted(apart))}. Spell it as the one that it is."
            )
    return respelt


def _lower(name: str) -> str:
    return " ".join(name.casefold().split())


def _quoted(names: Iterable[str]) -> str:
    return listed(map(repr, names))


def _clashes(
    table: pd.DataFrame, schema: Schema, column: str, groups: list[list[str]]
) -> Counter[frozenset[str]]:
    """For two spellings in a group: how often they have different rows for the same time."""
    key = list(schema.key or schema.usual_key)
    if not groups or column not in key or not set(key) <= set(table):
        return Counter()
    first = {name: names[0] for names in groups for name in names}
    spelt = table[table[column].isin(first)].reset_index(drop=True)
    rows = spelt.assign(**{column: spelt[column].map(first)})
    time = next((name for name in key if name in schema.moments), None)
    same = [name for name in key if name != time]
    rows = rows[~repeats.compare(rows, key)[0]].sort_values([*same, *filter(None, [time])])
    near = (rows[same] == rows[same].shift()).all(axis=1)
    if time:  # two loggers side by side need not write at the same second
        steps = spelt.sort_values(time).groupby(same)[time].diff()
        near &= rows[time].diff().dt.total_seconds() <= _SAME_INTERVAL * np.nan_to_num(
            steps.dt.total_seconds().quantile(0.1)
        )
    names = spelt[column][rows.index]
    near &= names != names.shift()
    return Counter(map(frozenset, zip(names[near], names.shift()[near], strict=True)))

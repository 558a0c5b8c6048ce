"""Generated, downloaded or the user's own: the three sources of a run's data."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import Any

import pandas as pd

from replications.benchmark.study import Study
from replications.common import reading
from replications.common.data import Data, Origin, Tables
from replications.common.errors import UserError
from replications.common.reading import Reading
from replications.common.reading.clocks import zone_named
from replications.common.reading.columns import Options
from replications.common.tables.schema import Schema, refuse, table_problems
from replications.suite.config import Config, DataConfig, checking
from replications.suite.downloads import verified_folder
from replications.suite.output import folders
from replications.suite.words import unknown

SYNTHETIC_MARK = {"herdbench": "synthetic"}
"""In the `attrs` of generated data frames, which pandas hands on to what is made of them."""


def load_data(study: Study, config: Config, key: str = "data.path") -> Data:
    """`key` is the one that named the user's data."""
    if config.input:
        raise UserError("input= belongs to `herdbench predict`.")
    if config.data.name == "synthetic":
        return replace(_generated(study, config), for_task=study.is_task)
    if config.data.path:
        found = read_files(study, config, key, study.schemas)
        refuse(reading.problems_of([found], file_options(study, config)))
        return as_data(study, found, config.data.path)
    return replace(_public(study, config.data.name), for_task=study.is_task)


def _generated(study: Study, config: Config) -> Data:
    with checking("data.generator."):
        tables = study.generate(
            seed=config.seed, effect=config.data.effect, **config.data.generator
        )
    # Numbered as they would be in the files that `herdbench synth` writes.
    tables = {name: t.set_axis(pd.RangeIndex(2, len(t) + 2)) for name, t in tables.items()}
    _validate(study, tables, "generated")
    checksums = {f"{name} (generated)": _checksum(table) for name, table in tables.items()}
    return Data(tables, "synthetic", "synthetic", checksums=checksums, notes=study.generator_notes)


def _checksum(table: pd.DataFrame) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy()).hexdigest()


def read_files(
    study: Study, config: Config, key: str, schemas: Sequence[Schema], clock: tzinfo | None = None
) -> Reading:
    """What can be read under `data.path`, `input` or `like`, whichever `key` names."""
    path = config.objects.get(key, Path(config.flat()[key]).expanduser())
    options = replace(file_options(study, config), forgiving=key == "input")
    found = reading.read(path, schemas, options, study.exports, key, clock)
    if config.out:
        folders.check_apart(Path(config.out).expanduser(), found.paths)
    return found


def file_options(study: Study, config: Config) -> Options:
    known = {name for schema in study.schemas for name in schema.names}
    for export in study.exports:
        known |= set(export.columns)
    return reading_options(config.data, known)


def reading_options(keys: DataConfig, known: set[str]) -> Options:
    """`known` are the columns that `data.columns` may rename."""
    for name in keys.columns.keys() - known:
        raise unknown("column in data.columns", name, known)
    zone = zone_named(keys.timezone) if keys.timezone else None
    try:
        "text".encode(keys.encoding or "UTF-8")
    except (LookupError, UnicodeError) as error:
        raise UserError(
            f"data.encoding={keys.encoding} is unknown. Usual ones are cp1252, cp1250 and utf-16."
        ) from error
    return Options(keys.columns, keys.date_order, zone, keys.encoding, export_keys=dict(keys))


def as_data(study: Study, found: Reading, path: str) -> Data:
    if found.paths:
        name = Path(path).expanduser().resolve().name
        checksums = found.checksums
        record = folders.read_manifest(found.paths[0].parent / "synthetic.json") or {"files": {}}
        generated = checksums.items() <= record["files"].items()
    else:
        name = path
        checksums = {f"{n} (data frame)": _checksum(table) for n, table in found.tables.items()}
        sheets: list[Any] = [source.sheet for (source,) in found.sources.values()]
        generated = any(SYNTHETIC_MARK.items() <= sheet.frame.attrs.items() for sheet in sheets)
    return Data(
        found.tables,
        name,
        "synthetic" if generated else "real",
        files={table: found.label(table) for table in found.sources},
        headers=found.headers,
        checksums=checksums,
        notes=tuple(found.notes),
        clock=found.clock,
        zone=found.zone,
        faults=tuple(found.faults),
        lost=tuple(found.lost),
        for_task=study.is_task,
    )


def with_offsets(table: pd.DataFrame, moments: Sequence[str], clock: tzinfo | None) -> pd.DataFrame:
    """For writing: times that state their UTC offset, where it is known."""
    return table.assign(**{c: table[c].dt.tz_localize(clock) for c in moments if c in table})


def _public(study: Study, name: str) -> Data:
    sets = {data.name: data for data in study.public_data}
    if name not in sets:
        choices = ", ".join(f"data={choice}" for choice in ["synthetic", *sets])
        raise UserError(f"{name} is not data for {study.name}. Use {choices} or data.path=PATH.")
    public = sets[name]
    tables = public.load(verified_folder(public))
    _validate(study, tables, name)
    origin: Origin = "own" if public.own else "real"
    return Data(tables, name, origin, checksums=public.checksums, notes=public.card)


def _validate(study: Study, tables: Tables, source: str) -> None:
    refuse(
        problem
        for schema in study.schemas
        if schema.name in tables
        for problem in table_problems(tables[schema.name], schema, f"{source} {schema.file}")
    )

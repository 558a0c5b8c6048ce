"""Shows what is read from a user's files, and whether a study can be run on it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.common import reading
from replications.common.data import Data, Tables
from replications.common.errors import UserError
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema
from replications.suite import sources
from replications.suite.catalogue import build_settings, load_study
from replications.suite.config import Config, compose

MANIFEST = "check.json"
_MOST_UNITS_SHOWN = 30
_GAP = 1.5  # intervals


class Outcome(NamedTuple):
    tables: Tables
    """Those that could be read."""
    lines: list[str]
    problems: list[str]

    def __repr__(self) -> str:
        return "\n".join([*self.lines, *self.problems])


def check(*overrides: str) -> Outcome:
    """What `herdbench check` does, with the same `key=value` words."""
    return assess(compose(overrides))


def assess(config: Config) -> Outcome:
    """Writes only if the config has an `out`."""
    if not config.data.path and config.data.name in ("synthetic", "file"):
        raise UserError("Name the file or folder to check: data.path=PATH")
    study, problems = load_study(config.study_name), list[str]()
    settings = build_settings(study, config)
    if config.data.path:
        found = sources.read_files(study, config, "data.path", study.schemas)
        problems = reading.problems_of([found], sources.file_options(study, config))
        lines = [*found.notes, *_contents(found.tables, study.schemas)]
        if problems:
            return Outcome(found.tables, [*lines, "", "Not all could be read."], problems)
        data = sources.as_data(study, found, config.data.path)
    else:
        data = sources.load_data(study, config)
        lines = [*data.notes, *_contents(data.tables, study.schemas)]

    purpose = (
        f"the fair test of {study.subject}" if study.is_task else f"the protocols of {study.name}"
    )
    try:
        lines += ["", *study.check(data, settings)]
        lines += ["", f"Enough for {purpose} under profile={config.profile}."]
    except UserError as error:
        lines += ["", f"Not enough for {purpose}."]
        problems = [str(error)]
    if config.out:
        folder = _write(config, data, study.schemas, Path(config.out).expanduser())
        lines.append(f"The tables are in {folder}, in the standard form.")
    return Outcome(data.tables, lines, problems)


def _write(config: Config, data: Data, schemas: Sequence[Schema], folder: Path) -> Path:
    from replications.suite.output import folders
    from replications.suite.output.provenance import provenance
    from replications.suite.output.run_files import write_csv

    record = provenance("check", config.words, config, data)
    with folders.replacing(folder, MANIFEST, record) as draft:
        for schema in (schema for schema in schemas if schema.name in data.tables):
            table = sources.with_offsets(data.tables[schema.name], schema.moments, data.clock)
            write_csv(table, draft / schema.file)
    return folder


def _contents(tables: Tables, schemas: Sequence[Schema]) -> Iterator[str]:
    for schema in schemas:
        if schema.name in tables:
            yield from ["", *_described(tables[schema.name], schema)]


def _described(table: pd.DataFrame, schema: Schema) -> Iterator[str]:
    yield f"{schema.name}: {len(table):,} rows"
    others = [name for name in table if name not in schema.names and schema.others]
    for column in [*schema.columns, *(Column(name, _parser(table[name])) for name in others)]:
        if column.name not in table:
            yield f"  {column.name}: not given"
            continue
        values = table[column.name].dropna()
        if column.parse is parsing.text:
            names = values.unique()
            held = f"{len(names):,} ({reading.listed(names)})"
        elif pd.api.types.is_bool_dtype(values):
            held = f"yes in {values.sum():,}"
        elif column.name not in schema.key and pd.api.types.is_float_dtype(values):
            held = f"{values.min():g} to {values.max():g} {column.unit}".strip()
        elif column.parse is parsing.date:
            held = f"{values.min():%Y-%m-%d} to {values.max():%Y-%m-%d}"
        elif values.nunique() <= 3:
            held = ", ".join(map(str, sorted(values.unique())))
        else:
            held = f"{values.min()} to {values.max()}"
        empty = f"; empty in {len(table) - len(values):,} rows" * (len(values) < len(table))
        yield f"  {column.name}: {held if len(values) else 'no value'}{empty}"
    if schema.key[1:] == ("time",):
        records = _records(table, schema.key[0])
        shown = records[:_MOST_UNITS_SHOWN].to_string(index=False)
        yield from ["", *(f"  {line}" for line in shown.splitlines())]
        if (more := len(records) - _MOST_UNITS_SHOWN) > 0:
            yield f"  and {more:,} more; gaps in all records: {records['gaps'].sum():,}"


def _parser(values: pd.Series) -> Callable:
    return parsing.text if pd.api.types.is_string_dtype(values) else parsing.number


def _records(table: pd.DataFrame, unit: str) -> pd.DataFrame:
    """Each animal's or pen's period, usual interval and gaps."""
    whose, names = table[unit].factorize()
    order = np.lexsort((table["time"].to_numpy(), whose))
    times = table["time"].iloc[order].groupby(whose := whose[order])
    steps = times.diff()
    usual = steps.groupby(whose).median()
    gaps = steps.where(steps > _GAP * usual.to_numpy()[whose]).groupby(whose)
    records = {
        unit: names,
        "rows": times.size(),
        "from": times.min().dt.strftime("%Y-%m-%d %H:%M"),
        "to": times.max().dt.strftime("%Y-%m-%d %H:%M"),
        "interval": [*map(_span, usual)],
        "gaps": gaps.count(),
        "longest": [*map(_span, gaps.max())],
    }
    listed = list(names)
    places = sorted(range(len(listed)), key=lambda place: (len(str(listed[place])), listed[place]))
    return pd.DataFrame(records).iloc[places]


def _span(span: pd.Timedelta) -> str:
    """
    >>> _span(pd.Timedelta(seconds=30)), _span(pd.Timedelta(minutes=90))
    ('30 s', '1.5 h')
    """
    if pd.isna(span):
        return "-"
    seconds = span.total_seconds()
    for unit, size in [("d", 86_400), ("h", 3600), ("min", 60)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"

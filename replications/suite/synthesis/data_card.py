"""The plain-text card that travels with generated data."""

from collections.abc import Mapping, Sequence
from typing import Any

from replications.benchmark.study import Study
from replications.common.article import Table


def data_card(
    study: Study,
    banner: str,
    notes: Sequence[str],
    contents: Mapping[str, Mapping[str, Any]],
    parameters: Table | None,
    record: Mapping[str, Any],
) -> str:
    settings = ", ".join(f"{key} = {value}" for key, value in record["settings"].items())
    lines = [
        f"# Synthetic data: {study.title}",
        f"\n{banner}" + " `index.html` shows how closely they match." * bool(parameters),
        f"\nMade by herdbench {record['version']} with `{record['command']}` ({settings}).",
        *[f"\nThe study: {study.citation}"] * bool(study.citation),
        "\n## Files\n",
    ]
    for schema in (schema for schema in study.schemas if schema.name in contents):
        units = {column.name: f" ({column.unit})" * bool(column.unit) for column in schema.columns}
        names = contents[schema.name]["columns"]
        columns = ", ".join(f"`{name}`{units.get(name, '')}" for name in names)
        lines.append(f"- `{schema.file}`, {contents[schema.name]['rows']:,} rows: {columns}")
    lines += ["\n## Origin and limits\n", *(f"- {note}" for note in notes)]
    if parameters:
        frame = parameters.frame
        rows = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
        lines += [
            f"\n## Parameters\n\n{parameters.caption}\n",
            *(f"| {' | '.join(row)} |" for row in rows),
        ]
    return "\n".join(lines) + "\n"

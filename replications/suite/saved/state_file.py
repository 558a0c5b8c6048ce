"""The file behind `state=`: a ZIP archive of one JSON record and some Arrow tables.

It is replaced whole or not at all, and the archive's checksums show any damage.
"""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta, timezone, tzinfo
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from filelock import FileLock

from replications.benchmark.incremental.state import State
from replications.benchmark.incremental.tail import Tail
from replications.common.errors import UserError
from replications.common.running.disk import writing

FORMAT_VERSION = 1
_RECORD, _LISTS = "herdbench_state.json", "lists/"
_ANEW = "To start again, name another file and give the last weeks' rows as the first input."


class Kept(NamedTuple):
    model: str
    """Its identity."""
    state: State
    clock: tzinfo | None = None
    date_order: str | None = None
    """How the earlier inputs were read."""


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Calls take turns. The lock lies beside the file, where every user of it finds it."""
    if file.is_dir():
        raise UserError(f"state: {file} is a folder. Name a file, as in state=herd.state")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(file.with_name(f".{file.name}.lock")).acquire()
    except OSError as error:
        raise UserError(f"state: cannot write in {file.parent} ({error.strerror}).") from error
    with held:
        yield


def read(file: Path, model: str) -> Kept:
    """An empty state, if there is no such file yet."""
    if not file.exists():
        return Kept(model, State())
    with file.open("rb") as stream:
        if _RECORD.encode() not in stream.read(100):
            raise UserError(f"{file} is left as it is, because it is not a herdbench state.")
        try:
            kept = _unpacked(zipfile.ZipFile(stream), file)
        except UserError:
            raise
        except Exception as error:  # each library has its own kinds
            raise UserError(
                f"The state {file} is damaged ({error}), and is left as it is. {_ANEW}"
            ) from error
    if kept.model != model:
        raise UserError(f"The state {file} is of another model, and is left as it is. {_ANEW}")
    return kept


def _unpacked(archive: zipfile.ZipFile, file: Path) -> Kept:
    def table(name: str) -> pd.DataFrame:
        stream = pa.ipc.open_stream(archive.read(f"{name}.arrows"))
        return stream.read_pandas(use_threads=False, split_blocks=True)

    record = json.loads(archive.read(_RECORD))
    if record["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"The state {file} is from a newer herdbench (format {record['format_version']}), and "
            "is left as it is. Upgrade herdbench."
        )
    state = State(
        Tail(table("tail")),
        {name: table(_LISTS + name) for name in record["lists"]},
        table("given"),
        np.datetime64(record["closed"], "us"),
        record["last_input"],
        table("last_rows"),
        record.get("waited", 0),
    )
    offset = record["utc_offset_seconds"]
    clock = None if offset is None else timezone(timedelta(seconds=offset))
    return Kept(record["model"], state, clock, record["date_order"])


def write(file: Path, kept: Kept) -> None:
    state, offset = kept.state, kept.clock and kept.clock.utcoffset(None)
    assert state.tail
    record = {
        "format_version": FORMAT_VERSION,
        "model": kept.model,
        "closed": str(state.closed),
        "waited": state.waited,
        "last_input": state.last_input,
        "lists": list(state.lists),
        "utc_offset_seconds": offset.total_seconds() if isinstance(offset, timedelta) else None,
        "date_order": kept.date_order,
    }
    tables = {"tail": state.tail.table, "given": state.given, "last_rows": state.last_rows}
    tables |= {_LISTS + name: table for name, table in state.lists.items()}
    draft = file.with_name(f".{file.name}.herdbench-new")
    try:
        with writing(file, "state="), draft.open("wb") as stream:
            with zipfile.ZipFile(stream, "w") as archive:
                archive.writestr(_RECORD, json.dumps(record, indent=2))
                for name, frame in tables.items():
                    with archive.open(f"{name}.arrows", "w", force_zip64=True) as member:
                        _write_arrow(frame, member)
            stream.flush()
            os.fsync(stream.fileno())  # or a power cut could leave the new name on no content
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _write_arrow(frame: pd.DataFrame, member: IO[bytes]) -> None:
    schema = pa.Schema.from_pandas(frame, preserve_index=False)
    # NaN stays a number, so that the readings are neither searched nor copied.
    columns = [pa.array(own, from_pandas=own.dtype.kind != "f") for _, own in frame.items()]
    table = pa.table(columns, schema=schema)
    with pa.ipc.new_stream(member, table.schema) as writer:
        writer.write_table(table)

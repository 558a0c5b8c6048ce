"""The file behind `state=`: a ZIP archive of one JSON record and some Arrow tables.

It is replaced whole or not at all, and the archive's checksums show any damage.
"""

import json
import os
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta, timezone, tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from filelock import FileLock

from replications.benchmark.incremental.state import State
from replications.benchmark.incremental.tail import Tail
from replications.common.data import Tables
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


class Draft:
    """The next state. Its readings go to the disk while the model is at work on them."""

    def __init__(self, file: Path) -> None:
        self._file, self._draft = file, file.with_name(f".{file.name}.herdbench-new")
        self._writer = ThreadPoolExecutor(1)

    def begin(self, kept: Kept) -> None:
        assert kept.state.tail
        frames = {_LISTS + name: table for name, table in kept.state.lists.items()}
        tables = _as_arrow({"tail": kept.state.tail.table, **frames})
        self._begun = self._writer.submit(self._add, tables, _record(kept))

    def finish(self, state: State) -> None:
        tables = _as_arrow({"given": state.given, "last_rows": state.last_rows})
        self._begun.result()
        self._add(tables)
        with writing(self._file, "state="):
            self._draft.replace(self._file)

    def close(self) -> None:
        self._writer.shutdown()
        self._draft.unlink(missing_ok=True)

    def _add(self, tables: dict[str, pa.Table], record: str = "") -> None:
        """A record begins the archive."""
        with writing(self._file, "state="), self._draft.open("w+b" if record else "r+b") as stream:
            with zipfile.ZipFile(stream, "a") as archive:
                if record:
                    archive.writestr(_RECORD, record)
                for name, table in tables.items():
                    member = archive.open(f"{name}.arrows", "w", force_zip64=True)
                    with member, pa.ipc.new_stream(member, table.schema) as writer:
                        writer.write_table(table)
            stream.flush()
            os.fsync(stream.fileno())  # or a power cut could leave the new name on no content


def _record(kept: Kept) -> str:
    state, offset = kept.state, kept.clock and kept.clock.utcoffset(None)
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
    return json.dumps(record, indent=2)


def _as_arrow(frames: Tables) -> dict[str, pa.Table]:
    # NaN stays a number, so that the readings are neither searched nor copied.
    return {
        name: pa.table(
            [pa.array(own, from_pandas=own.dtype.kind != "f") for _, own in frame.items()],
            schema=pa.Schema.from_pandas(frame, preserve_index=False),
        )
        for name, frame in frames.items()
    }

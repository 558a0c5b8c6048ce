"""Finished tasks on disk, one file each. The folder can be deleted at any time."""

import os
import pickle
import uuid
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from replications.common.running.disk import writing

CACHE_KEY = "the environment variable HERDBENCH_CACHE"


def cache_folder() -> Path:
    chosen = os.environ.get("HERDBENCH_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("herdbench")


@dataclass(frozen=True)
class Cache:
    folder: Path

    def load(self, key: str) -> Any:
        """Raises KeyError for an entry that is absent or damaged."""
        try:
            # zlib's checksum catches the damage that would still unpickle.
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        except (OSError, zlib.error, pickle.UnpicklingError, ImportError, AttributeError) as error:
            raise KeyError(key) from error

    def store(self, key: str, value: Any) -> None:
        with writing(self.folder, CACHE_KEY):
            self._write(self._path(key), value)

    def _write(self, path: Path, value: Any) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that another run never reads half an entry.
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            # Level 0 only adds the checksum. Forecasts hardly shrink, and trying is slow.
            draft.write_bytes(zlib.compress(pickle.dumps(value, protocol=5), level=0))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / "tasks" / key[:2] / key

"""The tasks of a stage often share large arrays, which are hashed and handed over only once."""

import tempfile
import uuid
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from joblib.hashing import NumpyHasher

LARGE = 2**24  # bytes


def identity(value: Any) -> Hashable | None:
    """Of a large array of numbers or times, and the same for its equal views while it lives."""
    if type(value) is not np.ndarray or value.nbytes < LARGE or value.dtype.kind not in "biufM":
        return None
    return value.ctypes.data, value.shape, value.strides, value.dtype.str


class Hasher(NumpyHasher):
    """As `joblib.hash`, but a large array that is in `hashed` is not read again."""

    def __init__(self, hashed: dict[Hashable, tuple[str, np.ndarray]]) -> None:
        super().__init__(hash_name="sha1")
        self._hashed = hashed

    def save(self, obj: Any) -> None:
        if key := identity(obj):
            if key not in self._hashed:
                self._hashed[key] = joblib.hash(obj, hash_name="sha1"), obj
            obj = ("large array", self._hashed[key][0])
        super().save(obj)


class Handover:
    """Pickles large arrays as files. A pipe would take one more copy at each end, for each task."""

    def __init__(self, parent: Path) -> None:
        self._parent = parent
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._written: dict[Hashable, tuple[Path, np.ndarray]] = {}

    def reduce(self, array: np.ndarray) -> Any:
        if (key := identity(array)) is None:
            return array.__reduce_ex__(5)
        try:
            if key not in self._written:
                self._written[key] = self._write(array), array
        except OSError:  # a full disk must not stop what memory can hold
            return array.__reduce_ex__(5)
        return np.load, (self._written[key][0],)

    def _write(self, array: np.ndarray) -> Path:
        self._parent.mkdir(parents=True, exist_ok=True)
        self._folder = self._folder or tempfile.TemporaryDirectory(dir=self._parent.absolute())
        path = Path(self._folder.name, f"{uuid.uuid4().hex}.npy")
        try:
            np.save(path, array)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        return path

    def clear(self) -> None:
        """Once no task is waiting."""
        if self._folder:
            self._folder.cleanup()
        self._folder, self._written = None, {}


def release_freed_memory() -> None:
    """Arrow and the C library both keep what was freed, which the workers then cannot have."""
    import pyarrow as pa

    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()

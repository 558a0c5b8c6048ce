"""Whether a process on another machine holds the code that a task's cache key stands for."""

import hashlib
import re
import sys
import time
from collections.abc import Iterator
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

import psutil

from replications.common.running import installed
from replications.common.running.fingerprint import Code, library_versions, source_file

# A long-lived worker keeps in memory whatever it imported first.
_first_seen: dict[str, str] = {}


def differences(code: Code) -> list[str]:
    """Empty if this process runs exactly `code`."""
    # The system's clock for this can be up to a second early.
    started = psutil.Process().create_time() + 1
    return [*_libraries(code, started), *_sources(code, started), *_installed(code, started)]


def _libraries(code: Code, started: float) -> Iterator[str]:
    for name, version in code.libraries.items():
        if (here := _library_version(name)) != version:
            yield f"{name} is {here or 'missing'} there, and {version} here"
    names = set(map(_canonical, code.libraries | code.packages))
    for folder in _library_folders():
        for record in folder.glob("*.dist-info"):
            name = _canonical(record.name.partition("-")[0])
            if name in names and _changed_since(started, record):
                yield f"{name} was installed after the worker started"
    for name, version in code.packages.items():
        try:
            here = getattr(sys.modules.get(name) or import_module(name), "__version__", None)
        except ImportError as error:
            yield f"{name} cannot be imported there ({error})"
            continue
        if str(here) != version:
            yield f"{name} is {here} there, and {version} here"


def _sources(code: Code, started: float) -> Iterator[str]:
    for name, digest in code.sources.items():
        path = source_file(name)
        if path is None or not path.exists():
            yield f"the module {name} is missing there"
            continue
        here = hashlib.sha256(path.read_bytes()).hexdigest()
        if _first_seen.setdefault(name, here) != here or _changed_since(started, path):
            yield f"the module {name} was changed after the worker started"
        elif here != digest:
            yield f"the module {name} has other source there"


def _installed(code: Code, started: float) -> Iterator[str]:
    for name, digest in code.installed.items():
        if not (here := installed.package(name)) or here.digest != digest:
            yield f"{name} is not installed there with the same files"
        elif here.is_small and any(_changed_since(started, file) for file in here.files):
            yield f"{name} was changed after the worker started"


def _changed_since(moment: float, path: Path) -> bool:
    return moment < path.stat().st_mtime <= time.time()


@cache
def _library_version(name: str) -> str | None:
    try:
        return sys.version.split()[0] if name == "python" else metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


@cache
def _library_folders() -> set[Path]:
    names = (name for name in library_versions() if name != "python")
    return {Path(str(metadata.distribution(name).locate_file(""))) for name in names}


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()

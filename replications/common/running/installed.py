"""Installed packages, known by their files: a version number need not change when they do."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from +(\w[\w.]*) +import|import +([\w., ]+))", re.M)
_COMPILED = (".so", ".pyd")
_MOST_FILES_OF_A_SMALL_ONE = 200


class Package(NamedTuple):
    digest: str
    files: tuple[Path, ...]

    @property
    def is_small(self) -> bool:
        """A big library is hashed, but too slow to search for its imports or to watch for edits."""
        return len(self.files) <= _MOST_FILES_OF_A_SMALL_ONE


def is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(path.parts))


@cache
def package(name: str) -> Package | None:
    """A top-level package or module, found without importing it. None unless it is installed."""
    try:
        spec = find_spec(name)
    except ValueError:  # made in memory
        return None
    places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
    digest, files = hashlib.sha256(), []
    for root in filter(is_installed, map(Path, places)):
        found = [Path(folder, file) for folder, _, names in os.walk(root) for file in names]
        for file in sorted(f for f in found or [root] if f.suffix in (".py", *_COMPILED)):
            # Compiled code may be gigabytes.
            content = file.read_bytes() if file.suffix == ".py" else b"%d" % file.stat().st_size
            digest.update(file.relative_to(root.parent).as_posix().encode() + content)
            files.append(file)
    return Package(digest.hexdigest(), tuple(files)) if files else None


def imported_by(files: Iterable[Path]) -> set[str]:
    """Top-level names, from the text: parsing is slow, and a name too many does no harm."""
    texts = (file.read_text("utf-8-sig", "replace") for file in files if file.suffix == ".py")
    lists = (one or several for text in texts for one, several in _IMPORT.findall(text))
    return {name for names in lists for name in re.findall(r"(?:^|,) *(\w+)", names)}

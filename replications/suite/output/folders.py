"""Output folders: written whole or not at all, and never at the cost of someone else's files."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from replications.common.data import checksum
from replications.common.errors import UserError
from replications.common.running.cache import CACHE_KEY, cache_folder
from replications.common.running.disk import writing

FORMAT_VERSION = 1
LINK_BAR = re.compile(rb'(<nav class="site"[^>]*>).*?(</nav>)')
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def check_replaceable(folder: Path, manifest: str) -> None:
    """Refuses a folder that cannot be written, or holds files that herdbench did not write so."""
    _check_writable(folder)
    with settled(folder):  # or another run's swap could look like a stranger's edit
        _check_replaceable(folder, manifest)


@contextmanager
def settled(folder: Path) -> Iterator[None]:
    """While no other run replaces it."""
    with locked(folder):
        _recover(folder.resolve())
        yield


def _check_writable(folder: Path) -> None:
    """By trying, since permissions do not tell of a read-only or full disk, or too long a name."""
    place = Path(os.path.realpath(folder))
    draft = _beside(place, "new")
    nearest = next(parent for parent in draft.parents if os.path.lexists(parent))
    try:
        with tempfile.TemporaryDirectory(prefix=".herdbench-", dir=nearest) as trial:
            file = Path(trial, draft.relative_to(nearest))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(b"\n")
    except OSError as error:
        raise UserError(
            f"out: cannot write {folder} in {nearest} ({error.strerror}). Choose another place."
        ) from error
    if os.path.ismount(place):
        raise UserError(f"out: {folder} is a drive or a mount point. Name a folder inside it.")
    if place.is_dir() and not os.access(place, os.W_OK):
        raise UserError(f"out: {folder} is read-only. Choose another place.")


def _check_replaceable(folder: Path, manifest: str) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"out: {folder} is a file. Name a folder.")
    ours = _listed_files(folder / manifest)
    for path in folder.rglob("*"):
        if (path.is_dir() and not path.is_symlink()) or path.name in _DESKTOP_LITTER:
            continue
        name = path.relative_to(folder).as_posix()
        if not (ours and name == manifest) and (name not in ours or ours[name] != _checksum(path)):
            how = "was changed after herdbench wrote it" if name in ours else "is not herdbench's"
            raise UserError(
                f"{folder} is left as it is, because {name} in it {how}. "
                "Move that file, or choose another folder with out=DIR."
            )
    if Path.cwd().is_relative_to(folder.resolve()):
        raise UserError(f"out: {folder} is replaced whole, so it cannot be the working folder.")


def _checksum(path: Path) -> str:
    """A page's is taken with an empty bar of links, since later runs renew those."""
    if path.name != "index.html":
        return checksum(path)
    return hashlib.sha256(LINK_BAR.sub(rb"\1\2", path.read_bytes(), count=1)).hexdigest()


def check_apart(out: Path, inputs: Iterable[Path]) -> None:
    """Refuses an `out` that is, or holds, a file that is being read."""
    for file in inputs:
        if file.resolve().is_relative_to(out.resolve()):
            raise UserError(f"out: writing {out} would replace the input {file}. Choose another.")


@contextmanager
def replacing(folder: Path, manifest: str, record: Mapping[str, Any]) -> Iterator[Path]:
    """Yields a draft to fill, adds `record` as its manifest, and swaps it in for `folder`."""
    folder = folder.resolve()
    draft, previous = _beside(folder, "new"), _beside(folder, "old")
    with locked(folder):
        _recover(folder)
        for leftover in (draft, previous):
            shutil.rmtree(leftover, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            yield draft
            paths = sorted(path for path in draft.rglob("*") if path.is_file())
            files = {path.relative_to(draft).as_posix(): _checksum(path) for path in paths}
            content = {"format_version": FORMAT_VERSION, **record, "files": files}
            text = json.dumps(content, indent=2, ensure_ascii=False)
            (draft / manifest).write_text(text + "\n", encoding="utf-8")
            _check_replaceable(folder, manifest)
            if folder.exists():
                folder.rename(previous)
            draft.rename(folder)
        finally:
            _recover(folder)
            for leftover in (draft, previous):
                shutil.rmtree(leftover, ignore_errors=True)


def _beside(folder: Path, role: str) -> Path:
    return folder.parent / f".{folder.name}.herdbench-{role}"


def name_of(draft: Path) -> str:
    """Of the folder that a draft becomes."""
    return re.sub(r"^\.(.*)\.herdbench-new$", r"\1", draft.name)


def _recover(folder: Path) -> None:
    """Puts the previous results back, if a run was stopped between the swap's two renames."""
    if (previous := _beside(folder, "old")).exists() and not folder.exists():
        previous.rename(folder)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes runs that write the same path take turns, and names it if its disk fills up."""
    from filelock import FileLock

    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:20]
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(cache_folder() / "locks" / name))
        except OSError as error:
            raise UserError(
                f"Cannot write in the cache folder {cache_folder()} ({error.strerror}). "
                f"Choose another with {CACHE_KEY}."
            ) from error
        with writing(path, "out="):
            yield


def read_manifest(path: Path) -> dict[str, Any] | None:
    """None unless herdbench wrote the file."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except OSError, ValueError:
        return None
    is_ours = isinstance(content, dict) and content.keys() >= {"format_version", "files", "command"}
    return content if is_ours else None


def _listed_files(manifest: Path) -> dict[str, str]:
    return (read_manifest(manifest) or {"files": {}})["files"]

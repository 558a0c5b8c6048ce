"""A model's folder. All that predicts is in one file, so that no edit of the card can harm it."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from replications.common.errors import UserError
from replications.suite.output import folders

FORMAT = 1
MANIFEST, PACKED = "model.json", "model.zip"
_REMEDY = "Copy the whole folder again, or fit the model again."


def check_replaceable(folder: Path) -> None:
    folders.check_replaceable(folder, MANIFEST)


@contextmanager
def replacing(folder: Path, packed: bytes, record: Mapping[str, Any]) -> Iterator[Path]:
    """Yields a draft, for the card."""
    check_replaceable(folder)
    with folders.replacing(folder, MANIFEST, {"format_version": FORMAT, **record}) as draft:
        (draft / PACKED).write_bytes(packed)
        yield draft


def read(folder: Path) -> bytes:
    """The packed model, if it is whole and of a known format."""
    if folder.is_file() and folder.name in (MANIFEST, PACKED):
        folder = folder.parent
    try:
        return _read(folder)
    except UserError:
        with folders.settled(folder):  # a new fit may be replacing it just now
            return _read(folder)


def _read(folder: Path) -> bytes:
    if not folder.exists():
        raise UserError(f"There is no model at {folder}. `herdbench fit … out=MODEL` writes one.")
    if not any((folder / name).is_file() for name in (MANIFEST, PACKED)):
        raise UserError(
            f"{folder} is not a saved model, which is a folder with {MANIFEST} and {PACKED}. "
            "`herdbench fit … out=MODEL` writes one."
        )
    manifest = folders.read_manifest(folder / MANIFEST) or {}
    if not isinstance(version := manifest.get("format_version"), int):
        raise damaged(folder, f"{MANIFEST} is missing or cannot be read")
    if version > FORMAT:
        raise UserError(
            f"The model {folder} has format {version}, from a newer herdbench, and this one reads "
            f"formats up to {FORMAT}. Upgrade herdbench, or fit the model again."
        )
    if not (folder / PACKED).is_file():
        raise damaged(folder, f"{PACKED} is missing")
    packed, files = (folder / PACKED).read_bytes(), manifest["files"]
    if not isinstance(files, dict) or files.get(PACKED) != identity(packed):
        raise damaged(folder, f"{PACKED} does not have the checksum that {MANIFEST} states")
    return packed


def identity(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest()


def damaged(folder: Path, how: str) -> UserError:
    return UserError(f"The model {folder} is damaged: {how}. {_REMEDY}")

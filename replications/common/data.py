"""A study's input tables, and where they came from."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import pandas as pd

Tables = dict[str, pd.DataFrame]
Origin = Literal["own", "real", "synthetic"]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Data:
    """Validated standard tables. Each is indexed by the row's number in its file."""

    tables: Tables
    name: str = "file"
    origin: Origin = "real"
    files: Mapping[str, str] = field(default_factory=dict)
    """The file behind each table, for messages."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """The user's own names for our columns."""
    checksums: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    clock: tzinfo | None = None
    """The UTC offset of all times, where the files or the user state it."""
    zone: tzinfo | None = None
    """The farm's zone, where the user gives it."""
    faults: tuple[str, ...] = ()
    """Of `predict`'s input, for its summary: what was faulty, and is treated as missing."""
    lost: tuple[str, ...] = ()
    """The animals that have no rows, since nothing of theirs could be read."""
    for_task: bool = False
    """Whether they serve a general task, which has no study's data to tell them from."""
    changed: pd.Series | None = None
    """With `state=`: for each unit with new rows, the time of the earliest.

    Too little history is then no error, plots are not wanted, and results that cannot have changed
    may be left out, but for each unit's latest.
    """

    @property
    def own(self) -> bool:
        return self.origin == "own"

    @property
    def label(self) -> str:
        if self.for_task:
            return "Synthetic data" if self.origin == "synthetic" else f"Data: {self.name}"
        return {
            "own": f"The study's own data ({self.name})",
            "real": f"Other real data ({self.name}), not the study's",
            "synthetic": "Synthetic data, not the study's",
        }[self.origin]

    @property
    def phrase(self) -> str:
        """For use in a sentence, after "on"."""
        if self.for_task and self.origin != "synthetic":
            return "these data"
        phrases = {"own": "the study's own data", "real": "other real data"}
        return phrases.get(self.origin, "synthetic data")

    def file(self, table: str) -> str:
        return self.files.get(table, f"{table}.csv")


@dataclass(frozen=True)
class PublicData:
    """A data set that users download themselves."""

    name: str
    description: str
    credit: str
    terms: str
    base_url: str
    checksums: Mapping[str, str]
    """SHA-256 by file name."""
    load: Callable[[Path], Tables]
    """Turns the downloaded folder into the standard tables."""
    own: bool = False
    """Whether the study was made on these data."""
    notes: tuple[str, ...] = ()
    folders: Mapping[str, str] = field(default_factory=dict)
    """By file name, the folder below `base_url` of each file that lies in one."""

    def address(self, file: str) -> str:
        return self.base_url + quote(self.folders.get(file, "") + file)

    @property
    def card(self) -> tuple[str, ...]:
        """What every page on these data says of them."""
        return f"Credit: {self.credit} Terms: {self.terms}", *self.notes

"""Run folders, as a comparison reads them."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from replications.benchmark.scores import SCORE_COLUMNS, SCORE_KEY
from replications.common.article import Article
from replications.common.data import checksum
from replications.common.errors import UserError
from replications.suite.output.folders import FORMAT_VERSION, read_manifest

_RUN_MANIFEST = "run.json"
_WITHOUT_EFFECT = ("out", "parallel.", "like", "calibration.")
_WHERE_DATA_LIE = ("data.name", "data.path")
_NOT_FITS = ("Figures", "Fidelity")
_NUMBERS = {"horizon": "Int64", "value": float, "low": float, "high": float, "n": "Int64"}
_SCORE_TYPES = dict.fromkeys(SCORE_COLUMNS, "str") | _NUMBERS
_GENERATOR = ("data.effect", "data.generator.")


@dataclass(frozen=True, eq=False)
class RunFolder:
    name: str
    record: Mapping[str, Any]
    scores: pd.DataFrame
    stored: Path | pd.DataFrame | None
    """The predictions' file, or their rows if the run is held in memory."""

    @property
    def has_predictions(self) -> bool:
        return self.stored is not None

    @property
    def study(self) -> str:
        return self.record["study"]

    @property
    def seed(self) -> int:
        return self.record["seed"]

    @property
    def is_generated(self) -> bool:
        return self.settings["data.name"] == "synthetic"

    @cached_property
    def settings(self) -> dict[str, str]:
        """Whatever can change a score, under its dotted key."""
        tree = {**self.record["config"], "version": self.record["versions"]}
        flat = pd.json_normalize(tree).astype(object).iloc[0]
        # A key that is not set is like one that an earlier release did not have.
        flat = flat[flat.notna() | ~flat.index.str.startswith("data.")]
        return {k: _shown(v) for k, v in flat.items() if not k.startswith(_WITHOUT_EFFECT)}

    @cached_property
    def checksums(self) -> tuple[str, ...]:
        """Without the files' names, which a copy may change."""
        return tuple(sorted(self.record["data"]["checksums"].values()))

    @cached_property
    def source(self) -> dict[str, str]:
        """Equal for the same files read in the same way, and for draws from the same generator."""
        data = {k: v for k, v in self.settings.items() if k.startswith("data.")}
        if self.is_generated:
            return {k: v for k, v in data.items() if k.startswith(_GENERATOR)}
        reading = {k: v for k, v in data.items() if not k.startswith(_WHERE_DATA_LIE + _GENERATOR)}
        return reading | {"checksums": " ".join(self.checksums)}

    @cached_property
    def seconds(self) -> float:
        """What the fits took on one core, whether or not they came from the cache."""
        stages = (s for s in self.record["timings"]["stages"] if s["title"] not in _NOT_FITS)
        return sum(stage.get("work_seconds", math.nan) for stage in stages)

    @cached_property
    def is_total(self) -> pd.Series:
        """The rows over all units. They come first, should an animal be called `all` too."""
        return (self.scores["unit"] == "all") & ~self.scores.duplicated(SCORE_KEY)

    @cached_property
    def totals(self) -> pd.DataFrame:
        return self.scores[self.is_total & self.scores["horizon"].isna()]

    def unit_scores(self, protocol: str, task: str, metric: str) -> pd.DataFrame:
        rows = self.scores[~self.is_total & self.scores["horizon"].isna()]
        return rows[(rows[["protocol", "task", "metric"]] == [protocol, task, metric]).all(axis=1)]

    def predictions(self, protocol: str, task: str) -> pd.DataFrame:
        if isinstance(rows := self.stored, pd.DataFrame):
            own = (rows["protocol"] == protocol) & (rows["task"] == task)
            return rows[own].reset_index(drop=True)
        filters = [("protocol", "==", protocol), ("task", "==", task)]
        return pd.read_parquet(self.stored, filters=filters)


def find_runs(places: Sequence[Path]) -> list[Path]:
    """The run folders at or under each place, each once."""
    found = []
    for place in places:
        if not place.is_dir():
            raise UserError(
                f"{place} is not a folder. Name run folders, or folders that hold them."
            )
        under = (path.parent.relative_to(place) for path in place.rglob(_RUN_MANIFEST))
        # Hidden folders are drafts.
        whole = [path for path in under if not any(part[0] == "." for part in path.parts)]
        whole = [path for path in whole if read_manifest(place / path / _RUN_MANIFEST)]
        if not whole:
            raise UserError(f"{place} holds no run: it has no {_RUN_MANIFEST} of herdbench's.")
        whole.sort(
            key=lambda path: [part.zfill(9) if part.isdigit() else part for part in path.parts]
        )
        found += [(place / path).resolve() for path in whole]
    return list(dict.fromkeys(found))


def read_runs(folders: Sequence[Path]) -> list[RunFolder]:
    """Each is named by its path from the folder that holds them all."""
    root = os.path.commonpath([folder.parent for folder in folders]) if folders else ""
    return [_read(folder, folder.relative_to(root).as_posix()) for folder in folders]


def _read(folder: Path, name: str) -> RunFolder:
    record = read_manifest(folder / _RUN_MANIFEST) or {}
    if record["format_version"] > FORMAT_VERSION:
        raise UserError(f"{folder} was written by a later herdbench. Upgrade to compare it.")
    if not (folder / "scores.csv").exists():
        raise UserError(f"{folder} has lost its scores.csv. To make it again: {record['command']}")
    for file in ("scores.csv", "predictions.parquet"):
        if (folder / file).exists() and checksum(folder / file) != record["files"].get(file):
            raise UserError(
                f"{folder / file} was changed after herdbench wrote it, so it cannot stand for "
                f"the run. To make it again, with another out: {record['command']}"
            )
    scores = pd.read_csv(
        folder / "scores.csv",
        dtype=_SCORE_TYPES,
        keep_default_na=False,  # an animal may be called NA
        na_values=dict.fromkeys(_NUMBERS, ("",)),
    )
    predictions = folder / "predictions.parquet"
    return RunFolder(name, record, scores, predictions if predictions.exists() else None)


def held_run(name: str, record: Mapping[str, Any], article: Article) -> RunFolder:
    """A run that has not been saved."""
    scores = article.scores.astype(_SCORE_TYPES).reset_index(drop=True)
    return RunFolder(name, record, scores, article.predictions)


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

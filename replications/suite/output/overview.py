"""What lies under a folder of reports, and which run of each study leads the index."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from replications.suite.departures import Departure
from replications.suite.output.folders import read_manifest

_EVIDENCE = ("own", "real", "synthetic")


class Listed(NamedTuple):
    link: str
    record: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.link.rpartition("/")[2]

    @property
    def origin(self) -> str:
        return self.record["data"]["origin"]

    @property
    def engine(self) -> str:
        return self.record["config"]["engine"]

    @property
    def elsewhere(self) -> str | None:
        """How the paper's method fares on other data. Older run folders do not say."""
        return self.record.get("elsewhere")

    @property
    def departures(self) -> list[Departure]:
        """Apart from the engine."""
        return [Departure(**d) for d in self.record["departures"] if d["key"] != "engine"]

    @property
    def budget(self) -> dict[str, float]:
        """The share of each full setting that was run. A change that is no number counts half."""
        return {d.key: 0.5 if d.share is None else min(d.share, 1) for d in self.departures}

    @property
    def is_cut(self) -> bool:
        return any(d.share is not None and d.share < 1 for d in self.departures)


def studies(root: Path) -> list[list[Listed]]:
    """The runs in `<study>/<name>/`, by study. The strongest evidence comes first in both."""
    by_study: dict[str, list[Listed]] = {}
    for run in _runs(root, "study"):
        by_study.setdefault(run.record["study"], []).append(run)
    return sorted(map(_lead_first, by_study.values()), key=lambda runs: _strength(runs[0])[0])


def tasks(root: Path) -> list[Listed]:
    """Every run of a general task, since each answers a question of its own."""
    return sorted(_runs(root, "task"), key=lambda run: _strength(run)[0])


def _runs(root: Path, section: str) -> Iterator[Listed]:
    for path in sorted(root.glob("*/[!.]*/run.json")):
        record = read_manifest(path)
        is_run = record and "headline" in record and record["study"] == path.parts[-3]
        if record and is_run and section in record["config"]:
            yield Listed(path.parent.relative_to(root).as_posix(), record)


def pages_with(root: Path, *manifests: str) -> list[str]:
    """The folders, one or two levels down, that hold a page with one of these manifests."""
    patterns = [f"{depth}/{name}" for depth in ("[!.]*", "[!.]*/[!.]*") for name in manifests]
    paths = (path for pattern in patterns for path in root.glob(pattern) if read_manifest(path))
    return sorted(path.parent.relative_to(root).as_posix() for path in paths)


def leaderboard_beside(root: Path) -> bool:
    return bool(read_manifest(root.parent / "leaderboard" / "leaderboard.json"))


def _strength(run: Listed) -> tuple[int, bool]:
    is_partial = bool(run.record["failed_tasks"] or run.record["config"]["only"])
    return _EVIDENCE.index(run.origin), is_partial


def _lead_first(runs: Sequence[Listed]) -> list[Listed]:
    """Among equal evidence, the study's own library leads unless any of its budget is smaller."""
    runs = sorted(runs, key=lambda r: (_strength(r), -math.prod(r.budget.values()), len(r.link)))
    equals = [run for run in runs if _strength(run) == _strength(runs[0])]
    original, fast = ([r for r in equals if r.engine == name] for name in ("original", "fast"))
    lead = runs[0]
    if original and fast:
        no_smaller = all(x >= fast[0].budget.get(key, 1) for key, x in original[0].budget.items())
        lead = original[0] if no_smaller else fast[0]
    return [lead, *(run for run in runs if run is not lead)]

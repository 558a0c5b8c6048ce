"""What lies under a folder of reports, and which run of each study leads the index."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from replications.suite.departures import Departure
from replications.suite.output.folders import read_manifest

EVIDENCE = ("own", "real", "synthetic")
_DEPTHS = ("[!.]*", "[!.]*/[!.]*")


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
    def earlier_release(self) -> str | None:
        return earlier_release(self.record)

    @property
    def all_departures(self) -> list[Departure]:
        return [Departure(**departure) for departure in self.record["departures"]]

    @property
    def departures(self) -> list[Departure]:
        """Apart from the engine."""
        return [departure for departure in self.all_departures if departure.key != "engine"]

    @property
    def for_replication(self) -> Listed:
        """The same run, as if its fair test had the full settings."""
        kept = [d for d in self.record["departures"] if not d["key"].startswith("study.fair_")]
        return self._replace(record={**self.record, "departures": kept})

    @property
    def budget(self) -> dict[str, float]:
        """The share of each full setting that was run. A change that is no number counts half."""
        return {d.key: 0.5 if d.share is None else min(d.share, 1) for d in self.departures}

    @property
    def is_cut(self) -> bool:
        return any(d.share is not None and d.share < 1 for d in self.departures)


def earlier_release(record: Mapping[str, Any]) -> str | None:
    """The release that wrote a run, unless that is this one. Release 0.1.0 stored no answer."""
    release = record["versions"].get("herdbench")
    return release if "answer" not in record or release != _release() else None


@cache
def _release() -> str:
    return metadata.version("herdbench")


class StudyRuns(NamedTuple):
    runs: list[Listed]
    fair: Listed
    """The run with the strongest fair test."""
    replication: Listed
    """The run that follows the paper most fully."""


def runs(root: Path) -> list[Listed]:
    """Those in `<study or task>/<name>/`."""
    found = _pages(root, "*/[!.]*/run.json")
    return [
        r for r in found if "headline" in r.record and r.link.startswith(r.record["study"] + "/")
    ]


def studies(every: Sequence[Listed]) -> list[StudyRuns]:
    """The strongest evidence comes first."""
    by_study: dict[str, list[Listed]] = {}
    for run in (run for run in every if "study" in run.record["config"]):
        by_study.setdefault(run.record["study"], []).append(run)
    found = []
    for own in map(_lead_first, by_study.values()):
        link = _lead_first([run.for_replication for run in own])[0].link
        found.append(StudyRuns(own, own[0], next(run for run in own if run.link == link)))
    return sorted(found, key=lambda study: _strength(study.fair)[0])


def tasks(every: Sequence[Listed]) -> list[Listed]:
    """Every run of a general task, since each answers a question of its own."""
    own = (run for run in every if "task" in run.record["config"])
    return sorted(own, key=lambda run: _strength(run)[0])


def calibrations(root: Path) -> list[Listed]:
    return _pages(root, *(f"{depth}/calibration.json" for depth in _DEPTHS))


def comparisons(root: Path) -> list[Listed]:
    """Those under `root`, and those of its runs that `compare` put in its default place."""
    names = ("comparison.json", "sweep.json")
    return _pages(root, *(f"{depth}/{name}" for depth in _DEPTHS for name in names)) + [
        found
        for found in _pages(root, "../comparisons/[!.]*/comparison.json")
        if any(
            p.startswith(f"../../{root.name}/") for p in found.record.get("folders", {}).values()
        )
    ]


def leaderboard(root: Path) -> str | None:
    """The link to the one that lies beside `root`."""
    return next((found.link for found in _pages(root, "../leaderboard/leaderboard.json")), None)


def _pages(root: Path, *patterns: str) -> list[Listed]:
    paths = sorted(path for pattern in patterns for path in root.glob(pattern))
    records = {path.parent.relative_to(root).as_posix(): read_manifest(path) for path in paths}
    return [Listed(link, record) for link, record in records.items() if record]


def _strength(run: Listed) -> tuple[int, bool, bool]:
    is_partial = bool(run.record["failed_tasks"] or run.record["config"]["only"])
    return EVIDENCE.index(run.origin), is_partial, bool(run.earlier_release)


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

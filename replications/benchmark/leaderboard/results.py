"""What a leaderboard measured, as plain data that holds no row of any data set."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from replications.benchmark.contests import Metric
from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.common.intervals import Estimate

PUBLISHED = Path(__file__).with_name("published.json")
"""Written by `herdbench leaderboard publish=true`, and never by hand."""

Role = Literal["naive", "usual", "paper", "peer", "challenger", "yours"]


class _Plain(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class Entrant(_Plain):
    label: str
    role: Role
    description: str = ""


class Entry(_Plain):
    """One method on one data set."""

    scores: dict[str, Estimate]
    cpu_seconds: float
    failure: str = ""
    """Why it failed. Its scores are then those of the best naive baseline."""
    copied: bool = False
    """Whether it was taken from the published results."""


class Round(_Plain):
    """One data set and target, with every method's result."""

    data: str
    target: str = ""
    """Only where the set has several."""
    fingerprint: str
    """Of the files, the settings, the seed and the scored cases."""
    metric: Metric
    baseline: str
    """The naive method that did best here."""
    predicts: str
    split: str
    cases: int
    units: str
    """What confidence intervals are over, such as "37 cows"."""
    entries: dict[str, Entry]

    @property
    def task(self) -> str:
        return DATA_SETS[self.data].task

    @property
    def unseen(self) -> bool:
        return DATA_SETS[self.data].unseen

    @property
    def name(self) -> str:
        return self.target or self.data

    @property
    def failed(self) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.failure]

    def score(self, method: str, measure: str | None = None) -> Estimate:
        return self.entries[method].scores.get(measure or self.metric.name, Estimate(float("nan")))


class Results(_Plain):
    version: str
    """Of herdbench."""
    date: str
    rounds: list[Round]
    entrants: dict[str, dict[str, Entrant]]
    """By task and name."""
    absent: dict[str, str]
    """Peers that did not run, and why."""

    @property
    def fingerprint(self) -> str:
        """Leaderboards that share it put their methods to the same tests."""
        return short_hash(sorted(one.fingerprint for one in self.rounds))

    def of(self, task: str) -> list[Round]:
        return [one for one in self.rounds if one.task == task]


def published() -> Results:
    return Results.model_validate_json(PUBLISHED.read_bytes())


def short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]

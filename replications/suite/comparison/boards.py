"""Sorts runs' scores into boards: methods that met the same test on the same data."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from replications.benchmark.contests import Contest
from replications.benchmark.study import Study
from replications.common.intervals import Estimate
from replications.suite.catalogue import load_study
from replications.suite.comparison.runs import RunFolder
from replications.suite.config import options

NOT_SET = "not set"
OWN_KEYS = ("study.", "task.")


class Cases(NamedTuple):
    """The rows that a run is tested on."""

    checksums: tuple[str, ...]
    seed: int | None
    """Only where it picks the rows."""


class Result(NamedTuple):
    """One method in one run."""

    run: RunFolder
    cases: Cases
    score: Estimate
    signature: bytes
    """All its scores, by which a repeat is known."""
    seconds: float


@dataclass(eq=False)
class Entry:
    """A method under one choice of settings, with a result for each seed."""

    method: str
    settings: dict[str, set[str]]
    """Several values where they made no difference."""
    results: dict[int, Result] = field(default_factory=dict)
    label: str = ""

    @property
    def cases(self) -> frozenset[Cases]:
        return frozenset(result.cases for result in self.results.values())

    @property
    def seconds(self) -> float:
        return float(np.mean([result.seconds for result in self.results.values()]))

    def on(self, cases: Cases) -> list[Result]:
        return [result for result in self.results.values() if result.cases == cases]


class Board(NamedTuple):
    contest: Contest
    task: str
    cases: list[Cases]
    entries: list[Entry]
    """Every one has been tested on all of `cases`."""
    runs: list[RunFolder]
    conditions: dict[str, str]
    """The data's source and the protocol's settings."""

    @property
    def study(self) -> str:
        return self.runs[0].study

    @property
    def about(self) -> Study:
        return load_study(self.study)

    @property
    def paper_method(self) -> str | None:
        return self.about.names.paper

    @property
    def data_name(self) -> str:
        return self.runs[0].record["data"]["name"]

    @property
    def hold_out(self) -> str | None:
        """What a general task's runs were told to hold out."""
        return self.runs[0].record["config"].get("task", {}).get("hold_out")


def contests_of(study: str) -> Sequence[Contest]:
    # The name comes from a file, so only a study or task of ours is imported.
    return load_study(study).contests if study in options("study") + options("task") else ()


def boards(runs: Sequence[RunFolder]) -> list[Board]:
    """By study, in the order of its contests."""
    alike: dict[tuple, list[RunFolder]] = defaultdict(list)
    for run in runs:
        contests = contests_of(run.study)
        for protocol, task in run.totals[["protocol", "task"]].drop_duplicates().to_numpy():
            for contest in (c for c in contests if c.covers(protocol, task)):
                conditions = tuple(sorted(_conditions(run, contest).items()))
                alike[run.study, contests.index(contest), task, conditions].append(run)
    found = []
    for key in sorted(alike, key=lambda key: key[:2]):
        study, number, task, conditions = key
        contest = contests_of(study)[number]
        entries = _entries(alike[key], contest, task)
        # Where a job is missing, the seeds that all share make a second, complete board.
        for cases in sorted(dict.fromkeys(entry.cases for entry in entries), key=len, reverse=True):
            met = [_cut_to(entry, cases) for entry in entries if entry.cases >= cases]
            used = {name for entry in met for name in entry.settings["runs"]}
            members = [
                run for run in alike[key] if run.name in used and _cases(run, contest) in cases
            ]
            order = list(dict.fromkeys(_cases(run, contest) for run in members))
            found.append(
                Board(contest, task, order, _labelled(_merged(met)), members, dict(conditions))
            )
    return found


def _conditions(run: RunFolder, contest: Contest) -> dict[str, str]:
    return run.source | {
        key: str(max(json.loads(value))) if key.partition(".")[2] in contest.by_largest else value
        for key, value in run.settings.items()
        if key.startswith(OWN_KEYS) and not contest.is_method_setting(key)
    }


def _cases(run: RunFolder, contest: Contest) -> Cases:
    return Cases(run.checksums, run.seed if contest.seed_picks_cases else None)


def _results(run: RunFolder, contest: Contest, task: str) -> Iterator[tuple[str, Result]]:
    rows = run.totals[(run.totals["protocol"] == contest.protocol) & (run.totals["task"] == task)]
    numbers = rows[list(Estimate._fields)].to_numpy(dtype=float, na_value=np.nan)
    methods, ranked = (
        rows["method"].to_numpy(),
        (rows["metric"] == contest.kind.metric.name).to_numpy(),
    )
    for row in np.flatnonzero(ranked & np.isfinite(numbers[:, 0])):
        signature = numbers[methods == methods[row]].tobytes()
        score = Estimate(*numbers[row].tolist())
        yield methods[row], Result(run, _cases(run, contest), score, signature, run.seconds)


def _settings_of(method: str, run: RunFolder, contest: Contest) -> dict[str, str]:
    """One that the study itself makes, such as the pick of a search, may depend on the others."""
    alone = method in run.record["config"]["methods"] or method == contest.kind.baseline
    ignored = ("seed", "data.", *(("methods.", "only") if alone else ()))
    return {
        key: value
        for key, value in run.settings.items()
        if key.startswith(f"methods.{method}.") or not key.startswith(ignored)
    }


def _entries(runs: Sequence[RunFolder], contest: Contest, task: str) -> list[Entry]:
    """The same settings and seed with other scores mean other code, and so another entry."""
    twins: dict[Hashable, list[Entry]] = defaultdict(list)
    for run in runs:
        for method, result in _results(run, contest, task):
            settings = _settings_of(method, run, contest)
            known = twins[method, frozenset(settings.items())]
            same = (e for e in known if _agree(e.results.get(run.seed), result))
            free = (e for e in known if run.seed not in e.results)
            if not (entry := next(same, None) or next(free, None)):
                entry = Entry(method, {k: {v} for k, v in settings.items()} | {"runs": set()})
                known.append(entry)
            entry.results[run.seed] = _joined(entry.results.get(run.seed, result), result)
            entry.settings["runs"].add(run.name)
    return [entry for known in twins.values() for entry in known]


def _agree(first: Result | None, second: Result) -> bool:
    return first is not None and (first.cases, first.signature) == (second.cases, second.signature)


def _joined(first: Result, second: Result) -> Result:
    """One result from two runs: it can be had at the lower cost."""
    kept = first if first.run.has_predictions else second
    return kept._replace(seconds=float(np.fmin(first.seconds, second.seconds)))


def _cut_to(entry: Entry, cases: frozenset[Cases]) -> Entry:
    results = {seed: result for seed, result in entry.results.items() if result.cases in cases}
    return Entry(entry.method, dict(entry.settings), results)


def _merged(entries: Sequence[Entry]) -> list[Entry]:
    """A method that a setting leaves unchanged, such as a baseline, is listed once."""
    distinct: dict[Hashable, Entry] = {}
    for entry in entries:
        outcomes = frozenset((seed, r.cases, r.signature) for seed, r in entry.results.items())
        first = distinct.setdefault((entry.method, outcomes), entry)
        first.results = {s: _joined(first.results[s], r) for s, r in entry.results.items()}
        first.settings = {
            key: first.settings.get(key, {NOT_SET}) | entry.settings.get(key, {NOT_SET})
            for key in first.settings | entry.settings
        }
    return list(distinct.values())


def _labelled(entries: list[Entry]) -> list[Entry]:
    for method in {entry.method for entry in entries}:
        namesakes = [entry for entry in entries if entry.method == method]
        keys = _telling_keys([entry.settings for entry in namesakes])
        for entry in namesakes:
            words = (
                f"{key.removeprefix(f'methods.{method}.')}={_value(entry.settings, key)}"
                for key in keys
            )
            entry.label = f"{method} ({', '.join(words)})" if keys else method
    return entries


def _telling_keys(settings: Sequence[Mapping[str, set[str]]]) -> list[str]:
    """Enough keys to tell them apart, the broadest first and the runs' names as a last resort."""
    order = ["engine", "profile", "only", "methods", "study", "task", "version", "runs"]
    keys = sorted({key for each in settings for key in each})
    keys.sort(key=lambda key: order.index(head) if (head := key.split(".")[0]) in order else 0)
    chosen: list[str] = []

    def kinds(keys: Sequence[str]) -> int:
        return len({tuple(_value(each, key) for key in keys) for each in settings})

    for key in keys:
        if kinds([*chosen, key]) > kinds(chosen):
            chosen.append(key)
    return chosen


def _value(settings: Mapping[str, set[str]], key: str) -> str:
    return " or ".join(sorted(settings.get(key, {NOT_SET})))

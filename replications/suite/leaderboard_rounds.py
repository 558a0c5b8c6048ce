"""Runs one task's methods on each of its data sets."""

import sys
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import pandas as pd

from replications.benchmark.leaderboard import scoring
from replications.benchmark.leaderboard.results import Entrant, Entry, Role, Round, short_hash
from replications.benchmark.run import Run
from replications.common.running.tasks import Runner
from replications.suite.catalogue import build_settings, load_study
from replications.suite.leaderboard_plan import Field, Test, task_module
from replications.suite.sources import load_data

_NOT_INSTALLED = "its library, {}, is not installed. It comes with herdbench's extra “peers”."


class Measured(NamedTuple):
    rounds: list[Round]
    entrants: dict[str, Entrant]
    absent: dict[str, str]


def measure(field: Field, earlier: Collection[Round], runner: Runner) -> Measured:
    """An `earlier` round of the very same test stands in for all but the user's methods."""
    rounds, naive = list[Round](), dict[str, Any]()
    for test in field.tests:
        one, baselines = _round(field, test, earlier, runner)
        rounds.append(one)
        naive |= baselines
    methods = field.absent | field.methods
    entrants = {name: _entrant(name, method, "naive") for name, method in naive.items()}
    for name, method in methods.items():
        entrants.setdefault(name, _entrant(name, method, field.roles[name]))
    absent = {}
    for name in field.named("peer"):
        entries = [one.entries.get(name) for one in rounds]
        failures = [entry.failure for entry in entries if entry and entry.failure]
        if not all(entries):
            absent[name] = _NOT_INSTALLED.format(methods[name].library)
        elif len(failures) == len(rounds) > 1:
            # Most likely it could not load, as without its weights, and that is no score.
            absent[name] = f"it ran on no data set. Cause: {failures[0]}"
    for one in rounds:
        for name in absent:
            one.entries.pop(name, None)
    labelled = {entrants.pop(name).label: why for name, why in absent.items()}
    return Measured(rounds, entrants, labelled)


def _entrant(name: str, method: Any, role: Role) -> Entrant:
    label = name if role == "yours" else getattr(method, "label", name)
    description = getattr(method, "description", type(method).__name__)
    return Entrant(label=label, role=role, description=str(description))


def _round(
    field: Field, test: Test, earlier: Collection[Round], runner: Runner
) -> tuple[Round, Mapping[str, Any]]:
    """And the naive baselines that ran in it."""
    source, target, config = test
    if runner.show_progress:
        print(field.task, source.name, target, file=sys.stderr)
    study = load_study(field.task)
    data, settings = load_data(study, config), build_settings(study, config)
    problem = task_module(field.task).problem(data, settings)
    run = Run(data, settings, field.methods, config.engine, config.seed, runner)
    baselines = {**problem.baselines, **{n: field.methods[n] for n in field.named("naive")}}
    runner.forget()
    naive = pd.concat(problem.held_out(baselines, run), ignore_index=True)
    cases = naive[naive["method"] == naive["method"].iloc[0]]
    stated = settings.model_dump_json(exclude_defaults=True)
    fingerprint = short_hash([dict(data.checksums), stated, config.seed, scoring.cases_hash(cases)])
    copied = {
        name: entry.model_copy(update={"copied": True})
        for one in earlier
        if one.fingerprint == fingerprint
        for name, entry in one.entries.items()
        if field.roles.get(name) not in (None, "yours", "naive")
    }
    methods = {n: m for n, m in field.methods.items() if n not in (*copied, *baselines)}
    predictions = pd.concat([naive, *problem.held_out(methods, run)], ignore_index=True)

    failures = _failures(methods, scoring.answered(predictions) < len(cases), runner)
    predictions = predictions[~predictions["method"].isin(failures)]
    scores, best = scoring.scores_of(problem.kind, predictions, baselines)
    entries = copied | scoring.entries_of(scores, best, failures, runner.cpu_seconds)
    sensitivities = _sensitivities(field.named("paper"), entries)
    scores = scoring.with_false_alarms(scores, predictions, sensitivities)
    one = Round(
        data=source.name,
        target=target,
        fingerprint=fingerprint,
        metric=problem.kind.metric,
        baseline=best,
        predicts=problem.words.target,
        split=problem.words.split,
        cases=len(cases),
        units=f"{cases.get('cluster', cases['unit']).nunique()} {problem.kind.units}",
        entries=copied | scoring.entries_of(scores, best, failures, runner.cpu_seconds),
    )
    return one, baselines


def _failures(methods: Collection[str], falls_short: pd.Series, runner: Runner) -> dict[str, str]:
    causes = {failure.method: failure.cause for failure in reversed(runner.failures)}
    return {
        name: causes.get(name, "It left cases unanswered.").partition("\n")[0]
        for name in methods
        if name in causes or falls_short.get(name, True)
    }


def _sensitivities(papers: Collection[str], entries: Mapping[str, Entry]) -> dict[str, float]:
    scores = {name: entries[name].scores for name in papers}
    return {name: own["sensitivity"].value for name, own in scores.items() if "sensitivity" in own}

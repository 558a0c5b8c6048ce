"""Hands a board's entries to its kind, as if they were the methods of one run."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.contests import Contest, Unpaired
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.scores import side_by_side
from replications.common import paired
from replications.common.over_seeds import SEED_NUMBER, OverSeeds
from replications.suite.comparison.boards import Board, Cases, Entry
from replications.suite.comparison.runs import RunFolder

# An entry with fewer of the cases is set aside, or it would take most of them from all others.
_LEAST_SHARE = 0.5
_APART = "These methods share too few cases to be ranked together."


class Pairing(NamedTuple):
    entries: list[Entry]
    by_cases: list[OverSeeds]
    """One for each of the board's data sets, or none."""
    notes: list[str]
    cut: bool = False
    """Whether cases were dropped that only some entries were scored on."""


def is_mean_of_units(contest: Contest) -> bool:
    """Such a score is paired from `scores.csv`, since its stored predictions may be thinned."""
    kind = contest.kind
    return isinstance(kind, Numbers) and kind.each_unit_once and kind.metric.name in kind.by_unit


def pair(board: Board) -> Pairing:
    if isinstance(board.contest.kind, Unpaired):
        return Pairing(board.entries, [], [])
    runs = {result.run for entry in board.entries for result in entry.results.values()}
    lacking = sorted(run.name for run in runs if not run.has_predictions)
    if lacking and not is_mean_of_units(board.contest):
        note = (
            f"Pairs of {board.contest.kind.units} need predictions.parquet, which is absent from: "
            f"{', '.join(lacking)}. Rerun their commands to make it."
        )
        return Pairing(board.entries, [], [note])

    found = [_rows_by_seed(board, cases) for cases in board.cases]
    sparse = {label for each in found for label in _sparse(each)}
    entries = [entry for entry in board.entries if entry.label not in sparse]
    by_cases, kept, total = [], 0, 0
    for each in found:
        if not (
            parts := [(label, rows) for label, rows in each if label not in sparse and len(rows)]
        ):
            return Pairing([], [], [_APART])
        # Runs of two releases may differ in their further columns.
        rows = pd.concat((rows for _, rows in parts), join="inner", ignore_index=True)
        number = np.repeat(np.arange(len(parts)), [len(rows) for _, rows in parts])
        rows["method"] = pd.Categorical([label for label, _ in parts])[number]
        lined = side_by_side(rows := rows.assign(**{SEED_NUMBER: number}))
        if not len(lined.positions) or (scores := _paired(board, rows)).values.isna().any():
            return Pairing([], [], [_APART])
        by_cases.append(scores)
        kept, total = kept + len(lined.positions), total + lined.cases_of_any
    notes = []
    if sparse:
        notes.append(
            f"Not ranked, for having under half as many scored cases: {', '.join(sorted(sparse))}."
        )
    if kept < total:
        notes.append(
            f"Not every method has a score for every case. All are ranked on the {kept:,} of "
            f"{total:,} cases that they share, so a score may differ from its own report's."
        )
    return Pairing(entries, by_cases, notes, kept < total)


def _rows_by_seed(board: Board, cases: Cases) -> list[tuple[str, pd.DataFrame]]:
    """Each entry's label and rows, once for every seed of every run."""
    contest = board.contest

    @cache
    def by_method(run: RunFolder) -> dict[str, list[pd.DataFrame]]:
        if is_mean_of_units(contest):
            own = run.unit_scores(contest.protocol, board.task, contest.kind.metric.name)
            rows = own[["method", "unit"]].assign(prediction=own["value"])
        else:
            rows = run.predictions(contest.protocol, board.task)
        rows = rows[rows["prediction"].notna()].astype({"unit": str})
        # Where it is absent, every method ran once.
        rows[SEED_NUMBER] = rows.get(SEED_NUMBER, 1)
        return {
            method: [of_seed for _, of_seed in own.groupby(SEED_NUMBER, dropna=False)]
            for method, own in rows.groupby("method")
        }

    return [
        (entry.label, rows)
        for entry in board.entries
        for result in entry.on(cases)
        for rows in by_method(result.run).get(entry.method, [pd.DataFrame()])
    ]


def _sparse(parts: list[tuple[str, pd.DataFrame]]) -> set[str]:
    most = max(len(rows) for _, rows in parts)
    return {label for label, rows in parts if len(rows) < _LEAST_SHARE * most}


def _paired(board: Board, rows: pd.DataFrame) -> OverSeeds:
    kind: Any = board.contest.kind
    if hold_out := board.hold_out:
        kind = replace(kind, cross_validated=hold_out != "time")
    if not is_mean_of_units(board.contest):
        return kind.paired(rows)
    lined = side_by_side(rows)
    means = replace(paired.means(lined.table()), is_cross_validated=kind.cross_validated)
    return OverSeeds.of(means, lined.methods)

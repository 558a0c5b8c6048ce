"""A board's ranked table, and the tests of its entries."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.contests import AUC, Contest
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.verdict import Gain, against, corrected, gain, over_chance, verdict_on
from replications.common import intervals, paired
from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.over_seeds import OverSeeds
from replications.common.paired import holm
from replications.suite.comparison.boards import Board, Entry
from replications.suite.comparison.pairing import pair

_TEST_COLUMNS = ["first", "second", "difference", "p", "holm", "family"]


class Rival(NamedTuple):
    """An entry that the others are tested against, as one family."""

    label: str
    gains: dict[str, Gain]
    """The others' over it, the best first."""
    is_chance: bool = False
    """Whether an AUC of 0.5 is what they must beat."""

    @property
    def beaten_by(self) -> list[str]:
        return [label for label, own in self.gains.items() if own.clear]


class Ranking(NamedTuple):
    board: Board
    table: pd.DataFrame
    """By label, best first."""
    tests: pd.DataFrame
    """Every pair once, the better first. Empty without pairs."""
    rivals: dict[str, Rival]
    """The "baseline", and the "paper"'s method or else the "best". Empty without pairs."""
    baseline: str | None
    """What skill is measured from."""
    units: int
    noun: str
    """What the units are."""
    mean_ranks: pd.Series
    notes: list[str]

    @property
    def is_tested(self) -> bool:
        return bool(self.tests["holm"].notna().any())


def rank(board: Board) -> Ranking:
    contest = board.contest
    entries, by_cases, notes, cut = pair(board)
    reported = pd.DataFrame(
        {
            e.label: [np.mean([r.score.value for r in e.on(c)]) for c in board.cases]
            for e in entries
        },
        dtype=float,
    )
    scores = pd.DataFrame([p.values for p in by_cases]) if by_cases else reported
    ascending = not contest.kind.metric.higher_is_better
    values = scores.mean().sort_values(ascending=ascending, kind="stable")
    entries = sorted(entries, key=lambda entry: values.index.get_loc(entry.label))
    # Of several versions of the baseline, the best is the one to beat.
    baseline = next((e.label for e in entries if e.method == contest.kind.baseline), None)

    # Enough independent data sets also show how fits vary, which one set's animals cannot.
    over_data_sets = len({cases.checksums for cases in board.cases}) >= MIN_UNITS and bool(entries)
    by_units = OverSeeds.across(by_cases) if by_cases else None
    pairs = _means(scores) if over_data_sets else by_units
    sizes = pd.DataFrame([[e.on(cases)[0].score.n for cases in board.cases] for e in entries])
    if not by_cases and (sizes.nunique() > 1).any():
        notes.append("Not all methods were scored on the same number of units: see scores.csv.")

    def score(entry: Entry) -> Estimate:
        first, *others = entry.results.values()
        if not others and (not cut or math.isclose(values[entry.label], first.score.value)):
            return first.score
        if pairs:
            return pairs.estimate(entry.label, contest.kind.metric.perfect)
        return Estimate(values[entry.label])

    def skill(label: str) -> Estimate:
        if baseline is None or label == baseline:
            return Estimate(math.nan if baseline is None else 0.0)
        if by_units and not over_data_sets:
            return _skill(contest, by_units, label, baseline)
        each = by_cases or [_means(scores[row : row + 1]) for row in range(len(scores))]
        estimate = intervals.mean([_skill(contest, p, label, baseline).value for p in each])
        return estimate if over_data_sets else Estimate(estimate.value)

    by_seed = [
        pd.Series(
            by_units.scores(e.label) if by_units else [r.score.value for r in e.results.values()]
        )
        for e in entries
    ]
    columns = {
        "rank": values.round(12).rank(method="min", ascending=ascending).astype(int),
        "method": [entry.method for entry in entries],
        "score": [score(entry) for entry in entries],
        "reported": reported.mean(),
        "seeds": [len(seeds) for seeds in by_seed],
        "sd": [seeds.std() for seeds in by_seed],
        "skill": [skill(entry.label) for entry in entries],
        "seconds": [entry.seconds for entry in entries],
    }
    by_unit = pairs.mean.by_unit if pairs else pd.DataFrame()
    table = pd.DataFrame(columns, index=values.index)
    rivals = _rivals(board, pairs, table, baseline) if pairs else {}
    return Ranking(
        board,
        table,
        _tests(pairs, list(values.index), rivals),
        rivals,
        baseline,
        pairs.mean.units if pairs else 0,
        "data sets" if over_data_sets else contest.kind.units,
        by_unit.rank(axis=1, ascending=ascending).mean(),
        notes,
    )


def _means(scores: pd.DataFrame) -> OverSeeds:
    """Over data sets, whose spread already holds that of the seeds."""
    return OverSeeds.of(paired.means(scores), list(scores))


def skill_form(contest: Contest) -> str:
    """As in the run's report: from the score, from its square, or a mean of the units' skills."""
    kind = contest.kind
    if not isinstance(kind, Numbers):
        return "pooled"
    if kind.each_unit_once:
        return "by_unit"
    in_mse = any((m.name, m.term, m.form) == ("skill", "squared", "mean") for m in kind.measures)
    return "squared" if in_mse and kind.measure().form == "root" else "pooled"


def _skill(contest: Contest, pairs: OverSeeds, label: str, baseline: str) -> Estimate:
    perfect = contest.kind.metric.perfect or 0
    if (form := skill_form(contest)) == "by_unit":
        distance = pairs.mean.by_unit - perfect
        return intervals.mean(1 - distance[label] / distance[baseline])
    return pairs.skill(label, baseline, perfect, power=2 if form == "squared" else 1)


def _rivals(
    board: Board, pairs: OverSeeds, table: pd.DataFrame, baseline: str | None
) -> dict[str, Rival]:
    """By the rules of the runs' own reports."""
    metric, methods, rivals = board.contest.kind.metric, table["method"], {}
    paper = next(iter(methods.index[methods == board.paper_method]), None)
    if naive := list(methods.index[methods.isin(board.about.baselines)]):
        verdict = verdict_on(pairs, metric, naive)
        rivals["baseline"] = Rival(verdict.naive, verdict.over_naive, metric == AUC)
    elif baseline := next(iter(methods.index[methods.isin(board.about.names.naive)]), baseline):
        # Random scores have an AUC that is itself noisy, but chance is known exactly.
        is_chance = metric == AUC and board.contest.protocol == "leak_free"
        plain = {
            label: over_chance(score) if is_chance else gain(pairs, metric, label, baseline)
            for label, score in table["score"].drop(baseline).items()
        }
        # The paper's method is named beforehand, and not picked from many.
        named = {paper: plain[paper]} if paper else {}
        rivals["baseline"] = Rival(baseline, corrected(plain) | named, is_chance)
    label = paper or methods.index[0]
    gains = against(pairs, metric.higher_is_better, label)
    in_order = {other: gains[other] for other in methods.index.drop(label)}
    return rivals | {"paper" if paper else "best": Rival(label, in_order)}


def _tests(
    pairs: OverSeeds | None, labels: Sequence[str], rivals: Mapping[str, Rival]
) -> pd.DataFrame:
    """A pair that the page does not test is corrected among all pairs."""
    rows = [(*p, *pairs.difference(*p)) for p in combinations(labels, 2)] if pairs else []
    tested = {
        frozenset([label, rival.label]): (own.p, role)
        for role, rival in reversed(list(rivals.items()))
        for label, own in rival.gains.items()
        if not rival.is_chance
    }
    judged = [
        (*row, *tested.get(frozenset(row[:2]), (p, "all pairs")))
        for row, p in zip(rows, holm([row[-1] for row in rows]), strict=True)
    ]
    return pd.DataFrame(judged, columns=_TEST_COLUMNS)

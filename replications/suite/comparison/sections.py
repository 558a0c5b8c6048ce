"""One ranking as a section of the page."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from replications.common.article import Figure, Item, Section, Table
from replications.common.intervals import MIN_UNITS, Estimate
from replications.suite.comparison import figures
from replications.suite.comparison.boards import NOT_SET, OWN_KEYS, Board
from replications.suite.comparison.ranking import LEVEL, Ranking, skill_form

_MOST_DRAWN = 16
_MOST_NAMED = 6
_TELLING_TIMES = 2  # a busy machine alone can double a time
_SKILL = {
    "pooled": "Skill is the share of the baseline's gap to a perfect score that is closed.",
    "squared": "Skill is the share of the baseline's mean squared error that is removed.",
    "by_unit": "Skill is the share of the baseline's error that is removed, averaged over {}.",
}


def _title(number: int, board: Board, others: Sequence[Board]) -> str:
    names = {other.data_name for other in others if other.study == board.study}
    whose = f" ({board.data_name})" if len(names) > 1 else ""
    return f"{number}. {board.study}: {board.contest.title}, {board.task}{whose}"


def data_label(board: Board) -> str:
    return board.runs[0].record["data"]["label"]


def section(number: int, ranking: Ranking, others: Sequence[Board]) -> Section:
    board = ranking.board
    items: list[Item] = [" ".join(_scope(board, others)), *ranking.notes]
    if len(ranking.table):
        items += [" ".join(finding(ranking)), _ranked(number, ranking)]
        items += [_differences(number, ranking)] if len(ranking.tests) else []
        items += _figures(number, ranking)
    return Section(_title(number, board, others), items)


def _scope(board: Board, others: Sequence[Board]) -> Iterator[str]:
    yield f"{data_label(board)}. Runs: {_listed([run.name for run in board.runs], 20)}."
    seeds = ", ".join(map(str, sorted({run.seed for run in board.runs})))
    if len({cases.checksums for cases in board.cases}) > 1:
        yield f"Seeds {seeds} each generated their own data, and their scores are averaged."
    elif "," in seeds:
        yield f"Scores are averaged over seeds on the same data ({seeds})."
    alike = [
        b for b in others if (b.contest, b.task) == (board.contest, board.task) and b is not board
    ]
    keys = {
        key for other in alike for key, _ in other.conditions.items() ^ board.conditions.items()
    }
    if keys:
        causes = ["its data"] if "checksums" in keys else []
        causes += [
            f"{key}={board.conditions.get(key, NOT_SET)}"
            for key in sorted(keys - {"checksums"})
            if "checksums" not in keys or key.startswith(OWN_KEYS)
        ]
        yield f"It is kept apart from other runs of this test by {', '.join(causes)}."
    if any(other.conditions == board.conditions for other in alike):
        yield "Only methods that were tested on all of these seeds' cases are ranked here."
    if hidden := _unlabelled_settings(board):
        yield (
            f"The runs also differ in {', '.join(hidden)}. The labels leave that out, but it may "
            "explain a gap between two rows of one method."
        )
    yield board.contest.caveat


def _unlabelled_settings(board: Board) -> list[str]:
    """A label has just enough settings to tell a method's rows apart, which can hide a budget."""
    labels = " ".join(entry.label for entry in board.entries if entry.label != entry.method)
    values = pd.DataFrame([run.settings for run in board.runs]).filter(regex=r"^(study|task)\.")
    keys = (key for key in values if values[key].nunique() > 1 and f"{key}=" not in labels)
    return list(dict.fromkeys(".".join(key.split(".")[:2]) for key in keys)) if labels else []


def finding(ranking: Ranking) -> Iterator[str]:
    table, baseline = ranking.table, ranking.baseline
    best, leaders = table.index[0], list(table.index[table["rank"] == 1])
    score = table["score"].iloc[0].text(_digits(ranking))
    yield f"Best {ranking.board.contest.kind.metric.label}: {_listed(leaders)}, at {score}."
    if baseline:
        yield f"The naive baseline is {baseline}."
    if len(table) == 1:
        return
    if not ranking.is_tested:
        if ranking.units:
            yield f"There are too few {ranking.noun} ({ranking.units}) for a paired test."
        else:
            yield "The order is untested: there are no independent units to pair."
        return
    holm = ranking.holm()
    close = [label for label in table.index[1:] if not holm.loc[best, label] < LEVEL]
    over = f"Over {ranking.units} {ranking.noun}, after Holm's correction, {best}"
    yield (
        f"{over} is not told apart from {_listed(close)}." if close else f"{over} beats all others."
    )
    if baseline:
        ahead = table.index[table["rank"] < table.loc[baseline, "rank"]]
        winners = [label for label in ahead if holm.loc[label, baseline] < LEVEL]
        yield f"Shown to beat the baseline: {_listed(winners) or 'no method'}."


def _ranked(number: int, ranking: Ranking) -> Table:
    table, contest, baseline = ranking.table, ranking.board.contest, ranking.baseline
    metric = contest.kind.metric
    columns = {"rank": table["rank"], "method": table.index, metric.label: table["score"]}
    caption = [f"{'Higher' if metric.higher_is_better else 'Lower'} is better."]
    if not np.allclose([score.value for score in table["score"]], table["reported"], atol=0):
        columns["on its own cases"] = table["reported"]
    if table["seeds"].max() > 1:
        columns |= {"sd over seeds": table["sd"], "seeds": table["seeds"]}
        caption.append("A score is the mean over its seeds, those within a run included.")
    if baseline:
        columns["skill"] = table["skill"]
        caption.append(_SKILL[skill_form(contest)].format(contest.kind.units))
    if ranking.is_tested:
        caption.append(f"Intervals are 95 %, over {ranking.units} {ranking.noun}.")
    frame = pd.DataFrame(columns, index=table.index)
    digits = dict.fromkeys(frame, _digits(ranking)) | {"skill": 2}
    return Table(f"ranking_{number}", " ".join(caption), frame, digits, data_label(ranking.board))


def _differences(number: int, ranking: Ranking) -> Table:
    labels, holm = ranking.table.index, ranking.holm()
    gaps = {}
    for first, second, gap in ranking.tests[["first", "second", "difference"]].to_numpy():
        gaps[first, second] = gap
        gaps[second, first] = Estimate(-gap.value, -gap.high, -gap.low, gap.n)
    columns: dict[str, Any] = {"method": labels}
    for name, rival in {"the best": labels[0], "the baseline": ranking.baseline}.items():
        if rival:
            columns[f"minus {name}"] = [gaps.get((x, rival), Estimate(math.nan)) for x in labels]
            columns[f"p against {name}"] = holm[rival]
    frame = pd.DataFrame(columns, index=labels).dropna(axis=1, how="all")
    caption = f"Paired differences in {ranking.board.contest.kind.metric.label}."
    if ranking.is_tested:
        caption += (
            " Their 95 % intervals are not corrected. Each p has Holm's correction for all pairs "
            f"of methods ({len(ranking.tests)}); 0.0000 means under 0.00005."
        )
    digits = {name: 4 if name.startswith("p ") else _digits(ranking) for name in frame}
    return Table(f"differences_{number}", caption, frame, digits, data_label(ranking.board))


def _figures(number: int, ranking: Ranking) -> Iterator[Figure]:
    table, baseline, source = ranking.table, ranking.baseline, data_label(ranking.board)
    shown = [x for place, x in enumerate(table.index) if place < _MOST_DRAWN or x == baseline]
    cut = f" The best {_MOST_DRAWN} of {len(table)} are drawn." if len(shown) < len(table) else ""
    if ranking.is_tested:
        ranks, holm = ranking.mean_ranks[shown], ranking.holm().loc[shown, shown]
        yield Figure(
            f"critical_differences_{number}",
            "A bar joins the methods, marked on it, that the table's corrected tests do not tell "
            f"apart at {LEVEL:g}. That does not show them to be equal.{cut}",
            partial(figures.critical_differences, ranks, holm, LEVEL, ranking.noun),
            source,
        )
    timed = table.loc[[label for label in shown if label != baseline]].query("seconds > 0")
    if timed["seconds"].max() >= _TELLING_TIMES * timed["seconds"].min():
        naive = (baseline, table.loc[baseline, "score"].value) if baseline else None
        points = (list(timed.index), list(timed["seconds"]), list(timed["score"]))
        yield Figure(
            f"accuracy_against_time_{number}",
            "Each score against the time of the cheapest job that gave it, for all that job's "
            "methods and protocols. Methods with the same time are drawn side by side, by name: "
            "that spread is no difference in time. A sweep over only=a,b times methods one by one."
            + cut,
            partial(
                figures.accuracy_against_time,
                *points,
                ranking.board.contest.kind.metric.label,
                naive,
            ),
            source,
        )


def how_to_read() -> Section:
    return Section(
        "How the tests are made",
        [
            "Methods are paired on the same animals, pens, herds or days. An interval is Student's "
            "t over those units, widened where a few of them outweigh the rest. With under "
            f"{MIN_UNITS} units there is no interval or test. Where held-out units also train each "
            "other's models, tests double the variance, and so do intervals until a difference is "
            "clear. Otherwise the fitted models are taken as given.",
            "Seeds on the same data add no units: their scores are averaged, and the spread "
            "between them widens the intervals and tests. A method that ran with one seed shows no "
            "such spread. Generated data differ by seed: units are paired within each data set, "
            f"and from {MIN_UNITS} data sets on, those are the units.",
            "Beside this page, rankings.csv holds every ranking, and differences.csv every pair of "
            "methods. Each run's scores.csv has all its scores, ranked or not.",
        ],
    )


def _digits(ranking: Ranking) -> int:
    typical = ranking.table["reported"].abs().median() or 1
    magnitude = math.floor(math.log10(typical))
    return max(3 - magnitude if magnitude >= 0 else 2 - magnitude, 1)


def _listed(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

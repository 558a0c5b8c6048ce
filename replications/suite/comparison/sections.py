"""One ranking as a section of the page."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.tasks.report.figures import Panel, rows
from replications.benchmark.tasks.report.ranking import shown
from replications.benchmark.verdict import Gain
from replications.common.article import Figure, Item, Section, Table
from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.report.words import listed, some_of
from replications.suite.comparison import figures
from replications.suite.comparison.boards import NOT_SET, OWN_KEYS, Board
from replications.suite.comparison.ranking import skill_form
from replications.suite.comparison.wording import Told

_MOST_DRAWN = 10
_TELLING_TIMES = 2  # a busy machine alone can double a time
_SKILL = {
    "pooled": "Skill is the share of the baseline's gap to a perfect score that is closed.",
    "squared": "Skill is the share of the baseline's mean squared error that is removed.",
    "by_unit": "Skill is the share of the baseline's error that is removed, averaged over {}.",
}
_RIVALS = {"baseline": "the baseline", "paper": "the paper's method", "best": "the best"}


def section(told: Told, is_lead: bool) -> Section:
    ranking = told.ranking
    scope = [" ".join(_scope(told)), *ranking.notes]
    if not len(ranking.table):
        return Section(told.title, scope)
    items: list[Item] = [" ".join([told.best(), *told.tests()]), *scope]
    if is_lead or ranking.board.contest.protocol == "leak_free":
        items += [_scores(told), *_times(told)]
    items += [_ranked(told), *([_differences(told)] if len(ranking.tests) else [])]
    return Section(told.title, items)


def _scope(told: Told) -> Iterator[str]:
    board, others = told.ranking.board, [ranking.board for ranking in told.every]
    names = [run.name for run in board.runs]
    yield f"{told.source}. Run{'s' * (len(names) > 1)}: {some_of(names, 20)}."
    seeds = listed(map(str, sorted({run.seed for run in board.runs})))
    if len({cases.checksums for cases in board.cases}) > 1:
        yield f"Seeds {seeds} each generated their own data, and their scores are averaged."
    elif " " in seeds:
        yield f"Scores are averaged over seeds {seeds}, all on the same data."
    alike = [
        b for b in others if (b.contest, b.task) == (board.contest, board.task) and b is not board
    ]
    keys = {
        key for other in alike for key, _ in other.conditions.items() ^ board.conditions.items()
    }
    if keys:
        causes = ["other data"] if "checksums" in keys else []
        causes += [
            f"another {key} (here {board.conditions.get(key, NOT_SET)})"
            for key in sorted(keys - {"checksums"})
            if "checksums" not in keys or key.startswith(OWN_KEYS)
        ]
        yield f"Runs with {' or '.join(causes)} have a ranking of their own."
    if any(other.conditions == board.conditions for other in alike):
        yield "Only the methods that ran with all of these seeds are ranked here."
    if hidden := _unlabelled_settings(board):
        yield (
            f"The runs also differ in {', '.join(hidden)}. The methods' names leave that out, but "
            "it may explain a gap between two rows of one method."
        )
    if told.ranking.is_tested and len(board.entries) > _most_in_one_run(board):
        yield (
            "More methods are tested here than in any one run, so the correction is stricter: a "
            "win that a run's own report finds can be unclear here."
        )
    yield board.contest.caveat


def _most_in_one_run(board: Board) -> int:
    return max(sum(run.name in e.settings["runs"] for e in board.entries) for run in board.runs)


def _unlabelled_settings(board: Board) -> list[str]:
    """A label has just enough settings to tell a method's rows apart, which can hide a budget."""
    labels = " ".join(entry.label for entry in board.entries if entry.label != entry.method)
    values = pd.DataFrame([run.settings for run in board.runs]).filter(regex=r"^(study|task)\.")
    keys = (key for key in values if values[key].nunique() > 1 and f"{key}=" not in labels)
    return list(dict.fromkeys(".".join(key.split(".")[:2]) for key in keys)) if labels else []


def _ranked(told: Told) -> Table:
    ranking = told.ranking
    table, contest, baseline = ranking.table, ranking.board.contest, ranking.baseline
    metric = contest.kind.metric
    names = table.index.map(told.marked)
    columns = {"Rank": table["rank"], "Method": names, metric.label: table["score"]}
    caption = [f"All methods. {'Higher' if metric.higher_is_better else 'Lower'} is better."]
    if not np.allclose([score.value for score in table["score"]], table["reported"], atol=0):
        columns["In its own report"] = table["reported"]
    if table["seeds"].max() > 1:
        columns |= {"sd over seeds": table["sd"], "Seeds": table["seeds"]}
        caption.append("A score is the mean over its seeds, those within a run included.")
    if baseline:
        columns["Skill"] = table["skill"]
        caption.append(_SKILL[skill_form(contest)].format(contest.kind.units))
        caption.append(f"It is measured from {told.quoted([baseline])}.")
    if ranking.is_tested:
        caption.append(
            f"Brackets hold 95 % confidence intervals over {ranking.units} {ranking.noun}."
        )
    frame = pd.DataFrame(columns, index=table.index)
    digits = dict.fromkeys(frame, told.digits) | {"Skill": 2}
    return Table(f"ranking_{told.number}", " ".join(caption), frame, digits, told.source)


def _differences(told: Told) -> Table:
    ranking, labels = told.ranking, told.ranking.table.index
    columns: dict[str, Any] = {"Method": labels.map(told.marked)}
    for role, rival in ranking.rivals.items():
        gains = [rival.gains.get(label) for label in labels]
        absent, name = Estimate(math.nan), "chance" if rival.is_chance else _RIVALS[role]
        columns[f"Gain over {name}"] = [g.estimate if g else absent for g in gains]
        if ranking.is_tested:
            side, sign = ("worse", -1) if role == "best" else ("better", 1)
            columns[f"Clearly {side} than {name}?"] = [
                _outcome(g, sign) if g else "" for g in gains
            ]
    caption = (
        f"Differences in {ranking.board.contest.kind.metric.label} on the same {ranking.noun}. "
        "A positive gain means that the row's method is better."
    )
    if ranking.is_tested:
        caption += (
            " Each column's p values are corrected for its number of methods (Holm's method). The "
            "95 % confidence intervals are not, so one can leave out zero where the answer is no."
        )
    frame = pd.DataFrame(columns, index=labels)
    return Table(
        f"differences_{told.number}",
        caption,
        frame,
        told.digits,
        told.source,
        f"Differences in ranking {told.number}",
    )


def _outcome(gain: Gain, sign: int) -> str:
    """Whether the other of the two is clearly ahead is another test, with its own correction."""
    lead = sign * gain.estimate.value
    return shown(Gain(Estimate(lead), gain.p)) if lead > 0 else "no"


def _drawn(told: Told) -> tuple[list[str], str]:
    """The labels, and what a caption must say of those left out."""
    labels = told.ranking.table.index
    kept = {told.ranking.baseline, *(rival.label for rival in told.ranking.rivals.values())}
    drawn = [label for place, label in enumerate(labels) if place < _MOST_DRAWN or label in kept]
    return drawn, f" {len(drawn)} of the {len(labels)} methods are drawn." * (
        len(drawn) < len(labels)
    )


def _scores(told: Told) -> Figure:
    (labels, cut), metric = _drawn(told), told.ranking.board.contest.kind.metric
    axis = f"{metric.label}: {'higher' if metric.higher_is_better else 'lower'} is better"
    lines, limit = {}, math.inf
    if baseline := told.ranking.rivals.get("baseline"):
        naive = told.score(baseline.label).value
        lines = {"Chance": 0.5} if baseline.is_chance else {"The baseline": naive}
        limit = math.inf if metric.higher_is_better else 3 * naive or math.inf
    scores = [told.score(label) for label in labels]
    has_lines = any(score.low < score.high for score in scores)
    return Figure(
        f"scores_{told.number}",
        f"{told.subject}. Each method's {metric.label}, the best first"
        f"{', with its 95 % confidence interval' * has_lines}.{cut}",
        partial(rows, list(map(told.marked, labels)), [Panel(axis, {"": scores}, lines, limit)]),
        told.source,
        f"Scores in ranking {told.number}",
    )


def _times(told: Told) -> Iterator[Figure]:
    (labels, cut), table, baseline = _drawn(told), told.ranking.table, told.ranking.baseline
    timed = table.loc[[label for label in labels if label != baseline]].query("seconds > 0")
    if timed["seconds"].max() >= _TELLING_TIMES * timed["seconds"].min():
        naive = (told.names[baseline], told.score(baseline).value) if baseline else None
        points = (
            [told.names[x] for x in timed.index],
            list(timed["seconds"]),
            list(timed["score"]),
        )
        measure = told.ranking.board.contest.kind.metric.label
        yield Figure(
            f"accuracy_against_time_{told.number}",
            "Each score against the computing time of the quickest run that gave it. That time "
            "covers all the methods of the run, so methods of one run are drawn side by side. To "
            f"time methods one by one, sweep over only=a,b.{cut}",
            partial(figures.accuracy_against_time, *points, measure, naive),
            told.source,
            f"Computing time in ranking {told.number}",
        )


def how_to_read() -> Section:
    return Section(
        "How the tests are made",
        [
            "One method clearly beats another if it scores better on the same animals, pens, herds "
            "or days, by a paired test with p < 0.05. Every method is tested against the baseline "
            "(for alarms, against chance) and against the paper's method, or against the best one "
            "where there is no paper. Holm's correction allows for the number of methods tested "
            "against each. Only the test of the paper's method against the baseline needs none, "
            "since it was named beforehand. The reports and the index use the same rules. "
            "Where several runs give versions of the baseline or of the paper's method, the best "
            "version is the one to beat.",
            "A confidence interval is Student's t over those animals, pens, herds or days, widened "
            f"where a few of them outweigh the rest. With fewer than {MIN_UNITS} there is no "
            "interval or test. In cross-validation, each held-out animal also trains the models "
            "that score the others, so tests and intervals are widened for that too.",
            "Runs that differ only in their seed are averaged, and the spread between them widens "
            "the intervals. On synthetic data each seed generates a new data set, and from "
            f"{MIN_UNITS} data sets on, the intervals are over data sets.",
            "Beside this page, rankings.csv holds every ranking, and differences.csv the "
            "difference between every pair of methods.",
        ],
    )

"""A comparison's page and CSV files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from replications.common.article import Item, Section, Table
from replications.common.running.tasks import Runner
from replications.suite.comparison import sections
from replications.suite.comparison.boards import NOT_SET, boards
from replications.suite.comparison.ranking import Ranking, rank
from replications.suite.comparison.runs import RunFolder
from replications.suite.output.documents import Document, write_document
from replications.suite.output.run_files import write_csv

_BOARD = ["ranking", "study", "data", "protocol", "task", "metric"]
_RANKED = ["rank", "label", "method", "value", "low", "high", "n", "reported", "seeds", "sd"]
_RANKED += ["skill", "skill_low", "skill_high", "baseline", "mean_rank", "seconds"]
_TESTED = ["first", "second", "difference", "low", "high", "n", "p", "holm"]


class FailedJob(NamedTuple):
    job: str
    settings: str
    cause: str
    traceback: str


class Comparison(NamedTuple):
    folder: Path
    rankings: pd.DataFrame
    """As `rankings.csv`."""
    differences: pd.DataFrame
    """As `differences.csv`."""
    failures: list[FailedJob]
    """Jobs that failed, and tasks that failed in the others."""


class Page(NamedTuple):
    document: Document
    rankings: pd.DataFrame
    differences: pd.DataFrame
    scores: pd.DataFrame
    failures: list[FailedJob]

    def write(self, draft: Path, runner: Runner) -> Comparison:
        write_document(draft, self.document, runner)
        for name in ("rankings", "differences", "scores"):
            write_csv(getattr(self, name), draft / f"{name}.csv")
        return Comparison(draft, self.rankings, self.differences, self.failures)


def comparison_page(runs: Sequence[RunFolder], failed: Sequence[FailedJob]) -> Page:
    every = boards(runs)
    rankings = dict(enumerate(map(rank, every), 1))
    failures = [*failed, *_failed_tasks(runs)]
    parts = [Section("Failures", [_failure_table(failures)])] if failures else []
    parts.append(Section("What differs", list(_runs_items(runs, list(rankings.values())))))
    parts += [sections.section(number, ranking, every) for number, ranking in rankings.items()]
    labels = list(dict.fromkeys(run.record["data"]["label"] for run in runs))
    banner = (
        f"{'; '.join(labels)}. Only scores from the same data and protocol are ranked together."
    )
    if any(r.record["data"]["origin"] != "own" and "study" in r.record["config"] for r in runs):
        banner += " Results on data other than a study's own are no evidence about its paper."
    if failures:
        banner += " Some results are missing: see Failures."
    title = f"A comparison of {len(runs)} run{'s' * (len(runs) > 1)}"
    parts.append(sections.how_to_read())
    document = Document(title, banner, "From the runs' records", parts)

    ranked = pd.DataFrame(_ranked_rows(rankings), columns=_BOARD + _RANKED)
    tested = pd.DataFrame(_tested_rows(rankings), columns=_BOARD + _TESTED)
    scores = pd.concat(
        {(r.name, r.study, r.seed): r.scores for r in runs}, names=["run", "study", "seed"]
    )
    return Page(document, ranked, tested, scores.droplevel(-1).reset_index(), failures)


def _failed_tasks(runs: Sequence[RunFolder]) -> Iterator[FailedJob]:
    for run in runs:
        for task in run.record["failed_tasks"]:
            cause = f"{task['stage']}, {task['task']}: {task['cause']}"
            yield FailedJob(run.name, run.record["command"], cause, task["traceback"])


def _failure_table(failures: Sequence[FailedJob]) -> Table:
    frame = pd.DataFrame(failures)[["job", "settings", "cause"]]
    return Table("failures", "Jobs that failed, and tasks that failed within the others.", frame)


def _runs_items(runs: Sequence[RunFolder], rankings: Sequence[Ranking]) -> Iterator[Item]:
    settings = pd.DataFrame([run.settings for run in runs]).fillna(NOT_SET)
    # Two studies differ in nearly every key, so only differences within one are of interest.
    varies = (
        settings.groupby(pd.Series([run.study for run in runs])).transform("nunique") > 1
    ).reindex(columns=settings.columns, fill_value=False)
    for key in ("profile", "engine", "seed", "data.name"):
        varies[key] = settings[key].nunique() > 1
    rows = [
        {
            "run": run.name,
            "study": run.study,
            "settings that differ": ", ".join(
                f"{key}={value}" for key, value in settings.loc[row, varies.loc[row]].items()
            )
            or "none",
            "data": run.record["data"]["name"],
            "checksums": " ".join(digest[:6] for digest in run.checksums),
            "fits (s)": run.seconds,
        }
        for row, run in enumerate(runs)
    ]
    caption = "The time is that of a run's fits on one core; a cached fit counts for what it took."
    yield Table("runs", caption, pd.DataFrame(rows), digits=1)
    if len({str(run.record["hardware"]) for run in runs}) > 1:
        yield "These runs were made on different hardware, which their times reflect too."
    ranked = {(r.board.study, r.board.contest.protocol) for r in rankings}
    scored = ((run.study, protocol) for run in runs for protocol in run.totals["protocol"].unique())
    if rest := [" ".join(pair) for pair in dict.fromkeys(scored) if pair not in ranked]:
        yield f"Diagnostics and other scores, in the runs' scores.csv only: {', '.join(rest)}."


def _board_cells(number: int, ranking: Ranking) -> tuple:
    board, contest = ranking.board, ranking.board.contest
    return (
        number,
        board.study,
        board.data_name,
        contest.protocol,
        board.task,
        contest.kind.metric.name,
    )


def _ranked_rows(rankings: dict[int, Ranking]) -> Iterator[tuple]:
    for number, ranking in rankings.items():
        for row in ranking.table.itertuples():
            yield (
                *_board_cells(number, ranking),
                *(row.rank, row.Index, row.method, *row.score, row.reported, row.seeds, row.sd),
                *(*row.skill[:3], ranking.baseline, ranking.mean_ranks.get(row.Index), row.seconds),
            )


def _tested_rows(rankings: dict[int, Ranking]) -> Iterator[tuple]:
    for number, ranking in rankings.items():
        for first, second, difference, p, holm in ranking.tests.itertuples(index=False):
            yield (*_board_cells(number, ranking), first, second, *difference, p, holm)

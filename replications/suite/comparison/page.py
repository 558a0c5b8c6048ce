"""A comparison's page and CSV files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from replications.common.article import Item, Section, Table
from replications.common.report.words import some_of
from replications.common.running.tasks import Runner
from replications.suite.comparison import sections, summary
from replications.suite.comparison.boards import boards
from replications.suite.comparison.ranking import Ranking, rank
from replications.suite.comparison.runs import RunFolder
from replications.suite.comparison.wording import Told
from replications.suite.output.documents import Document, write_document
from replications.suite.output.overview import earlier_release
from replications.suite.output.run_files import write_csv

_BOARD = ["ranking", "study", "data", "protocol", "task", "metric"]
_RANKED = ["rank", "label", "method", "value", "low", "high", "n", "reported", "seeds", "sd"]
_RANKED += ["skill", "skill_low", "skill_high", "baseline", "mean_rank", "seconds"]
_MOST_SETTINGS = 6
_TESTED = ["first", "second", "difference", "low", "high", "n", "p", "holm", "family"]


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
    answer: str = ""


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
        return Comparison(
            draft, self.rankings, self.differences, self.failures, self.document.answer
        )


def comparison_page(runs: Sequence[RunFolder], failed: Sequence[FailedJob]) -> Page:
    every = [rank(board) for board in boards(runs)]
    rankings = dict(enumerate(every, 1))
    failures = [*failed, *_failed_tasks(runs)]
    told = [Told(number, ranking, every) for number, ranking in rankings.items()]
    lead = summary.leading(told)
    parts = [
        Section("Failures", [_failure_table(failures)] if failures else []),
        Section("All rankings in brief", [summary.table(told)] if lead and told[1:] else []),
        Section("The runs", list(_runs_items(runs, every))),
        *(sections.section(own, own is lead) for own in told),
        sections.how_to_read(),
    ]
    document = Document(
        summary.title(runs, told),
        _banner(runs, failures),
        "From the runs' records",
        [part for part in parts if part.items],
        summary.answer(lead),
        f"scores_{lead.number}" if lead else "",
        ("rankings.csv", "differences.csv"),
        {term: text for own in every for term, text in own.board.about.names.terms.items()},
    )

    ranked = pd.DataFrame(_ranked_rows(rankings), columns=_BOARD + _RANKED)
    tested = pd.DataFrame(_tested_rows(rankings), columns=_BOARD + _TESTED)
    scores = pd.concat(
        {(r.name, r.study, r.seed): r.scores for r in runs}, names=["run", "study", "seed"]
    )
    return Page(document, ranked, tested, scores.droplevel(-1).reset_index(), failures)


def _banner(runs: Sequence[RunFolder], failures: Sequence[FailedJob]) -> str:
    labels = dict.fromkeys(run.record["data"]["label"] for run in runs)
    banner = f"{'; '.join(labels)}. Only scores from the same data and test are ranked together."
    if any(r.record["data"]["origin"] != "own" and "study" in r.record["config"] for r in runs):
        banner += " Results on data other than a study's own cannot confirm or refute its paper."
    if earlier := dict.fromkeys(filter(None, (earlier_release(run.record) for run in runs))):
        banner += (
            f" “The runs” marks those written by release {' or '.join(earlier)}, which lack later "
            "corrections."
        )
    return banner + " Some results are missing: see “Failures”." * bool(failures)


def _failed_tasks(runs: Sequence[RunFolder]) -> Iterator[FailedJob]:
    for run in runs:
        for task in run.record["failed_tasks"]:
            cause = f"{task['stage']}, {task['task']}: {task['cause']}"
            yield FailedJob(run.name, run.record["command"], cause, task["traceback"])


def _failure_table(failures: Sequence[FailedJob]) -> Table:
    frame = pd.DataFrame(failures)[["job", "settings", "cause"]]
    return Table("failures", "Runs that failed, and fits that failed within the other runs.", frame)


def _runs_items(runs: Sequence[RunFolder], rankings: Sequence[Ranking]) -> Iterator[Item]:
    rows = [
        {
            "Run": run.name,
            "Study": run.study.replace("_", " "),
            "Data": run.record["data"]["name"],
            "What sets it apart": words,
            "Written by": (release := earlier_release(run.record)) and f"release {release}",
            "Computing time (s)": run.seconds,
        }
        for run, words in zip(runs, _what_differs(runs), strict=True)
    ]
    caption = (
        "The runs that are compared. The time is that of a run's fits on one core, including those "
        "that it reused from an earlier run."
    )
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    yield Table("runs", caption, frame, digits=1)
    if len({str(run.record["hardware"]) for run in runs}) > 1:
        yield "These runs were made on different computers, which their times reflect too."
    ranked = {(r.board.study, r.board.contest.protocol) for r in rankings}
    if any((run.study, p) not in ranked for run in runs for p in run.totals["protocol"].unique()):
        yield "A run's further checks, such as those on shuffled data, are in its own report only."


def _what_differs(runs: Sequence[RunFolder]) -> Iterator[str | None]:
    """As it would be typed, without what merely follows from the engine, profile or release."""
    settings = pd.DataFrame([run.settings for run in runs])
    # Two studies differ in nearly every key, so only differences within one are of interest.
    alike = [pd.Series([run.study for run in runs]), settings["profile"]]
    varies = settings.groupby(alike).transform("nunique") > 1
    varies = varies.reindex(columns=settings.columns, fill_value=False)
    for key in ("profile", "engine", "seed"):
        varies[key] = settings[key].nunique() > 1
    implied = varies.columns.str.contains(r"^version\.|^data\.name$|\._target_$|\.engine$")
    for row, own in settings.iterrows():
        told = own[varies.loc[row] & ~implied].dropna()
        words = [f"{key}={value}" for key, value in told.items() if value != "null"]
        yield some_of(words, _MOST_SETTINGS) or None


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
        for first, second, difference, *test in ranking.tests.itertuples(index=False):
            yield (*_board_cells(number, ranking), first, second, *difference, *test)

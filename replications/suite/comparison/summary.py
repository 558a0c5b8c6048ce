"""What a comparison opens with: its title, its answer, and a row for each ranking."""

from collections.abc import Sequence

import pandas as pd

from replications.common.article import Table
from replications.suite.comparison.runs import RunFolder
from replications.suite.comparison.wording import Told
from replications.suite.output.overview import EVIDENCE

_FAIR = "leak_free"


def title(runs: Sequence[RunFolder], told: Sequence[Told]) -> str:
    what = "methods compared" if len(runs) == 1 else f"{len(runs)} runs compared"
    titles = {own.ranking.board.about.title for own in told}
    if len(titles) == 1:
        return f"{titles.pop()}: {what}".replace("?: ", "? ")
    return f"{len(titles)} studies or tasks: {what}" if titles else what.capitalize()


def leading(told: Sequence[Told]) -> Told | None:
    """The fair test with the strongest evidence, and then with the most methods."""

    def strength(own: Told) -> tuple:
        board = own.ranking.board
        origin = EVIDENCE.index(board.runs[0].record["data"]["origin"])
        is_fair = board.contest.protocol == _FAIR
        return not is_fair, not own.ranking.is_tested, origin, -len(own.ranking.table)

    return min((own for own in told if len(own.ranking.table)), key=strength, default=None)


def answer(lead: Told | None) -> str:
    if lead is None:
        return "These runs have no scores that can be ranked together."
    board = lead.ranking.board
    data = board.runs[0].record["data"]
    whose = {"own": "the study's own data", "synthetic": "synthetic data"}
    tasks = {other.board.task for other in lead.every if other.board.contest == board.contest}
    studies = {other.board.study for other in lead.every}
    where = (
        ("In the fair test" if board.contest.protocol == _FAIR else f"In “{lead.title}”")
        + f" of “{board.about.title}”" * (len(studies) > 1)
        + f" for {board.about.names.task(board.task)}" * (len(tasks) > 1)
        + f" on {whose.get(data['origin']) or 'the data ' + data['name']}"
    )
    return " ".join([f"{where}, {lead.best()}", *lead.tests()])


def table(told: Sequence[Told]) -> Table:
    rows = [_row(own) for own in told if len(own.ranking.table)]
    caption = (
        "Each ranking is one test on one set of data. A dash means that the question was not "
        "tested there."
    )
    return Table("summary", caption, pd.DataFrame(rows).dropna(axis=1, how="all"))


def _row(own: Told) -> dict[str, str | None]:
    ranking = own.ranking
    best, rivals = ranking.table.index[0], ranking.rivals if ranking.is_tested else {}
    baseline, paper = rivals.get("baseline"), rivals.get("paper")
    return {
        "Ranking": own.title,
        "Best score": f"{own.names[best]}: "
        f"{ranking.board.contest.kind.metric.label} {own.value(best)}",
        "Baseline": baseline and ("chance" if baseline.is_chance else own.names[baseline.label]),
        "Methods that beat the baseline": baseline
        and f"{len(baseline.beaten_by)} of {len(baseline.gains)}",
        "Does the paper's method beat the baseline?": baseline
        and paper
        and ("yes" if paper.label in baseline.beaten_by else "not clearly"),
        "What beats the paper's method?": paper
        and (own.quoted(paper.beaten_by) or "nothing clearly does"),
    }

"""The sections of the leaderboard's page."""

from functools import partial

import pandas as pd

from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.leaderboard import figures
from replications.benchmark.leaderboard.brief import TITLES, leaders
from replications.benchmark.leaderboard.results import Results, Round
from replications.benchmark.leaderboard.standings import Standings
from replications.benchmark.leaderboard.tables import KINDS, Exhibits
from replications.common.article import Figure, Item, Link, Section, Table
from replications.common.report import prose
from replications.common.report.words import listed

CSV = "leaderboard.csv"
KEY_FIGURE = "leaders"
_LEADING = 5


def answer(results: Results) -> list[str]:
    """A sentence for each task as one paragraph, and then the detail."""
    return [" ".join(leader.sentence for leader in leaders(results)), *_detail(results)]


def _detail(results: Results) -> list[str]:
    """How sure each lead is, and who did not take part in full."""
    lines = []
    for task, entrants in results.entrants.items():
        standings = Standings(results.of(task))
        roles = {name: entrants[name].role for name in standings.ranked}
        lines += prose.paragraphs(
            __package__,
            "detail",
            title=TITLES[task],
            standings=standings,
            unseen=standings.half(True),
            label={name: entrant.label for name, entrant in entrants.items()},
            papers=[name for name, role in roles.items() if role == "paper"],
            yours=[name for name, role in roles.items() if role == "yours"],
        )
    lines += [f"{label} is absent: {why}" for label, why in results.absent.items()]
    for task, entrants in results.entrants.items():
        for name, entrant in entrants.items():
            if failed := [one for one in results.of(task) if name in one.failed]:
                lines.append(
                    f"{entrant.label} failed on {listed(one.name for one in failed)}, and counts "
                    f"as the best naive baseline there. Cause: {failed[0].entries[name].failure}"
                )
    return lines


def sections(results: Results, command: str, is_standard: bool) -> list[Section]:
    copied = any(entry.copied for one in results.rounds for entry in one.entries.values())
    tasks = [
        Section(TITLES[task], list(Exhibits(task, Standings(results.of(task)), entrants)))
        for task, entrants in results.entrants.items()
    ]
    cited = {"results": results, "command": command, "is_standard": is_standard, "copied": copied}
    return [
        Section(
            "The answer in detail",
            [*_detail(results), Link(CSV, "holds every score, unrounded."), _leaders(results)],
        ),
        Section("How to read this page", prose.paragraphs(__package__, "reading")),
        *tasks,
        Section("The methods", [_methods(results)]),
        Section("The data sets", [_tests(results), *_cards(results.rounds)]),
        Section("How to cite it", prose.paragraphs(__package__, "citing", **cited)),
    ]


def _leaders(results: Results) -> Figure:
    tasks = {}
    for task, entrants in results.entrants.items():
        standings = Standings(results.of(task))
        exhibits = Exhibits(task, standings, entrants)
        yours = [name for name, entrant in entrants.items() if entrant.role == "yours"]
        shown = {*standings.ranked[:_LEADING], *exhibits.papers, *yours}
        rows = [
            row for row in zip(standings.ranked, exhibits.marks, strict=True) if row[0] in shown
        ]
        tasks[TITLES[task]] = [mark for _, mark in rows], [standings.skill(m) for m, _ in rows]
    caption = prose.paragraph(__package__, "leaders", leading=_LEADING)
    return Figure(KEY_FIGURE, caption, partial(figures.leaders, tasks), title="The leading methods")


def _methods(results: Results) -> Table:
    rows = [
        (TITLES[task], f"{entrant.label} ({name})", KINDS[entrant.role], entrant.description)
        for task, entrants in results.entrants.items()
        for name, entrant in entrants.items()
    ]
    frame = pd.DataFrame(rows, columns=["Task", "Method (and its key)", "Kind", "What it does"])
    return Table("methods", "What each method is, and how a paper's method was adapted.", frame)


def _tests(results: Results) -> Table:
    rows = [
        {
            "Data set": one.data,
            "Development or unseen": "unseen" if one.unseen else "development",
            "What is predicted, and how it is tested": f"Predicts {one.predicts}. {one.split}",
            "Best naive baseline": results.entrants[one.task][one.baseline].label,
            "Units": one.units,
            "Cases": one.cases,
            "Fingerprint": one.fingerprint,
        }
        for one in results.rounds
    ]
    return Table(
        "tests", prose.paragraph(__package__, "tests"), pd.DataFrame(rows), title="The tests"
    )


def _cards(rounds: list[Round]) -> list[Item]:
    sets = (DATA_SETS[name] for name in dict.fromkeys(one.data for one in rounds))
    return [
        " ".join([f"{data.title} ({data.name}): {data.description}.", *data.card]) for data in sets
    ]

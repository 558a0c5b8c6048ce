"""The leaderboard's tables and figures for one task."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from replications.benchmark.leaderboard import figures
from replications.benchmark.leaderboard.brief import TITLES
from replications.benchmark.leaderboard.results import Entrant, Round
from replications.benchmark.leaderboard.scoring import FIXED, false_alarms_at
from replications.benchmark.leaderboard.standings import Standings, percent
from replications.common.article import Figure, Table
from replications.common.intervals import Estimate
from replications.common.report import prose

KINDS = {
    "challenger": "herdbench's own",
    "paper": "A paper's method",
    "peer": "Outside library",
    "yours": "Your method",
    "usual": "Usual method",
    "naive": "Naive baseline",
}
_COLOURS = {"challenger": 0, "paper": 1, "peer": 2, "yours": 3, "usual": 4, "naive": 6}
_TITLED = {
    "cost": "accuracy against computing time",
    "development_and_unseen": "development and unseen sets",
    "development_scores": "scores on the development sets",
    "unseen_scores": "scores on the unseen sets",
    "skill_by_set": "skill on each data set",
}


@dataclass(frozen=True)
class Exhibits:
    task: str
    standings: Standings
    entrants: Mapping[str, Entrant]

    @property
    def halves(self) -> dict[str, Standings]:
        both = {"development": self.standings.half(False), "unseen": self.standings.half(True)}
        return {name: half for name, half in both.items() if half.rounds}

    def __iter__(self) -> Iterator[Table | Figure]:
        yield self.ranking()
        yield self.cost()
        if len(self.halves) > 1:
            yield self.apart()
        yield self.by_set()
        yield from (self.scores(name, half) for name, half in self.halves.items())
        if self.task == "forecast":
            yield self.intervals()
        if self.standings.is_auc:
            yield self.false_alarms()

    @property
    def papers(self) -> list[str]:
        return [name for name in self.standings.ranked if self.entrants[name].role == "paper"]

    @property
    def marks(self) -> list[figures.Mark]:
        entrants = (self.entrants[method] for method in self.standings.ranked)
        return [figures.Mark(e.label, KINDS[e.role], _COLOURS[e.role]) for e in entrants]

    def ranking(self) -> Table:
        whole = self.standings
        columns: dict[str, Callable[[str], Any]] = {"Kind": lambda m: KINDS[self.entrants[m].role]}
        columns |= {"Mean AUC": whole.mean} if whole.is_auc else {}
        columns |= {
            "Skill (%)": lambda m: percent(whole.skill(m)),
            "Win rate (%)": lambda m: percent(whole.win_rate(m)),
            "CPU (s)": whole.cpu_seconds,
        }
        skill = 0 if whole.is_auc else 1
        digits = {"Mean AUC": 2, "Skill (%)": skill, "Win rate (%)": 0, "CPU (s)": 1}
        return self._table("ranking", columns, digits)

    def apart(self) -> Table:
        columns = {
            f"{measure}, {name} (%)": partial(lambda of, m: percent(of(m)), of)
            for name, half in self.halves.items()
            for measure, of in [("Skill", half.skill), ("Win rate", half.win_rate)]
        }
        return self._table("development_and_unseen", columns, 1)

    def scores(self, part: str, half: Standings) -> Table:
        columns = {one.name: partial(_score_cell, one) for one in half.rounds}
        digits = {one.name: _digits(one) for one in half.rounds}
        failed = any(one.failed for one in half.rounds)
        return self._table(f"{part}_scores", columns, digits, "scores", part=part, failed=failed)

    def intervals(self) -> Table:
        whole = self.standings

        def coverage(of: Standings, method: str) -> float:
            return 100 * of.mean(method, "coverage").value

        columns: dict[str, Callable[[str], Any]] = {
            "Coverage (%)": lambda m: percent(whole.mean(m, "coverage")),
            "Lowest set (%)": lambda m: 100 * whole.values(m, "coverage").min(),
        }
        for name, half in self.halves.items() if len(self.halves) > 1 else ():
            columns[f"{name.capitalize()} sets (%)"] = partial(coverage, half)
        columns["Skill in interval score (%)"] = lambda m: percent(
            whole.lead(m, None, "interval_score")
        )
        return self._table("prediction_intervals", columns, 1)

    def false_alarms(self) -> Table:
        def share(of: Standings, paper: str, method: str) -> float:
            return 100 * of.mean(method, false_alarms_at(paper)).value

        parts = {"": self.standings} | {", unseen sets": self.standings.half(True)}
        levels = {
            paper: f"As sensitive as {self.entrants[paper].label}" for paper in self.papers
        } | {FIXED: "At 80 % sensitivity"}
        columns = {
            heading + part: partial(share, of, level)
            for level, heading in levels.items()
            for part, of in parts.items()
            if not part or len(self.halves) > 1
        }
        sensitivities = {
            self.entrants[paper].label: 100 * self.standings.values(paper, "sensitivity")
            for paper in self.papers
        }
        return self._table("false_alarms", columns, 1, sensitivities=sensitivities)

    def cost(self) -> Figure:
        whole = self.standings
        skills = [whole.skill(name) for name in whole.ranked]
        seconds = [whole.cpu_seconds(name) for name in whole.ranked]
        return self._figure("cost", figures.skill_and_time, skills, seconds)

    def by_set(self) -> Figure:
        skills = {
            one.name + " (unseen)" * one.unseen: [
                one.score(name, "skill") for name in self.standings.ranked
            ]
            for one in self.standings.rounds
        }
        return self._figure("skill_by_set", figures.skill_by_set, skills)

    def _figure(self, name: str, draw: Callable[..., Any], *values: Any) -> Figure:
        draw = partial(draw, self.marks, *values)
        return Figure(f"{self.task}_{name}", self._caption(name), draw, title=self._title(name))

    def _title(self, name: str) -> str:
        return f"{TITLES[self.task]}: {_TITLED.get(name, name.replace('_', ' '))}"

    def _table(
        self,
        name: str,
        columns: Mapping[str, Callable[[str], Any]],
        digits: int | Mapping[str, int],
        block: str = "",
        **values: Any,
    ) -> Table:
        rows = [
            {"Method": self.entrants[method].label, **{c: of(method) for c, of in columns.items()}}
            for method in self.standings.ranked
        ]
        caption = self._caption(block or name, **values)
        return Table(
            f"{self.task}_{name}", caption, pd.DataFrame(rows), digits, title=self._title(name)
        )

    def _caption(self, block: str, **values: Any) -> str:
        return prose.paragraph(__package__, block, standings=self.standings, **values)


def _score_cell(one: Round, method: str) -> Estimate | None:
    return None if one.entries[method].failure else one.score(method)


def _digits(one: Round) -> int:
    naive = one.score(one.baseline).value
    return 1 if naive >= 10 else 2 if naive >= 1 or one.metric.higher_is_better else 3

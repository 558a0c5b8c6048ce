"""Each task's leader in a sentence and a small picture, for the leaderboard and the index."""

from typing import NamedTuple

from replications.benchmark.leaderboard.results import Results
from replications.benchmark.leaderboard.standings import Standings, percent
from replications.common.article import Glance
from replications.common.intervals import Estimate
from replications.common.report import prose

TITLES = {"alarm": "Alarms", "forecast": "Forecasts", "regression": "Regression"}
_SHOWN = 3


class Leader(NamedTuple):
    title: str
    sentence: str
    glance: Glance


def leaders(results: Results) -> list[Leader]:
    found = []
    for task, entrants in results.entrants.items():
        standings = Standings(results.of(task))
        sentence = prose.paragraph(
            __package__, "leader", task=task, standings=standings, entrants=entrants
        )
        papers = [name for name in standings.ranked if entrants[name].role == "paper"]
        shown = dict.fromkeys([*standings.ranked[:_SHOWN], *papers[:1]])
        if standings.is_auc:
            glance = Glance("Mean AUC", True, {entrants[m].label: standings.mean(m) for m in shown})
        else:
            skills = {entrants[m].label: percent(standings.skill(m)) for m in shown}
            skills["The best naive baseline"] = Estimate(0.0)
            glance = Glance("Error saved (%)", True, skills, 1)
        found.append(Leader(TITLES[task], sentence, glance))
    return found

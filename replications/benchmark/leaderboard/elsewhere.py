"""How a paper's method fares on real animals elsewhere, from the published leaderboard."""

from typing import NamedTuple

import pandas as pd

from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.leaderboard.results import Results
from replications.benchmark.leaderboard.standings import Standings
from replications.benchmark.study import Adapted
from replications.common.article import Section, Table
from replications.common.report import prose


class Elsewhere(NamedTuple):
    brief: str
    """For the index."""
    section: Section


def elsewhere(adapted: Adapted, results: Results) -> Elsewhere:
    standings, method = Standings(results.of(adapted.task)), adapted.method
    entrants = results.entrants[adapted.task]
    best = next(name for name in standings.ranked if name != method)
    sets = [DATA_SETS[name] for name in dict.fromkeys(one.data for one in standings.rounds)]
    values = {
        "standings": standings,
        "nearest": Standings([one for one in standings.rounds if one.data in adapted.nearest]),
        "method": method,
        "entrant": entrants[method],
        "best": best,
        "best_entrant": entrants[best],
        "sets": sets,
        "own": adapted.own_data,
        "failed": [one.name for one in standings.rounds if one.entries[method].failure],
        "results": results,
    }
    rows = [
        {
            "Data": one.target or f"{DATA_SETS[one.data].title} ({one.data})",
            "The paper's method": None if one.entries[method].failure else one.score(method),
            "Best naive baseline": one.score(one.baseline).value,
            entrants[best].label: one.score(best).value,
        }
        for one in standings.rounds
    ]
    caption = prose.paragraph(__package__, "elsewhere_table", **values)
    source = "The study's own data" if adapted.own_data else "Other real data, not the study's"
    *text, credits = prose.paragraphs(__package__, "elsewhere", **values)
    table = Table("on_the_leaderboard", caption, pd.DataFrame(rows), 2, source)
    title = "On the leaderboard" if adapted.own_data else "On real animals elsewhere"
    return Elsewhere(
        prose.paragraph(__package__, "elsewhere_in_brief", **values),
        Section(title, [*text, table, credits]),
    )

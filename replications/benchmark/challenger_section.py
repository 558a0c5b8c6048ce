"""The challenger's section of a report, and its paragraph in the finding.

The challenger is an ordinary method of the fair test. Its role is to be kept out of the paper's
protocol and of the replication's exhibits, and to be set against the other methods here.
"""

import math
import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd

from replications.benchmark.matchups import RELATIONS, RULE, Matchup, Standings, capital, in_words
from replications.benchmark.run import Run
from replications.common.article import Article, Figure, Item, Section, Table
from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.methods import CHALLENGER
from replications.common.over_seeds import OverSeeds
from replications.common.report import plotting

_TITLE = "The challenger"


def with_challenger(
    article: Article,
    run: Run,
    standings: Standings,
    items: Sequence[Item] = (),
    doubts: Sequence[str] = (),
    unlisted: Collection[str] = (),
) -> Article:
    """Plus the challenger's paragraph and section. Its scores and predictions move to the end.

    `items` are what else the study shows of it, and `doubts` go into the finding. The `unlisted`
    methods count in the tests, and get no row.
    """
    if CHALLENGER not in run.methods:
        return article
    met = [m for m in standings.matchups if CHALLENGER in m.methods and _rivals(m)]
    if not met:
        reason = "The challenger has no result: the fair test could not be run, or its fit failed."
        return replace(article, further=[Section(_TITLE, [reason]), *article.further])
    standings = replace(standings, matchups=met)
    shown = [
        _about(run),
        _table(standings, unlisted),
        _figure(standings, unlisted),
        *items,
        _cost(standings, run),
    ]
    return replace(
        article,
        finding=[*article.finding, " ".join([paragraph(standings), *doubts])],
        further=[Section(_TITLE, shown), *article.further],
        scores=_challenger_last(article.scores),
        predictions=_challenger_last(article.predictions),
    )


def _challenger_last(rows: pd.DataFrame) -> pd.DataFrame:
    order = np.argsort((rows["method"] == CHALLENGER).to_numpy(), kind="stable")
    return rows.take(order).reset_index(drop=True)


def _rivals(matchup: Matchup, unlisted: Collection[str] = ()) -> list[str]:
    return [name for name in matchup.methods if name != CHALLENGER and name not in unlisted]


def paragraph(standings: Standings) -> str:
    """Quotes the paper's method, and the best rival too, so that no win rests on a weak one."""
    matchups = [matchup for matchup in standings.matchups if matchup.headline]
    told = (_on_one if len(matchups) == 1 else _on_several)(standings, matchups)
    if all(m.outcome(CHALLENGER, _rivals(m)[0]) == "too few to tell" for m in matchups):
        told += f" The {standings.units} are too few to test such differences."
    return (
        "“The challenger” is a further method that took the fair test, and is no part of the "
        f"replication. {told}"
    )


def _on_one(standings: Standings, matchups: Sequence[Matchup]) -> str:
    (matchup,) = matchups
    rivals = _rivals(matchup)
    best, champion = matchup.best(rivals), standings.champion
    parts = [
        f"{RELATIONS[matchup.outcome(CHALLENGER, name)]} the {matchup.score(name)} of "
        + standings.name(name)
        for name in dict.fromkeys([champion, best])
        if name in rivals
    ]
    which = ", the best of the other methods" * (len(rivals) > 1)
    return f"Its {matchup.measure} is {matchup.score(CHALLENGER)}, {', and '.join(parts)}{which}."


def _on_several(standings: Standings, matchups: Sequence[Matchup]) -> str:
    hardest = {m.measure: m.outcome(CHALLENGER, m.best(_rivals(m))) for m in matchups}
    best = "the best other method"
    if not standings.main:
        return f"It is {in_words(hardest, best)}."
    found = {m.measure: m.outcome(CHALLENGER, standings.champion) for m in standings.main}
    told = f"In the main measures, it is {in_words(found, standings.called)}."
    if found == hardest:
        return f"{told} The same holds against {best} on each measure."
    return f"{told} It is {in_words(hardest, best)}."


def _about(run: Run) -> str:
    challenger = run.methods[CHALLENGER]
    about = getattr(challenger, "description", f"The challenger is {type(challenger).__name__}.")
    synthetic = (
        " A win on synthetic data reflects the generator's assumptions, and is no evidence against "
        "the paper."
    ) * (run.data.origin == "synthetic")
    return (
        f"{about} It is not the paper's method. It takes only the fair test, on the same held-out "
        "cases as the other methods, and enters none of the results above. Where a run cuts the "
        "settings of the paper's methods (see “Departures”), the comparison favours the "
        f"challenger.{synthetic}"
    )


def _table(standings: Standings, unlisted: Collection[str]) -> Table:
    rows = [
        {
            "Measure": capital(matchup.measure),
            "Rival": standings.label(name),
            "Rival's score": matchup.scores.values[name],
            "Challenger's score": matchup.scores.values[CHALLENGER],
            "Challenger − rival": matchup.scores.difference(CHALLENGER, name).estimate,
            "The challenger is": matchup.outcome(CHALLENGER, name),
            "Corrected p": matchup.gain(CHALLENGER, name).p,
        }
        for matchup in standings.matchups
        for name in _rivals(matchup, unlisted)
    ]
    frame = pd.DataFrame(rows)
    caption = "The challenger against each other method, on the same held-out cases. " + (
        f"With under {MIN_UNITS} {standings.units} there are no confidence intervals or tests."
        if frame["Corrected p"].isna().all()
        else f"Brackets are 95 % confidence intervals over {standings.units}. {RULE}"
    )
    if any(map(_has_seeds, standings.matchups)):
        caption += " Where the random seed matters, a score is the mean over several seeds."
    digits = dict.fromkeys(frame, max(matchup.digits for matchup in standings.matchups))
    return Table(
        "challenger",
        caption,
        frame,
        digits | {"Corrected p": 3},
        title="The challenger against each method",
    )


def _has_seeds(matchup: Matchup) -> bool:
    scores = matchup.scores
    return isinstance(scores, OverSeeds) and any(len(scores.scores(m)) > 1 for m in matchup.methods)


def _figure(standings: Standings, unlisted: Collection[str]) -> Figure:
    differences = {
        (capital(matchup.measure), matchup.higher_is_better): {
            standings.label(name): matchup.scores.difference(CHALLENGER, name).estimate
            for name in _rivals(matchup, unlisted)
        }
        for matchup in standings.matchups
    }
    has_bars = any(not math.isnan(e.low) for found in differences.values() for e in found.values())
    caption = (
        f"The differences of the table above{', with their 95 % intervals' * has_bars}. The "
        "challenger is ahead on the shaded side. Any triangle marks a difference beyond the axis."
    )
    return Figure("challenger_differences", caption, partial(_draw, differences))


def _cost(standings: Standings, run: Run) -> str:
    """Prose, not a table, so that the same results give the same files."""
    others = dict(run.runner.seconds)
    ours, champion = others.pop(CHALLENGER, 0), standings.champion
    against = f"All other methods together took {sum(others.values()):.2f} s"
    if champion in others:
        against += f", of which {standings.called} took {others[champion]:.2f} s"
    return (
        f"The challenger's fits took {ours:.2f} s. {against}. These are elapsed times at this "
        "run's settings, from when each fit was first made, and a busy machine lengthens them."
    )


def _draw(
    differences: Mapping[tuple[str, bool], Mapping[str, Estimate]],
) -> matplotlib.figure.Figure:
    rivals = list(dict.fromkeys(name for found in differences.values() for name in found))
    columns = min(len(differences), 3)
    rows = -(-len(differences) // columns)
    figure, axes = plotting.panels(rows, columns, rows * (1.0 + 0.2 * len(rivals)), sharey=True)
    for ax, ((measure, higher_is_better), found) in zip(axes, differences.items(), strict=False):
        estimates = [found.get(name, Estimate(math.nan)) for name in rivals]
        plotting.interval_rows(ax, rivals, estimates)
        ax.axvline(0, color=plotting.GREY, linewidth=0.8)
        # One hopeless rival must not flatten the close ones.
        extents = [np.nanmax(np.abs(estimate[:3])) for estimate in found.values()]
        reach = 1.08 * min(max(extents), 4 * float(np.median(extents))) or 1
        for row, (value, *_) in enumerate(estimates):
            if abs(value) > reach:
                marker = ">" if value > 0 else "<"
                ax.plot(math.copysign(0.96 * reach, value), row, marker, color=plotting.GREY)
        ax.axvspan(0, reach if higher_is_better else -reach, color=plotting.PALE, zorder=0)
        ax.set(xlim=(-reach, reach), xlabel="Challenger − rival")
        ax.set_title(textwrap.fill(measure, 90 // columns - 6))
        ax.locator_params(axis="x", nbins=4)
    for ax in axes[len(differences) :]:
        ax.remove()
    return figure

"""The challenger's section of a report, and its lines in the finding and headline."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import matplotlib.figure
import numpy as np
import pandas as pd

from replications.benchmark.run import Run
from replications.common.article import Article, Figure, Item, Section, Table
from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.methods import CHALLENGER
from replications.common.over_seeds import OverSeeds
from replications.common.paired import Paired, holm
from replications.common.report import plotting
from replications.common.report.words import listed
from replications.common.running.tasks import Stage

STAGE = "Challenger"
"""The title under which a study runs the challenger's tasks, so that they are timed apart."""
_TITLE = "The challenger"
_UNTESTED = "too few to tell"
_DECIDED = {"better": "a win", "worse": "a loss"}


class Matchup(NamedTuple):
    """The challenger and its rivals, on one measure of the same held-out cases."""

    measure: str
    """As it reads inside a sentence, such as "skin RMSE (°C)"."""
    scores: Paired | OverSeeds
    higher_is_better: bool
    digits: int
    headline: bool = True
    """Whether the finding quotes it."""


class Challenge(NamedTuple):
    matchups: Sequence[Matchup]
    champion: str
    """The rival that stands for the paper. In its absence, the first one is quoted."""
    label: Callable[[str], str]
    units: str
    rival_stages: tuple[str, ...]
    rival_work: str
    """The beginnings of the titles of the stages that its cost is set against, and their name."""
    items: Sequence[Item]
    """What else the study shows of it."""
    scores: pd.DataFrame
    predictions: pd.DataFrame
    doubts: Sequence[str] = ()
    """For the finding."""


def with_challenge(
    article: Article, challenger: object, challenge: Challenge | None, stages: Sequence[Stage]
) -> Article:
    """The article as it was, plus a paragraph, a section and the challenger's rows."""
    if challenger is None:
        return article
    if challenge is None or not challenge.matchups:
        reason = "It has no result: the fair test could not be run, or its task failed."
        return replace(article, further=[Section(_TITLE, [reason]), *article.further])
    section = Section(_TITLE, _items(challenge, challenger, stages))
    return replace(
        article,
        finding=[*article.finding, paragraph(challenge), *challenge.doubts],
        further=[section, *article.further],
        scores=pd.concat([article.scores, challenge.scores], ignore_index=True),
        predictions=pd.concat([article.predictions, challenge.predictions], ignore_index=True),
    )


def _rivals(matchup: Matchup) -> list[str]:
    return [name for name in matchup.scores.values.index if name != CHALLENGER]


def outcome(matchup: Matchup, rival: str) -> str:
    """By the 95 % interval of the paired difference."""
    _, low, high, _ = matchup.scores.difference(CHALLENGER, rival).estimate
    if math.isnan(low):
        return _UNTESTED
    if low <= 0 <= high:
        return "no clear difference"
    return "better" if (low > 0) == matchup.higher_is_better else "worse"


def _told(matchup: Matchup, rival: str) -> str:
    found = outcome(matchup, rival)
    return _DECIDED.get(found, found)


def _best(matchup: Matchup, names: Sequence[str]) -> str:
    return (matchup.scores.values[names] * (1 if matchup.higher_is_better else -1)).idxmax()


def paragraph(challenge: Challenge) -> str:
    """Quotes the paper's method, and the best rival too, so that no win rests on a weak one."""
    matchups = [matchup for matchup in challenge.matchups if matchup.headline]
    rivals = _rivals(matchups[0])
    first = challenge.champion if challenge.champion in rivals else rivals[0]
    best = [_best(matchup, _rivals(matchup)) for matchup in matchups]
    if len(matchups) == 1:
        measure, scores, _, digits, _ = matchups[0]
        against = listed(
            f"{scores.values[name]:.{digits}f} for “{challenge.label(name)}” "
            f"({_told(matchups[0], name)})"
            for name in dict.fromkeys([first, *best])
        )
        result = f"Its {measure} is {scores.values[CHALLENGER]:.{digits}f}, against {against}."
    else:
        told = [(c, _told(c, first)) for c in matchups if first in _rivals(c)]
        hardest = [(c, _told(c, name)) for c, name in zip(matchups, best, strict=True)]
        result = f"Against “{challenge.label(first)}”: {_tally(told)}. "
        same = _tally(told) == _tally(hardest)
        result += f"Against each measure's best rival: {'the same' if same else _tally(hardest)}."
    return (
        f"Apart from the replication, a challenger took the fair test. {result} That is at this "
        f"run's budget, by paired 95 % intervals over {challenge.units}.{_over_seeds(matchups)}"
    )


def _over_seeds(matchups: Sequence[Matchup]) -> str:
    return (
        " Where the seed matters, a score is the mean over seeds, and the intervals also cover "
        "the spread between them."
    ) * any(isinstance(matchup.scores, OverSeeds) for matchup in matchups)


def _tally(told: Sequence[tuple[Matchup, str]]) -> str:
    """Names the measures that were won or lost, and only counts the rest."""
    words = [word for _, word in told]
    if len(set(words)) == 1:
        return f"{words[0]} in {'each' if words[0] in _DECIDED.values() else 'any'} main measure"
    decided = [f"{word} in {c.measure}" for c, word in told if word in _DECIDED.values()]
    rest = dict.fromkeys(word for word in words if word not in _DECIDED.values())
    return "; ".join(decided + [f"otherwise {' or '.join(rest)}"] * bool(rest))


def beaten_by(challenge: Challenge | None, run: Run, ours: type, called: str) -> str:
    """For the headline: what does better than the paper's method in the fair test, if anything.

    Every other method has a go, so the tests are corrected. A challenger of the class `ours` is
    described as `called`.
    """
    champion = challenge.champion if challenge else None
    matchups = [
        matchup
        for matchup in (challenge.matchups if challenge else [])
        if matchup.headline and champion in _rivals(matchup)
    ]
    if not challenge or not matchups:
        return "Not tested: it takes results for both the challenger and the paper's method."
    goes = pd.DataFrame(
        (number, name, (gap.value > 0) == matchup.higher_is_better and gap.value != 0, p)
        for number, matchup in enumerate(matchups)
        for name in matchup.scores.values.index.drop(champion)
        for gap, p in [matchup.scores.difference(name, champion)]
    ).set_axis(["matchup", "name", "ahead", "p"], axis=1)
    wins = goes[goes["ahead"] & (holm(goes["p"].fillna(1)) <= 0.05)]
    start, leads = f"On {run.data.phrase},", goes[goes["ahead"]]
    if leads.empty:
        return f"{start} nothing does: no other method scores better."

    among = wins if len(wins) else leads
    among = among[among["matchup"] == among["matchup"].min()]
    matchup = matchups[among["matchup"].iloc[0]]
    name = _best(matchup, list(among["name"]))
    who = "the challenger" if name == CHALLENGER else f"“{challenge.label(name)}”"
    if name == CHALLENGER and isinstance(run.methods[CHALLENGER], ours):
        who = f"our challenger, {called}"
    theirs, papers = (f"{matchup.scores.values[n]:.{matchup.digits}f}" for n in (name, champion))
    scores = f"{matchup.measure} {theirs} against {papers}"
    if len(wins):
        more = wins["name"].nunique() - 1
        also = f" It also loses to {more} other method{'s' * (more > 1)}." * (more > 0)
        return f"{start} it is beaten by {who}: {scores}.{also}"
    if goes["p"].isna().all():
        return f"{start} the {challenge.units} are too few to tell. Ahead is {who}: {scores}."
    tried = f", given {len(goes)} comparisons" * (len(goes) > 1)
    return f"{start} nothing clearly does{tried}. Ahead is {who}: {scores}."


def _items(challenge: Challenge, challenger: object, stages: Sequence[Stage]) -> list[Item]:
    about = getattr(challenger, "description", f"The challenger is {type(challenger).__name__}.")
    differences = {
        (_capital(matchup.measure), matchup.higher_is_better): {
            challenge.label(name): matchup.scores.difference(CHALLENGER, name).estimate
            for name in _rivals(matchup)
        }
        for matchup in challenge.matchups
    }
    return [
        f"{about} It is not the paper's method. It runs in the fair test only, on the same "
        "held-out cases, and has no say in the sections above. A win on generated data reflects "
        "the generator's assumptions, and is no evidence against the paper.",
        _table(challenge),
        Figure(
            "challenger_differences",
            "The same differences, with their 95 % intervals. The challenger is better on the "
            "shaded side. A triangle marks a difference beyond the axis.",
            partial(_draw, differences),
        ),
        *challenge.items,
        _cost(challenge, stages),
    ]


def _table(challenge: Challenge) -> Table:
    rows = [
        {
            "Measure": _capital(matchup.measure),
            "Rival": challenge.label(name),
            "Rival's score": matchup.scores.values[name],
            "Challenger's score": matchup.scores.values[CHALLENGER],
            "Challenger − rival": matchup.scores.difference(CHALLENGER, name).estimate,
            "The challenger is": outcome(matchup, name),
        }
        for matchup in challenge.matchups
        for name in _rivals(matchup)
    ]
    caption = (
        f"Paired differences, with 95 % intervals over {challenge.units} where there are "
        f"{MIN_UNITS} or more. They are not corrected for the number of comparisons. The rivals "
        f"have this run's budget: see Departures for what it cuts.{_over_seeds(challenge.matchups)}"
    )
    digits = max(matchup.digits for matchup in challenge.matchups)
    return Table("challenger", caption, pd.DataFrame(rows), digits)


def _cost(challenge: Challenge, stages: Sequence[Stage]) -> str:
    """Prose, not a table, so that the same results give the same files."""
    ours, theirs = (
        sum(stage.work_seconds for stage in stages if stage.title.startswith(titles))
        for titles in (STAGE, challenge.rival_stages)
    )
    return (
        f"Cost: its tasks took {ours:.2f} s, against {theirs:.2f} s for {challenge.rival_work}. "
        "These are elapsed times at this run's budget, from when each task was first computed, and "
        "a busy machine lengthens them."
    )


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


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

"""The challenger's section of a report, and its lines in the finding and headline.

The challenger is an ordinary method of the fair test. Its role is to be kept out of the paper's
protocol and of the replication's exhibits, and to be set against every other method here.
"""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import matplotlib.figure
import numpy as np
import pandas as pd

from replications.benchmark.kinds import Kind
from replications.benchmark.run import Run
from replications.common.article import Article, Figure, Item, Section, Table
from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.methods import CHALLENGER
from replications.common.over_seeds import OverSeeds
from replications.common.paired import Paired, holm
from replications.common.report import plotting
from replications.common.report.words import listed

_TITLE = "The challenger"
_UNTESTED = "too few to tell"
_DECIDED = {"better": "a win", "worse": "a loss"}


class Matchup(NamedTuple):
    """The methods of a fair test, on one measure of the same held-out cases."""

    measure: str
    """As it reads inside a sentence, such as "skin RMSE (°C)"."""
    scores: Paired | OverSeeds
    higher_is_better: bool
    digits: int
    headline: bool = True
    """Whether the finding quotes it."""

    @classmethod
    def of(cls, kind: Kind, predictions: pd.DataFrame, digits: int = 3) -> Matchup:
        """On the kind's own measure, for one protocol and task."""
        metric = kind.metric
        return cls(metric.label, kind.paired(predictions), metric.higher_is_better, digits)


@dataclass(frozen=True)
class Standings:
    matchups: Sequence[Matchup]
    """Only those with both the challenger and a rival count. There may be none."""
    champion: str
    """The rival that stands for the paper. In its absence, the first one is quoted."""
    label: Callable[[str], str]
    units: str

    def __post_init__(self) -> None:
        met = [m for m in self.matchups if CHALLENGER in m.scores.values.index and _rivals(m)]
        object.__setattr__(self, "matchups", met)


def with_challenger(
    article: Article,
    run: Run,
    standings: Standings,
    items: Sequence[Item] = (),
    doubts: Sequence[str] = (),
) -> Article:
    """Plus the challenger's paragraph and section. Its scores and predictions move to the end.

    `items` are what else the study shows of it, and `doubts` go into the finding.
    """
    if CHALLENGER not in run.methods:
        return article
    if not standings.matchups:
        reason = "It has no result: the fair test could not be run, or its task failed."
        return replace(article, further=[Section(_TITLE, [reason]), *article.further])
    shown = [*_items(standings, run.methods[CHALLENGER]), *items, _cost(standings, run)]
    return replace(
        article,
        finding=[*article.finding, paragraph(standings), *doubts],
        further=[Section(_TITLE, shown), *article.further],
        scores=_challenger_last(article.scores),
        predictions=_challenger_last(article.predictions),
    )


def _challenger_last(rows: pd.DataFrame) -> pd.DataFrame:
    order = np.argsort((rows["method"] == CHALLENGER).to_numpy(), kind="stable")
    return rows.take(order).reset_index(drop=True)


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


def paragraph(standings: Standings) -> str:
    """Quotes the paper's method, and the best rival too, so that no win rests on a weak one."""
    matchups = [matchup for matchup in standings.matchups if matchup.headline]
    rivals = _rivals(matchups[0])
    first = standings.champion if standings.champion in rivals else rivals[0]
    best = [_best(matchup, _rivals(matchup)) for matchup in matchups]
    if len(matchups) == 1:
        measure, scores, _, digits, _ = matchups[0]
        against = listed(
            f"{scores.values[name]:.{digits}f} for “{standings.label(name)}” "
            f"({_told(matchups[0], name)})"
            for name in dict.fromkeys([first, *best])
        )
        result = f"Its {measure} is {scores.values[CHALLENGER]:.{digits}f}, against {against}."
    else:
        told = [(c, _told(c, first)) for c in matchups if first in _rivals(c)]
        hardest = [(c, _told(c, name)) for c, name in zip(matchups, best, strict=True)]
        result = f"Against “{standings.label(first)}”: {_tally(told)}. "
        same = _tally(told) == _tally(hardest)
        result += f"Against each measure's best rival: {'the same' if same else _tally(hardest)}."
    return (
        f"Apart from the replication, a challenger took the fair test. {result} That is at this "
        f"run's budget, by paired 95 % intervals over {standings.units}.{_over_seeds(matchups)}"
    )


def _over_seeds(matchups: Sequence[Matchup]) -> str:
    return (
        " Where the seed matters, a score is the mean over seeds, and the intervals also cover "
        "the spread between them."
    ) * any(_has_seeds(matchup.scores) for matchup in matchups)


def _has_seeds(scores: Paired | OverSeeds) -> bool:
    return isinstance(scores, OverSeeds) and any(
        len(scores.scores(method)) > 1 for method in scores.values.index
    )


def _tally(told: Sequence[tuple[Matchup, str]]) -> str:
    """Names the measures that were won or lost, and only counts the rest."""
    words = [word for _, word in told]
    if len(set(words)) == 1:
        return f"{words[0]} in {'each' if words[0] in _DECIDED.values() else 'any'} main measure"
    decided = [f"{word} in {c.measure}" for c, word in told if word in _DECIDED.values()]
    rest = dict.fromkeys(word for word in words if word not in _DECIDED.values())
    return "; ".join(decided + [f"otherwise {' or '.join(rest)}"] * bool(rest))


def beaten_by(standings: Standings, run: Run, ours: type, called: str) -> str:
    """For the headline: what does better than the paper's method in the fair test, if anything.

    Every other method has a go, so the tests are corrected. A challenger of the class `ours` is
    described as `called`.
    """
    champion = standings.champion
    matchups = [m for m in standings.matchups if m.headline and champion in _rivals(m)]
    if not matchups:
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
    who = "the challenger" if name == CHALLENGER else f"“{standings.label(name)}”"
    if name == CHALLENGER and isinstance(run.methods[CHALLENGER], ours):
        who = f"our challenger, {called}"
    theirs, papers = (f"{matchup.scores.values[n]:.{matchup.digits}f}" for n in (name, champion))
    scores = f"{matchup.measure} {theirs} against {papers}"
    if len(wins):
        more = wins["name"].nunique() - 1
        also = f" It also loses to {more} other method{'s' * (more > 1)}." * (more > 0)
        return f"{start} it is beaten by {who}: {scores}.{also}"
    if goes["p"].isna().all():
        return f"{start} the {standings.units} are too few to tell. Ahead is {who}: {scores}."
    tried = f", given {len(goes)} comparisons" * (len(goes) > 1)
    return f"{start} nothing clearly does{tried}. Ahead is {who}: {scores}."


def _items(standings: Standings, challenger: object) -> list[Item]:
    about = getattr(challenger, "description", f"The challenger is {type(challenger).__name__}.")
    differences = {
        (_capital(matchup.measure), matchup.higher_is_better): {
            standings.label(name): matchup.scores.difference(CHALLENGER, name).estimate
            for name in _rivals(matchup)
        }
        for matchup in standings.matchups
    }
    return [
        f"{about} It is not the paper's method. It runs in the fair test only, on the same "
        "held-out cases, and has no say in the sections above. A win on generated data reflects "
        "the generator's assumptions, and is no evidence against the paper.",
        _table(standings),
        Figure(
            "challenger_differences",
            "The same differences, with their 95 % intervals. The challenger is better on the "
            "shaded side. A triangle marks a difference beyond the axis.",
            partial(_draw, differences),
        ),
    ]


def _table(standings: Standings) -> Table:
    rows = [
        {
            "Measure": _capital(matchup.measure),
            "Rival": standings.label(name),
            "Rival's score": matchup.scores.values[name],
            "Challenger's score": matchup.scores.values[CHALLENGER],
            "Challenger − rival": matchup.scores.difference(CHALLENGER, name).estimate,
            "The challenger is": outcome(matchup, name),
        }
        for matchup in standings.matchups
        for name in _rivals(matchup)
    ]
    caption = (
        f"Paired differences, with 95 % intervals over {standings.units} where there are "
        f"{MIN_UNITS} or more. They are not corrected for the number of comparisons. The rivals "
        f"have this run's budget: see Departures for what it cuts.{_over_seeds(standings.matchups)}"
    )
    digits = max(matchup.digits for matchup in standings.matchups)
    return Table("challenger", caption, pd.DataFrame(rows), digits)


def _cost(standings: Standings, run: Run) -> str:
    """Prose, not a table, so that the same results give the same files."""
    others = dict(run.runner.seconds)
    ours, champion = others.pop(CHALLENGER, 0), standings.champion
    against = f"{sum(others.values()):.2f} s for all that the other methods did in this run"
    if champion in others:
        against += f", of which “{standings.label(champion)}” took {others[champion]:.2f} s"
    return (
        f"Cost: its tasks took {ours:.2f} s, against {against}. These are elapsed times at this "
        "run's budget, from when each task was first computed, and a busy machine lengthens them."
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

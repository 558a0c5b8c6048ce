"""Which method of a study's fair test beats which, and the words for that.

Every sentence of a report or the index that calls one method better than another comes from here.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from replications.benchmark.kinds import Kind
from replications.benchmark.run import Run
from replications.benchmark.verdict import Gain, against, over_chance
from replications.common.article import Glance
from replications.common.intervals import Estimate
from replications.common.methods import CHALLENGER
from replications.common.over_seeds import OverSeeds
from replications.common.paired import Paired
from replications.common.report.words import listed

Outcome = Literal["better", "worse", "no clear difference", "too few to tell"]
RELATIONS: Mapping[Outcome, str] = {
    "better": "clearly better than",
    "worse": "clearly worse than",
    "no clear difference": "not clearly different from",
    "too few to tell": "against",
}
"""To stand between two scores."""
RULE = (
    "One method is called clearly better than another only if a paired test gives p < 0.05, after "
    "Holm's correction for all the methods that are tested against that other one. Confidence "
    "intervals are not corrected, so one can suggest a difference that is not called clear."
)
PLANNED = (
    f"{RULE} The test of the paper's method against {{}} was fixed beforehand, and needs no "
    "correction."
)
"""To be formatted with the name of the study's baseline."""
NOT_TESTED = "Not tested in this run"


def outcome_of(gain: Gain) -> Outcome:
    if math.isnan(gain.p):
        return "too few to tell"
    return "better" if gain.clear else "worse" if gain.clear_loss else "no clear difference"


def against_chance(auc: Estimate | None) -> list[Outcome]:
    """Like `Standings.outcomes`. Random scores would only add their noise to an AUC of 0.5."""
    return [outcome_of(over_chance(auc))] if auc else []


@dataclass(frozen=True)
class Matchup:
    """The methods of a fair test, on one measure of the same held-out cases."""

    measure: str
    """As it reads inside a sentence, such as "skin RMSE (°C)"."""
    scores: Paired | OverSeeds
    higher_is_better: bool
    digits: int
    headline: bool = True
    """Whether the finding quotes it."""
    _gains: dict[str, dict[str, Gain]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, kind: Kind, predictions: pd.DataFrame, digits: int = 3) -> Matchup:
        """On the kind's own measure, for one protocol and task."""
        metric = kind.metric
        return cls(metric.label, kind.paired(predictions), metric.higher_is_better, digits)

    @property
    def methods(self) -> list[str]:
        return list(self.scores.values.index)

    def score(self, method: str) -> str:
        return f"{self.scores.values[method]:.{self.digits}f}"

    def best(self, methods: Sequence[str]) -> str:
        """The first of equals."""
        return (self.scores.values[list(methods)] * (1 if self.higher_is_better else -1)).idxmax()

    def gain(self, first: str, second: str) -> Gain:
        """The first method's. Its corrected p is of whether the one ahead beats the other."""
        if not self._leads(first, second):
            lead = self._against(first)[second]
            return Gain(Estimate(-lead.estimate.value), lead.p)
        return self._against(second)[first]

    def outcome(self, first: str, second: str) -> Outcome:
        return outcome_of(self.gain(first, second))

    def _against(self, reference: str) -> dict[str, Gain]:
        if reference not in self._gains:
            self._gains[reference] = against(self.scores, self.higher_is_better, reference)
        return self._gains[reference]

    def ahead_of(self, method: str) -> list[str]:
        return [name for name in self.methods if self._leads(name, method)]

    def _leads(self, first: str, second: str) -> bool:
        return self.best([second, first]) != second


@dataclass(frozen=True)
class Standings:
    matchups: Sequence[Matchup]
    """There may be none."""
    champion: str
    """The method that stands for the paper."""
    called: str
    """Its name inside a sentence, such as "the paper's model"."""
    label: Callable[[str], str]
    units: str
    baseline: str | None = None
    """The one that the paper's method was always going to be tested against."""

    @property
    def main(self) -> list[Matchup]:
        """The headline measures on which the paper's method has a result."""
        return [m for m in self.matchups if m.headline and self.champion in m.methods]

    def name(self, method: str) -> str:
        """Inside a sentence."""
        named = {self.champion: self.called, CHALLENGER: "the challenger"}
        return named.get(method) or f"“{self.label(method)}”"

    def outcomes(self, rival: str) -> list[Outcome]:
        """Of the paper's method, on each main measure."""
        found = []
        for matchup in (m for m in self.main if rival in m.methods):
            gain = matchup.gain(self.champion, rival)
            if rival == self.baseline and gain.estimate.value > 0:
                gain = gain._replace(p=matchup.scores.difference(self.champion, rival).p)
            found.append(outcome_of(gain))
        return found

    def verdict(self, outcomes: Mapping[str, Sequence[Outcome]]) -> str:
        """A few words, from the outcomes against each rival by its name, the weakest first."""
        parts = []
        for called, each in outcomes.items():
            if not (found := set(each)):
                continue
            if "too few to tell" in found:
                return f"Too few {self.units} to tell"
            if found == {"better"}:
                parts.append(f"beats {called}")
                continue
            decided = found - {"no clear difference"}
            at_times = "partly " * (len(found) > 1)
            if len(decided) == 1:
                parts.append(f"{at_times}{'beats' if 'better' in found else 'loses to'} {called}")
            else:
                parts.append(f"{'mixed against' if decided else 'no clear lead over'} {called}")
            break
        return capital("; ".join(parts)) if parts else NOT_TESTED

    def glance(
        self, scores: Mapping[str, Estimate], baseline: str, digits: int, called: str = ""
    ) -> Glance | None:
        """The paper's method, a baseline and the best other method, on the first main measure.

        The baseline is `called` as in the verdict, where its label is another.
        """
        if not self.main:
            return None
        matchup, first = self.main[0], [self.champion, baseline]
        others = [name for name in matchup.methods if name not in first]
        shown = first + ([matchup.best(others)] if others else [])
        names = {name: self.label(name) for name in shown} | {self.champion: capital(self.called)}
        names[baseline] = capital(called or names[baseline])
        found = {names[name]: scores[name] for name in shown if name in scores}
        return Glance(capital(matchup.measure), matchup.higher_is_better, found, digits)


def beaten_by(standings: Standings, run: Run, ours: type, called: str) -> str:
    """For the headline: what does better than the paper's method in the fair test, if anything.

    A challenger of the class `ours` is described as `called`.
    """
    champion, start = standings.champion, f"On {run.data.phrase},"
    if not standings.main:
        return f"Not tested: {standings.called} has no result in this run's fair test."
    leads = [(m, names) for m in standings.main if (names := m.ahead_of(champion))]
    if not leads:
        return f"{start} no other method scores better than {standings.called}."
    tested = ((m, [n for n in names if m.outcome(n, champion) == "better"]) for m, names in leads)
    wins = [(m, names) for m, names in tested if names]
    matchup, names = (wins or leads)[0]
    best = matchup.best(names)
    who = standings.name(best)
    if best == CHALLENGER and isinstance(run.methods[CHALLENGER], ours):
        who = f"our challenger ({called})"
    scores = f"{matchup.measure} {matchup.score(best)} against {matchup.score(champion)}"
    if wins:
        more = len({name for _, names in wins for name in names}) - 1
        also = f" So {'are' if more > 1 else 'is'} {more} other method{'s' * (more > 1)}."
        return f"{start} {who} is clearly better: {scores}.{also * (more > 0)}"
    if matchup.outcome(best, champion) == "too few to tell":
        return f"{start} the {standings.units} are too few to tell. Ahead is {who}: {scores}."
    return f"{start} no method is clearly better. Ahead is {who}: {scores}."


def in_words(outcomes: Mapping[str, Outcome], rival: str) -> str:
    """How a method does against `rival` on several things, to follow "is".

    >>> in_words({"skin": "worse", "hair": "no clear difference"}, "the mean")
    'clearly worse than the mean for skin, and not clearly different for hair'
    >>> in_words({"skin": "better", "hair": "better"}, "the mean")
    'clearly better than the mean'
    """
    parts: list[str] = []
    for outcome, relation in {**RELATIONS, "too few to tell": "not testable against"}.items():
        if which := [name for name, found in outcomes.items() if found == outcome]:
            told = relation.rpartition(" ")[0] if parts else f"{relation} {rival}"
            parts.append(told + f" for {listed(which)}" * (len(which) < len(outcomes)))
    return ", and ".join(parts)


def versus(outcomes: Mapping[str, Sequence[Outcome]]) -> str:
    """How a method does against each rival on the first measure, to follow "is".

    >>> versus({"chance": ["better"], "a count": ["no clear difference"], "the clock": []})
    'clearly better than chance, and not clearly different from a count'
    """
    tested = {name: each[0] for name, each in outcomes.items() if each}
    return ", and ".join(
        f"{RELATIONS[found]} {name}" for name, found in tested.items() if found != "too few to tell"
    )


def capital(text: str) -> str:
    return text[0].upper() + text[1:]

"""How a comparison names a ranking and its methods, and says what the ranking shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.report.words import listed
from replications.suite.comparison.ranking import Ranking, Rival

_MOST_NAMED = 3


@dataclass(frozen=True)
class Told:
    """One ranking, among all those of its page."""

    number: int
    ranking: Ranking
    every: Sequence[Ranking]

    @cached_property
    def subject(self) -> str:
        """The test, with just enough to tell it from the page's others."""
        board, boards = self.ranking.board, [ranking.board for ranking in self.every]
        own = [other for other in boards if other.study == board.study]
        tasks = {other.task for other in own}
        data = {other.data_name for other in own}
        return (
            f"{board.about.title}. " * (len(own) < len(boards))
            + board.contest.title
            + f": {board.about.names.task(board.task)}" * (len(tasks) > 1)
            + f" ({board.data_name})" * (len(data) > 1)
        )

    @property
    def title(self) -> str:
        return f"{self.number}. {self.subject}"

    @property
    def source(self) -> str:
        return self.ranking.board.runs[0].record["data"]["label"]

    @cached_property
    def names(self) -> dict[str, str]:
        """For readers, by label. A label's settings stay as they are typed."""
        board = self.ranking.board
        stored = {k: v for run in board.runs for k, v in run.record.get("labels", {}).items()}
        return {
            label: stored.get(method, board.about.names.method(method)) + label.removeprefix(method)
            for label, method in self.ranking.table["method"].items()
        }

    def marked(self, label: str) -> str:
        """With its part in the tests."""
        name, rivals = self.names[label], self.ranking.rivals
        if self.ranking.table.loc[label, "method"] == self.ranking.board.paper_method:
            return name if "paper" in name.lower() else f"{name}, the paper's method"
        is_baseline = "baseline" in rivals and rivals["baseline"].label == label
        return f"{name}, the baseline" if is_baseline else name

    @cached_property
    def digits(self) -> int:
        magnitude = math.floor(math.log10(self.ranking.table["reported"].abs().median() or 1))
        return max(3 - magnitude if magnitude >= 0 else 2 - magnitude, 1)

    def score(self, label: str) -> Estimate:
        return self.ranking.table.loc[label, "score"]

    def value(self, label: str) -> str:
        return Estimate(self.score(label).value).text(self.digits)

    def quoted(self, labels: Sequence[str]) -> str:
        names = [f"“{self.names[label]}”" for label in labels]
        if len(names) > _MOST_NAMED + 1:
            names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} others"]
        return listed(names)

    def best(self) -> str:
        """As it follows a comma, or begins a sentence."""
        table = self.ranking.table
        leaders = list(table.index[table["rank"] == 1])
        score = self.score(leaders[0]).text(self.digits).replace("(", "(95 % confidence interval ")
        verb = "share" if len(leaders) > 1 else "has"
        measure = self.ranking.board.contest.kind.metric.label
        return f"{self.quoted(leaders)} {verb} the best {measure}, {score}."

    def tests(self) -> Iterator[str]:
        """At most two sentences."""
        ranking, rivals = self.ranking, self.ranking.rivals
        if len(ranking.table) == 1:
            return
        if not ranking.is_tested:
            yield (
                f"With {ranking.units} {ranking.noun}, no difference can be tested: a test needs "
                f"{MIN_UNITS}."
                if ranking.units
                else "The differences are not tested, since these scores cannot be paired animal "
                "by animal."
            )
            return
        if baseline := rivals.get("baseline"):
            yield self._over_baseline(baseline)
        if paper := rivals.get("paper"):
            whom = self.quoted(paper.beaten_by)
            verb = "beat" if len(paper.beaten_by) > 1 else "beats"
            yield f"{whom or 'No other method'} clearly {verb} the paper's method."
        elif best := rivals.get("best"):
            close = [label for label, gain in best.gains.items() if not gain.clear_loss]
            yield f"{self.quoted([best.label])} is " + (
                f"not clearly better than {self.quoted(close)}."
                if close
                else "clearly better than every other method."
            )

    def _over_baseline(self, baseline: Rival) -> str:
        naive = f"the baseline, {self.quoted([baseline.label])} ({self.value(baseline.label)})"
        naive = "chance (0.5)" if baseline.is_chance else naive
        if paper := self.ranking.rivals.get("paper"):
            name = self.names[paper.label]
            subject = "The paper's method" + f", “{name}”" * ("paper" not in name.lower())
            subject += f" ({self.value(paper.label)})" + "," * ("paper" not in name.lower())
            verb = "clearly beats" if paper.label in baseline.beaten_by else "does not clearly beat"
            return f"{subject} {verb} {naive}."
        count = len(baseline.beaten_by)
        who = self.quoted(baseline.beaten_by) if count == 1 else f"{count} methods"
        return f"{who if count else 'No method'} clearly beat{'s' * (count < 2)} {naive}."

"""How methods and scores are named, on a task's page and on an audit's."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from replications.benchmark.contests import AUC
from replications.benchmark.verdict import Verdict
from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.report import prose
from replications.common.report.words import listed


@dataclass(frozen=True)
class Wording:
    """Templates know it as `w`."""

    verdict: Verdict
    estimates: Mapping[str, Estimate]
    labels: Mapping[str, str]
    units: str
    unit: str = "unit"

    @property
    def is_auc(self) -> bool:
        return self.verdict.metric.name == AUC.name

    @property
    def measure(self) -> str:
        return self.verdict.metric.label

    @property
    def axis(self) -> str:
        better = "higher" if self.verdict.metric.higher_is_better else "lower"
        return f"{self.measure} ({better} is better)"

    @property
    def digits(self) -> int:
        """Decimals that give the best error three significant digits."""
        values = (self.estimates[name].value for name in self.verdict.order)
        size = next((value for value in values if 0 < value < math.inf), 1)
        return 3 if self.is_auc else min(max(2 - math.floor(math.log10(size)), 0), 8)

    @property
    def naive(self) -> str:
        """What there is to beat."""
        return "chance" if self.is_auc else "the best naive baseline"

    @property
    def naive_line(self) -> dict[str, float]:
        name = self.verdict.naive
        label = "Chance" if self.is_auc else f"Best naive baseline: {self.labels[name]}"
        return {label: self.estimates[name].value}

    @property
    def limit(self) -> float:
        """Of an axis of scores."""
        worst = 3 * self.estimates[self.verdict.naive].value
        return 1.005 if self.is_auc else worst or math.inf

    @property
    def count(self) -> str:
        """The units behind the intervals."""
        paired = self.verdict.paired.mean
        every = len(paired.terms(self.verdict.naive))
        if every == paired.units:
            return f"{every:,} {self.unit if every == 1 else self.units}"
        if len(paired.by_unit) == paired.units:
            return f"{every:,} {self.units} ({paired.units:,} with an event)"
        return f"{every:,} {self.units} ({paired.units:,} with cases free of the event)"

    @property
    def with_intervals(self) -> str:
        """For a caption. Too few units have none."""
        exist = self.verdict.paired.mean.units >= MIN_UNITS
        return ", with 95 % confidence intervals" if exist else ""

    @property
    def clear(self) -> list[str]:
        """The methods that clearly beat the naive ones."""
        return [name for name, gain in self.verdict.over_naive.items() if gain.clear]

    @property
    def too_good(self) -> list[str]:
        """The methods within a thousandth of the way from a perfect score to the naive one."""
        perfect, naive = self.verdict.metric.perfect or 0, self.estimates[self.verdict.naive]
        return [
            name
            for name, own in self.estimates.items()
            if abs(own.value - perfect) < abs(naive.value - perfect) / 1000
        ]

    @property
    def unsettled(self) -> list[str]:
        """Those of them whose AUC's interval, which is made on another scale, reaches chance."""
        return [name for name in self.clear if self.is_auc and self.estimates[name].low <= 0.5]

    def value(self, score: Estimate | float) -> str:
        return self.interval(Estimate(score.value if isinstance(score, Estimate) else score))

    def interval(self, estimate: Estimate, named: bool = False) -> str:
        text = estimate.text(self.digits).replace("-", "−")
        return text.replace("(", "(95 % confidence interval ") if named else text

    def name(self, method: str) -> str:
        return f"“{self.labels[method]}”"

    def names(self, methods: Iterable[str]) -> str:
        return self.some(map(self.name, methods))

    @staticmethod
    def some(words: Iterable[str], most: int = 3) -> str:
        """
        >>> Wording.some("abcd"), Wording.some("abcde")
        ('a, b, c and d', 'a, b, c and 2 others')
        """
        words = list(words)
        if len(words) > most + 1:
            words = [*words[:most], f"{len(words) - most} others"]
        return listed(words)

    def text(self, block: str, package: str = __package__, **values: Any) -> str:
        return prose.paragraph(package, block, w=self, v=self.verdict, **values)

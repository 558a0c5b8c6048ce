"""One study's or task's repeats, and whether they show a protocol to be biased."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

import pandas as pd

from replications.benchmark.simulation import Calibration, Measure
from replications.common.intervals import Estimate
from replications.suite.synthesis.trials import summarise

SLIGHT = 0.05
"""The share of the true score's distance from a perfect one under which a bias is slight."""
Ruling = Literal["too good", "too poor", "cannot tell", "slight"]
_GRAVEST_FIRST: tuple[Ruling, ...] = ("too good", "too poor", "cannot tell", "slight")
Summaries = dict[str, dict[float, Mapping[str, Estimate]]]
"""By measure, then by effect or by size."""


class Bias(NamedTuple):
    """Of one protocol's score, at one effect."""

    measure: Measure
    effect: float
    score: Estimate
    truth: float
    bias: Estimate

    @property
    def flattery(self) -> Estimate:
        """The share of the true distance from a perfect score that the protocol hides."""
        room = (1 if self.measure.higher_is_better else 0) - self.truth
        value, *ends = (x / room if room else math.nan for x in self.bias[:3])
        return Estimate(value, min(ends), max(ends))

    @property
    def ruling(self) -> Ruling:
        value, low, high, _ = self.flattery
        if abs(value) >= SLIGHT and (low > 0 or high < 0):
            return "too good" if value > 0 else "too poor"
        return "slight" if max(-low, high) < 2 * SLIGHT else "cannot tell"


class Calibrated(NamedTuple):
    name: str
    title: str
    calibration: Calibration
    trials: pd.DataFrame
    methods: Mapping[str, str] = {}
    """A task's, with their labels."""

    @property
    def measures(self) -> Mapping[str, Measure]:
        """Of a task, each once for every method."""
        if not self.calibration.every_method:
            return self.calibration.measures
        return {
            f"{key} {name}": measure._replace(label=f"{measure.label}: {label}")
            for key, measure in self.calibration.measures.items()
            for name, label in self.methods.items()
        }

    def by_effect(self) -> Summaries:
        return self._summaries(f"size == {self.calibration.size}", "effect")

    def by_size(self, effect: float) -> Summaries:
        return self._summaries(f"effect == {effect}", "size")

    def biases(self, protocol: str) -> list[Bias]:
        """Of "paper" or "fair", with no signal and with the usual one. The gravest comes first."""
        found = [
            Bias(self.measures[name], effect, own[protocol], truth, own[f"{protocol}_bias"])
            for name, by_effect in self.by_effect().items()
            for effect, own in by_effect.items()
            if effect in (0, self.calibration.sizing_effect)
            and not math.isnan(truth := own[f"{protocol}_truth"].value)
        ]
        return sorted(found, key=lambda bias: (_GRAVEST_FIRST.index(bias.ruling), bias.effect))

    def _summaries(self, fixed: str, varied: str) -> Summaries:
        trials = self.trials.query(fixed)
        key = trials["measure"] + (" " + trials["method"] if self.calibration.every_method else "")
        return {
            name: {x: summarise(rows) for x, rows in trials[key == name].groupby(varied)}
            for name in self.measures
        }

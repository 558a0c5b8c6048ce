"""The paper's printed detections beside those of random alarms at its false-alarm rates."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from replications.tail_biting.herd import WARNING_DAYS
from replications.tail_biting.protocol import DayLevel
from replications.tail_biting.report import printed


class Detections(NamedTuple):
    caught: int
    events: int
    rate: float
    """The share of no-event days with an alarm."""

    @classmethod
    def printed(cls, name: str, kind: str = "tail_biting") -> "Detections":
        quiet, before = (
            printed.table4(*days).loc[name] for days in (("no_event",), ("day-3:day-1", kind))
        )
        return cls(before["alarms"], before["total"], quiet["alarms"] / quiet["total"])

    @property
    def independent(self) -> float:
        """The share of events that random alarms catch, if each day's is drawn afresh."""
        return 1 - (1 - self.rate) ** WARNING_DAYS

    def in_runs(self, starts: list[DayLevel]) -> float:
        """The same for alarms that come in runs, as those of this run's networks do."""
        shares = [
            np.mean(highest > np.quantile(days, 1 - self.rate))
            for highest, days in (start.chance_scores for start in starts)
        ]
        # Tied scores can leave fewer alarms than the rate asks for.
        return max(float(np.mean(shares)), self.rate) if shares else math.nan

    def p(self, share: float) -> float:
        """The chance of catching as many events, or more."""
        return float(stats.binom.sf(self.caught - 1, self.events, share))

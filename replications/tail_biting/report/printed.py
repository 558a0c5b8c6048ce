"""The paper's tables under our names, and what can be recomputed from them alone."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from replications.common.report.published import printed_table, printed_value
from replications.tail_biting import ensemble, roc
from replications.tail_biting.herd import WARNING_DAYS
from replications.tail_biting.protocol import DayLevel
from replications.tail_biting.report.labels import SOURCE_LABELS

FOUR_SENSORS = "wf+af+ptsolid+ptslatted"
CHANCE_BY_DAY = WARNING_DAYS / (WARNING_DAYS + 1)
"""The AUC of the best of an event's independent random scores against a quiet day's single one."""
CELL = ["tail", "straw", "space"]


def value(id: str) -> float:
    return float(printed_value("tail_biting", id))


def _by_combination(name: str) -> pd.DataFrame:
    table = printed_table("tail_biting", name)
    names = table.pop("combination").str.lower().str.replace(" ", "")
    return table.set_index(names)


def table1() -> pd.DataFrame:
    """By alarm type and source, with the counts that the printed rates imply."""
    table = printed_table("tail_biting", "table1")
    sources = table.pop("data_source").map({label: name for name, label in SOURCE_LABELS.items()})
    table = table.set_index([table.pop("alarm_type").str.lower(), sources])
    return _with_counts(table, table["n_event_pens"], table["n_control_pens"])


def table3() -> pd.DataFrame:
    table = _by_combination("table3")
    return _with_counts(table, value("n_events"), table["n_no_event_days"])


def _with_counts(table: pd.DataFrame, events: pd.Series | float, quiet: pd.Series) -> pd.DataFrame:
    table = table.assign(events=events, quiet=quiet)
    true = (table["sensitivity"] * events).round()
    false = ((1 - table["specificity"]) * quiet).round()
    bounds = [roc.hanley_mcneil(*row) for row in table[["auc", "events", "quiet"]].to_numpy()]
    low, high = np.transpose(bounds)
    return table.assign(
        true=true, false=false, implied_error=false / (true + false), low=low, high=high
    )


def table4(day_type: str, event: str = "tail_biting") -> pd.DataFrame:
    table = _by_combination("table4")
    return table[(table["day_type"] == day_type) & (table["event"] == event)]


def specificity_from_table4() -> pd.Series:
    """With days 0 and +1 counted as quiet, as Table 3's numbers of days require."""
    alarms = sum(table4(day_type)["alarms"] for day_type in ("no_event", "day0", "day+1"))
    return 1 - alarms / table3()["quiet"]


def table2() -> pd.DataFrame:
    """Per cent, as treatments by weeks."""
    table = printed_table("tail_biting", "table2")
    return table.pivot_table("probability_pct", CELL, "week", sort=False)


def cell_risks() -> np.ndarray:
    """Table 2's rows as `ensemble.risks_of` gives pens. Its "High" is the crowded pen."""
    return (table2().index.to_frame() == ["Undocked", "No", "High"]).to_numpy(dtype=float)


def table2_of(model: ensemble.FixedModel) -> pd.DataFrame:
    weekly = 100 * model.weekly(cell_risks())
    return pd.DataFrame(weekly, table2().index, range(1, weekly.shape[1] + 1))


def table2_agreement(model: ensemble.FixedModel) -> int:
    """How many of the 80 printed values the model gives, to the printed digit."""
    return int(((table2_of(model) - table2()).abs() <= 0.005 + 1e-9).sum(axis=None))


def events_behind_table2() -> tuple[np.ndarray, np.ndarray]:
    """Events by week and by risk: a logistic fit's expected counts equal the observed ones.

    They are whole numbers with 11 pens in each docked cell and 9 in each undocked one.
    """
    expected = np.where(cell_risks()[:, :1], 9, 11) * table2().to_numpy() / 100
    return expected.sum(axis=0), expected.sum(axis=1) @ cell_risks()


class Detections(NamedTuple):
    caught: int
    events: int
    rate: float
    """The share of no-event days with an alarm."""

    @classmethod
    def printed(cls, name: str, kind: str = "tail_biting") -> Detections:
        quiet, before = (table4(*days).loc[name] for days in (("no_event",), ("day-3:day-1", kind)))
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

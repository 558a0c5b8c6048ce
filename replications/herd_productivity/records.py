"""One trait's quarterly reports, lined up at each herd's latest quarter."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import scipy

from replications.herd_productivity.quarters import QUARTERS_PER_YEAR

if TYPE_CHECKING:
    from replications.herd_productivity.mixed_model import MixedModel

MIN_HERDS, MIN_QUARTERS = 5, 3
"""A line and its errors can be told apart only in herds with three quarters."""
NOT_CONSECUTIVE = (
    "no herd has reports in consecutive quarters, and the fair test forecasts each report from the "
    "quarter before."
)


class Trait(NamedTuple):
    label: str
    prefix: str
    """Of its nodes in the network."""
    unit: str
    """On the scale that is modelled."""
    digits: int


TRAITS = {
    "daily_gain": Trait("Daily gain", "DG", "g/day", 1),
    "feed_conversion": Trait("Feed conversion", "FC", "feed units/kg", 3),
    "mortality": Trait("Mortality", "MO", "logit", 3),
}


class Records(NamedTuple):
    herds: np.ndarray
    latest: np.ndarray
    """The number of each herd's latest quarter with a value."""
    history: np.ndarray
    """Herds by quarters, ending at each herd's `latest`. NaN where there is no report."""
    pigs: np.ndarray | None = None
    """Like `history`, where that holds the logit of mortality."""

    def select(self, herds: np.ndarray | list[int]) -> Records:
        return Records(*(part if part is None else part[herds] for part in self))  # type: ignore[arg-type]

    @property
    def reports(self) -> np.ndarray:
        """The history on the table's scale."""
        return self.history if self.pigs is None else from_logit(self.history, self.pigs)

    def as_next_report(self, values: np.ndarray) -> np.ndarray:
        """Each herd's forecast on the table's scale, at its latest number of pigs."""
        return values if self.pigs is None else from_logit(values, self.pigs[:, -1])


def line_up(herds: pd.Series, quarters: np.ndarray, values: np.ndarray) -> Records:
    herd, names = pd.factorize(herds, sort=True)
    latest = np.zeros(len(names), dtype=int)
    np.maximum.at(latest, herd, quarters)
    back = latest[herd] - quarters
    history = np.full((len(names), back.max(initial=0) + 1), np.nan)
    history[herd, -1 - back] = values
    return Records(names.to_numpy(dtype=object), latest, history)


def history_for(method: object, records: Mapping[str, Records], trait: str) -> np.ndarray:
    """The trait's history. A `joint` method gets all `TRAITS` on a third axis, this one first.

    The others are on this trait's quarters, so that cutting the columns hides the future of all.
    """
    herds, latest, history, _ = records[trait]
    if not getattr(method, "joint", False):
        return history
    joint = np.full((*history.shape, len(TRAITS)), np.nan)
    for place, name in enumerate(sorted(TRAITS, key=lambda name: name != trait)):
        if other := records.get(name):
            row, column = np.nonzero(~np.isnan(other.history))
            herd = pd.Index(herds).get_indexer(other.herds)[row]
            back = latest[herd] - other.latest[row] + other.history.shape[1] - 1 - column
            fits = (herd >= 0) & (back >= 0) & (back < history.shape[1])
            joint[herd[fits], -1 - back[fits], place] = other.history[row, column][fits]
    return joint


def enough_to_fit(history: np.ndarray) -> bool:
    return bool(((~np.isnan(history)).sum(axis=1) >= MIN_QUARTERS).sum() >= MIN_HERDS)


def has_consecutive(history: np.ndarray) -> bool:
    return bool((~np.isnan(history[:, 1:] + history[:, :-1])).any())


def columns_to_forecast(history: np.ndarray, last_quarters: int) -> list[int]:
    """The columns to forecast: those that leave enough to fit on, and something to score."""
    cuts = []
    for column in range(max(history.shape[1] - last_quarters, 1), history.shape[1]):
        current = history[~np.isnan(history[:, column - 1])]
        if enough_to_fit(current[:, :column]) and not np.isnan(current[:, column]).all():
            cuts.append(column)
    return cuts


def why_no_fair_test(records: Mapping[str, Records]) -> str:
    if not any(has_consecutive(trait.history) for trait in records.values()):
        return NOT_CONSECUTIVE
    return (
        f"the records are too short for the fair test, which needs {MIN_HERDS} herds with over "
        f"{MIN_QUARTERS} quarters each, whose latest reports are in consecutive quarters."
    )


def mixed_model(history: np.ndarray, lag_by_row: bool = False) -> MixedModel:
    """With time in years since the last column. `lag_by_row` ignores gaps, like the R listing."""
    from replications.herd_productivity.mixed_model import MixedModel

    herd, column = np.nonzero(~np.isnan(history))
    columns = {
        "herd": herd,
        "quarter": np.arange(len(herd)) if lag_by_row else column,
        "years": (column + 1 - history.shape[1]) / QUARTERS_PER_YEAR,
        "value": history[herd, column],
    }
    return MixedModel(pd.DataFrame(columns), y="value", group="herd", step="quarter", time="years")


def empirical_logit(mortality: np.ndarray, pigs: np.ndarray) -> np.ndarray:
    """Half a pig is added to the dead and to the living, so that no deaths has a logit too."""
    return np.log((mortality * pigs + 0.5) / ((1 - mortality) * pigs + 0.5))


def from_logit(logits: np.ndarray, pigs: np.ndarray) -> np.ndarray:
    """Undoes `empirical_logit`, so that an interval can reach no deaths.

    >>> from_logit(empirical_logit(np.array([0, 0.03]), 100), 100).round(9).tolist()
    [0.0, 0.03]
    """
    return np.clip((scipy.special.expit(logits) * (pigs + 1) - 0.5) / pigs, 0, 1)

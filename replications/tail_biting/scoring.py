"""The fair test's measures: alarms day by day, and the AUC on equal windows of three days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from replications.benchmark.events.alarm_measures import Barn
from replications.benchmark.events.scoring import Events, Metrics
from replications.common import intervals
from replications.common.intervals import Estimate
from replications.common.over_seeds import OverSeeds
from replications.common.seeds import derive_rng
from replications.tail_biting import roc, windows
from replications.tail_biting.baselines import RANDOM
from replications.tail_biting.herd import WARNING_DAYS, Herd

_OF_DAYS = ["quiet", "threshold", "window", "window_truth"]


def day_rows(
    method: str, scores: np.ndarray, threshold: float, herd: Herd, seed_number: int
) -> pd.DataFrame:
    """Predictions for each scored pen-day, with the window of three days that ends on it.

    `window_truth` is NaN where that window is no case. An alarm that begins on the day of an event
    is too late, but not false.
    """
    days, cases = windows.single_days(scores, herd.bitten), windows.equal(scores, herd.bitten)
    truth = np.full(scores.shape, np.nan)
    truth[cases.pen, cases.day] = cases.event
    return windows.prediction_rows("leak_free", method, days, threshold, herd, seed_number).assign(
        quiet=~days.event & ~herd.bitten[days.pen, days.day],
        threshold=threshold,
        window=windows.highest(scores, need_all=True)[days.pen, days.day],
        window_truth=truth[days.pen, days.day],
    )


def as_windows(days: pd.DataFrame) -> pd.DataFrame:
    """From `day_rows` to the cases of the AUC, which a run's folder keeps."""
    rows = days.dropna(subset="window_truth")
    score, alarm = rows["window"], rows["window"] >= rows["threshold"]
    return rows.assign(truth=rows["window_truth"], prediction=score, alarm=alarm).drop(
        columns=_OF_DAYS
    )


@dataclass(frozen=True, kw_only=True)
class ByDay(Events):
    """Scores `day_rows`."""

    shifts: int
    seed: int
    events_per_100_pen_days: float | None
    """Behind the predictive values, if not the test batch's own."""

    @classmethod
    def of(cls, herd: Herd, shifts: int, seed: int, per_100_days: float | None = None) -> ByDay:
        pen, day = np.nonzero(herd.bitten)
        noon = herd.start[pen] + (24 * day + 12) * np.timedelta64(1, "h")
        events = pd.DataFrame({"unit": herd.names[pen], "time": noon})
        barn = Barn(events, 24, 24 * WARNING_DAYS, share_warned(per_100_days))
        return cls(
            "pens",
            baseline=RANDOM,
            barn=barn,
            shifts=shifts,
            seed=seed,
            events_per_100_pen_days=per_100_days,
        )

    def by_case(self, rows: pd.DataFrame) -> Metrics:
        cases = as_windows(rows)
        found = super().by_case(cases)
        auc, null = found["auc"], shifted_aucs(rows, self.shifts, derive_rng(self.seed, "shifts"))
        as_good = (null >= auc.value - 1e-12).sum()
        precision = average_precision_score(cases["truth"], cases["prediction"])
        value, low, high, pens = _quiet_alarmed(rows)
        return {
            "auc": auc,
            "shifted_auc": Estimate(float(null.mean()), n=auc.n),
            "shift_p": Estimate((1 + as_good) / (1 + self.shifts), n=auc.n),
            "average_precision": Estimate(precision, n=auc.n),
            "sensitivity": found["sensitivity"],
            "quiet_windows_alarmed": _quiet_alarmed(cases),
            "false_alarms_per_100_pen_days": Estimate(100 * value, 100 * low, 100 * high, pens),
        }

    def paired(self, predictions: pd.DataFrame, metric: str | None = None) -> OverSeeds:
        return super().paired(as_windows(predictions), metric)


def share_warned(events_per_100_pen_days: float | None) -> float | None:
    """Of pen-days, those that an event follows in time."""
    return events_per_100_pen_days and 1 - (1 - events_per_100_pen_days / 100) ** WARNING_DAYS


def _quiet_alarmed(rows: pd.DataFrame) -> Estimate:
    by_pen = rows[rows["truth"] == 0].groupby("unit")["alarm"]
    return intervals.proportion(by_pen.sum(), by_pen.size())


def shifted_aucs(days: pd.DataFrame, shifts: int, rng: np.random.Generator) -> np.ndarray:
    """AUCs with each pen's window scores rotated in time: its level stays, and the timing goes."""
    rows = days.dropna(subset="window")
    pens, values = pd.factorize(rows["unit"])[0], rows["window"].to_numpy()
    case = np.flatnonzero(rows["window_truth"].notna())
    pen, event, counts = pens[case], rows["window_truth"].to_numpy()[case] == 1, np.bincount(pens)
    first = (counts.cumsum() - counts)[pen]
    aucs = np.empty(shifts)
    for shift in range(shifts):
        moved = values[first + (case - first + rng.integers(counts)[pen]) % counts[pen]]
        aucs[shift] = roc.rank_auc(moved[event], moved[~event])
    return aucs

"""From an alarm's score to the probability of the event, at a stated rate of events.

Records that were picked for their events hold more of them than a barn does. `rate` is the share of
all cases that an event follows, and the quiet cases are weighted to give it.
"""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import scipy

from replications.common import intervals
from replications.common.article import Figure, Item, Table
from replications.common.folds import group_folds
from replications.common.intervals import Estimate

if TYPE_CHECKING:
    import matplotlib.figure

_BENDS = (0.0, 1.2815515655446004)  # the normal's median, and where its top tenth starts
_STIFFNESS = 1.0
_BANDS = (0, 1, 2, 5, 10, 20, 50, 100)
_FOLDS = 10
_FINE = 0.01


def quiet_weight(truth: np.ndarray, rate: float | None) -> float:
    """How many quiet cases each of these stands for. Without a `rate`, the cases' own holds."""
    return 1.0 if rate is None else truth.sum() * (1 - rate) / (rate * (~truth).sum())


def at_weight(share: Estimate, weight: float) -> Estimate:
    """A share of events among cases, once each quiet case counts `weight` times."""
    value, low, high = (p / (p + weight * (1 - p)) for p in share[:3])
    return Estimate(value, low, high, share.n)


class Curve(NamedTuple):
    """Gives the probability for each of some scores, and NaN for NaN."""

    scores: np.ndarray
    logits: np.ndarray

    def __call__(self, new: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(new), np.nan, 1 / (1 + np.exp(-np.interp(new, *self))))

    def thinned(self) -> Curve:
        """With two points for each `_FINE` of log odds, however many cases there were."""
        steps = np.diff(np.floor(self.logits / _FINE)) != 0
        kept = np.r_[True, steps] | np.r_[steps, True]
        return Curve(self.scores[kept], self.logits[kept])


class Calibration(NamedTuple):
    curve: Curve
    bands: pd.DataFrame

    @classmethod
    def of(cls, held_out: pd.DataFrame, rate: float | None) -> Calibration:
        """From one method's `unit`, `truth` and `prediction`, under one seed."""
        scores, truth = held_out["prediction"].to_numpy(float), held_out["truth"].to_numpy(bool)
        unit, weight = pd.factorize(held_out["unit"], sort=True)[0], quiet_weight(truth, rate)
        return cls(curve(scores, truth, weight).thinned(), calibration(scores, truth, unit, weight))


def curve(scores: np.ndarray, truth: np.ndarray, weight: float) -> Curve:
    """How often the event followed such a held-out score. It never falls as scores rise.

    The log odds are a line in the score's normal rank, so that any method's scale will do. The
    line may bend at the median and the top tenth, since only high scores may mean anything.
    """
    values, place, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = scipy.special.ndtri((counts.cumsum() - counts / 2) / len(scores))
    # Neighbours in rank are fitted as one, so that a million cases take no longer than a thousand.
    alike = np.unique(ranks.round(2), return_inverse=True)[1]
    events, cases = np.bincount(alike[place], truth), np.bincount(alike, counts)
    pieces = _pieces(np.bincount(alike, counts * ranks) / cases)

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits, bends = line[0] + pieces @ line[1:], np.diff(line[1:])
        misses = cases * scipy.special.expit(logits) - events
        slopes = misses @ pieces - _STIFFNESS * np.diff(bends, prepend=0, append=0)
        misfit = cases @ np.logaddexp(0, logits) - events @ logits
        return misfit + _STIFFNESS * bends @ bends / 2, np.r_[misses.sum(), slopes]

    allowed = [(-30, 30), *[(0, 6)] * pieces.shape[1]]
    line = scipy.optimize.minimize(loss, np.zeros(len(allowed)), jac=True, bounds=allowed).x
    return Curve(values, line[0] + _pieces(ranks) @ line[1:] - np.log(weight))


def _pieces(ranks: np.ndarray) -> np.ndarray:
    return np.column_stack([ranks.clip(*ends) for ends in pairwise([-np.inf, *_BENDS, np.inf])])


def calibration(
    scores: np.ndarray, truth: np.ndarray, units: np.ndarray, weight: float
) -> pd.DataFrame:
    """By band, in %: the probabilities that other units' curves state, and what then happened."""
    unit = np.unique(units, return_inverse=True)[1]
    fold, stated = group_folds(unit, _FOLDS, np.random.default_rng(0)), np.empty(len(scores))
    for held in (fold == number for number in np.unique(fold)):
        stated[held] = 100 * curve(scores[~held], truth[~held], weight)(scores[held])
    band, weights = np.digitize(stated, _BANDS[1:-1]), np.where(truth, 1, weight)
    rows = []
    for number in np.unique(band):
        inside = band == number
        counts = np.bincount(unit[inside], truth[inside]), np.bincount(unit[inside])
        *happened, n = at_weight(intervals.proportion(*counts), weight)
        rows.append(
            {
                "Band (%)": f"{_BANDS[number]} to {_BANDS[number + 1]}",
                "Cases": inside.sum(),
                "Stated (%)": np.average(stated[inside], weights=weights[inside]),
                "Happened (%)": Estimate(*(100 * share for share in happened))._replace(n=n),
            }
        )
    return pd.DataFrame(rows)


def calibration_items(bands: pd.DataFrame, units: str, assumed: str) -> list[Item]:
    """`assumed` states the rate of events, as a sentence."""
    caption = (
        f"Do the probabilities hold? Each of the held-out {units} gets its probabilities from the "
        f"others, and they are set against how often the event followed, with 95 % intervals over "
        f"{units}. {assumed}"
    )
    drawn = (
        f"The probabilities that held-out {units} were given, against how often the event followed."
        " A probability that holds lies on the line."
    )
    shown = partial(_draw, list(bands["Stated (%)"]), list(bands["Happened (%)"]))
    return [
        Table("calibration", caption, bands, digits=1),
        Figure("calibration_plot", drawn, shown),
    ]


def _draw(stated: list[float], happened: list[Estimate]) -> matplotlib.figure.Figure:
    from replications.common.report import plotting

    figure, (ax,) = plotting.panels(1, 1, 3.0)
    values, lows, highs, _ = np.array(happened).T
    top = 1.05 * np.nanmax([*stated, *values, *highs])
    ax.plot([0, top], [0, top], color=plotting.GREY, linewidth=0.8)
    ax.vlines(stated, lows, highs, color=plotting.COLOURS[0])
    ax.plot(stated, values, "o", color=plotting.COLOURS[0], markersize=4, clip_on=False)
    ax.set(xlabel="Stated probability (%)", ylabel="How often it happened (%)", aspect="equal")
    ax.set(xlim=(0, top), ylim=(0, top))
    return figure

"""The generator's parameters, estimated from a herd.

Levels, gaps and the busiest hours are read off. The shape of the series has no formula, so its
parameters are moved until simulated animals have the real autocorrelation, rhythm and quantiles.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import optimize

from replications.benchmark.simulation import Twin
from replications.common.data import Data
from replications.pig_activity.data import prepare
from replications.pig_activity.series import STEP, STEPS_PER_DAY, STEPS_PER_HOUR, Series
from synthetic.fidelity.series import autocorrelation, gaps
from synthetic.pig_activity import Parameters, daily_peak, sum_vectors

_INTERVALS = np.array([10, 15, 20, 30, 60, 120, 300, 600])
_LAGS = [1, 2, 3, 6, 12, 24, 36, 72, 144]
STRETCH_DAYS = 6
_PROBABILITIES = [0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98]
_SIMULATED_ANIMALS, _SIMULATED_STEPS = 10, 12 * STEPS_PER_DAY
# The rhythm's share, the bouts' share of the rest, their memory, the drift's share, the threshold,
# the peaks and the rest noise.
_START, _LOWEST, _HIGHEST = np.array(
    [
        [0.15, 0.6, 0.7, 0.05, 0.3, 1.5, 0.2],
        [0, 0, 0, 0, -1.5, 0, 0.01],
        [0.95, 0.99, 0.99, 0.9, 2, 8, 3],
    ]
)
_NOTES = (
    "The twin imitates the ten-minute means of the sum vector, not single readings or the axes' "
    f"direction. Its readings are {_INTERVALS[0]} s or more apart, its daily rhythm has "
    "two peaks, and all its animals are recorded for the same time.",
)


def on_one_grid(herd: Sequence[Series]) -> np.ndarray:
    """Animals by steps from the midnight before each record; NaN where nothing was read."""
    offsets = [int((s.start - s.start.astype("datetime64[D]")) / STEP) for s in herd]
    grid = np.full((len(herd), max(map(len, herd)) + max(offsets)), np.nan)
    for row, offset, series in zip(grid, offsets, herd, strict=True):
        row[offset : offset + len(series)] = np.where(series.measured, series.carried, np.nan)
    return grid


def hours_of(grid: np.ndarray) -> np.ndarray:
    return np.broadcast_to(np.arange(grid.shape[1]) // STEPS_PER_HOUR % 24, grid.shape)


def standardised(grid: np.ndarray) -> np.ndarray:
    return (grid - np.nanmean(grid, 1, keepdims=True)) / np.nanstd(grid, 1, keepdims=True)


def stretches(grid: np.ndarray) -> np.ndarray:
    """The records, cut to one length and standardised, since correlations grow with the length.

    Stretches with under half the readings of the fullest are left out.
    """
    length = min(STRETCH_DAYS * STEPS_PER_DAY, grid.shape[1])
    padded = np.pad(grid, [(0, 0), (0, -grid.shape[1] % length)], constant_values=np.nan)
    cut = padded.reshape(-1, length)
    counts = (~np.isnan(cut)).sum(axis=1)
    cut = cut[2 * counts > counts.max()]
    return standardised(cut[np.nanstd(cut, axis=1) > 0])


def daily_profile(grid: np.ndarray) -> pd.Series:
    return pd.Series(grid.ravel()).groupby(hours_of(grid).ravel()).mean().dropna()


def estimate(data: Data) -> Twin:
    herd = list(prepare(data).series.values())
    grid = on_one_grid(herd)
    scaled, lost = standardised(grid), gaps(~np.isnan(grid))
    times = data.tables["acceleration"].groupby("animal")["time"]
    seconds = np.median([np.median(np.diff(np.sort(t))) / np.timedelta64(1, "s") for _, t in times])
    parameters = Parameters(
        mean=float(np.nanmean(grid)),
        sd=float(np.nanstd(grid)),
        interval_seconds=int(_INTERVALS[np.abs(np.log(_INTERVALS / seconds)).argmin()]),
        described_animals=False,
        busiest_hours=_busiest_hours(daily_profile(scaled)),
        animal_spread=float(np.log(np.nanstd(grid, axis=1)).std()),
        gap_hours=float(np.nan_to_num(lost["Mean gap (steps)"], nan=1) / STEPS_PER_HOUR),
    )
    sizes = {
        "pigs": len(herd),
        "days": int(np.clip(round(np.mean([len(s) for s in herd]) / STEPS_PER_DAY), 1, 730)),
        "missing": min(round(lost["Steps missing (%)"] / 100, 4), 0.75),
        "between_share": min(round(float(np.nanmean(grid, 1).var() / np.nanvar(grid)), 3), 0.95),
    }
    return Twin(_with_the_shape_of(scaled, parameters), sizes, _NOTES)


def _busiest_hours(profile: pd.Series) -> tuple[float, float]:
    options = np.arange(0, 24, 0.5)
    peaks = daily_peak(profile.index.to_numpy() + 0.5 - options[:, None])
    first, second = np.triu_indices(len(options))
    pairs = pd.DataFrame((peaks[first] + peaks[second]).T)
    best = pairs.corrwith(profile.reset_index(drop=True)).fillna(0).argmax()
    return float(options[first[best]]), float(options[second[best]])


def _moments(scaled: np.ndarray) -> np.ndarray:
    scaled = stretches(scaled)
    profile = daily_profile(scaled)
    rest = scaled - profile.reindex(range(24)).to_numpy()[hours_of(scaled)]
    memory = autocorrelation(rest, max(_LAGS)).reindex(_LAGS).fillna(0)
    # Correlations are on a smaller scale than quantiles, and known more precisely.
    return np.hstack([3 * memory, 3 * profile.std(), np.nanquantile(scaled, _PROBABILITIES)])


def _with_the_shape_of(scaled: np.ndarray, known: Parameters) -> Parameters:
    def candidate(position: np.ndarray) -> Parameters:
        values = _LOWEST + (position - 1) * (_HIGHEST - _LOWEST)
        rhythm, bouts, memory, drift, threshold, peaks, noise = values.tolist()
        return replace(
            known,
            rhythm_share=rhythm,
            bout_share=bouts * (1 - rhythm),
            bout_memory=memory,
            drift_share=drift,
            active_above=threshold,
            peak_size=peaks,
            posture_error=noise,
        )

    def misfit(position: np.ndarray) -> np.ndarray:
        # The same draws at every position, so that only the parameters move the moments.
        animals = [
            sum_vectors(rng, 0, _SIMULATED_STEPS, 0, 1, 1, candidate(position)).mean(axis=1)
            for rng in np.random.default_rng(0).spawn(_SIMULATED_ANIMALS)
        ]
        return _moments(np.array(animals)) - target

    target = _moments(scaled)
    # Positions run from 1 to 2, because the solver's differences are relative to them.
    start = 1 + (_START - _LOWEST) / (_HIGHEST - _LOWEST)
    found = optimize.least_squares(
        misfit, start, bounds=(1, 2), diff_step=0.01, ftol=0.005, max_nfev=20
    )
    return candidate(found.x)

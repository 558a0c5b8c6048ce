"""The generator's parameters, estimated from pens by regression and the method of moments."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import optimize

from replications.benchmark.simulation import Twin
from replications.common.data import Data
from replications.tail_biting import ensemble
from replications.tail_biting.data import assemble
from replications.tail_biting.herd import KINDS, SOURCES, SQUARE_ROOTED, Herd
from synthetic import tail_biting as generator
from synthetic.fidelity.series import gaps

_LAGS = np.array([1, 2, 3, 6, 12, 18, 24, 36, 48, 72, 120])
_DAY_LAGS = np.arange(1, 15)
_LARGEST_LOGIT = 3  # a week or treatment without events has no finite estimate
_NOTES = (
    "The twin has two group sizes, independent treatments, batches of one length, and Gaussian "
    "noise. The course of a change over the days before an event is assumed; only its size is "
    "estimated. The daily rhythm varies in size, and only for drinking.",
)


def estimate(data: Data) -> Twin:
    herd = assemble(data)[0]
    weeks = int(np.clip(round(np.median(herd.days) / 7), 1, 52))
    pigs, scale = group_sizes(data, herd)

    found: dict = {}
    remainders = {}
    for name, readings in herd.readings.items():
        found[SOURCES[name]], remainders[name] = _sensor(
            readings, scale, name in SQUARE_ROOTED, herd
        )
    if shared := [
        pd.Series(np.diff(remainders[a]).ravel()).corr(pd.Series(np.diff(remainders[b]).ravel()))
        for a, b in (("wf", "af"), ("ptsolid", "ptslatted"))
        if {a, b} <= remainders.keys()
    ]:
        found["shared_noise"] = float(np.clip(np.nan_to_num(np.mean(shared)), 0, 0.99))

    seen = ~np.isnan(np.vstack(list(herd.readings.values())))
    lost = gaps(seen)
    gap_hours = float(np.nan_to_num(lost["Mean gap (steps)"], nan=1))
    days_touched = lost["Steps missing (%)"] / 100 * (gap_hours + 23) / gap_hours
    parameters = replace(
        generator.STUDY,
        published_counts=False,
        batches=tuple(np.bincount(herd.batch).tolist()),
        weeks=weeks,
        pigs=pigs,
        gap_hours=gap_hours,
        treated_shares=tuple(float(x.mean()) for x in (herd.docked, herd.straw, herd.crowded)),  # type: ignore[arg-type]
        left_out=tuple(column for name, column in SOURCES.items() if name not in herd.readings),
        **found,
        **_events(herd, weeks),
    )
    missing = min(round(days_touched, 3), 0.5)
    settings = {"batches": list(parameters.batches), "weeks": weeks, "missing": missing}
    return Twin(_with_clustering(parameters, herd), settings, _NOTES)


def group_sizes(data: Data, herd: Herd) -> tuple[tuple[int, int], np.ndarray]:
    """Pigs in an uncrowded and a crowded pen, and what that does to each pen's water data."""
    pigs = data.tables["pens"]["pigs"]
    sizes = [pigs[side].mean() for side in (pigs <= pigs.mean(), pigs > pigs.mean())]
    low, high = (round(size) for size in np.nan_to_num(sizes, nan=pigs.mean()))
    return (low, high), np.sqrt(np.where(herd.crowded, high, low) / np.mean([low, high]))


def _events(herd: Herd, weeks: int) -> dict:
    model, training = ensemble.fit_fixed(herd, np.ones(len(herd.batch), dtype=bool)), ~herd.test
    by_week = model.week_logits[:weeks] - model.week_logits[:weeks].max()
    bitten = herd.bitten[training]
    week = np.minimum(np.nonzero(bitten)[1] // 7, weeks - 1)
    in_test = [int(herd.events[kind][herd.test].sum()) for kind in KINDS]
    return dict(zip(["test_events", "test_fouling", "test_diarrhoea"], in_test, strict=True)) | {
        "test_event_pens": int(herd.bitten[herd.test].any(axis=1).sum()),
        "docked_in_training": int(herd.docked[training].sum()),
        "weekly_events": tuple(np.bincount(week, minlength=weeks).tolist()),
        "events_by_risk": tuple(
            (bitten.sum(axis=1) @ ensemble.risks_of(herd)[training]).astype(int).tolist()
        ),
        "risk_logits": tuple(np.clip(model.risk_logits, -_LARGEST_LOGIT, _LARGEST_LOGIT).tolist()),
        "week_logits": tuple(np.maximum(by_week, -2 * _LARGEST_LOGIT).round(2).tolist()),
    }


def _with_clustering(parameters: generator.Parameters, herd: Herd) -> generator.Parameters:
    """The proneness that gives as many training pens with an event as the real ones have."""

    def miss(candidate: generator.Parameters) -> float:
        rng, design = np.random.default_rng(0), (candidate.batches, candidate.weeks)
        draws = (generator.pens_and_bites(rng, *design, 1, candidate)[1] for _ in range(5))
        pens = np.mean([bites[: (~herd.test).sum()].any(axis=1).sum() for bites in draws])
        return abs(pens - herd.bitten[~herd.test].any(axis=1).sum())

    return min((replace(parameters, proneness=p) for p in (0.0, 2.0, 4.0, 7.5, 15.0)), key=miss)


def _sensor(
    readings: np.ndarray, size: np.ndarray, is_water: bool, herd: Herd
) -> tuple[generator.Sensor, np.ndarray]:
    """A sensor's parameters, and what is left of its readings without the average pen's."""
    hour, scale = np.arange(readings.shape[1]), size**is_water
    average = pd.DataFrame(readings / scale[:, None]).mean().to_numpy()
    seen = ~np.isnan(average)
    angles = 2 * np.pi * np.outer(hour, [1, 2, 3]) / 24

    def fit(days: int) -> tuple[float, int, np.ndarray, np.ndarray]:
        ramp = np.minimum(hour / (24 * days), 1)
        design = np.column_stack([1 - ramp, ramp, np.cos(angles), np.sin(angles)])
        slopes = np.linalg.lstsq(design[seen], average[seen])[0]
        return np.sum((design @ slopes - average)[seen] ** 2), days, slopes, design @ slopes

    _, days, slopes, expected = min(map(fit, range(7, len(hour) // 24 + 7, 7)), key=lambda f: f[0])
    cosines, sines = slopes[2:5], slopes[5:]
    peaks = np.arctan2(sines, cosines) % (2 * np.pi) * 24 / (2 * np.pi * np.arange(1, 4))
    remainder = readings - scale[:, None] * expected

    course = generator.event_course(
        np.array([herd.events[k] for k in KINDS]), generator.STUDY.course
    )
    shapes = course.repeat(24, axis=2) * (generator.drinking_hours(expected) if is_water else 1)
    used = ~np.isnan(remainder) & shapes.any(axis=0)
    changes = np.linalg.lstsq(shapes[:, used].T, remainder[used] - np.nanmean(remainder[~used]))[0]
    remainder -= np.tensordot(changes, shapes, 1)
    remainder -= np.nanmean(remainder)
    rhythm = np.cos(angles) @ cosines + np.sin(angles) @ sines
    rhythm_sd, rhythm_days = 0.0, 1.0
    if is_water:
        rhythm_sd, rhythm_days = rhythm_variation(expected + remainder / scale[:, None])
    swings = rhythm_sd * np.sqrt(np.mean(scale**2)) * rhythm
    sensor = generator.Sensor(
        float(slopes[0]),
        float(slopes[1]),
        days,
        tuple(zip(np.hypot(cosines, sines).tolist(), peaks.tolist(), strict=True)),
        *_variation(remainder, swings, 24 * rhythm_days),
        tuple(changes.tolist()),
        rhythm_sd,
        rhythm_days,
    )
    return sensor, remainder


def rhythm_sizes(readings: np.ndarray) -> np.ndarray:
    """Pens by days: by what share the day's rhythm is larger than the mean one of all days."""
    days = readings.reshape(len(readings), -1, 24)
    rhythm = pd.DataFrame(days.reshape(-1, 24)).dropna().mean().to_numpy()
    rhythm = rhythm - rhythm.mean()
    return days @ rhythm / (rhythm @ rhythm) - 1


def rhythm_variation(readings: np.ndarray) -> tuple[float, float]:
    """The sd of the rhythm's size, and the days over which it fades.

    They come from products of different days, which the hourly noise leaves alone.
    """
    sizes = pd.DataFrame(rhythm_sizes(readings))
    products = pd.Series({k: (sizes * sizes.shift(k, axis=1)).mean(axis=None) for k in _DAY_LAGS})
    lags, covariances = products.dropna().index.to_numpy(), products.dropna().to_numpy()
    if not len(lags):
        return 0.0, 1.0

    def fit(days: float) -> tuple[np.ndarray, float]:
        return optimize.nnls(np.exp(-lags / days)[:, None], covariances)

    days = min(np.geomspace(2, 200, 100), key=lambda days: fit(days)[1])
    return float(fit(days)[0][0] ** 0.5), float(days)


def _variation(
    remainder: np.ndarray, swings: np.ndarray, swing_hours: float
) -> tuple[float, float, float, float]:
    """Pen sd, noise sd, drift sd and drift hours, from the autocovariance.

    `swings` is one sd of the change in the daily rhythm, whose part is taken out first.
    """
    lags = _LAGS[remainder.shape[1] // 2 > _LAGS]
    covariances = np.array([np.nanmean(remainder[:, k:] * remainder[:, :-k]) for k in lags])
    covariances -= [np.mean(swings * np.roll(swings, k)) * np.exp(-k / swing_hours) for k in lags]

    def fit(hours: float) -> tuple[np.ndarray, float]:
        design = np.column_stack([np.ones(len(lags)), np.exp(-lags / hours)])
        return optimize.nnls(design, np.nan_to_num(covariances))

    hours = min(np.geomspace(1, 100, 60), key=lambda hours: fit(hours)[1])
    pen, drift = fit(hours)[0]
    noise = max(np.nanvar(remainder) - swings.var() - pen - drift, 0)
    return float(pen**0.5), float(noise**0.5), float(drift**0.5), float(hours)

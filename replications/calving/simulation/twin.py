"""The generator's parameters, estimated from a herd by the method of moments."""

import numpy as np
from scipy import optimize, special
from sklearn.linear_model import PoissonRegressor

from replications.benchmark.simulation import Twin
from replications.calving.data import align
from replications.calving.records import Records
from replications.common.data import Data
from replications.common.errors import UserError
from synthetic.calving import PRINTED_HOURS, Parameters, count_at
from synthetic.fidelity.series import gaps

_RISE_HOURS = 24
_FEWEST_COWS = 5  # behind any value of the rise, so that none is one cow's own count
_NOTES = (
    f"The twin covers the last {PRINTED_HOURS} h before calving. Each cow calves once, at a time "
    "from the paper's Table 1, every record is whole at both ends, and gaps fall on single "
    "intervals at random.",
)


def records_of(data: Data) -> Records:
    return align(data, PRINTED_HOURS, 12)[0]


def estimate(data: Data) -> Twin:
    records = records_of(data)
    counts, seen = records.counts, ~np.isnan(records.counts)
    span = int(records.age.max()) + 1
    rising = min(records.steps(_RISE_HOURS), span // 2)
    quiet = counts[:, :-rising]
    if (np.sum(~np.isnan(quiet), axis=1) >= 2).sum() < _FEWEST_COWS or not np.nansum(quiet):
        raise UserError(
            f"{data.file('postures')}: a twin needs {_FEWEST_COWS} calvings with posture changes "
            f"from before their last {rising * records.step_hours:g} h."
        )
    wave, expected = _daily_wave(records, seen & (np.arange(counts.shape[1]) < quiet.shape[1]))
    mean = float(np.nansum(quiet) / expected[:, :-rising][~np.isnan(quiet)].sum())
    expected = np.where(seen, mean * expected, np.nan)
    ratio = quiet / expected[:, :-rising]

    # Far apart, a cow's counts share only her level; side by side, also the copula's memory.
    far = min(records.steps(6), span // 4) + 1
    between = max(_covariance(ratio, range(far, quiet.shape[1])), 0)
    within = max(_covariance(ratio, [0]) - between, 1e-3)
    correlation = (_covariance(ratio, [1]) - between) / within
    dispersion = float(within / np.nanmean(1 / expected[:, :-rising]))
    multiple = int(np.gcd.reduce(counts[seen].astype(int)))

    late, late_expected = counts[:, -rising:], expected[:, -rising:]
    enough = seen[:, -rising:].sum(axis=0) >= _FEWEST_COWS
    totals = np.where(enough, np.nansum(late_expected, axis=0), 1)
    rise = np.where(enough, np.nansum(late, axis=0) / totals - 1, 0)
    sd, apart = np.sqrt(within * (1 + rise)), np.abs(np.subtract.outer(*[np.arange(rising)] * 2))
    noise = np.outer(sd, sd) * correlation**apart
    parameters = Parameters(
        step_hours=records.step_hours,
        printed_records=False,
        quiet_mean=mean,
        dispersion=dispersion,
        memory=_memory(correlation, mean / multiple, dispersion / multiple),
        rise=tuple(rise.round(3).tolist()),
        level_spread=float(np.sqrt(np.log1p(between))),
        rise_spread=_rise_spread(late / late_expected, rise, between, noise),
        daily_wave=wave,
        multiple=multiple,
    )
    sizes = {
        "cows": len(counts),
        "hours": max(1, round(span * records.step_hours)),
        "missing": min(round(gaps(seen)["Steps missing (%)"] / 100, 3), 0.9),
    }
    return Twin(parameters, sizes, _NOTES)


def _daily_wave(records: Records, quiet: np.ndarray) -> tuple[tuple[float, float], np.ndarray]:
    """The wave's two coefficients, and its factor for every interval, which averages 1."""
    if records.step_hours > 8:  # too coarse to show a daily wave
        return (0.0, 0.0), np.ones(quiet.shape)
    angle = records.clock_hours * np.pi / 12
    waves = np.stack([np.cos(angle), np.sin(angle)], axis=-1)
    cosine, sine = PoissonRegressor(alpha=1e-3).fit(waves[quiet], records.counts[quiet]).coef_
    factor = np.exp(waves @ [cosine, sine]) / special.i0(np.hypot(cosine, sine))
    return (float(cosine), float(sine)), factor


def _covariance(ratio: np.ndarray, lags: range | list[int]) -> float:
    """The mean product of a cow's deviations from 1, so many intervals apart."""
    deviation, width = ratio - 1, ratio.shape[1]
    products = [(deviation[:, lag:] * deviation[:, : width - lag]).ravel() for lag in lags]
    pooled = np.concatenate([np.empty(0), *products])
    return float(np.nanmean(pooled)) if np.isfinite(pooled).any() else 0.0


def _memory(correlation: float, mean: float, dispersion: float) -> float:
    """The Gaussian correlation that leaves counts with this correlation."""
    first, second = np.random.default_rng(0).standard_normal((2, 20_000))
    earlier = count_at(special.ndtr(first), mean, dispersion)

    def miss(memory: float) -> float:
        latent = memory * first + np.sqrt(1 - memory**2) * second
        later = count_at(special.ndtr(latent), mean, dispersion)
        return abs(np.corrcoef(earlier, later)[0, 1] - correlation)

    return float(optimize.minimize_scalar(miss, bounds=(-0.9, 0.95), options={"xatol": 0.005}).x)


def _rise_spread(ratio: np.ndarray, rise: np.ndarray, between: float, noise: np.ndarray) -> float:
    """From the products of a cow's late counts, each divided by its quiet expectation.

    For rises r and s a product averages (1 + between) ((1 + r)(1 + s) + v r s) plus the counts'
    own `noise`, where v is the variance of the size of her rise.
    """
    seen, filled = (~np.isnan(ratio)).astype(float), np.nan_to_num(ratio)
    pairs, weights = seen.T @ seen, np.outer(rise, rise)
    excess = (filled.T @ filled - pairs * noise) / (1 + between) - pairs * np.outer(
        1 + rise, 1 + rise
    )
    variance = np.sum(weights * excess) / max(np.sum(pairs * weights**2), 1e-9)
    return float(np.sqrt(np.log1p(np.clip(variance, 0, 2))))

"""Sensors on animals that now and then fall ill. It imitates no particular herd."""

from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, validate_call
from scipy import signal

START = pd.Timestamp("2025-03-03")
GROUPS = 6


class Sensor(NamedTuple):
    """Spreads and changes are on the log scale."""

    level: float
    between: float
    noise: float
    rhythm: float
    change: float
    """At the event, for an animal that shows the signs as strongly as most."""
    is_count: bool = False


SENSORS = {
    "activity": Sensor(300, between=0.3, noise=0.3, rhythm=0.35, change=-0.4),
    "rumination": Sensor(45, between=0.15, noise=0.25, rhythm=-0.2, change=-0.3),
    "lying_bouts": Sensor(1.5, between=0.3, noise=0.2, rhythm=-0.2, change=0.5, is_count=True),
    "ear_temperature": Sensor(33, between=0.02, noise=0.02, rhythm=0.02, change=0),
}

NOTES = (
    "Every number is assumed, and none comes from a real herd.",
    "Each sensor has the animal's own level, a daily rhythm, slow drift, days on which the whole "
    "group changes, and noise. Before an illness, activity and rumination fall and lying bouts "
    "rise, by an amount and over a time that differ from case to case. Ear temperature, parity and "
    "group say nothing.",
    "data.effect scales those signs. At 0, nothing foretells an illness.",
)


@validate_call
def generate(
    *,
    seed: int = 0,
    effect: float = 1.0,
    units: Annotated[int, Field(ge=1, le=100_000)] = 40,
    days: Annotated[int, Field(ge=2, le=3660)] = 14,
    step_hours: Annotated[float, Field(ge=1 / 60, le=168)] = 2,
    events_per_unit: Annotated[float, Field(ge=0, le=1000)] = 1.0,
    signs_hours: Annotated[float, Field(gt=0)] = 24,
    missing: Annotated[float, Field(ge=0, le=0.9)] = 0.02,
    aligned: bool = False,
) -> dict[str, pd.DataFrame]:
    """Signs begin about `signs_hours` before an event.

    If `aligned`, every record ends at its one event, as those of most published trials do.
    """
    rng, steps = np.random.default_rng(seed), round(24 * days / step_hours)
    hours, group = step_hours * np.arange(steps), np.arange(units) % GROUPS
    # Records that all ended at one hour would let the daily rhythm foretell their events.
    began = step_hours * np.floor(rng.uniform(0, 24, units) / step_hours) * aligned
    if aligned:
        unit, at = np.arange(units), np.full(units, steps * step_hours)
    else:
        unit = np.repeat(np.arange(units), rng.poisson(events_per_unit, units))
        at = rng.uniform(0, steps * step_hours, len(unit))

    signs = np.zeros((units, steps))
    for own, until in zip(unit, at, strict=True):
        lead = (until - hours - step_hours / 2) / (signs_hours * rng.lognormal(0, 0.4))
        signs[own] += rng.gamma(4, 1 / 4) * (1 - np.abs(lead)).clip(0)

    def wandering(rows: int, memory_hours: float) -> np.ndarray:
        """Autocorrelated noise with a variance of 1, from the first step on."""
        kept, shocks = np.exp(-step_hours / memory_hours), rng.normal(size=(rows, steps))
        shocks[:, 1:] *= np.sqrt(1 - kept**2)
        return signal.lfilter([1], [1, -kept], shocks)

    readings = {}
    for name, sensor in SENSORS.items():
        peak = rng.normal(13, 1, (units, 1))
        wave = np.cos(2 * np.pi * (began[:, None] + hours - peak) / 24) * (step_hours < 24)
        noise = wandering(units, 1.5) + 0.3 * wandering(units, 96)
        # A group's odd day would otherwise come just before all of its aligned events.
        noise += 0.3 * (wandering(units, 24) if aligned else wandering(GROUPS, 24)[group])
        own_level = rng.normal(0, sensor.between, (units, 1))
        values = sensor.level * np.exp(
            own_level + sensor.rhythm * wave + sensor.noise * noise + effect * sensor.change * signs
        )
        values = rng.poisson(values * step_hours) if sensor.is_count else values.round(2)
        readings[name] = np.where(rng.random(values.shape) < missing, np.nan, values).ravel()

    def times(since_start: np.ndarray) -> pd.DatetimeIndex:
        return START + pd.to_timedelta((60 * since_start).round(), unit="min")

    names = pd.Series(np.arange(1, units + 1)).map("cow{:03d}".format)
    rows = np.repeat(np.arange(units), steps)
    series = {
        "unit": names.array[rows],
        "time": times((began[:, None] + hours).ravel()),
        "group": pd.Series(group + 1).map("pen{}".format).array[rows],
    }
    events = pd.DataFrame(
        {"unit": names.array[unit], "time": times(began[unit] + at), "kind": "illness"}
    )
    return {
        "series": pd.DataFrame(series | readings),
        "events": events.drop_duplicates().sort_values(["unit", "time"], ignore_index=True),
        "units": pd.DataFrame({"unit": names, "parity": rng.integers(1, 6, units)}),
    }

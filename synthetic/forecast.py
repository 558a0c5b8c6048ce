"""A herd's intake, activity and temperature, at any step, for the forecast task."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, validate_call
from scipy import signal

_PEN_SIZE = 5

NOTES = (
    "Everything is assumed, and imitates no particular herd. Intake has each animal's own level, "
    "growth and slow wandering, a rhythm, shocks that the herd shares, and heavy-tailed noise.",
    "A change in activity is followed by one in intake, one step later. Temperature says nothing "
    "of intake.",
    "With effect=0, intake is independent noise about each animal's own level, and nothing can "
    "be forecast but that level.",
)


@validate_call
def generate(
    *,
    seed: int = 0,
    effect: Annotated[float, Field(ge=0)] = 1.0,
    units: Annotated[int, Field(ge=1, le=100_000)] = 40,
    steps: Annotated[int, Field(ge=2, le=1_000_000)] = 140,
    step: str = "1D",
    batches: Annotated[int, Field(ge=1)] = 1,
    missing: Annotated[float, Field(ge=0, le=0.9)] = 0.03,
) -> dict[str, pd.DataFrame]:
    """`step` is a pandas frequency, such as 10min, 1h, 1D, 7D, MS or QS.

    Each of the `batches` of animals begins when the one before ends. `effect` scales all that
    could be forecast, beyond an animal's level.
    """
    rng = np.random.default_rng(seed)
    calendar = pd.date_range("2024-01-01", periods=steps * batches, freq=step)
    when = (np.arange(units) * batches // units)[:, None] * steps + np.arange(steps)

    def wandering(rho: float, *shape: int) -> np.ndarray:
        shocks = rng.standard_normal(shape)
        shocks[..., 1:] *= np.sqrt(1 - rho**2)
        return signal.lfilter([1], [1, -rho], shocks)

    restless = wandering(0.8, units, steps + 1)
    growth = rng.normal(3, 1, (units, 1)) * np.linspace(-0.5, 0.5, steps)
    rhythm = rng.normal(0.8, 0.2, (units, 1)) * np.sin(2 * np.pi * _cycles(calendar))[when]
    shared = 0.5 * wandering(0.7, len(calendar))[when]
    foreseeable = growth + rhythm + shared + wandering(0.95, units, steps) + 0.7 * restless[:, :-1]
    noise = 0.8 * rng.standard_t(5, (units, steps))
    size = rng.lognormal(0, 0.15, (units, 1))
    sensors = {
        "intake": 2.5 * size * np.maximum(1 + 0.08 * (effect * foreseeable + noise), 0.01),
        "activity": 300 + 40 * (restless[:, 1:] + 0.3 * rng.standard_normal((units, steps))),
        "temperature": 38.8 + 0.2 * wandering(0.6, units, steps),
    }

    kept = rng.random((units, steps)) >= missing
    unit = np.nonzero(kept)[0]
    numbers = pd.Series(np.arange(units))
    names = "pig" + (numbers + 1).astype("str").str.zfill(len(str(units)))
    pens = "pen" + (numbers // _PEN_SIZE + 1).astype("str")
    series = {"unit": names.array[unit], "time": calendar[when[kept]], "group": pens.array[unit]}
    facts = {"unit": names, "start_weight": (30 * size[:, 0] + rng.normal(0, 2, units)).round(1)}
    return {
        "series": pd.DataFrame(series | {name: x[kept].round(3) for name, x in sensors.items()}),
        "units": pd.DataFrame(facts),
    }


def _cycles(calendar: pd.DatetimeIndex) -> np.ndarray:
    """Time in days, weeks or years, whichever is the next above the step."""
    days = ((calendar - calendar[0]) / pd.Timedelta(days=1)).to_numpy()
    return days / (1 if days[1] < 1 else 7 if days[1] < 7 else 365.25)

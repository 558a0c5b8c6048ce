"""Body temperatures of cows under the conditions in their pens. It imitates no real data."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, validate_call

TARGET = "body_temp"
NOTES = (
    "Every number is assumed. Body temperature rises with heat above a threshold, more so in humid "
    "air and at a high yield, and wind lowers it. Light has no effect.",
    "Cows, pens and each pen's days have effects of their own, and pen-mates share their "
    "conditions. At data.effect=0 the inputs say nothing of the target.",
)


@validate_call
def generate(
    *,
    seed: int = 0,
    effect: Annotated[float, Field(ge=0)] = 1.0,
    pens: Annotated[int, Field(ge=1, le=100_000)] = 24,
    pen_size: Annotated[int, Field(ge=1, le=200)] = 3,
    days: Annotated[int, Field(ge=1, le=1000)] = 6,
    missing: Annotated[float, Field(ge=0, le=0.9)] = 0.02,
) -> dict[str, pd.DataFrame]:
    """One reading of each cow on each day, of which the share `missing` is empty."""
    rng = np.random.default_rng(seed)
    pen, place, day = np.indices((pens, pen_size, days)).reshape(3, -1)

    def of_pen(sd: float) -> np.ndarray:
        return rng.normal(0, sd, pens)[pen]

    def of_day(sd: float) -> np.ndarray:
        return rng.normal(0, sd, (pens, days))[pen, day]

    def of_cow(sd: float) -> np.ndarray:
        return rng.normal(0, sd, (pens, pen_size))[pen, place]

    air, humidity = 22 + of_pen(3) + of_day(4), (60 + of_pen(6) + of_day(10)).clip(5, 100)
    wind, light = np.exp(of_pen(0.3) + of_day(0.4)), np.exp(5 + of_pen(0.4) + of_day(0.3))
    milk = 30 + of_cow(5) + rng.normal(0, 1.5, len(pen))
    heat = np.logaddexp(0, air + (humidity - 60) / 8 - 23)
    rise = 0.11 * heat * (1 + (milk - 30) / 15) - 0.25 * np.log(wind)
    noise = of_pen(0.12) + of_day(0.1) + of_cow(0.12) + rng.normal(0, 0.15, len(pen))
    temperature = np.where(rng.random(len(pen)) < missing, np.nan, 38.5 + effect * rise + noise)
    table = {
        "unit": pd.array([f"cow{n:03}" for n in pen * pen_size + place + 1], dtype="str"),
        "group": pd.array([f"pen{n:02}" for n in pen + 1], dtype="str"),
        "time": np.datetime64("2024-06-03", "us") + day * np.timedelta64(7, "D"),
        "air_temp": air.round(1),
        "humidity": humidity.round(),
        "wind": wind.round(2),
        "light": light.round(),
        "milk": milk.round(1),
        TARGET: temperature.round(2),
    }
    return {"table": pd.DataFrame(table)}

"""Named summaries of each window, for methods that take a table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from replications.benchmark.tasks.alarm.windows import Level, Windows, mean, spread


def spans(steps: int) -> list[int]:
    """The latest stretches that are averaged, up to half of a window.

    >>> spans(12), spans(72), spans(2)
    ([1, 2, 4, 6], [1, 2, 4, 8, 16, 36], [1])
    """
    half = max(steps // 2, 1)
    return [*(2**n for n in range(half.bit_length()) if 1.4 * 2**n < half), half]


def duration(hours: float) -> str:
    """
    >>> [duration(hours) for hours in (0.5, 36, 48)]
    ['30min', '36h', '2d']
    """
    minutes = round(60 * hours, 3)
    size, unit = next(
        x for x in [(1440, "d"), (60, "h"), (1, "min")] if not minutes % x[0] or x[0] == 1
    )
    return f"{minutes / size:g}{unit}"


def earlier_days(values: np.ndarray, day: int) -> np.ndarray:
    """For each of the last steps, up to a day's: the mean at that time on the days before."""
    steps = min(day, len(values) - day)
    ends = range(len(values) - day, steps - 1, -day)
    return mean(np.stack([values[end - steps : end] for end in ends]))


def table(windows: Windows, level: Level) -> pd.DataFrame:
    """One row for each case, with NaN where a gap leaves a summary open."""
    columns = {
        f"{sensor}_{name}": values
        for name, by_sensor in _summaries(windows, level)
        for sensor, values in zip(windows.sensor_names, by_sensor, strict=True)
    }
    return pd.DataFrame(columns | dict(zip(windows.fact_names, windows.facts, strict=True)))


def _summaries(windows: Windows, level: Level) -> Iterator[tuple[str, np.ndarray]]:
    readings, steady, steps = windows.readings, windows.steady, len(windows.readings)
    centre, sd = level.own(windows)
    named = {span: duration(span * windows.step_hours) for span in spans(steps)}
    for span, name in named.items():
        yield f"mean_{name}", mean(readings[-span:])
        yield f"change_{name}", (mean(steady[-span:]) - centre) / sd
    if 0 < windows.day < steps:
        before = earlier_days(steady, windows.day)
        change = (steady[-len(before) :] - before) / sd
        yield from (
            (f"vs_earlier_days_{named[n]}", mean(change[-n:])) for n in named if n <= len(change)
        )
    yield "mean", mean(readings)
    yield "sd", spread(readings)
    yield "min", np.fmin.reduce(readings)
    yield "max", np.fmax.reduce(readings)
    place = np.linspace(-1, 1, steps)[:, None, None]
    yield "trend", mean(place * (steady - mean(steady))) / sd

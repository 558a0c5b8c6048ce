"""Named summaries of each window, for methods that take a table."""

from collections.abc import Iterator

import numpy as np

from replications.benchmark.tasks.alarm.windows import Level, Windows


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


def table(windows: Windows, level: Level) -> tuple[list[str], np.ndarray]:
    """The features' names, and their values by case, with NaN where a gap leaves one open."""
    places: dict[str, int] = {}

    def values(part: Windows) -> np.ndarray:
        found = dict(_summaries(part, level))
        names = [f"{sensor}_{name}" for name in found for sensor in part.sensor_names]
        places.update((name, place) for place, name in enumerate([*names, *part.fact_names]))
        return np.concatenate([*found.values(), part.facts])

    every = windows.in_parts(values)
    # Of two features that come to have one name, the later stands.
    return list(places), every if len(places) == len(every) else every[list(places.values())]


def _summaries(windows: Windows, level: Level) -> Iterator[tuple[str, np.ndarray]]:
    readings, steady, steps = windows.gapped, windows.gapped_steady, len(windows.readings)
    centre, sd = level.own(windows)
    named = {span: duration(span * windows.step_hours) for span in spans(steps)}
    for span, name in named.items():
        yield f"mean_{name}", readings[-span:].mean
        yield f"change_{name}", (steady[-span:].mean - centre) / sd
    if 0 < windows.day < steps:
        change = steady.since_earlier_days(windows.day)
        change = change.holding(change.zeroed / sd)
        yield from (
            (f"vs_earlier_days_{named[n]}", change[-n:].mean) for n in named if n <= len(change)
        )
    yield "mean", readings.mean
    yield "sd", readings.spread
    yield "min", np.fmin.reduce(windows.readings)
    yield "max", np.fmax.reduce(windows.readings)
    swings = steady.zeroed - steady.mean
    swings *= np.linspace(-1, 1, steps)[:, None, None]
    yield "trend", steady.holding(swings).mean / sd

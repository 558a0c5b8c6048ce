"""The challenger's view of a window: every way in which a sensor may show that an event nears."""

from collections.abc import Iterator

import numpy as np

from replications.benchmark.tasks.alarm.features import spans
from replications.benchmark.tasks.alarm.gaps import Gapped
from replications.benchmark.tasks.alarm.windows import Level, Windows


def signs(windows: Windows, level: Level) -> np.ndarray:
    """Signs by cases, with NaN where a gap leaves one open."""
    return windows.in_parts(
        lambda part: np.concatenate([*_by_sensor(part, level), part.facts], dtype=np.float32)
    )


def _tamed(values: np.ndarray, centre: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Deviations z over sqrt(1 + |z| / 4), so one wild value cannot outweigh several clear ones."""
    deviations = values - centre
    deviations /= sd
    damping = np.abs(deviations)
    damping *= 0.25
    damping += 1
    deviations /= np.sqrt(damping, out=damping)
    return deviations


def _back_sums(values: np.ndarray, kind: type = float) -> np.ndarray:
    """The sums of the last 0, 1, 2, … steps."""
    sums: np.ndarray = np.empty((len(values) + 1, *values.shape[1:]), kind)
    sums[0] = 0
    for back, step in enumerate(values[::-1]):
        np.add(sums[back], step, out=sums[back + 1])
    return sums


def _by_sensor(windows: Windows, level: Level) -> Iterator[np.ndarray]:
    readings, steady, steps = windows.gapped, windows.gapped_steady, len(windows.readings)
    (centre, sd), recent = level.own(windows), spans(steps)
    change = steady.holding(_tamed(steady.zeroed, centre, sd))
    changes, counts = _back_sums(change.zeroed), _back_sums(~readings.gaps, np.int16)

    def changed(since: int, until: int = 0) -> np.ndarray:
        """Drawn towards no change where readings are few."""
        return (changes[since] - changes[until]) / (counts[since] - counts[until] + 0.25)

    # Against the unit's own level, against the stretch just before, and against all units.
    for span in recent:
        yield changed(span)
        yield changed(span) - changed(min(max(2 * span, span + 2), steps), span)
    yield from (steady[: -span - 1 : -1].mean for span in [*recent, steps])
    yield from (np.fmax.reduce(windows.readings), np.fmin.reduce(windows.readings))

    # The rhythm that was taken out may itself be part of the sign.
    if windows.rhythm is not None:
        older = readings[: max(steps // 2, 1)].mean
        for plain in (readings[-span:].mean for span in recent):
            yield from (plain, _tamed(plain, older, sd))
    if 0 < windows.day < steps:
        since_then = change.since_earlier_days(windows.day)
        yield from (since_then[-span:].mean for span in recent if span <= len(since_then))

    # A peak or a dip that may be over by now, and restlessness.
    quarter, half = max(steps // 4, 2), max(steps // 2, 2)
    for width in sorted({1, max(steps // 12, 1)}):
        sums = changes[width:][:half] - changes[:-width][:half]
        for span in sorted({quarter, half}):
            yield from (sums[:span].max(axis=0) / width, sums[:span].min(axis=0) / width)
    jumps = Gapped.apart(change[1:], change[:-1])
    np.abs(jumps.zeroed, out=jumps.zeroed)
    yield from (jumps[-span:].mean for span in sorted({quarter, steps}))
    yield np.log(steady.spread / level.sd[:, None] + 0.1)

"""The challenger's view of a window: every way in which a sensor may show that an event nears."""

from collections.abc import Iterator

import numpy as np

from replications.benchmark.tasks.alarm.features import earlier_days, spans
from replications.benchmark.tasks.alarm.windows import Level, Windows, mean, spread


def signs(windows: Windows, level: Level) -> np.ndarray:
    """Cases by signs, with NaN where a gap leaves one open."""
    return np.concatenate([*_by_sensor(windows, level), windows.facts], dtype=np.float32).T


def _tamed(deviations: np.ndarray) -> np.ndarray:
    """So that one wild reading cannot outweigh several clear ones."""
    return deviations / np.sqrt(1 + np.abs(deviations) / 4)


def _back_sums(values: np.ndarray) -> np.ndarray:
    """The sums of the last 0, 1, 2, … steps, in which a gap counts as nothing."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.copyto(sums[1:], values[::-1], where=~np.isnan(values[::-1]))
    for back in range(1, len(sums)):
        sums[back] += sums[back - 1]
    return sums


def _by_sensor(windows: Windows, level: Level) -> Iterator[np.ndarray]:
    readings, steps = windows.readings, len(windows.readings)
    (centre, sd), recent = level.own(windows), spans(steps)
    change = _tamed((windows.steady - centre) / sd)
    changes, totals, counts = map(_back_sums, (change, windows.steady, ~np.isnan(readings)))
    count = np.where(counts[[*recent, steps]], counts[[*recent, steps]], np.nan)

    def changed(since: int, until: int = 0) -> np.ndarray:
        """Drawn towards no change where readings are few."""
        return (changes[since] - changes[until]) / (counts[since] - counts[until] + 0.25)

    # Against the unit's own level, against the stretch just before, and against all units.
    for span in recent:
        yield changed(span)
        yield changed(span) - changed(min(max(2 * span, span + 2), steps), span)
    yield from totals[[*recent, steps]] / count
    yield from (np.fmax.reduce(readings), np.fmin.reduce(readings))

    # The rhythm that was taken out may itself be part of the sign.
    if windows.rhythm is not None:
        older = mean(readings[: max(steps // 2, 1)])
        for plain in (mean(readings[-span:]) for span in recent):
            yield from (plain, _tamed((plain - older) / sd))
    if 0 < windows.day < steps:
        before = earlier_days(change, windows.day)
        since_then = change[-len(before) :] - before
        yield from (mean(since_then[-span:]) for span in recent if span <= len(before))

    # A peak or a dip that may be over by now, and restlessness.
    quarter, half = max(steps // 4, 2), max(steps // 2, 2)
    for width in sorted({1, max(steps // 12, 1)}):
        smoothed = (changes[width:][:half] - changes[:-width][:half]) / width
        for span in sorted({quarter, half}):
            yield from (smoothed[:span].max(axis=0), smoothed[:span].min(axis=0))
    jumps = np.abs(np.diff(change, axis=0))
    yield from (mean(jumps[-span:]) for span in sorted({quarter, steps}))
    yield np.log(spread(windows.steady) / level.sd[:, None] + 0.1)

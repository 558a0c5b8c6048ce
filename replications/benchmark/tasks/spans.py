"""Lengths of time as users write them, such as 12h or 1 quarter, and the step of their rows."""

import math
import re
from dataclasses import dataclass

import numpy as np

_MINUTE, _HOUR, _DAY, _WEEK = 60, 3600, 86_400, 604_800
_MONTH = 365.25 * _DAY / 12
_UNITS = {
    "s|secs?|seconds?": (1, 0),
    "mins?|minutes?": (_MINUTE, 0),
    "h|hrs?|hours?": (_HOUR, 0),
    "d|days?": (_DAY, 0),
    "w|wks?|weeks?": (_WEEK, 0),
    "mo|months?": (0, 1),
    "q|quarters?": (0, 3),
    "y|yrs?|years?": (0, 12),
}
_A_MONDAY = np.datetime64("1970-01-05", "us")
_JITTER, _LOGGERS_JITTER = 0.25, 0.01  # of a step


@dataclass(frozen=True)
class Span:
    """Whole seconds, or else calendar months.

    >>> str(Span.of("36 hours")), str(Span.of("1q")), Span.of("1d").steps(Span.of("10min"))
    ('36 h', '1 quarter', 144)
    """

    seconds: int = 0
    months: int = 0

    @classmethod
    def of(cls, text: object) -> Span:
        written = re.fullmatch(r"(\d{1,7}(?:\.\d+)?)?\s*([a-z]+)", str(text).strip().lower())
        for spellings, (seconds, months) in _UNITS.items():
            if written and re.fullmatch(spellings, written[2]):
                count = float(written[1] or 1)
                span = cls(round(count * seconds), round(count * months))
                if span.hours and (count * months).is_integer():
                    return span
        raise ValueError("write a length of time with its unit, like 10min, 12h, 7d, 2w, 1mo or 1q")

    def __str__(self) -> str:
        for size, name in [(3, "quarter"), (1, "month")] if self.months else [(_DAY, "day")]:
            count, rest = divmod(self.months or self.seconds, size)
            if not rest:
                return f"{count} {name}{'s' * (count > 1)}"
        size, name = next(
            unit
            for unit in [(_HOUR, "h"), (_MINUTE, "min"), (1, "s")]
            if self.seconds % unit[0] == 0
        )
        return f"{self.seconds // size} {name}"

    def __mul__(self, times: int) -> Span:
        return Span(self.seconds * times, self.months * times)

    @property
    def hours(self) -> float:
        """A month counts for a twelfth of a year."""
        return (self.seconds + self.months * _MONTH) / _HOUR

    def steps(self, step: Span) -> int:
        """How many steps it takes to cover this span."""
        slack = 0.05 if bool(self.months) != bool(step.months) else 1e-9
        return max(math.ceil(self.hours / step.hours - slack), 1)

    def after(self, times: np.ndarray, count: np.ndarray | int = 1) -> np.ndarray:
        """`count` spans later. With months, the times are first days."""
        if self.months:
            return (times.astype("datetime64[M]") + count * self.months).astype("datetime64[us]")
        return times + count * np.timedelta64(self.seconds, "s")

    def number(self, times: np.ndarray) -> np.ndarray:
        """Of the calendar's step that holds each time. Days begin at midnight, weeks on Monday."""
        if self.months:
            return times.astype("datetime64[M]").view(np.int64) // self.months
        return (times - _A_MONDAY) // np.timedelta64(self.seconds, "s")

    def start(self, numbers: np.ndarray) -> np.ndarray:
        if self.months:
            return (numbers * self.months).view("datetime64[M]").astype("datetime64[us]")
        return self.after(np.asarray(_A_MONDAY), numbers)


def own_step(times: np.ndarray, unit: np.ndarray) -> Span | None:
    """The interval at which rows come, gaps aside; None for visits, or for a mixture of intervals.

    Rows are in the order of unit and time, and units are numbered from 0.
    """
    within = np.diff(unit) == 0
    pauses, whose = (np.diff(times) / np.timedelta64(1, "s"))[within], unit[1:][within]
    if not pauses.any():
        return None
    step = _rounded(float(np.quantile(pauses[pauses > 0], 0.35, method="lower")))
    if 27.5 * _DAY <= step.seconds <= 31 * _DAY and np.mean(pauses % (28 * _DAY) == 0) < 0.5:
        step = Span(months=1)
    elif 85 * _DAY <= step.seconds <= 95 * _DAY:
        step = Span(months=3)
    steps = pauses / (step.hours * _HOUR)
    # Milkings 11 and 13 h apart are visits: as rows of 11 h, their daily sum would be scaled up.
    jitter = _LOGGERS_JITTER if 5 < step.hours < 20 else _JITTER
    on_time = np.abs(steps - steps.round().clip(1)) <= jitter
    hurried = np.bincount(whose, steps < 0.5) > np.maximum(0.25 * np.bincount(whose), 3)
    # Visits that are stamped to the minute are all on time, and close together within a meal.
    in_meals = np.mean(steps > 1.5) > 0.25 and np.mean(steps * (pauses < _DAY)) > 5
    regular = on_time.mean() >= 0.9 and np.median(steps) < 3.5 and not hurried.any()
    return step if regular and not in_meals else None


def _rounded(seconds: float) -> Span:
    """To the largest unit that it is nearly a whole number of."""
    for size in (_DAY, _HOUR, 5 * _MINUTE, _MINUTE):
        whole = size * round(seconds / size)
        if abs(seconds - whole) <= 0.1 * min(whole, 2 * size) or (size == _DAY < seconds / 5):
            return Span(whole)
    return Span(max(round(seconds), 1))

"""The keys under `task` in conf/task/alarm.yaml, and the defaults that follow the step."""

from typing import Literal

from pydantic import Field

from replications.benchmark.tasks.settings import Name, SeriesSettings
from replications.benchmark.tasks.spans import Span

_HOUR, _DAY = Span(3600), Span(86_400)


class AlarmSettings(SeriesSettings):
    event: Name | None = Field(None, description="The kind of event to warn of")
    hold_out: Literal["unit", "group", "time"] = Field("unit", description="What is held out")
    false_alarms: float | None = Field(
        None, gt=0, description="The false alarms per 100 unit-days that set the threshold"
    )
    event_rate: float | None = Field(
        None, gt=0, le=100, description="Events per 100 unit-days in the barn, if not the data's"
    )
    match: Name | None = Field(None, description="A column, such as age, to compare rows within")
    folds: int = Field(
        5, ge=3, le=20, description="Cross-validation folds of the fair test, at most"
    )


def default_history(step: Span, record_steps: float) -> Span:
    """Shorter where it would use up over a third of a typical record.

    >>> [str(default_history(_HOUR * 2, steps)) for steps in (9, 36, 1000)]
    ['8 h', '1 day', '3 days']
    >>> [str(default_history(_DAY, steps)) for steps in (9, 30, 1000)]
    ['4 days', '10 days', '14 days']
    """
    day = _DAY.steps(step)
    usual = (
        day if step.hours < 1 / 6 else 3 * day if step.hours <= 6 else 14 if step.hours <= 24 else 8
    )
    steps = min(usual, int(record_steps / 3))
    if day > 1 and record_steps >= 2 * day:
        steps = day * max(steps // day, 1)
    return step * max(steps, 4)


def default_horizon(step: Span, events_keep_hours: bool) -> Span:
    """Whole days for events entered at one hour, or as dates: else the hour would foretell them."""
    if step.hours < 24:
        return _DAY if events_keep_hours or step.hours > 6 else _HOUR * 12
    return step * 3 if step.hours == 24 else step


def default_false_alarms(step: Span) -> float:
    """One in twenty days, or in twenty steps where those are longer."""
    return 5 * min(24 / step.hours, 1)

"""The `task.*` keys of a forecast, and the lengths that follow from the step."""

from typing import Literal, NamedTuple

from pydantic import Field

from replications.benchmark.tasks.settings import Name, SeriesSettings
from replications.benchmark.tasks.spans import Span
from replications.common.errors import UserError

LONGEST_HISTORY, LONGEST_HORIZON = 10_080, 1440
"""In steps: a week and a day of minutes."""
_HISTORY_SHARE, _HORIZON_SHARE = 0.6, 0.2
"""The most that the defaults take of a typical record."""
_DEFAULTS = {  # for steps under so many hours: season, history, horizon
    1 / 12: ("1d", "3d", "1h"),
    1: ("1d", "7d", "4h"),
    24: ("1d", "14d", "1d"),
    48: ("1w", "12w", "1w"),
    24 * 28: ("52w", "2y", "4w"),
    float("inf"): ("1y", "6y", "1q"),
}


class ForecastSettings(SeriesSettings):
    target: Name | None = Field(None, description="The column to forecast")
    hold_out: Literal["time", "unit", "group"] = Field(
        "time", description="What a forecast's model has not seen, besides all that is later"
    )
    origins: int = Field(1000, ge=10, description="Forecasts that are scored, at most")
    refits: int = Field(4, ge=1, le=100, description="How often the models are fitted again")
    training_cases: int = Field(6000, ge=100, description="Cases that a fit learns from, at most")


class Lengths(NamedTuple):
    """In steps."""

    history: int
    horizon: int
    season: int
    """1 where the history does not hold a whole one."""


def lengths(settings: ForecastSettings, step: Span, record: float = 1e9) -> Lengths:
    """`record` is the typical number of steps in one: the defaults leave some of it to test on.

    >>> lengths(ForecastSettings(), Span.of("1d")), lengths(ForecastSettings(), Span.of("1q"), 20)
    (Lengths(history=84, horizon=7, season=7), Lengths(history=12, horizon=1, season=4))
    """
    usual = next(spans for hours, spans in _DEFAULTS.items() if step.hours < hours)
    cycle, back, ahead = map(Span.of, usual)
    in_cycle = cycle.hours / step.hours
    season = round(in_cycle) if abs(in_cycle - round(in_cycle)) < 0.05 else 1
    history = min(back.steps(step), max(int(_HISTORY_SHARE * record), 2))
    horizon = min(ahead.steps(step), max(int(_HORIZON_SHARE * record), 1))
    history = settings.history.steps(step) if settings.history else history
    horizon = settings.horizon.steps(step) if settings.horizon else horizon
    for key, steps, least, most in [
        ("history", history, 2, LONGEST_HISTORY),
        ("horizon", horizon, 1, LONGEST_HORIZON),
    ]:
        if not least <= steps <= most:
            raise UserError(
                f"task.{key} must be from {step * least} to {step * most} at a step of {step}, and "
                f"it is {getattr(settings, key)}. Change it, or task.step."
            )
    return Lengths(history, horizon, season if season <= history else 1)

"""An alarm at other rates of false alarms.

The error at a threshold is measured on the fair test's rows, which a saved model does not hold. So
it is measured at each of `RATES` before the model is saved.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from replications.common.errors import UserError

if TYPE_CHECKING:
    from replications.benchmark.events.predict import Operating

RATES = (
    *(0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1.5, 2.5, 7.5),
    *(*range(1, 21), 25, 30, 40, 50, 75, 100),
)


def measured(fitted: Any, asked: float | None) -> tuple[Any, dict[float, Operating]]:
    """The model without the fair test's rows, and for an alarm its threshold at each rate."""
    if not (at_rate := getattr(fitted, "at_rate", None)):
        return fitted, {}
    rates = sorted({*map(float, RATES), *filter(None, [asked])})
    return replace(fitted, at_rate=None), {rate: at_rate(rate) for rate in rates}


def at(fitted: Any, operating: Operating) -> Any:
    return replace(fitted, **operating._asdict())


def within(rate: float, known: list[float], key: str) -> tuple[float, list[str]]:
    """The highest known rate that keeps to this one, and a sentence if it is another.

    >>> within(12, [10.0, 12.0], "false_alarms"), within(11.5, [10.0, 12.0], "false_alarms")[0]
    ((12.0, []), 10.0)
    """
    if not known:
        raise UserError(f"{key} is for alarms, and this model gives numbers.")
    remedy = f"For exactly {rate:g}, fit the model with that rate."
    if rate < min(known):
        raise UserError(f"{key}={rate:g}: the model's lowest rate is {min(known):g}. {remedy}")
    nearest = max(one for one in known if one <= rate)
    told = (
        f"The threshold is that for {nearest:g} false alarms per 100 unit-days, the nearest rate "
        f"below {rate:g} at which the model's error was measured. {remedy}"
    )
    return nearest, [told] * (nearest != rate)

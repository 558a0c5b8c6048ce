"""The index's small pictures: a dot and an interval for each of a few methods."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from replications.common.article import Glance
from replications.common.intervals import Estimate


class Dot(NamedTuple):
    """Places are percentages of the picture's width."""

    name: str
    value: str
    interval: str
    place: float
    start: float
    width: float


def stored(glance: Glance | None) -> dict[str, Any] | None:
    """For `run.json`: each score's value, low and high, with null where there is none."""
    if glance is None:
        return None
    scores = {
        name: [float(x) if math.isfinite(x) else None for x in score[:3]]
        for name, score in glance.scores.items()
        if math.isfinite(score.value)
    }
    return glance._asdict() | {"scores": scores} if scores else None


def dots(glance: Mapping[str, Any]) -> list[Dot]:
    """The axis spans at least a fifth of the scores' size, so that a tiny gap looks tiny.

    >>> [dot.place for dot in dots({"digits": 1, "scores": {"a": [99] * 3, "b": [100] * 3}})]
    [47.5, 52.5]
    """
    scores = {
        name: Estimate(*(math.nan if x is None else x for x in own))
        for name, own in glance["scores"].items()
    }
    ends = [x for score in scores.values() for x in score[:3] if not math.isnan(x)]
    span = max(max(ends) - min(ends), max(map(abs, ends)) / 5) or 1
    middle, digits = (min(ends) + max(ends)) / 2, glance["digits"]

    def place(x: float) -> float:
        return round(50 + 100 * (x - middle) / span, 1)

    return [
        Dot(
            name,
            Estimate(score.value).text(digits).replace("-", "−"),
            score.text(digits),
            place(score.value),
            place(score.low),
            0 if math.isnan(score.low) else round(place(score.high) - place(score.low), 1),
        )
        for name, score in scores.items()
    ]

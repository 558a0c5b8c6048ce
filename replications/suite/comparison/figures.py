"""A ranking's scores against their computing time."""

import textwrap
from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from replications.common.intervals import Estimate
from replications.common.report.plotting import COLOURS, GREY, MARKERS, panels

_LONGEST_LABEL = 44
_SPREAD = 1.07


def accuracy_against_time(
    labels: Sequence[str],
    seconds: Sequence[float],
    scores: Sequence[Estimate],
    metric: str,
    baseline: tuple[str, float] | None,
) -> Figure:
    names = [_wrapped(label) for label in labels]
    lines = sum(name.count("\n") + 1 for name in names)
    figure, (ax,) = panels(height=max(2.8, 0.7 + 0.17 * lines))
    handles: list = []
    for number, (x, score) in enumerate(zip(_side_by_side(seconds, labels), scores, strict=True)):
        colour, marker = COLOURS[number % 7], MARKERS[number % len(MARKERS)]
        ax.vlines(x, score.low, score.high, color=colour, linewidth=0.7, alpha=0.6)
        handles += ax.plot(x, score.value, marker, color=colour, markersize=5)
    if baseline:
        names.append(_wrapped(f"{baseline[0]} (baseline)"))
        handles.append(ax.axhline(baseline[1], color=GREY, linestyle=":"))
    ax.set(
        xscale="log", xlabel="Computing time of the run on one core (s, logarithmic)", ylabel=metric
    )
    ax.set_xlim(min(seconds) / 2.5, max(seconds) * 2.5)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(handles, names, loc="outside right upper", fontsize=7.5)
    return figure


def _side_by_side(seconds: Sequence[float], labels: Sequence[str]) -> pd.Series:
    """Spreads equal times, so that no marker hides another. By rank, it would look like a trend.

    >>> _side_by_side([100, 5, 100, 100], ["c", "d", "a", "b"]).round().tolist()
    [107.0, 5.0, 93.0, 100.0]
    """
    times = pd.Series(seconds, labels, dtype=float).sort_index()
    equals = times.groupby(times)
    steps = equals.cumcount() - (equals.transform("size") - 1) / 2
    return (times * _SPREAD**steps)[list(labels)]


def _wrapped(label: str) -> str:
    return textwrap.fill(label, _LONGEST_LABEL, drop_whitespace=False, max_lines=3, placeholder="…")

"""The two figures of a ranking."""

import textwrap
from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from replications.common.intervals import Estimate
from replications.common.report.plotting import COLOURS, GREY, MARKERS, panels

_LONGEST_LABEL = 44
_SPREAD = 1.07


def critical_differences(ranks: pd.Series, holm: pd.DataFrame, level: float, noun: str) -> Figure:
    """A pair without a test counts as not told apart."""
    from scikit_posthocs import critical_difference_diagram  # slow to import

    figure, (ax,) = panels()
    parts = critical_difference_diagram(
        ranks,
        holm.fillna(1),
        alpha=level,
        ax=ax,
        color_palette=dict.fromkeys(ranks.index, GREY),
        text_h_margin=0.04 * max(ranks.max() - ranks.min(), 1),
        label_fmt_left="{label} ({rank:.1f})\N{NO-BREAK SPACE}",
        label_fmt_right="\N{NO-BREAK SPACE}({rank:.1f}) {label}",
        label_props={"fontsize": 7.5},
        elbow_props={"linewidth": 0.7},
        marker_props={"s": 12},
        crossbar_props={"color": COLOURS[0], "marker": "o", "markersize": 3.5, "linewidth": 1.5},
    )
    for label in parts["labels"]:
        label.set(color="black", text=_wrapped(label.get_text()))
    lines = max(label.get_text().count("\n") for label in parts["labels"]) + 1
    rows = -min(label.get_position()[1] for label in parts["labels"])
    figure.set_figheight(0.9 + (0.06 + 0.12 * lines) * rows)
    ax.set_ylim(-rows - 0.6, 0.3)
    ax.spines["top"].set_visible(True)
    ax.xaxis.set_major_locator(MaxNLocator(6))
    ax.xaxis.set_label_position("top")
    ax.set_xlabel(f"Mean rank over {noun} (1 is best)")
    return figure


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
        names.append(_wrapped(f"{baseline[0]} (naive)"))
        handles.append(ax.axhline(baseline[1], color=GREY, linestyle=":"))
    ax.set(xscale="log", xlabel="Time of the job's fits on one core (s)", ylabel=metric)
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

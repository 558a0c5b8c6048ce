"""The fonts and sizes for which every figure is laid out."""

from collections.abc import Callable
from typing import Any

STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # of about the same width
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "text.parse_math": False,  # an animal may be called $x^$
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


def styled(draw: Callable[[], Any]) -> Any:
    """Draws a matplotlib figure that keeps the style, wherever it is saved."""
    import matplotlib
    from matplotlib.ticker import LogFormatter, NullFormatter

    with matplotlib.rc_context(STYLE):
        figure = draw()
        for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
            # Matplotlib's own labels are formulas, which the style shows as their source.
            if isinstance(axis.get_major_formatter(), LogFormatter):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(NullFormatter())
            axis.get_major_ticks(1)  # made on first use, and copied by all the others
    return figure

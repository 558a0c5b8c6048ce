"""Turns a study's figure into files, stamped with whose data it shows."""

import io
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import matplotlib.figure
import matplotlib.style
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import LayoutEngine
from matplotlib.transforms import Bbox

from replications.common.article import Figure, Item
from replications.common.report.plotting import GREY
from replications.common.report.style import STYLE
from replications.common.running.tasks import Runner, Task
from replications.suite.output.svg import compact

_STAMP_INCHES = 0.18
_MISSING_GLYPH = r"Glyph \d+ .* missing from"
_ASIAN_FONTS = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),  # Windows
    "Arial Unicode MS",  # macOS
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback", "Noto Sans CJK JP"),
)


class Drawing(NamedTuple):
    svg: bytes
    pdf: bytes


def draw_figures(items: Iterable[Item], source: str, runner: Runner) -> dict[str, Drawing]:
    """`source` names the data of each figure that does not name its own."""
    tasks = {
        item.name: Task(partial(render, item.draw, item.source or source))
        for item in items
        if isinstance(item, Figure)
    }
    return runner.run("Figures", tasks)


def render(draw: Callable[[], matplotlib.figure.Figure], source: str) -> Drawing:
    """A browser finds its own fonts for the SVG, but the PDF needs one of this machine's."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", _MISSING_GLYPH)
        with suppress(UserWarning):
            return _render(draw, source, {})
        warnings.filterwarnings("ignore", f"{_MISSING_GLYPH}|Matplotlib currently does not support")
        return _render(draw, source, _wider_fonts())


def _wider_fonts() -> dict[Any, Any]:
    installed = set(fontManager.get_font_names())
    return {"font.family": ["sans-serif", *(name for name in _ASIAN_FONTS if name in installed)]}


def _render(
    draw: Callable[[], matplotlib.figure.Figure], source: str, fonts: dict[Any, Any]
) -> Drawing:
    svg, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", STYLE, fonts]):
        figure = _stamp(draw(), source)
        if layout := figure.get_layout_engine():
            _settle(figure, layout)
        # Without dates, the same results give the same bytes.
        figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None})
        figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
    return Drawing(compact(svg.getvalue().decode()).encode(), pdf.getvalue())


def stamped(draw: Callable[[], matplotlib.figure.Figure], source: str) -> matplotlib.figure.Figure:
    """The figure as the page has it, whatever style the caller has set."""
    with matplotlib.style.context(["default", STYLE, _wider_fonts()]):
        return _stamp(draw(), source)


def _stamp(figure: matplotlib.figure.Figure, source: str) -> matplotlib.figure.Figure:
    figure.text(0.995, 0.005, source, ha="right", va="bottom", fontsize=7, color=GREY)
    if layout := figure.get_layout_engine():
        strip = _STAMP_INCHES / figure.get_figheight()
        layout.set(rect=(0, strip, 1, 1 - strip))  # type: ignore[call-arg]
    return figure


def _settle(figure: matplotlib.figure.Figure, layout: LayoutEngine) -> None:
    """Lays out once for both formats, and rounds off the solver's last digits, which vary."""
    FigureCanvasSVG(figure)
    layout.execute(figure)
    # With "none" in the place of None, every save would still begin with a trial drawing.
    figure.set_layout_engine(None)
    for ax in figure.axes:
        ax.set_position(Bbox(ax.get_position(original=True).get_points().round(5)))

"""Results that are held in memory: their tables and figures, and how a notebook shows them."""

import io
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pandas as pd

from replications.common.article import Figure, Item, Table
from replications.common.running.tasks import Failure
from replications.suite import pages
from replications.suite.output.documents import Document
from replications.suite.output.run_files import with_interval_columns

if TYPE_CHECKING:
    import matplotlib.figure

_TEXT_WIDTH = 100


class OnDemand[T](Mapping[str, T]):
    """Each value is made when it is first asked for, and then kept.

    >>> OnDemand("figures", {"scores": int, "inputs": list})["figure2"]
    []
    >>> OnDemand("figures", {"figure4": int, "scores": list}).get("figure2")
    """

    def __init__(self, kind: str, makers: Mapping[str, Callable[[], T]]) -> None:
        self._kind, self._makers, self._made = kind, makers, dict[str, T]()
        numbered = {f"{kind.removesuffix('s')}{n}": name for n, name in enumerate(makers, 1)}
        # A study's numbers are its paper's, so only a page without any is counted through.
        has_numbers = any(re.match(r"(figure|table)\d", name) for name in makers)
        self._numbered = {} if has_numbers else numbered

    def __getitem__(self, name: str) -> T:
        name = self._numbered.get(name, name)
        if name not in self._makers:
            raise KeyError(f"{name!r} is none of the {self!r}")
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"{self._kind}: {', '.join(self) or 'none'}"


class Shown(ABC):
    """A page that is not written yet."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @abstractmethod
    def _brief(self) -> Iterable[str | Table]:
        """The part of it that answers the question."""

    @property
    def _items(self) -> list[Item]:
        return [item for section in self._document.sections for item in section.items]

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """The page's tables by name, not rounded. An interval adds `… low` and `… high`."""
        tables = (item for item in self._items if isinstance(item, Table))
        return OnDemand("tables", {t.name: partial(with_interval_columns, t.frame) for t in tables})

    @cached_property
    def figures(self) -> Mapping[str, matplotlib.figure.Figure]:
        """The page's figures by name. Each is drawn when you first ask for it."""
        figures = (item for item in self._items if isinstance(item, Figure))
        source = self._document.source
        return OnDemand("figures", {f.name: partial(_drawn, f, source) for f in figures})

    @property
    def captions(self) -> dict[str, str]:
        """Of the tables and figures, by name."""
        return {item.name: item.caption for item in self._items if isinstance(item, Table | Figure)}

    def __repr__(self) -> str:
        parts = [self._document.title, self._document.banner, *self._brief()]
        return "\n\n".join(map(as_text, [*parts, f".{self.tables}", f".{self.figures}"]))

    def _repr_html_(self) -> str:
        names = {"tables": list(self.tables), "figures": list(self.figures)}
        title, banner, *_ = self._document
        return pages.notebook_view(title, banner, list(self._brief()), names)


def failures_in_brief(failures: Sequence[Failure]) -> Iterator[str]:
    if failures:
        yield (
            f"Fits that failed, and are missing from the results: {len(failures)} (see .failures). "
            f"The first: {failures[0].stage}, {failures[0].task}: {failures[0].cause}"
        )


def as_text(item: str | Table) -> str:
    if isinstance(item, str):
        return textwrap.fill(item, _TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)
    padded = []
    for column in pages.columns(item):
        width = max(len(cell.text) for cell in column)
        padded.append([(str.rjust if c.numeric else str.ljust)(c.text, width) for c in column])
    rows = ("  ".join(row).rstrip() for row in zip(*padded, strict=True))
    return "\n".join([as_text(item.caption), *rows])


def _drawn(item: Figure, source: str) -> matplotlib.figure.Figure:
    from replications.suite.output.drawing import stamped

    figure = stamped(item.draw, item.source or source)
    # A notebook knows how to show a figure only once pyplot has been used.
    figure._repr_png_ = partial(_png, figure)  # type: ignore[attr-defined]
    return figure


def _png(figure: matplotlib.figure.Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=120)
    return file.getvalue()

"""Pages other than a study's report, with their tables and figures beside them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from replications.common.article import Section
from replications.common.running.tasks import Runner
from replications.suite.output.drawing import draw_figures
from replications.suite.output.run_files import write_items
from replications.suite.pages import plain_page


class Document(NamedTuple):
    title: str
    banner: str
    """Whose data the page shows, and what they cannot show."""
    source: str
    """The same in a few words, for every table and figure."""
    sections: Sequence[Section]


def write_document(folder: Path, document: Document, runner: Runner) -> None:
    """Writes `index.html`, `tables/` and `figures/` into a draft from `folders.replacing`."""
    items = [item for section in document.sections for item in section.items]
    write_items(folder, items, draw_figures(items, document.source, runner), document.source)
    page = plain_page(document.title, document.banner, document.sections, document.source)
    (folder / "index.html").write_text(page, encoding="utf-8")

"""Pages other than a study's report, with their tables and figures beside them."""

from pathlib import Path

from replications.common.article import Figure
from replications.common.running.tasks import Runner
from replications.suite.output.folders import name_of
from replications.suite.output.run_files import write_items
from replications.suite.pages import Document, plain_page

__all__ = ["Document", "write_document"]


def write_document(folder: Path, document: Document, runner: Runner) -> None:
    """Writes `index.html`, `tables/` and `figures/` into a draft from `folders.replacing`."""
    items = [item for section in document.sections for item in section.items]
    drawings = {}
    if any(isinstance(item, Figure) for item in items):  # or matplotlib is not even loaded
        from replications.suite.output.drawing import draw_figures

        drawings = draw_figures(items, document.source, runner)
    write_items(folder, items, drawings, document.source)
    page = plain_page(document, name_of(folder))
    (folder / "index.html").write_text(page, encoding="utf-8")

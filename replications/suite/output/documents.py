"""Pages other than a study's report, with their tables and figures beside them."""

from pathlib import Path

from replications.common.running.tasks import Runner
from replications.suite.output.drawing import draw_figures
from replications.suite.output.folders import name_of
from replications.suite.output.run_files import write_items
from replications.suite.pages import Document, plain_page

__all__ = ["Document", "write_document"]


def write_document(folder: Path, document: Document, runner: Runner) -> None:
    """Writes `index.html`, `tables/` and `figures/` into a draft from `folders.replacing`."""
    items = [item for section in document.sections for item in section.items]
    write_items(folder, items, draw_figures(items, document.source, runner), document.source)
    page = plain_page(document, name_of(folder))
    (folder / "index.html").write_text(page, encoding="utf-8")

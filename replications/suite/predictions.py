"""Predicted rows with their page, and how the two are written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from replications.common.data import checksum
from replications.common.errors import UserError
from replications.common.running.tasks import Failure, Runner
from replications.suite.output import folders
from replications.suite.output.display import Shown, failures_in_brief
from replications.suite.output.documents import Document, write_document
from replications.suite.output.provenance import saved_to
from replications.suite.output.run_files import write_csv

MANIFEST = "predict.json"


class Predictions(Shown):
    """One method's alarms, forecasts or estimates for new data.

    Attributes
    ----------
    rows : DataFrame
        As in the file that `save` writes.
    summary : list of str
        What was found, and how far to trust it.
    tables, figures, captions : mapping
        Those of the page, by name.
    failures : list
        The fits that failed.
    """

    def __init__(
        self, document: Document, rows: pd.DataFrame, summary: list[str], record: dict[str, Any]
    ) -> None:
        super().__init__(document)
        self._rows, self.rows = rows, rows.copy(deep=False)
        self.summary, self.record = summary, record
        self.failures = [Failure(**failure) for failure in record["failed_tasks"]]

    def save(self, out: str | Path) -> Path:
        """Writes the rows and their page, as `herdbench predict` does, and returns the file.

        Parameters
        ----------
        out : str or Path
            A name that ends in .csv. The page goes into a folder beside it.
        """
        file = checked_file(str(out))
        self.write(file, saved_to(self.record, out), Runner())
        return file

    def write(self, file: Path, record: dict[str, Any], runner: Runner) -> Path:
        banner = f"{self._document.banner} The rows are in {file.name}."
        with _replacing(file, page_folder(file), self._rows, record) as draft:
            write_document(draft, self._document._replace(banner=banner), runner)
        return page_folder(file) / "index.html"

    def _brief(self) -> list[str]:
        rows = f"The {len(self._rows):,} rows are in .rows."
        return [*failures_in_brief(self.failures), *self.summary, rows]


def checked_file(out: str | None) -> Path:
    if not out or not out.lower().endswith(".csv"):
        raise UserError("Name the file to write: out=FILE.csv")
    with folders.locked(file := Path(out).expanduser()):
        _check_replaceable(file, page_folder(file))
    return file


def page_folder(file: Path) -> Path:
    return file.with_name(f"{file.stem}_page")


def _check_replaceable(file: Path, folder: Path) -> None:
    folders.check_replaceable(folder, MANIFEST)
    ours = (folders.read_manifest(folder / MANIFEST) or {}).get("csv_checksums", [])
    if file.exists() and (file.is_dir() or checksum(file) not in ours):
        raise UserError(
            f"{file} is left as it is, because it is not as herdbench wrote it beside "
            f"{folder.name}. Move it, or choose another name with out=FILE.csv."
        )


@contextmanager
def _replacing(
    file: Path, folder: Path, rows: pd.DataFrame, record: dict[str, Any]
) -> Iterator[Path]:
    """Yields the page's draft. Neither result is replaced until both are written whole."""
    draft = file.with_name(f".{file.name}.herdbench-new")
    with folders.locked(file):
        _check_replaceable(file, folder)
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            write_csv(_with_clocks(rows), draft)
            # The old file's too, which stays if a kill comes between the two renames.
            sums = [checksum(path) for path in (draft, file) if path.exists()]
            with folders.replacing(folder, MANIFEST, record | {"csv_checksums": sums}) as page:
                yield page
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def _with_clocks(rows: pd.DataFrame) -> pd.DataFrame:
    """Or the hour that begins or ends at midnight would be written as a date alone."""
    times = rows.filter(["time", "known_at"]).select_dtypes("datetime")
    dated = [name for name, own in times.items() if (own == own.dt.normalize()).all()]
    if len(dated) == times.shape[1]:
        return rows
    return rows.assign(**{name: rows[name].dt.strftime("%Y-%m-%d %H:%M:%S") for name in dated})

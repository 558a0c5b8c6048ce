"""A prediction's rows, summary and page, alike from a saved model and from training data."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from replications.benchmark.prediction import FLAG, Prediction
from replications.common.article import Item, Section
from replications.common.data import Data
from replications.common.report.words import some_of
from replications.suite import sources
from replications.suite.saved.learned import Learned

if TYPE_CHECKING:
    from replications.suite.predictions import Predictions

SYNTHETIC = "The training data are synthetic: do not act on these predictions."
ELSEWHERE = (
    "The error was measured on held-out training data, and may be larger with other animals, "
    "sensors or seasons."
)


def rows(found: Prediction, new: Data) -> pd.DataFrame:
    return sources.with_offsets(found.rows, ["time", "known_at"], new.clock)


def lost(new: Data) -> list[str]:
    return [f"No prediction for {some_of(new.lost)}: nothing could be read."] * bool(new.lost)


def predictions(
    learned: Learned, found: Prediction, new: Data, record: dict[str, Any]
) -> Predictions:
    """`record` is for the manifest."""
    # Here, so that a caller who wants only the rows loads nothing that draws.
    from replications.suite.output.documents import Document
    from replications.suite.predictions import Predictions

    study = learned.study
    opening = " ".join([*lost(new), *found.first, *[SYNTHETIC] * learned.is_synthetic])
    seen = learned.trained.note(found.rows, study.predictor.input)
    summary = [*filter(None, [opening]), *found.summary, *seen, _flagged(found.rows)]
    summary[1:1] = new.faults
    data = [*_told("Training", learned.record["data"]["notes"]), *_told("Input", new.notes)]
    sections = [
        Section("Result", summary),
        Section("How far to trust it", found.errors),
        *[Section("Plots", _plots(found))] * bool(found.panels),
        Section("How the rows are made", found.notes),
        Section("Data", data),
        Section("Settings", learned.settings),
    ]
    banner = (
        f"Method: {found.method}. Learned from {learned.source}, and applied to {new.name}. "
        f"{ELSEWHERE}"
    )
    source = f"Learned from {learned.source}"[:90]
    title, first_plot = f"Predictions: {study.title}", "figure1" * bool(found.panels)
    document = Document(title, banner, source, sections, key_figure=first_plot)
    read = {"checksums": dict(new.checksums), "notes": list(new.notes)}
    record = {"failed_tasks": [], **record, "input": read, "method": found.method}
    return Predictions(document, rows(found, new), summary, record)


def _plots(found: Prediction) -> list[Item]:
    if not found.panels:
        return []
    from replications.suite.output.prediction_plots import plots

    return plots(found.panels, found.caption)


def _flagged(rows: pd.DataFrame) -> str:
    if not (count := rows[FLAG].sum()):
        return "No input lies outside the range of the training data."
    return (
        f"{count:,} of {len(rows):,} rows rest on inputs outside the range of the training data "
        f"(column {FLAG}). The measured error may not hold for them."
    )


def _told(whose: str, notes: Iterable[str]) -> list[str]:
    return [f"{whose} data. {note}" for note in notes]

"""Fits a study's method on the user's data, and applies it to new data."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from replications.benchmark.overlap import Trained
from replications.benchmark.prediction import FLAG, Prediction
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.common import reading
from replications.common.article import Item, Section, Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import SELECTED
from replications.common.reading import clocks, identifiers
from replications.common.report.words import some_of
from replications.common.running.tasks import Failure, Runner
from replications.common.tables.schema import Schema, refuse
from replications.suite import sources
from replications.suite.catalogue import build_methods, build_settings, load_study
from replications.suite.config import Config, compose, start_runner
from replications.suite.departures import departures
from replications.suite.downloads import checksum
from replications.suite.output import folders
from replications.suite.output.display import Shown, failures_in_brief
from replications.suite.output.documents import Document, write_document
from replications.suite.output.prediction_plots import plots
from replications.suite.output.provenance import provenance, saved_to
from replications.suite.output.run_files import write_csv

MANIFEST = "predict.json"
_SYNTHETIC = "The training data are synthetic: do not act on these predictions."


class Outcome(NamedTuple):
    file: Path
    page: Path
    rows: pd.DataFrame
    summary: list[str]
    failures: list[Failure]


def predict(*overrides: str, show_progress: bool = False) -> Outcome:
    """What `herdbench predict` does, with the same `key=value` words."""
    config = compose(overrides)
    _check_words(config)
    file = _checked_file(config.out)
    with start_runner(config.parallel, show_progress) as runner:
        result = compute(config, runner)
        page = result.write(file, result.record, runner)
    return Outcome(file, page, result.rows, result.summary, result.failures)


def compute(config: Config, runner: Runner) -> Predictions:
    """Draws nothing, and writes only to the runner's cache."""
    _check_words(config)
    study = load_study(config.study_name)
    settings = build_settings(study, config)
    name, methods = _chosen(config, study.predictor.defaults)
    training, new = _load(study, config, study.predictor.input)
    run = Run(training, settings, methods, config.engine, config.seed, runner)
    found = study.predictor.apply(study.predictor.fit(run, name), new)
    schemas = study.predictor.input
    seen = Trained.of(training.tables, schemas).note(found.rows, schemas)
    synthetic = [_SYNTHETIC] * (training.origin == "synthetic")
    lost = [f"No prediction for {some_of(new.lost)}: nothing could be read."] * bool(new.lost)
    opening = " ".join([*lost, *found.first, *synthetic])
    summary = [*filter(None, [opening]), *found.summary, *seen, _flagged(found.rows)]
    summary[1:1] = new.faults
    document = _document(study, config, training, new, found._replace(summary=summary), methods)
    record = provenance("predict", config.words, config, training) | {
        "input": {"checksums": dict(new.checksums), "notes": list(new.notes)},
        "method": found.method,
        "failed_tasks": [failure._asdict() for failure in runner.failures],
        "stages": [stage._asdict() for stage in runner.stages],
    }
    rows = sources.with_offsets(found.rows, ["time", "known_at"], new.clock)
    return Predictions(document, rows, summary, record)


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
        file = _checked_file(str(out))
        self.write(file, saved_to(self.record, out), Runner())
        return file

    def write(self, file: Path, record: dict[str, Any], runner: Runner) -> Path:
        banner = f"{self._document.banner} The rows are in {file.name}."
        with _replacing(file, _page_folder(file), self._rows, record) as draft:
            write_document(draft, self._document._replace(banner=banner), runner)
        return _page_folder(file) / "index.html"

    def _brief(self) -> list[str]:
        rows = f"The {len(self._rows):,} rows are in .rows."
        return [*failures_in_brief(self.failures), *self.summary, rows]


def _check_words(config: Config) -> None:
    if config.data.name == "synthetic":
        raise UserError(
            "Name the data to learn from: data.path=PATH, or data=NAME for a public set. "
            "predict never falls back on synthetic data."
        )
    if not config.input:
        raise UserError("Name the new data: input=PATH")
    if config.only and len(config.only) > 1:
        raise UserError(f"predict applies one method, as in only=[{config.only[0]}]")


def _checked_file(out: str | None) -> Path:
    if not out or not out.lower().endswith(".csv"):
        raise UserError("Name the file to write: out=FILE.csv")
    with folders.locked(file := Path(out).expanduser()):
        _check_replaceable(file, _page_folder(file))
    return file


def _page_folder(file: Path) -> Path:
    return file.with_name(f"{file.stem}_page")


def _chosen(config: Config, defaults: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The method's name, and the methods that it needs: all, if it is a choice among them."""
    known = [*config.methods, *[SELECTED] * (SELECTED in defaults)]
    name = (config.only or [name for name in defaults if name in known] or defaults)[0]
    only = None if name == SELECTED and name in known else [name]
    return name, build_methods(config.model_copy(update={"only": only}))


def _load(study: Study, config: Config, schemas: tuple[Schema, ...]) -> tuple[Data, Data]:
    """Training data and input, with the problems of both at once."""
    path = config.data.path
    old = [sources.read_files(study, config, "data.path", study.schemas)] if path else []
    # On the training data's clock, since a model may have learned the hours of the day.
    new = sources.read_files(study, config, "input", schemas, old[0].clock if old else None)
    refuse(reading.problems_of([*old, new], sources.file_options(study, config)))
    if old and (old[0].clock is None) != (new.clock is None):
        raise UserError(
            f"Only one of data.path and input gives UTC offsets for its times; {clocks.REMEDY}."
        )
    if config.out:
        read = [file for found in [*old, new] for file in found.paths]
        folders.check_apart(_page_folder(Path(config.out).expanduser()), read)
    if path:
        training = sources.as_data(study, old[0], path)
    else:
        training = sources.load_data(study, config.model_copy(update={"input": None}))
    new.notes += identifiers.shared_names(new.tables, training.tables, schemas)
    return training, sources.as_data(study, new, str(config.input))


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
            write_csv(rows, draft)
            # The old file's too, which stays if a kill comes between the two renames.
            sums = [checksum(path) for path in (draft, file) if path.exists()]
            with folders.replacing(folder, MANIFEST, record | {"csv_checksums": sums}) as page:
                yield page
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def _flagged(rows: pd.DataFrame) -> str:
    if not (count := rows[FLAG].sum()):
        return "No input lies outside the range of the training data."
    return (
        f"{count:,} of {len(rows):,} rows rest on inputs outside the range of the training data "
        f"(column {FLAG}). The measured error may not hold for them."
    )


def _document(
    study: Study,
    config: Config,
    training: Data,
    new: Data,
    found: Prediction,
    methods: Collection[str],
) -> Document:
    learned = "synthetic data" if training.origin == "synthetic" else training.name
    changed = [d for d in departures(study, config) if d.key != "only" and d.applies_to(methods)]
    settings: list[Item] = [f"Every setting is that of profile=paper. The seed is {config.seed}."]
    if changed:
        headings = ["Setting", "Meaning", "Here", "Default" if study.is_task else "Published"]
        frame = pd.DataFrame(changed).set_axis(headings, axis=1)
        caption = f"Where profile={config.profile} or your keys depart from profile=paper."
        settings = [Table("departures", caption, frame, source="Settings")]
    sections = [
        Section("Result", found.summary),
        Section("How far to trust it", found.errors),
        Section("Plots", plots(found.panels, found.caption)),
        Section("How the rows are made", found.notes),
        Section("Data", [*_told("Training", training.notes), *_told("Input", new.notes)]),
        Section("Settings", settings),
    ]
    banner = (
        f"Method: {found.method}. Learned from {learned}, and applied to {new.name}. The error was "
        "measured on held-out training data, and may be larger with other animals, sensors or "
        "seasons."
    )
    source = f"Learned from {learned}"[:90]
    return Document(f"{study.title}: predictions", banner, source, sections)


def _told(whose: str, notes: Iterable[str]) -> list[str]:
    return [f"{whose} data. {note}" for note in notes]

"""`herdbench audit`: scores and checks for a file of someone else's predictions."""

import shlex
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from replications.benchmark.audit.checks import run_checks
from replications.benchmark.audit.page import page
from replications.benchmark.audit.reading import Keys, prepared, schema
from replications.benchmark.audit.scoring import score
from replications.common import reading
from replications.common.article import Table
from replications.common.data import checksum
from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from replications.common.tables.schema import refuse
from replications.suite.config import DataConfig, checking
from replications.suite.output import folders
from replications.suite.output.display import Shown
from replications.suite.output.documents import Document, write_document
from replications.suite.output.provenance import saved_to
from replications.suite.output.run_files import write_csv
from replications.suite.sources import reading_options
from replications.suite.words import Word, names_and_keys, unknown

MANIFEST = "audit.json"
_COLUMNS = "data.columns."
_OF_THE_FILE = ("date_order", "encoding")
_BANNER = "This audit saw only the predictions, and not the data or the code that made them."


def audit(predictions: pd.DataFrame | str | PathLike[str], **keys: Any) -> Audit:
    """Scores predictions from any source, and names what they show to be wrong. Writes nothing.

    Parameters
    ----------
    predictions : data frame or path
        A row for each case, with `unit`, `truth` and `prediction`, and if possible `time`,
        `method` and `fold`.
    **keys
        The keys of `herdbench audit`, such as `event="lame"` or `cross_validated=False`. A `data.*`
        key goes without its prefix: `columns={"unit": "Cow"}`, `date_order="day_first"`.

    Returns
    -------
    Audit
        With `finding`, `checks`, `scores`, `tables`, `figures` and `save(out)`.

    Examples
    --------
    >>> import herdbench as hb, pandas as pd
    >>> rows = pd.DataFrame({"unit": list("aabb"), "truth": ["no", "yes", "no", "yes"],
    ...                      "prediction": [0.1, 0.4, 0.5, 0.9], "fold": [1, 2, 1, 2]})
    >>> result = hb.audit(rows)
    >>> result.scores["value"].tolist(), result.checks.set_index("check")["result"]["folds"]
    ([0.75], 'problem')
    """
    if "out" in keys:
        raise UserError("Nothing is written until you ask: in the place of out=, use .save(out).")
    if not isinstance(predictions, pd.DataFrame | str | PathLike):
        kind = type(predictions).__name__
        raise UserError(f"audit takes a pandas data frame or a path, and was given a {kind}.")
    is_frame = isinstance(predictions, pd.DataFrame)
    shown = ["<data frame>" if is_frame else repr(str(predictions))]
    shown += [f"{key}={value!r}" for key, value in keys.items()]
    return Audit(predictions, keys, f"herdbench.audit({', '.join(shown)})")


def audit_command(*typed: str) -> tuple[Audit, Path]:
    """What `herdbench audit` does with the words that follow it, and the folder that it wrote."""
    renaming = [word for word in map(Word.of, typed) if word.key.startswith(_COLUMNS)]
    known = ["out", *Keys.model_fields, *(f"data.{name}" for name in _OF_THE_FILE)]
    files, given = names_and_keys(typed, [*known, *(word.key for word in renaming)])
    if len(files) != 1:
        raise UserError("Name one file of predictions, as in: herdbench audit FILE.csv out=DIR")
    out = given.pop("out", None) or Path("reports", "audits", Path(files[0]).stem)
    keys: dict[str, Any] = {
        key.removeprefix("data."): value
        for key, value in given.items()
        if not key.startswith(_COLUMNS)
    }
    keys["columns"] = {word.key.removeprefix(_COLUMNS): word.text for word in renaming}
    words = [word for word in typed if Word.of(word).key != "out"]
    found = Audit(files[0], keys, shlex.join(["herdbench", "audit", *words]))
    return found, found.save(out)


class Audit(Shown):
    """What a file of predictions shows.

    Attributes
    ----------
    finding : str
        The answer, in up to three sentences.
    checks : DataFrame
        Each `check` with its `question`, `evidence` and `result`: problem, caution, note, passed
        or not checked. The gravest come first.
    scores : DataFrame
        As in a run's `scores.csv`, with the protocol `audit`.
    tables, figures, captions : mapping
        Those of the page, by name.
    """

    def __init__(self, source: Any, given: Mapping[str, Any], command: str) -> None:
        for key in given.keys() - (known := {*Keys.model_fields, "columns", *_OF_THE_FILE}):
            raise unknown("key", key, known)
        with checking():
            keys = Keys.model_validate({k: v for k, v in given.items() if k in Keys.model_fields})
        found = _read(source, keys, given)
        predictions = prepared(found.tables["predictions"], keys, found.label("predictions"))
        scored = score(predictions, keys)
        made = page(scored, run_checks(scored), keys, [*found.notes, *predictions.notes])
        name = found.paths[0].name if found.paths else "a data frame"
        title, whose = f"An audit of {name}", f"Predictions from {name}"
        super().__init__(
            Document(title, _BANNER, whose, made.sections, made.answer, "scores", ("scores.csv",))
        )
        self.finding, self.checks, self.scores = made.answer, made.checks, scored.scores.copy()
        self._scores, self._files = scored.scores, [path.resolve() for path in found.paths]
        checksums = {path.name: checksum(path) for path in found.paths}
        self._record = {"command": command, "checksums": checksums, "finding": made.answer}

    def save(self, out: str | Path) -> Path:
        """Writes the page and its files, as `herdbench audit` does, and returns the folder.

        Parameters
        ----------
        out : str or Path
            A new or empty folder, or an earlier audit's, which is replaced.
        """
        folder = Path(out).expanduser()
        folders.check_apart(folder, self._files)
        folders.check_replaceable(folder, MANIFEST)
        with folders.replacing(folder, MANIFEST, saved_to(self._record, folder)) as draft:
            write_document(draft, self._document, Runner())
            write_csv(self._scores, draft / "scores.csv")
        return folder

    @property
    def warnings(self) -> list[str]:
        """The evidence for each problem and caution."""
        grave = self.checks[self.checks["result"].isin(["problem", "caution"])]
        return [f"{row.result.title()}: {row.evidence}" for row in grave.itertuples()]

    def _brief(self) -> Iterator[str | Table]:
        yield from [self.finding, *self.warnings]
        yield from (t for t in self._items if isinstance(t, Table) and t.name == "all_scores")


def _read(source: Any, keys: Keys, given: Mapping[str, Any]) -> reading.Reading:
    stated = {name: given.get(name) for name in _OF_THE_FILE}
    unused: dict = {"name": "file", "path": None, "timezone": None, "effect": 0, "generator": {}}
    with checking("data."):
        data = DataConfig.model_validate(stated | unused | {"columns": given.get("columns", {})})
    table = schema(keys)
    options = reading_options(data, table.names)
    source = source if isinstance(source, pd.DataFrame) else Path(source).expanduser()
    found = reading.read(source, [table], options, key="audit")
    refuse(reading.problems_of([found], options))
    return found

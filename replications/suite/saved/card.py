"""A model's card: what it predicts, what it needs, how it was trained, and how far to trust it."""

from collections.abc import Iterator, Sequence

from replications.common.article import Figure, Section, Table
from replications.common.report.words import listed
from replications.common.tables.schema import Schema
from replications.suite.output.display import as_text
from replications.suite.output.documents import Document
from replications.suite.pages import sentences
from replications.suite.saved.folder import FORMAT
from replications.suite.saved.learned import Learned
from replications.suite.saved.outcome import ELSEWHERE, SYNTHETIC

_LIBRARIES = ("numpy", "pandas", "lightgbm", "scikit-learn")


def card(learned: Learned, holds: str, trusted: Sequence[str], rates: Sequence[float]) -> Document:
    """`holds` says whether it has training rows."""
    study, record = learned.study, learned.record
    about = study.predictor.about(learned.fitted)
    use = "herdbench predict model=FOLDER input=NEW out=FILE.csv"
    if trusted:
        use += f" trusted=[{','.join(trusted)}] (code of your own, which is not in this folder)"
    key = f"{study.subject.partition('=')[0]}.false_alarms"
    other_rates = (
        f"{key}=N sets another threshold without a new fit. Its error is known for these false "
        f"alarms per 100 unit-days: {', '.join(f'{rate:g}' for rate in rates)}."
    )
    limits = [
        "A row with a value above or below all training values is marked in the column "
        "outside_training. The measured error may not hold for it.",
        "A row that cannot be predicted is left empty, and the column reason says why.",
        holds,
    ]
    versions = record["versions"]
    made = (
        f"Model format {FORMAT}, fitted on {record['finished'][:10]} by herdbench "
        f"{versions['herdbench']}, with "
        f"{listed(f'{name} {versions[name]}' for name in _LIBRARIES if name in versions)}."
    )
    sections = [
        Section("How to use it", [use, *[other_rates] * bool(rates)]),
        Section("Measured error", about.error),
        Section(
            "What it needs", [*map(_columns, study.predictor.input), *about.needs, *_read(learned)]
        ),
        Section("Limits", limits),
        Section("Training data", [*_extent(learned), *record["data"]["notes"]]),
        Section("Details", about.notes),
        Section("Settings and versions", [*learned.settings, made, record["command"]]),
    ]
    # The error's first paragraph is the warning, if the method is no better than a naive one.
    verdict = sentences(next(item for item in about.error if isinstance(item, str)))
    answer = " ".join([about.predicts, *[SYNTHETIC] * learned.is_synthetic, *verdict][:3])
    figure = next((item.name for item in about.error if isinstance(item, Figure)), "")
    banner = f"Method: {about.method}. Learned from {learned.source}. {ELSEWHERE}"
    source = f"Learned from {learned.source}"[:90]
    return Document(f"Saved model: {study.title}", banner, source, sections, answer, figure)


def summary(learned: Learned) -> list[str]:
    about = learned.study.predictor.about(learned.fitted)
    error = [item for item in about.error if isinstance(item, str)]
    return [*[SYNTHETIC] * learned.is_synthetic, f"{about.method}. {about.predicts}", *error]


def text(document: Document) -> str:
    parts = [_underlined(document.title, "="), as_text(document.answer), as_text(document.banner)]
    for title, items in document.sections:
        if shown := [as_text(item) for item in items if isinstance(item, str | Table)]:
            parts += [_underlined(title, "-"), *shown]
    return "\n\n".join(parts) + "\n"


def _underlined(title: str, line: str) -> str:
    return f"{title}\n{line * len(title)}"


def _columns(schema: Schema) -> str:
    def named(required: bool) -> str:
        own = [column for column in schema.columns if column.required == required]
        return listed(f"{c.name} ({c.unit})" if c.unit else c.name for c in own) if own else ""

    has = [f"needs {named(True)}"] * bool(named(True))
    has += [f"may have {named(False)}"] * bool(named(False))
    optional = "" if schema.required else ", if there is one,"
    return f"{schema.file}{optional} {', and '.join(has)}."


def _read(learned: Learned) -> Iterator[str]:
    keys = {f"columns.{ours}": name for ours, name in learned.keys.get("columns", {}).items()}
    keys |= {key: value for key, value in learned.keys.items() if key != "columns"}
    if keys:
        words = ", ".join(f"data.{key}={value}" for key, value in keys.items())
        yield f"New files are read as the training files were, unless you give other keys: {words}."
    if learned.clock:
        yield f"Times are put on the training data's clock, {learned.clock}."


def _extent(learned: Learned) -> Iterator[str]:
    counts = listed(f"{rows:,} in {table}.csv" for table, rows in learned.record["rows"].items())
    yield f"Rows: {counts}."
    if (spans := learned.trained.spans) is not None:
        first, last = (str(end)[:16] for end in (spans["first"].min(), spans["last"].max()))
        yield f"They cover {len(spans):,} animals, pens or herds, from {first} to {last}."

"""Writes generated data as the standard tables, with a data card and a fidelity page."""

import shlex
from collections.abc import Iterable, Iterator
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv

from replications.benchmark.simulation import Fidelity, Twin
from replications.benchmark.study import Study
from replications.common.article import Item, Section
from replications.common.data import Data, Tables
from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from replications.suite.catalogue import load_study
from replications.suite.config import Config, checking, compose
from replications.suite.downloads import is_fetched
from replications.suite.output import folders
from replications.suite.output.documents import Document, write_document
from replications.suite.sources import SYNTHETIC_MARK, load_data
from replications.suite.synthesis import fidelity_items
from replications.suite.synthesis.assessment import (
    Comparison,
    as_data,
    check_published,
    compare,
)
from replications.suite.synthesis.data_card import data_card
from replications.suite.words import parse

MANIFEST = "synthetic.json"
_BANNER = "These data are generated, and describe no real animal."
_TWIN_NOTE = (
    "A twin: the generator's parameters were estimated from real data, of which no row, name, date "
    "or path is kept. The parameters and the summaries on the fidelity page do describe those "
    "data, all the more closely with few animals. No formal privacy is promised."
)
# Only these words of the command are recorded: the others may name a path or a private column.
_PUBLIC_KEYS = ("study=", "task=", "profile=", "seed=", "data.effect=", "data.generator.")


def synth(*overrides: str) -> Path:
    """What `herdbench synth` does, with the same `key=value` words."""
    config = compose(overrides)
    if config.data.name != "synthetic":
        raise UserError("synth writes generated data. To imitate real data, use like=PATH or NAME.")
    if not config.out:
        raise UserError("Name the folder to write: out=DIR")
    folder = Path(config.out).expanduser()
    folders.check_replaceable(folder, MANIFEST)
    study = load_study(config.study_name)
    real = _real_data(study, config)
    recipe = _recipe(study, config, real if config.like else None)
    settings = {"seed": config.seed, "effect": config.data.effect, **recipe.sizes}
    make = (study.fidelity and study.fidelity.parts) or study.generate

    def draw(seed: int) -> Iterator[Tables]:
        made = make(**_keywords(recipe, config) | {"seed": seed})
        return iter([made]) if isinstance(made, dict) else made

    with checking("data.generator."):
        parts = draw(config.seed)
        first = next(parts)
    words = [word for word in overrides if word.startswith(_PUBLIC_KEYS)]
    record = {
        "command": shlex.join(["herdbench", "synth", *words, *["like=PATH"] * bool(config.like)]),
        "version": metadata.version("herdbench"),
        "settings": settings,
    }
    with folders.replacing(folder, MANIFEST, record) as draft:
        contents, parameters = _write_tables(draft, chain([first], parts)), None
        if fidelity := study.fidelity:
            generated, comparison = as_data(first), None
            if real:
                again = as_data(next(draw(config.seed + 1)))
                comparison = compare(fidelity, real, generated, again)
            parameters = fidelity_items.parameter_table(fidelity, recipe.parameters)
            origin: list[Item] = [*recipe.notes, parameters]
            if any(len(first[name]) < written["rows"] for name, written in contents.items()):
                rows = max(map(len, first.values()))
                origin.insert(0, f"This page is measured on the first {rows:,} rows.")
            sections = [*_assessments(study, fidelity, config, generated, comparison)]
            document = Document(
                f"Synthetic data: {study.title}",
                f"{_BANNER} Made with: {record['command']}",
                fidelity_items.SYNTHETIC,
                [*sections, Section("How they are made", origin)],
                fidelity_items.answer(sections),
                "real_and_synthetic",
            )
            write_document(draft, document, Runner())
        card = data_card(study, _BANNER, recipe.notes, contents, parameters, record)
        (draft / "DATA_CARD.md").write_text(card, encoding="utf-8")
    return folder


def generate(config: Config) -> Tables:
    """The rows that `synth` writes, all in memory."""
    study = load_study(config.study_name)
    recipe = _recipe(study, config, _real_data(study, config) if config.like else None)
    with checking("data.generator."):
        tables = study.generate(**_keywords(recipe, config))
    for table in tables.values():
        table.attrs |= SYNTHETIC_MARK
    return tables


def _keywords(recipe: Twin, config: Config) -> dict[str, Any]:
    parameters = {} if recipe.parameters is None else {"parameters": recipe.parameters}
    return {"seed": config.seed, "effect": config.data.effect, **recipe.sizes, **parameters}


def _real_data(study: Study, config: Config) -> Data | None:
    """What `like` names, or else the study's own data if they are downloaded."""
    if not study.fidelity:
        if config.like:
            raise UserError(
                f"The generator of {study.subject} makes examples, and cannot imitate your data. "
                "Leave out like=, which only the studies take."
            )
        return None
    own = next((data.name for data in study.public_data if data.own and is_fetched(data)), None)
    if not (name := config.like or own):
        return None
    is_public = name in (data.name for data in study.public_data)
    if not (is_public or "like" in config.objects or Path(name).expanduser().exists()):
        raise UserError(f"like: {name} is neither a path nor a public data set of {study.name}.")
    source = {"name": name} if is_public else {"name": "file", "path": name}
    data = config.data.model_copy(update=source)
    return load_data(study, config.model_copy(update={"data": data}), "like")


def _recipe(study: Study, config: Config, like: Data | None) -> Twin:
    if like is None or study.fidelity is None:
        parameters = study.fidelity and study.fidelity.parameters
        return Twin(parameters, config.data.generator, study.generator_notes)
    twin = study.fidelity.estimate(like)
    typed = {word.key for word in parse(config.words).values()}
    sizes = {k: v for k, v in config.data.generator.items() if f"data.generator.{k}" in typed}
    return Twin(twin.parameters, {**twin.sizes, **sizes}, (_TWIN_NOTE, *twin.notes))


def _assessments(
    study: Study, fidelity: Fidelity, config: Config, generated: Data, comparison: Comparison | None
) -> Iterable[Section]:
    if not config.like:
        found = check_published(fidelity, generated)
        yield Section("Against the published statistics", fidelity_items.published_items(found))
    if comparison:
        title = "Against the real data" if config.like else "Against the study's own data"
        yield Section(title, fidelity_items.comparison_items(comparison))
    elif study.public_data:
        data = study.public_data[0]
        rerun = "run this command again" if data.own else f"add like={data.name} for its twin"
        hint = f"For a comparison, run `herdbench fetch {data.name}`, then {rerun}."
        yield Section("Against real data", [hint])


def _write_tables(folder: Path, parts: Iterable[Tables]) -> dict[str, dict[str, Any]]:
    """Appends each part as it comes, and returns each table's `columns` and `rows`."""
    contents: dict[str, dict[str, Any]] = {}
    plain = csv.WriteOptions(include_header=False, quoting_style="none")
    for part in parts:
        for name, frame in part.items():
            to_seconds = dict.fromkeys(frame.select_dtypes("datetime"), "datetime64[s]")
            with (folder / f"{name}.csv").open("ab") as file:
                if name not in contents:
                    file.write(f"{','.join(frame)}\n".encode())
                    contents[name] = {"columns": list(frame), "rows": 0}
                table = pa.Table.from_pandas(frame.astype(to_seconds), preserve_index=False)
                csv.write_csv(table, file, plain)
            contents[name]["rows"] += len(frame)
    return contents

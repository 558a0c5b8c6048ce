"""HTML pages. Jinja escapes all text, the user's included."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from replications.benchmark.study import Study
from replications.common.article import Article, Figure, Item, Section, Table, Unavailable
from replications.common.data import Data
from replications.common.intervals import Estimate
from replications.common.report.claims import Claim
from replications.suite.departures import Departure, in_brief
from replications.suite.output import glance, mentions, overview, site
from replications.suite.output.folders import locked

_MOST_ROWS_SHOWN = 150
_OUR_MARK = '<meta name="generator" content="herdbench">'
_RUN_FILES = ("scores.csv", "claims.csv", "run.json", "methods.md", "references.bib")


class Cell(NamedTuple):
    text: str
    numeric: bool


class Document(NamedTuple):
    """Any page but a run's report."""

    title: str
    banner: str
    """Whose data the page shows, and what they cannot show."""
    source: str
    """The same in a few words, for every table and figure."""
    sections: Sequence[Section]
    answer: str = ""
    """What the page opens with: at most three sentences. By default, the first ones."""
    key_figure: str = ""
    """The name of one of its figures, which moves up to stand below the answer."""
    files: Collection[str] = ()
    """Those beside the page, which become links where its text names them."""
    terms: Mapping[str, str] = {}
    """Beyond the usual abbreviations. The page explains those that it uses."""


def report_page(
    study: Study, data: Data, article: Article, record: Mapping[str, Any], folder: str
) -> str:
    """`folder` is the name by which the browser's tab tells the run from others."""
    anchors = {"The finding in detail": "finding"} if article.paragraphs[1:] else {}
    anchors |= {} if study.is_task else {"Each published result, checked": "claims"}
    anchors |= {"Data": "data"} | _anchors(article.sections)
    anchors |= {"Settings": "departures"} if study.is_task else {"Errata": "errata"}
    anchors |= {} if study.is_task else {"Departures": "departures"}
    anchors |= {"How this page was made": "provenance"}
    texts = [*article.paragraphs, *(claim.description for claim in article.claims)]
    return _render(
        "report.html",
        **_shared(article.sections, anchors, article.key_figure, _RUN_FILES),
        abbreviations={**mentions.used([*texts, *_texts(article.items)]), **article.abbreviations},
        study=study,
        data=data,
        article=article,
        run=record,
        departures=[Departure(**departure) for departure in record["departures"]],
        folder=folder,
    )


def plain_page(document: Document, folder: str) -> str:
    document = document if document.answer else _opened(document)
    sections = document.sections
    texts = [document.answer, *_texts([item for own in sections for item in own.items])]
    shared = _shared(sections, _anchors(sections), document.key_figure, document.files)
    key = mentions.used(texts) | mentions.used(texts, document.terms)
    return _render("plain.html", **document._asdict() | shared, abbreviations=key, folder=folder)


def sentences(text: str) -> list[str]:
    """The first three, and then the rest as one."""
    return re.split(r"(?<=[.?!]) (?=[^a-z])", text, maxsplit=3)


def _opened(document: Document) -> Document:
    """With the start of its first paragraph as the answer, and its first figure as the key one."""
    (title, items), *others = document.sections
    if not items or not isinstance(items[0], str):
        return document
    told = sentences(items[0])
    sections = [own for own in [Section(title, [*told[3:], *items[1:]]), *others] if own.items]
    figures = (item.name for own in sections for item in own.items if isinstance(item, Figure))
    answer = " ".join(told[:3])
    key_figure = document.key_figure or next(figures, "")
    return document._replace(sections=sections, answer=answer, key_figure=key_figure)


def _shared(
    sections: Sequence[Section], anchors: Mapping[str, str], key: str, files: Collection[str]
) -> dict[str, Any]:
    """What the macros of parts.html need."""
    items = [item for section in sections for item in section.items]
    named = [item for item in items if isinstance(item, Table | Figure | Unavailable)]
    figures = (item for item in named if isinstance(item, Figure) and item.name == key)
    targets = {**anchors, **{title_of(item): item.name for item in named}}
    link = mentions.Linker(targets, files)
    return {"anchors": anchors, "key_figure": next(figures, None), "link": link}


def _anchors(sections: Sequence[Section]) -> dict[str, str]:
    return {section.title: _anchor(section.title) for section in sections}


def _anchor(title: str) -> str:
    return "section-" + re.sub(r"\W+", "-", title.lower())


def _texts(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        yield item if isinstance(item, str) else getattr(item, "caption", "")
        if isinstance(item, Table) and item.frame.size:
            names = item.frame.iloc[:_MOST_ROWS_SHOWN, :2].to_numpy().flat
            yield from map(str, [*item.frame.columns, *names])


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def notebook_view(
    title: str, banner: str, brief: Sequence[str | Table], names: Mapping[str, Sequence[str]]
) -> str:
    """A piece of HTML. `names` are those of the result's tables and figures."""
    return _render("notebook.html", title=title, banner=banner, brief=brief, names=names)


def has_index(root: Path) -> bool:
    page = root / "index.html"
    return page.is_file() and b'<main class="overview">' in page.read_bytes()


def update_index(root: Path) -> None:
    """Sums up the runs under `reports/<profile>` and links their pages to each other.

    Someone else's page in the index's place is left alone.
    """
    from replications.benchmark.leaderboard.brief import leaders
    from replications.benchmark.leaderboard.results import published

    page = root / "index.html"
    with locked(page):
        if page.exists() and _OUR_MARK.encode() not in page.read_bytes():
            return
        runs = overview.runs(root)
        html = _render(
            "index.html",
            folder=root.name,
            studies=overview.studies(runs),
            tasks=overview.tasks(runs),
            calibrations=overview.calibrations(root),
            comparisons=overview.comparisons(root),
            leaderboard=overview.leaderboard(root),
            leaders=leaders(published()),
            terms=mentions.used(["AUC, MAE, RMSE, DLM, Challenger"]),
        )
        draft = root / ".index.html.herdbench-new"
        draft.write_text(html, encoding="utf-8")
        draft.replace(page)
        site.link_pages(root)


def title_of(item: Table | Figure | Unavailable) -> str:
    return getattr(item, "title", "") or exhibit_title(item.name)


def exhibit_title(name: str) -> str:
    """
    >>> exhibit_title("table_s1"), exhibit_title("figure10"), exhibit_title("fair_test")
    ('Table S1', 'Figure 10', 'Fair test')
    """
    if numbered := re.fullmatch(r"(table|figure)_?(s?\d+)", name):
        return f"{numbered[1].title()} {numbered[2].upper()}"
    return re.sub(r"(table|figure)(\d)", r"\1 \2", name).replace("_", " ").capitalize()


def _cell(value: Any, digits: int) -> Cell:
    if isinstance(value, Estimate):
        return Cell("–" if pd.isna(value.value) else value.text(digits).replace("-", "−"), True)
    if pd.isna(value):
        return Cell("–", True)
    if pd.api.types.is_bool(value):
        return Cell("yes" if value else "no", False)
    if isinstance(value, Real):
        text = str(value) if isinstance(value, Integral) else f"{value:z.{digits}f}"
        return Cell(text.replace("-", "−"), True)
    return Cell(str(value), False)


def columns(table: Table, most: int = _MOST_ROWS_SHOWN) -> list[list[Cell]]:
    """Each column's heading and cells; a column is aligned as numbers only if all of it is."""
    found = []
    for name, values in table.frame[:most].items():
        digits = table.digits if isinstance(table.digits, int) else table.digits.get(name, 3)
        cells = [_cell(value, digits) for value in values]
        numeric = all(cell.numeric for cell in cells)
        found.append([Cell(text, numeric) for text in [str(name), *(c.text for c in cells)]])
    return found


def _rows(table: Table) -> list[tuple[Cell, ...]]:
    """The headings, and then what the page shows of the table."""
    shown = table if table.brief is None else replace(table, frame=table.brief)
    return list(zip(*columns(shown), strict=True))


def _is_mostly_prose(rows: Sequence[Sequence[Cell]]) -> bool:
    """Such a table is laid out on a phone as one block for each row."""
    return 2 * sum(any(len(cell.text) > 60 for cell in row) for row in rows[1:]) >= len(rows)


def _is_wide(rows: Sequence[Sequence[Cell]]) -> bool:
    """In such a table, an interval may move below its value."""
    widths = (max(len(cell.text) for cell in column[1:]) for column in zip(*rows, strict=True))
    return len(rows) > 1 and sum(min(max(width, 8), 24) + 3 for width in widths) > 125


def _claim_cells(claim: Claim) -> tuple[str, str, str]:
    """Published, replicated and accepted range, with one more decimal than the paper prints."""
    digits = claim.digits + 1
    published = claim.published if isinstance(claim.published, str) else f"{claim.published:g}"
    accepted = "" if claim.low is None else f"{claim.low:z.{digits}f} to {claim.high:z.{digits}f}"
    return published, _cell(claim.replicated, digits).text, accepted


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("replications.suite"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "title_of": title_of,
        "rows": _rows,
        "exhibits": lambda own: [item for item in own.items if isinstance(item, Table | Figure)],
        "stored": glance.stored,
        "dots": glance.dots,
        "sentence": lambda phrase: f"{phrase[0].upper()}{phrase[1:]}.",
        "in_brief": in_brief,
        "claim_cells": _claim_cells,
        "values": lambda fields: list(fields.values()),
        "kind": lambda item: type(item).__name__,
        "anchor": _anchor,
        "units_attached": lambda text: re.sub(r"(?<=\d) (?=%|°C|g\b)", "\xa0", text),
    }
    environment.tests.update(mostly_prose=_is_mostly_prose, wide=_is_wide)
    return environment

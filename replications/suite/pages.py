"""HTML pages. Jinja escapes all text, the user's included."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from replications.benchmark.study import Study
from replications.common.article import Article, Section, Table
from replications.common.data import Data
from replications.common.intervals import Estimate
from replications.common.report.claims import Claim
from replications.suite.departures import Departure, in_brief
from replications.suite.output import overview
from replications.suite.output.folders import locked

_MOST_ROWS_SHOWN = 150
_OUR_MARK = '<meta name="generator" content="herdbench">'


class Cell(NamedTuple):
    text: str
    numeric: bool


def report_page(study: Study, data: Data, article: Article, record: Mapping[str, Any]) -> str:
    template = _templates().get_template("report.html")
    changed = [Departure(**departure) for departure in record["departures"]]
    return template.render(study=study, data=data, article=article, run=record, departures=changed)


def plain_page(title: str, banner: str, sections: Sequence[Section], source: str) -> str:
    """Any page but a study's report. `source` names the data of tables that name none."""
    template = _templates().get_template("plain.html")
    return template.render(title=title, banner=banner, sections=sections, source=source)


def notebook_view(
    title: str, banner: str, brief: Sequence[str | Table], names: Mapping[str, Sequence[str]]
) -> str:
    """A piece of HTML. `names` are those of the result's tables and figures."""
    template = _templates().get_template("notebook.html")
    return template.render(title=title, banner=banner, brief=brief, names=names)


def update_index(root: Path) -> None:
    """Sums up the runs under `reports/<profile>`, unless someone else's page is there."""
    page = root / "index.html"
    with locked(page):
        if page.exists() and _OUR_MARK.encode() not in page.read_bytes():
            return
        template = _templates().get_template("index.html")
        html = template.render(
            studies=overview.studies(root),
            tasks=overview.tasks(root),
            calibrations=overview.pages_with(root, "calibration.json"),
            leaderboard=overview.leaderboard_beside(root),
            comparisons=overview.pages_with(root, "comparison.json", "sweep.json"),
        )
        draft = root / ".index.html.herdbench-new"
        draft.write_text(html, encoding="utf-8")
        draft.replace(page)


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


def columns(table: Table, most: int | None = _MOST_ROWS_SHOWN) -> list[list[Cell]]:
    """Each column's heading and cells; a column is aligned as numbers only if all of it is."""
    found = []
    for name, values in table.frame[:most].items():
        digits = table.digits if isinstance(table.digits, int) else table.digits.get(name, 3)
        cells = [_cell(value, digits) for value in values]
        numeric = all(cell.numeric for cell in cells)
        found.append([Cell(text, numeric) for text in [str(name), *(c.text for c in cells)]])
    return found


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
        "exhibit_title": exhibit_title,
        "rows": lambda table: list(zip(*columns(table), strict=True)),
        "in_brief": in_brief,
        "claim_cells": _claim_cells,
        "values": lambda fields: list(fields.values()),
        "kind": lambda item: type(item).__name__,
        "anchor": lambda title: "section-" + re.sub(r"\W+", "-", title.lower()),
        "units_attached": lambda text: re.sub(r"(?<=\d) (?=%|°C|g\b)", "\xa0", text),
    }
    return environment

"""The tables, figures and data files of a run folder."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from replications.common.article import Article, Download, Item, Table
from replications.common.intervals import Estimate
from replications.suite.output.latex import latex

if TYPE_CHECKING:
    from replications.suite.output.drawing import Drawing

CLAIM_COLUMNS = ["id", "published", "replicated", "low", "high", "verdict", "note"]
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def write_items(
    folder: Path, items: Iterable[Item], drawings: Mapping[str, Drawing], source: str
) -> None:
    """`source` names the data of each table that does not name its own."""
    for item in items:
        if isinstance(item, Table):
            write_csv(with_interval_columns(item.frame), folder / "tables" / f"{item.name}.csv")
            (folder / "tables" / f"{item.name}.tex").write_text(latex(item, source), "utf-8")
        elif isinstance(item, Download):
            _new(folder / "files" / item.name).write_text(item.text, encoding="utf-8")
    for name, drawing in drawings.items():
        _new(folder / "figures" / f"{name}.svg").write_bytes(drawing.svg)
        _new(folder / "figures" / f"{name}.pdf").write_bytes(drawing.pdf)


def claim_rows(article: Article) -> pd.DataFrame:
    return pd.DataFrame([asdict(claim) for claim in article.claims], columns=CLAIM_COLUMNS)


def write_results(folder: Path, article: Article) -> None:
    write_csv(claim_rows(article), folder / "claims.csv")
    write_csv(article.scores, folder / "scores.csv")
    article.predictions.to_parquet(folder / "predictions.parquet", index=False)


def _new(path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    return path


def with_interval_columns(frame: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name, cells in frame.items():
        if any(isinstance(cell, Estimate) for cell in cells):
            estimates = [cell if isinstance(cell, Estimate) else Estimate(cell) for cell in cells]
            for position, suffix in enumerate(["", " low", " high"]):
                columns[f"{name}{suffix}"] = [estimate[position] for estimate in estimates]
        else:
            columns[name] = cells.to_list()
    return pd.DataFrame(columns)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    safe = frame.rename(columns=_inert)
    for name in safe.select_dtypes(exclude=["number", "bool", "datetime"]):
        if safe[name].dtype != "str" or safe[name].str.startswith(_FORMULA).any():
            safe[name] = safe[name].map(_inert)
    safe.to_csv(_new(path), index=False, lineterminator="\n")


def _inert(cell: Any) -> Any:
    """Keeps a spreadsheet from running text such as =1+1 as a formula."""
    if not isinstance(cell, str) or not cell.startswith(_FORMULA):
        return cell
    return cell if pd.notna(pd.to_numeric(cell, errors="coerce")) else f"'{cell}"

"""The words and tables of an audit."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import pandas as pd

from replications.benchmark.audit.checks import Check, Result
from replications.benchmark.audit.reading import Keys
from replications.benchmark.audit.scoring import Scored
from replications.benchmark.tasks.report.ranking import best_items, signal_items
from replications.benchmark.tasks.report.trial import trial_items
from replications.benchmark.verdict import overall
from replications.common.article import Section, Table
from replications.common.report import prose

_MEASURES = {
    "auc": "AUC",
    "rmse": "RMSE",
    "mae": "MAE",
    "coverage": "Share of truths in the interval",
}


class Page(NamedTuple):
    answer: str
    checks: pd.DataFrame
    """The gravest first."""
    sections: list[Section]


def page(scored: Scored, checks: Sequence[Check], keys: Keys, notes: Sequence[str]) -> Page:
    w = scored.wording
    checks = sorted(checks, key=lambda check: get_args(Result).index(check.result))
    rows = [
        (c.name, w.text("question", __package__, s=scored, name=c.name), c.result, c.evidence)
        for c in checks
    ]
    table = pd.DataFrame(rows, columns=["check", "question", "result", "evidence"])
    faults = {
        result: [
            w.text("fault", __package__, s=scored, name=c.name)
            for c in checks
            if c.result == result
        ]
        for result in ("problem", "caution")
    }
    answer = w.text("answer", __package__, s=scored, best=scored.best, **faults)
    shown = table[["result", "question", "evidence"]].rename(columns=str.capitalize)
    sections = [
        Section("What the file shows", [Table("checks", w.text("checks", __package__), shown)]),
        Section(
            "What the file cannot show", prose.paragraphs(__package__, "unseen", s=scored, w=w)
        ),
        Section(f"Is {w.naive} beaten?", [*signal_items(w), _score_table(scored)]),
        Section("Which method is best?", [*best_items(w)] if len(scored.predictions) > 2 else []),
        Section(
            f"How many {w.units} does a next trial need?",
            [*trial_items(w, keys.width, keys.difference)],
        ),
        Section("What was read", [*notes, w.text("intervals", __package__, s=scored)]),
    ]
    return Page(answer, table, [section for section in sections if section.items])


def _score_table(scored: Scored) -> Table:
    w, given = scored.wording, scored.given
    table = pd.DataFrame({"Method": list(given), "Cases": [len(rows) for rows in given.values()]})
    digits = {}
    for metric in scored.scores["metric"].unique():
        label, found = _MEASURES.get(metric, metric.capitalize()), overall(scored.scores, metric)
        table[label] = [found.get(name) for name in given]
        digits[label] = w.digits if metric in ("rmse", "mae") else 3
    caption = f"Each method on all of its own cases{w.with_intervals}, as in scores.csv."
    return Table("all_scores", caption, table, digits)

"""Puts a task's page together."""

from collections.abc import Sequence

from replications.benchmark.run import Run
from replications.benchmark.tasks.evaluation import Evaluation
from replications.common.article import Article, Headline, Section, Table


def article(run: Run, found: Evaluation, own: Sequence[Section] = ()) -> Article:
    """`own` are the task's own sections, which follow the comparison of methods."""
    return Article(
        headline=Headline("", "", found.words.split, ""),
        finding=[found.words.split],
        claims=[],
        exhibits=[],
        fair_test=[Table("methods", "Scores in the fair test.", found.scores)],
        errata=[],
        readings=[],
        data_notes=found.notes,
        scores=found.scores,
        predictions=found.fair,
        further=own,
    )

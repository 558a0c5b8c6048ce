"""What a study hands back: the parts of a short replication article, as plain data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from replications.common.intervals import Estimate
from replications.common.report.claims import Claim
from replications.common.report.style import styled

PRINTED = "Printed in the paper"
FROM_PRINT = "Recomputed from numbers printed in the paper"
SCHEMATIC = "Schematic, no data"


@dataclass(frozen=True)
class Table:
    """Saved as `tables/<name>.csv`, without its index.

    A column of `Estimate`s is shown as "value (low to high)" and saved as three columns.
    """

    name: str
    caption: str
    frame: pd.DataFrame
    digits: int | Mapping[str, int] = 3
    """Decimals on the page, for all columns or by column. The CSV is never rounded."""
    source: str | None = None
    """Whose data it shows, where that is not the run's."""
    title: str = ""
    """For the page, where the name would not do."""
    brief: pd.DataFrame | None = None
    """What the page shows in place of a frame that is too large to read. The files have all."""


@dataclass(frozen=True)
class Figure:
    """Saved as `figures/<name>.svg` and `.pdf`."""

    name: str
    caption: str
    draw: Callable[[], Any]
    """A `functools.partial` of a module-level function that returns a matplotlib figure.

    It runs as a cached task, so bind only the results that it shows.
    """
    source: str | None = None
    title: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "draw", partial(styled, self.draw))


@dataclass(frozen=True)
class Unavailable:
    """An exhibit of the paper that this run cannot make, such as a photograph."""

    name: str
    reason: str


@dataclass(frozen=True)
class Download:
    """Any other text file, saved as `files/<name>`."""

    name: str
    caption: str
    text: str


@dataclass(frozen=True)
class Link:
    """To a file that is written beside the page."""

    name: str
    caption: str


Item = str | Table | Figure | Unavailable | Download | Link
"""A string is a paragraph of plain text.

Pages link what any text mentions: Table 3, Figure S1, a DOI, a file beside the page, and another
exhibit or a section by its title in “curly quotes”.
"""


class Section(NamedTuple):
    title: str
    items: Sequence[Item]


class Erratum(NamedTuple):
    where: str
    printed: str
    recomputed: str
    likely_cause: str


class Headline(NamedTuple):
    """A study's row of the index, in a short sentence or two each, built from the results.

    Whatever comes from the run's data says whose they are.
    """

    claimed: str
    came_out: str
    fair_test: str
    beaten_by: str


class Glance(NamedTuple):
    """The index's small picture: two to four methods on the fair test's main measure."""

    measure: str
    """With its unit, such as "RMSE (°C) of rectal temperature"."""
    higher_is_better: bool
    scores: Mapping[str, Estimate]
    """By the reader's name. A study's first is the paper's method, which is highlighted."""
    digits: int = 2


class Summary(NamedTuple):
    """The index's verdicts on a study, each in at most ten plain words and without a number."""

    paper: str
    """First author and year, such as "Larsen et al. 2019"."""
    replication: str
    """Does the published result come out again?"""
    from_print: bool
    """Whether `replication` rests on the paper's printed numbers, and not on the run's data."""
    fair_test: str
    """Does the method survive the fair test? The index adds on whose data."""


class Design(NamedTuple):
    """A study's or task's own part of `methods.md`, in the past tense and true to this run."""

    split: str
    """What was predicted from what, at which step, and how the data were held out."""
    units: str = ""
    """What the intervals are over, where the first fair contest's kind does not say."""
    label: Callable[[str], str] = str
    """From a method's name to the one for a reader."""
    analysis: str = ""
    """Any tests beyond the scores and their intervals."""
    paper: str = ""
    """The study's key in `references.bib`. A method names its own in `references`, a tuple."""


@dataclass(frozen=True, kw_only=True)
class Article:
    """A general task has no paper, and so no headline, claims, exhibits or errata."""

    title: str = ""
    """In place of the study's own, where that would mislead on these data."""
    answer: str = ""
    """What the page opens with: at most three sentences, built from the results."""
    key_figure: str = ""
    """The name of one of its figures, which moves up to stand below the answer."""
    summary: Summary | None = None
    glance: Glance | None = None
    headline: Headline | None = None
    finding: Sequence[str]
    """The answer's detail, in a few plain paragraphs that follow the key figure."""
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    """The study's own, spelt out. The page adds the usual ones that it uses, such as AUC."""
    claims: Sequence[Claim] = ()
    exhibits: Sequence[Item] = ()
    """The paper's tables and figures, in its order."""
    fair_test: Sequence[Item]
    errata: Sequence[Erratum] = ()
    readings: Sequence[str] = ()
    """Choices made where the paper is unclear. The suite adds the departures in the config."""
    data_notes: Sequence[str]
    """What was analysed, and every row or animal that was left out."""
    scores: pd.DataFrame
    predictions: pd.DataFrame
    design: Design = Design("")  # noqa: RUF009
    further: Sequence[Section] = ()
    """Sections that follow the fair test."""

    @property
    def paragraphs(self) -> list[str]:
        """The answer, and then its detail."""
        return list(dict.fromkeys(filter(None, [self.answer, *self.finding])))

    @property
    def sections(self) -> list[Section]:
        every = [
            Section("The paper's tables and figures", self.exhibits),
            Section("The fair test", self.fair_test),
            *self.further,
        ]
        return [section for section in every if section.items]

    @property
    def items(self) -> list[Item]:
        return [item for section in self.sections for item in section.items]

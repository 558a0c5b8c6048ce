"""An instrument's own form of a standard table, and the user's names for its columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from replications.common.reading import headers
from replications.common.reading.columns import Options, Tally
from replications.common.reading.sheets import Row, Sheet

Join = Callable[[Sequence[Any], Options, Tally], pd.DataFrame]


class Export(NamedTuple):
    """A study lists its own in `exports.EXPORTS`."""

    name: str
    table: str
    columns: Mapping[str, str]
    """The instrument's headers, by their keys in `data.columns`."""
    signature: tuple[str, ...]
    """The keys of the columns by which it is known."""
    read: Callable[[Sheet, Row, Options, Tally], Any]
    """The rows of one sheet, or its part for `join`."""
    join: Join | None = None
    """Makes the table of all sheets' parts, where a row may need two files. One for each table."""

    def header_in(self, sheet: Sheet, renamed: Mapping[str, str]) -> Row | None:
        choices = [
            {headers.plain(name) for name in (self.columns[key], renamed.get(key)) if name}
            for key in self.signature
        ]
        for row in sheet.top:
            line = headers.plain("|".join(row.cells))  # which rules out most rows at once
            if len(row.cells) >= len(choices) and any(name in line for name in choices[0]):
                names = headers.names_in(row)
                if all(choice & names for choice in choices):
                    return row
        return None


def own_names(options: Options, header: Row, columns: Mapping[str, str]) -> Options:
    """The user's name for each column if this header has it, and otherwise the instrument's."""
    theirs = {key: name for key, name in options.columns.items() if headers.places(header, name)}
    return replace(options, columns={key: theirs.get(key, name) for key, name in columns.items()})

"""What the parsers of a column's cells share."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from replications.common.tables.coded import as_text, factorized, for_pandas

DateOrder = Literal["day_first", "month_first", "year_first"]

SPREADSHEET_ERRORS = ["#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]
NO_VALUE = ["na", "n/a", "nan", "nat", "null", "none", "-", ".", *SPREADSHEET_ERRORS]


class Dialect(NamedTuple):
    separator: str = ","
    date_order: DateOrder | None = None
    header: str = ""
    """The column's, which may state a unit."""
    continuous: bool = False
    """Whether the file is one logger's unbroken record."""
    beside: pd.Series | None = None
    """The cells of the column's `beside`, if the file has it."""
    whole: bool = False
    """Whether the column holds counts, in which 1,008 can only be over a thousand."""


class Unreadable(Exception):
    def __init__(self, cells: pd.Series, complaint: str) -> None:
        self.cells, self.complaint = cells, complaint


class Ambiguous(Unreadable):
    """Cells that could mean two things: a fault of how the file was saved, and of no sensor."""


def require(cells: pd.Series, fine: pd.Series, complaint: str) -> None:
    """Raises for the filled cells that are not fine."""
    if (bad := cells.notna() & ~fine).any():
        raise Unreadable(cells[bad], complaint)


def without_placeholders(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.lower().isin(NO_VALUE))


def once_each[Parsed: (pd.Series, pd.DataFrame)](
    cells: pd.Series, parse: Callable[[pd.Series], Parsed], shown: pd.Series | None = None
) -> Parsed:
    """Parses each distinct text once. A complaint quotes `shown`, where cells are parts of it."""
    codes, distinct = factorized(cells)
    try:
        values = parse(distinct)
    except Unreadable as bad:
        is_bad = np.zeros(len(distinct), dtype=bool)
        is_bad[bad.cells.index] = True
        quoted = (cells if shown is None else shown)[is_bad[codes]]
        raise type(bad)(as_text(quoted), bad.complaint) from None
    if isinstance(values, pd.DataFrame):
        return values.take(codes).set_axis(cells.index)
    # Not `take`, which would first copy the codes twice.
    if isinstance(values.dtype, np.dtype):
        taken = values.to_numpy()[codes]
    elif isinstance(values.dtype, pd.StringDtype):
        taken = for_pandas(pa.array(values.array).take(codes))
    else:
        taken = values.array.take(codes)
    return pd.Series(taken, cells.index, name=values.name, copy=False)

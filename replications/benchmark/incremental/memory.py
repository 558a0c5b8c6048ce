"""What a predictor declares, so that it can be given its input piece by piece."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from replications.common.data import Data, Tables


class Memory(NamedTuple):
    """How far a result and the input rows that it rests on can lie apart."""

    table: str
    """Of the readings. Its schema's key is the unit and the time. Other tables are kept whole."""
    key: tuple[str, ...]
    """The columns that tell the results apart, the unit's first."""
    step: pd.Timedelta
    """From one result to the next."""
    needs: pd.Timedelta
    """No result rests on a row, of any unit, that lies further before it."""
    revises: pd.Timedelta
    """No row changes a result that lies further before it, as by proving a sensor stuck.

    Those for the gap since its unit's row before do not count.
    """
    dated: str = "time"
    """The column of the results from which those two are measured. It may hold quarters."""
    starts: str = ""
    """A column of another table, if a result rests on all rows since its unit's latest start."""
    visits: bool = False
    """Whether two rows of one unit and time are two visits, and not a reading corrected."""
    waits: bool = False
    """Whether the result for a unit's last step is completed by its next row, however late."""
    used: Callable[[Data], Tables] | None = None
    """The columns that the model reads, under fixed names, where the schemas leave them open.

    The readings then come with their units as categories, which is quicker.
    """

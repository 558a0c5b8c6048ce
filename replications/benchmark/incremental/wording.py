"""What a call with a state says of its rows."""

import numpy as np
import pandas as pd

from replications.benchmark.prediction import MOST_NAMED
from replications.common.report.words import some_of


def _when(time: np.datetime64) -> str:
    return f"{pd.Timestamp(time):%Y-%m-%d %H:%M}"


def results(rows: pd.DataFrame, revised: int, unit: str, end: np.datetime64) -> str:
    if rows.empty:
        return f"There is no new result. Most records end at {_when(end)}."
    told = f"New rows: {len(rows) - revised:,}. Rows that replace earlier ones: {revised:,}."
    if "alarm" not in rows:
        return told
    ringing = rows[unit][rows["alarm"].fillna(False)].unique()
    return f"{told} Alarms among them: {some_of(ringing, MOST_NAMED) or 'none'}."


def repeated(rows: pd.DataFrame) -> str:
    return f"The input is the same as the last, so its results are given again: {len(rows):,} rows."


def remarks(
    late: pd.Series, closed: np.datetime64, corrected: pd.Series, respelt: dict[str, str]
) -> list[str]:
    told = []
    if len(late):
        told.append(
            f"Input rows before {_when(closed)} can no longer be added or changed, and are not "
            f"used: {len(late):,} ({some_of(late.unique())}). If they were not given before, score "
            "the whole record again with a new state."
        )
    if len(corrected):
        told.append(
            f"Input rows that replace earlier readings of the same time: {len(corrected):,} "
            f"({some_of(corrected.unique())})."
        )
    if respelt:
        pairs = some_of(f"{new!r} as {old!r}" for new, old in respelt.items())
        told.append(f"Names that are read as they were spelt before: {pairs}.")
    return told


def misdated(units: pd.Index) -> list[str]:
    told = f"Earlier rows that are dated far ahead of these are dropped: {some_of(units)}."
    return [told] * bool(len(units))


def gone(units: pd.Index) -> list[str]:
    told = f"Silent for so long that they will not be named again: {some_of(units, MOST_NAMED)}."
    return [told] * bool(len(units))

"""HOBOware's exports of Pendant G loggers: one file for each animal, named after it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from replications.common.errors import UserError
from replications.common.reading import headers
from replications.common.reading.columns import Options, Tally, read_columns
from replications.common.reading.exports import Export, own_names
from replications.common.reading.sheets import Row, Sheet
from replications.common.tables import parsing
from replications.common.tables.schema import duplicate_problems, refuse
from replications.pig_activity.data import AXES, SCHEMAS

_LOGGED = replace(SCHEMAS[0], columns=SCHEMAS[0].columns[1:], key=())
_NAMES = {"date": "Date", "time": "Date Time"} | {axis: f"{axis.upper()} Accel" for axis in AXES}
# A word beside the clock, which HOBOware writes in the language of Windows.
_HALF_OF_DAY = re.compile(r"\d:\d\d\s*([^\W\d_].*)|(?:^|\s)([^\W\d_]+\.?)\s*\d\d?[:时時]\d\d")
_READABLE = ("am", "pm", "z", "utc", "gmt")


def read_hoboware(sheet: Sheet, header: Row, options: Options, tally: Tally) -> pd.DataFrame:
    own = own_names(options, header, _NAMES)
    if absent := [_NAMES[axis] for axis in AXES if not headers.places(header, own.columns[axis])]:
        raise UserError(
            f"{sheet.label} has no {' and no '.join(absent)}. Activity is the length of the "
            "vector of all three axes, so log and export all three. If one has another name, "
            "give it as in data.columns.y=NAME."
        )
    _require_readable_clock(sheet, header, own.columns["time"])
    rows = read_columns(sheet, header, _LOGGED, own, tally, logger=True)
    is_event = np.logical_and.reduce([rows[axis].array.isna() for axis in AXES])
    tally.count("rows without a reading, such as the logger's own events, skipped", is_event.sum())
    rows = rows[~is_event] if is_event.any() else rows
    refuse(duplicate_problems(rows, ["time"], sheet.label))
    rows.insert(0, "animal", parsing.name(sheet.name))
    return rows


def _require_readable_clock(sheet: Sheet, header: Row, name: str) -> None:
    places = headers.places(header, name) or headers.places(header, "Time")
    rows = (r for r in sheet.top if r.number > header.number and r.separator == header.separator)
    for row in rows:
        cell = row.cells[places[0]] if places and places[0] < len(row.cells) else ""
        word = (found[1] or found[2]) if (found := _HALF_OF_DAY.search(cell)) else ""
        if word and re.sub(r"[\W\d]", "", word).lower() not in _READABLE:
            raise UserError(
                f"{sheet.label}, row {row.number}: {cell!r} seems to give AM or PM in another "
                f"language ({word}). In HOBOware's export settings, choose 24-hour time, and "
                "export again."
            )


EXPORTS = (Export("HOBOware", "acceleration", _NAMES, ("x",), read_hoboware),)

"""IceTag's exports: for each minute, how long one cow stood and lay."""

import pandas as pd

from replications.calving.exports.bouts import Record
from replications.common.errors import UserError
from replications.common.reading import headers
from replications.common.reading.columns import Options, Tally, read_columns
from replications.common.reading.exports import own_names
from replications.common.reading.sheets import Row, Sheet
from replications.common.tables import parsing
from replications.common.tables.cells import once_each, without_placeholders
from replications.common.tables.schema import Column, Schema

COLUMNS = {"date": "Date", "time": "Time", "standing": "Standing", "lying": "Lying"}
_LONGEST_ROW_SECONDS = 60


def duration(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """
    >>> duration(pd.Series(["0:40.0", "1:00,0", "00:01:00", "NA"]), parsing.Dialect()).tolist()
    [40.0, 60.0, 60.0, nan]
    """

    def parse(texts: pd.Series) -> pd.Series:
        texts = without_placeholders(texts)
        parts = texts.str.replace(",", ".").str.extract(r"^(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)$")
        parsing.require(texts, parts[2].notna(), "is not a duration, such as 0:40.0")
        hours, minutes, seconds = (parts[group].astype(float) for group in range(3))
        return 3600 * hours.fillna(0) + 60 * minutes + seconds

    return once_each(cells, parse)


_MINUTES = Schema(
    "minutes",
    (
        Column("time", parsing.moment),
        Column("standing", duration, blanks=True),
        Column("lying", duration, blanks=True),
        Column("lying_bouts", low=0, high=1000, required=False, blanks=True),
    ),
    key=("time",),
)


def read_icetag(sheet: Sheet, header: Row, options: Options, tally: Tally) -> list[Record]:
    """A minute has the posture that filled most of it, which removes the sensor's flickers."""
    own = own_names(options, header, COLUMNS)
    read = read_columns(sheet, header, _MINUTES, own, tally, logger=True)
    seconds = read["standing"] + read["lying"]
    rows = read.assign(seconds=seconds)[seconds > 0].sort_values("time")
    tally.count("minutes without a posture", len(read) - len(rows))
    if rows["seconds"].max() > _LONGEST_ROW_SECONDS + 1:
        raise UserError(
            f"{sheet.label}: posture changes need rows of Standing and Lying that cover a minute "
            "or less each. Export the record by the minute."
        )
    if rows.empty:
        tally.count("files without any posture left out", 1)
        return []
    origin = rows["time"].iloc[0]
    start = (rows["time"] - origin).dt.total_seconds()
    end = (start + rows["seconds"]).clip(upper=start.shift(-1))
    spans = pd.DataFrame({"start": start, "end": end, "lying": rows["lying"] > rows["standing"]})
    if "lying_bouts" in rows:
        tally.count("lying bouts in the sensor's own count", rows["lying_bouts"].sum())
    return [Record(_cow(sheet, header), sheet.label, origin, spans)]


def _cow(sheet: Sheet, header: Row) -> str:
    stated = pd.Series([headers.stated_above(sheet, header, "Animal ID")], dtype="str")
    return parsing.name(without_placeholders(stated).fillna(sheet.name)[0])

"""BORIS's exports of scored behaviour, aggregated or tabular, as versions 7 to 10 write them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from replications.calving.exports.observations import Observation
from replications.common.errors import UserError
from replications.common.reading import clocks, headers, identifiers
from replications.common.reading.columns import Options, Tally, read_columns
from replications.common.reading.exports import own_names
from replications.common.reading.sheets import Row, Sheet
from replications.common.tables import parsing
from replications.common.tables.cells import once_each, without_placeholders
from replications.common.tables.schema import Column, Schema, cell_problem

_SHARED = {
    "observation_id": "Observation id",
    "observation_date": "Observation date",
    "cow": "Subject",
    "behavior": "Behavior",
}
AGGREGATED = _SHARED | {"start": "Start", "stop": "Stop"}
TABULAR = _SHARED | {"time": "Time", "status": "Behavior type"}
OLD_TABULAR = TABULAR | {"status": "Status"}

# What only some versions write, by its names from the newest to the oldest.
_DETAILS = {
    "time_offset": ("Time offset",),
    "media_duration": ("Media duration", "Total length"),
    "coding_duration": ("Coding duration", "Observation duration", "Total duration"),
    "observation_type": ("Observation type",),
    "media_file": ("Media file name", "Media file path", "Media file"),
}
_NO_SUBJECT = "No focal subject"
_LATEST_SECONDS = 2**31  # BORIS's own limit


def _seconds(name: str, required: bool = True) -> Column:
    limit = _LATEST_SECONDS
    return Column(name, low=-limit, high=limit, unit="s", required=required, blanks=True)


def _words(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    return parsing.text(without_placeholders(cells), dialect)


def _behaviors(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """Under one spelling each, or a START would not find its STOP."""

    def parse(names: pd.Series) -> pd.Series:
        names = names.str.normalize("NFKC")
        return names.groupby(names.map(headers.plain, na_action="ignore")).transform("first")

    return once_each(_words(cells, dialect), parse)


def _dates(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """Apart from `parsing.moment`, whose checks would take a repeated date for a clock change."""
    return parsing.moment(cells, dialect)


def _players_lengths(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """Bars part the players, and semicolons the videos that one shows in turn.

    >>> _players_lengths(pd.Series(["60.0;30.0|80.0", "60.0;NA"]), parsing.Dialect()).tolist()
    [(90.0, 80.0), nan]
    """

    def parse(texts: pd.Series) -> pd.Series:
        players = texts.str.split("|").explode().astype("str")
        videos = players.reset_index(drop=True).str.split(";").explode().astype("str").str.strip()
        try:
            lengths = parsing.number(videos.mask(videos == "").reset_index(drop=True), dialect)
        except parsing.Unreadable as bad:
            rows = players.index[videos.index[bad.cells.index]].unique()
            raise parsing.Unreadable(texts[rows], bad.complaint) from None
        sums = lengths.mask(lengths <= 0).groupby(videos.index).sum(skipna=False)
        by_cell = sums.groupby(players.index)
        return by_cell.agg(tuple).where(by_cell.first(skipna=False).notna())

    return once_each(cells, parse)


_COLUMNS = (
    Column("cow", _words, blanks=True),
    Column("behavior", _behaviors, blanks=True),
    _seconds("time_offset", required=False),
    _seconds("coding_duration", required=False),
    Column("media_duration", _players_lengths, required=False, blanks=True),
    Column("observation_type", _words, required=False, blanks=True),
    Column("media_file", _words, required=False, blanks=True),
)
_NAME_AND_DATE = (Column("observation_id", parsing.text), Column("observation_date", _dates))
_MARK = (_seconds("time"), Column("status", parsing.one_of("start", "stop", "point")))


def read_aggregated(sheet: Sheet, header: Row, options: Options, tally: Tally) -> list[Observation]:
    own = (*_NAME_AND_DATE, _seconds("start"), _seconds("stop"))
    events = _rows(sheet, header, AGGREGATED, own, options, tally)
    _require_times(events["start"].fillna(events["stop"]), sheet, "Start (s)")
    return _observations(events, sheet, header, options)


def read_tabular(sheet: Sheet, header: Row, options: Options, tally: Tally) -> list[Observation]:
    """Until February 2023, an observation's details stood above the header."""
    names = TABULAR if headers.places(header, TABULAR["status"]) else OLD_TABULAR
    date = own_names(options, header, names).columns["observation_date"]
    in_columns = bool(headers.places(header, date))
    modifiers = {
        f"modifier_{place}": cell
        for place, cell in enumerate(header.cells)
        if headers.plain(cell).rstrip("0123456789") == "modifier"
    }
    own = (
        *_NAME_AND_DATE * in_columns,
        *_MARK,
        *(Column(key, _words, blanks=True) for key in modifiers),
    )
    marks = _rows(sheet, header, names | modifiers, own, options, tally)
    _require_times(marks["time"], sheet, "Time")
    if not in_columns:
        marks = marks.assign(**_stated_above(sheet, header, options))
    events = _paired(marks, ["observation_id", "cow", "behavior", *modifiers], sheet)
    return _observations(events, sheet, header, options)


def _rows(
    sheet: Sheet,
    header: Row,
    names: Mapping[str, str],
    columns: tuple[Column, ...],
    options: Options,
    tally: Tally,
) -> pd.DataFrame:
    details = {
        key: next((name for name in choices if headers.places(header, name)), key)
        for key, choices in _DETAILS.items()
    }
    options = own_names(options, header, {**names, **details})
    # A file's observations may be months apart, so it is not read as one logger's record.
    rows = read_columns(sheet, header, Schema("events", (*_COLUMNS, *columns)), options, tally)
    _require_one_spelling(rows, sheet)
    tally.count("events without a behaviour left out", rows["behavior"].isna().sum())
    return rows[rows["behavior"].notna()].assign(cow=rows["cow"].mask(rows["cow"] == _NO_SUBJECT))


def _require_one_spelling(rows: pd.DataFrame, sheet: Sheet) -> None:
    """A cow's events under two names would leave gaps in both, which read as standing."""
    first: dict[tuple[str, str], str] = {}
    named = rows.reindex(columns=["observation_id", "cow"], fill_value="").dropna()
    for row, observation, cow in named.drop_duplicates().itertuples():
        other = first.setdefault((observation, identifiers.stem(cow.rstrip("."))), cow)
        if other.lstrip("0") != cow.lstrip("0"):  # 007 and 7 may well be two
            raise UserError(
                f"{sheet.label}, row {row}: the subjects {cow!r} and {other!r} of one observation "
                "look like one name. Spell them alike if they are one cow, or else rename one."
            )


def _require_times(times: pd.Series, sheet: Sheet, column: str) -> None:
    if times.isna().any():
        why = "holds no time; pictures get theirs in BORIS from a time lapse or their EXIF dates"
        raise UserError(cell_problem(sheet.label, column, times[times.isna()], why))


def _stated_above(sheet: Sheet, header: Row, options: Options) -> dict[str, object]:
    def stated(label: str, column: Column) -> object:
        text = pd.Series([headers.stated_above(sheet, header, label)], dtype="str")
        try:
            dialect = parsing.Dialect(date_order=options.date_order)
            return column.parse(text, dialect)[0] if text.notna()[0] else np.nan
        except parsing.Unreadable as bad:
            raise UserError(f"{sheet.label}: the {label} {text[0]!r} {bad.complaint}.") from bad

    if pd.isna(when := stated("Observation date", _NAME_AND_DATE[1])):
        raise UserError(f"{sheet.label} has no Observation date, so its times cannot be placed.")
    labels = {row.cells[0] for row in sheet.top if row.cells and row.number < header.number}
    return {
        "observation_id": headers.stated_above(sheet, header, "Observation id") or sheet.name,
        "observation_date": when,
        "time_offset": stated("Time offset", _seconds("time_offset")),
        "observation_type": "live" if "liveobservation" in map(headers.plain, labels) else "",
    }


def _paired(marks: pd.DataFrame, keys: list[str], sheet: Sheet) -> pd.DataFrame:
    """An export of part of an observation may begin with a STOP, or end with a START."""
    points = marks[marks["status"] == "point"]
    states = marks.drop(points.index).drop_duplicates([*keys, "time", "status"])
    states = states.sort_values(["time", "status"], ascending=[True, False])
    pairs = states.groupby(keys, dropna=False)
    if (again := states["status"] == pairs["status"].shift(-1)).any():
        cells = states["behavior"][again]
        raise UserError(cell_problem(sheet.label, "Behavior", cells, "lacks its START or STOP"))
    starts = states["status"] == "start"
    return pd.concat(
        [
            points.assign(start=points["time"], stop=points["time"]),
            states.assign(start=states["time"], stop=pairs["time"].shift(-1))[starts],
            states.assign(start=np.nan, stop=states["time"])[~starts & (pairs.cumcount() == 0)],
        ]
    )


def _observations(
    events: pd.DataFrame, sheet: Sheet, header: Row, options: Options
) -> list[Observation]:
    events = events.reindex(columns=events.columns.union(list(_DETAILS)))
    groups = events.groupby(["observation_id", "observation_date"])
    stated = groups[list(_DETAILS)].first().to_dict("index")
    found = []
    for (name, date), own in groups:
        details, source = stated[name, date], f"{sheet.label}, observation {name}"
        kind, players = str(details["observation_type"]).lower(), details["media_duration"]
        live = kind.startswith("live") or details["media_file"] == "LIVE"
        observation = Observation(
            name,
            source,
            _in_zone(date, options, source),
            own[["cow", "behavior", "start", "stop", "media_file"]],
            offset=details["time_offset"],
            players=players if isinstance(players, tuple) and not live else (),
            coded=details["coding_duration"],
            live=live,
            length_follows_events=bool(headers.places(header, "Total length")),
        )
        found.append(observation)
    return found


def _in_zone(date: pd.Timestamp, options: Options, source: str) -> pd.Timestamp:
    if date.tzinfo or not options.zone:
        return date
    try:
        return clocks.in_zone(pd.Series([date]), options.zone)[0]
    except parsing.Unreadable as bad:
        raise UserError(f"{source}: the Observation date {date} {bad.complaint}.") from bad

"""Finds a table's header and columns among the names that people and loggers give them."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from replications.common.errors import UserError
from replications.common.reading.sheets import Row, Sheet
from replications.common.report.words import listed
from replications.common.tables import parsing, periods
from replications.common.tables.schema import Column, Schema

_REMARK = re.compile(r"\s*[(（\[,，°º].*|[\s_](?:deg_?)?[cf]$", re.IGNORECASE | re.DOTALL)
_FAHRENHEIT = re.compile(
    r"(?:[°º*]|deg(?:rees?)?)[\s_.]*f(?![a-z])|fahrenheit|[(\[,\s_]f\s*(?:[)\](]|$)", re.IGNORECASE
)
_ZONE = re.compile(r"(?<![a-z])(?:gmt|utc)\s*(?:[-+−]\s*\d\d?(?::?\d\d)?)?", re.IGNORECASE)
# Words that add nothing to the header of an identifier, and to that of a measurement.
_OF_A_NAME = {"id", "no", "nr", "number", "name"}
_OF_A_VALUE = {"rate", "ratio", "average", "avg", "mean", "number", "no", "of"}
_ROW_NUMBERS = re.compile(r"|Unnamed: \d+|\.\.\.\d+|__index_level_\d+__")
_WIDE_FROM = 3  # columns


@lru_cache(2**12)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name).casefold())


@lru_cache(2**12)
def spellings(header: str) -> frozenset[str]:
    """A header stands for its whole text, and for the part before a unit or a remark.

    >>> sorted(spellings("Air temp, °F"))
    ['airtemp', 'airtempf']
    """
    return frozenset({plain(header), plain(_REMARK.sub("", header))})


def states_fahrenheit(header: str) -> bool:
    """
    >>> [states_fahrenheit(name) for name in ["Temp, °F (S/N: 1)", "temp_F", "Temp of floor"]]
    [True, True, False]
    """
    return bool(_FAHRENHEIT.search(header))


def stated_zone(header: str) -> str | None:
    """
    >>> stated_zone("Date Time, GMT-06:00")
    'GMT-06:00'
    """
    return found[0].strip() if (found := _ZONE.search(header)) else None


def names_in(row: Row) -> set[str]:
    return {name for cell in row.cells for name in spellings(cell)}


def find_header(sheet: Sheet, names: Iterable[str]) -> Row:
    """The row and separator that give the most of these names."""
    expected = set(map(plain, names))

    def merit(row: Row) -> tuple[int, int, int]:
        # Cut at a wrong separator, a line is one cell, whose first name could still match.
        whole = expected & set(map(plain, row.cells))
        return len(expected & names_in(row)), len(whole), len(row.cells)

    best = Row(1, ",", [])
    for row in sheet.top:
        best = max(best, row, key=merit)
        if merit(best)[0] == len(expected):
            break
    return best


def find_open_header(sheet: Sheet, names: Iterable[str]) -> Row:
    """For a table of any columns: by these names, and else the row of words that heads a table."""
    expected = set(map(plain, names))
    widths = Counter((row.separator, len(row.cells)) for row in sheet.top)

    def merit(row: Row) -> tuple[bool, int, int]:
        words = sum(bool(re.search(r"[^\W\d_]", cell)) for cell in row.cells)
        # R leaves the header of its row names out.
        alike = sum(widths[row.separator, len(row.cells) + more] for more in (0, 1))
        return min(words, alike) > 1, len(expected & names_in(row)), words

    return max(sheet.top, key=merit, default=Row(1, ",", []))


def other_columns(header: Row, taken: Collection[int], file: str) -> dict[str, int]:
    """Their places by header, without the row numbers that R and pandas write."""
    found: dict[str, int] = {}
    for place, cell in enumerate(header.cells):
        if place not in taken and not _ROW_NUMBERS.fullmatch(cell):
            if cell in found:
                raise UserError(f"{file}, row {header.number}: the column {cell} is there twice.")
            found[cell] = place
    return found


def stated_above(sheet: Sheet, header: Row, label: str) -> str | None:
    """The value that follows a label in the lines above the header."""
    for number, separator, cells in sheet.top:
        above = number < header.number and separator == header.separator
        if above and cells and plain(label) in spellings(cells[0]):
            value = next(filter(None, cells[1:]), "n/a")
            return None if value.lower() == "n/a" else value
    return None


def places(header: Row, name: str) -> list[int]:
    """Where a name stands as a whole header, or else before a remark."""
    for matches in (
        lambda cell: plain(cell) == plain(name) != "" or cell == name,
        lambda cell: plain(name) in spellings(cell) - {""},
    ):
        if found := [position for position, cell in enumerate(header.cells) if matches(cell)]:
            return found
    return []


def _words(header: str) -> list[str]:
    """
    >>> _words("AirTemperature (°C)")
    ['air', 'temp']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _REMARK.sub("", header)).casefold()
    return re.findall(r"[^\W_]+", spaced.replace("temperature", "temp"))


def _reworded(header: Row, column: Column) -> list[int]:
    """Where the column stands as `Cow ID`, `Air temperature` or `Feed conversion ratio`."""
    idle = _OF_A_NAME if column.parse is parsing.text else _OF_A_VALUE
    ours = set(_words(column.name))
    return [p for p, cell in enumerate(header.cells) if set(_words(cell)) - idle == ours]


def positions(
    header: Row, schema: Schema, renamed: Mapping[str, str], file: str
) -> tuple[dict[str, int], list[str]]:
    """Where each column is, and the problems. A file may use the user's name or ours."""
    found: dict[str, int] = {}
    problems, absent = [], []
    for column in schema.columns:
        theirs = renamed.get(column.name, column.name)
        there = places(header, theirs) or places(header, column.name)
        if len(there) > 1:
            problems.append(f"{file}, row {header.number}: the column {theirs} is there twice.")
        elif there and there[0] in found.values():
            problems.append(f"{file}: data.columns gives {header.cells[there[0]]} two meanings.")
        elif there:
            found[column.name] = there[0]
        else:
            absent.append(column)
    for column in absent:
        there = [place for place in _reworded(header, column) if place not in found.values()]
        if len(there) == 1 and column.name not in renamed:
            found[column.name] = there[0]
        elif column.parse is periods.any_time and len(dated := places(header, "date")) == 1:
            found[column.name] = dated[0]
    free = _unused(header, found.values())
    if needed := [c.name for c in absent if c.required and c.name not in found]:
        problems += [
            f"{file}: {missing(name, renamed.get(name, name), free, schema.names)}"
            for name in needed
        ]
        if _looks_wide(schema, found, free):
            problems.append(
                f"{file} seems to be in wide layout, with columns such as {free[0][:40]} and "
                f"{free[1][:40]}. If so, reshape it to one row for each {listed(schema.key)}."
            )
    if problems:
        held = ", ".join(name[:40] for name in header.cells[:30]) or "nothing"
        problems.append(f"Row {header.number} of {file} holds: {held}.")
    return found, problems


def remarks(header: Row, schema: Schema, renamed: Mapping[str, str]) -> list[str]:
    """Which headers were taken for ours, and which of the others may be an optional column."""
    found = positions(header, schema, renamed, "")[0]
    said = [
        f"The column {header.cells[place]} is read as {ours}."
        for ours, place in found.items()
        if ours not in renamed and place not in places(header, ours)
    ]
    known = [place for name in schema.names for place in places(header, renamed.get(name, name))]
    free = _unused(header, [*found.values(), *known])
    if schema.others:
        return said
    if free and (absent := [column.name for column in schema.columns if column.name not in found]):
        near = {name: _likeliest(name, free, schema.names) for name in absent}
        keys = [_key_for(ours, theirs) for ours, theirs in near.items() if theirs]
        said.append(
            f"Not found: {', '.join(absent)}. Columns not read: {', '.join(free[:10])}. If one of "
            f"these is meant, add {' or '.join(keys) or _key_for(absent[0], None)}"
        )
    return said


def _unused(header: Row, taken: Collection[int]) -> list[str]:
    return [cell for place, cell in enumerate(header.cells) if cell and place not in taken]


def _looks_wide(schema: Schema, found: Collection[str], free: Collection[str]) -> bool:
    """One part of the key is missing, and the headers may be its values."""
    if len(schema.key) < 2 or len(set(schema.key) - set(found)) != 1 or len(free) < _WIDE_FROM:
        return False
    numbered = sum(bool(re.search(r"\d", _REMARK.sub("", cell))) for cell in free)
    return numbered >= _WIDE_FROM or set(found) <= set(schema.key)


def _likeliest(name: str, headers: Iterable[str], known: Collection[str]) -> str | None:
    """A header that has the name's own words, its initials or nearly its letters.

    >>> known = ["hair_temp", "air_temp", "feed_conversion"]
    >>> [_likeliest(name, ["air_temp", "room temp", "FCR"], known) for name in known[::2]]
    [None, 'FCR']
    """
    others = [_words(other) for other in known if other != name]
    words = _words(name)
    own = [word for word in words if not any(word in other for other in others)] or words
    initials = "".join(word[0] for word in words)

    def likeness(header: str) -> float:
        theirs = _words(header)
        if len(words) > 1 and re.fullmatch(f"a?{initials}r?", "".join(theirs)):
            return 1
        near = [difflib.get_close_matches(word, theirs, n=1, cutoff=0.75) for word in own]
        if theirs in others or not any(near):
            return 0
        return difflib.SequenceMatcher(None, "".join(words), "".join(theirs)).ratio()

    best = max(headers, key=likeness, default=None)
    return best if best and likeness(best) else None


def _key_for(ours: str, theirs: str | None) -> str:
    """As it would be typed in a shell."""
    theirs = theirs or "NAME"
    return f"data.columns.{ours}=" + (theirs if theirs.isidentifier() else f'"{theirs}"')


def missing(ours: str, theirs: str, headers: Collection[str], known: Collection[str] = ()) -> str:
    near = _likeliest(theirs, headers, known)
    return f"the column {theirs} is missing. If it has another name, add {_key_for(ours, near)}"

"""From spans of lying and standing to hourly counts of posture changes."""

from collections.abc import Sequence
from datetime import timezone
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.calving.exports.keys import PostureKeys
from replications.common.errors import UserError
from replications.common.reading import clocks
from replications.common.reading.columns import Options, Tally

_HOUR = 3600
_SLACK = 2  # seconds that rounding may leave between spans
_SEAM_SECONDS = 60  # that two records may miss or share, as when a camera starts its next file


class Record(NamedTuple):
    """One cow in one download or observation."""

    cow: str
    source: str
    origin: pd.Timestamp
    spans: pd.DataFrame
    """What was watched: `start` and `end` in seconds from `origin`, and `lying`."""


def hourly_table(records: Sequence[Record], options: Options, tally: Tally) -> pd.DataFrame:
    """The standard table. A cow's records are joined first, since an hour may span two."""
    sources = {record.origin: record.source for record in records}
    origins = [(source, pd.Series([origin], name="time")) for origin, source in sources.items()]
    clock = clocks.one_clock(origins, options.zone)
    by_cow: dict[str, list[Record]] = {}
    for record in records:
        by_cow.setdefault(record.cow, []).append(record)
    parts, shortest = [], PostureKeys(**options.export_keys).shortest_bout_seconds
    for cow, own in by_cow.items():
        origin = min(record.origin for record in own)
        spans = _joined(own, origin, tally)
        hours = hourly_changes(cow, origin, spans, shortest, tally)
        parts.append(hours.assign(time=hours["time"].dt.tz_convert(clock)) if clock else hours)
    table = pd.concat(parts, ignore_index=True)
    tally.count("posture changes kept, two to a bout", table["posture_changes"].sum())
    return table


def _joined(records: Sequence[Record], origin: pd.Timestamp, tally: Tally) -> pd.DataFrame:
    every = pd.concat([record.spans for record in records], ignore_index=True)
    number = np.repeat(range(len(records)), [len(record.spans) for record in records])
    later = np.array([(record.origin - origin).total_seconds() for record in records])[number]
    times = every[["start", "end"]].add(later, axis=0).round(3)
    every = times.assign(lying=every["lying"], record=number).sort_values(["start", "end"])
    spans = every.drop_duplicates(["start", "lying"], keep="last").reset_index(drop=True)
    tally.count("spans that two files share, used once", len(every) - len(spans))
    following = spans["start"].shift(-1)
    gap = following - spans["end"]
    if len(clash := spans.index[gap <= -_SEAM_SECONDS]):
        first, second = (records[n] for n in spans["record"][clash[0] : clash[0] + 2])
        when = origin + pd.Timedelta(seconds=round(following[clash[0]]))
        raise UserError(
            f"{first.source} and {second.source}: two records of {first.cow} overlap in time, "
            f"from {when:%Y-%m-%d %H:%M}, and differ. Remove one, or correct its date. In BORIS, "
            "each Observation date is to be the time at which its video starts."
        )
    is_seam = (spans["record"] != spans["record"].shift(-1)) & (gap < _SEAM_SECONDS)
    return spans.assign(end=following.where(is_seam | (gap < 0), spans["end"]))


def hourly_changes(
    cow: str,
    origin: pd.Timestamp,
    spans: pd.DataFrame,
    shortest_seconds: float,
    tally: Tally,
) -> pd.DataFrame:
    """Rows of the standard table, for the clock hours that were watched from end to end.

    `spans` has `start` and `end` in seconds from `origin`, and `lying`. They are in order, and do
    not overlap. A posture counts once it has lasted `shortest_seconds`, and its change is dated
    then, so that no count depends on a later hour.

    >>> spans = pd.DataFrame(
    ...     {"start": [0, 600, 610, 900], "end": [600, 610, 900, 3600], "lying": [0, 1, 0, 1]}
    ... )
    >>> hourly_changes("a", pd.Timestamp("2024-01-01"), spans, 30, Tally())["posture_changes"][0]
    np.float64(1.0)
    """
    if origin.tzinfo:
        origin = origin.tz_convert(timezone(origin.utcoffset()))
    first_hour = origin.floor("h")
    start, end = (spans[["start", "end"]].to_numpy(float) + (origin - first_hour).total_seconds()).T
    lying = spans["lying"].to_numpy(dtype=bool)
    after_gap = np.r_[True, start[1:] - end[:-1] > _SLACK]
    firsts = np.flatnonzero(after_gap | np.r_[True, lying[1:] != lying[:-1]])
    lasts = np.r_[firsts[1:], len(start)] - 1
    kept = firsts[end[lasts] - start[firsts] >= shortest_seconds]
    stretch = after_gap.cumsum()[kept]
    changes = kept[1:][(np.diff(stretch) == 0) & (lying[kept][1:] != lying[kept][:-1])]
    tally.count(f"bouts under {shortest_seconds:g} s ignored", len(firsts) - len(kept))

    hours = np.arange(start[0] // _HOUR, end[-1] // _HOUR + 2)
    counts = np.histogram(start[changes] + shortest_seconds, hours * _HOUR)[0]
    begins, ends = start[after_gap], end[np.r_[after_gap[1:], True]]
    watched_by = np.cumsum(np.column_stack([np.zeros(len(ends)), ends - begins]))
    watched = np.diff(np.interp(hours * _HOUR, np.column_stack([begins, ends]).ravel(), watched_by))
    whole = watched >= _HOUR - _SLACK
    tally.count("hours left out as not watched throughout", ((watched > _SLACK) & ~whole).sum())
    return pd.DataFrame(
        {
            "cow": pd.array([cow] * whole.sum(), dtype="str"),
            "time": (first_hour + pd.to_timedelta(hours[:-1][whole], unit="h")).as_unit("us"),
            "posture_changes": counts[whole].astype(float),
        }
    )

"""Puts the events of a BORIS observation on the clock.

BORIS adds the observation's time offset to each event, and some of its modes count from midnight
or from 1970. No export names its mode, so the numbers must tell, or else the user.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.calving.exports.keys import PostureKeys
from replications.common.errors import UserError
from replications.common.reading import clocks
from replications.common.reading.columns import Options, Tally

_HOUR, _DAY = 3600, 86_400
QUIET_EDGE_SECONDS = 2 * _HOUR
"""The longest wait for a first event, or after the last, that is taken for a standing cow."""
_UNIX_ABOVE = 10**9  # September 2001
_SLACK = 2  # seconds that rounding may add to a video
_QUARTER_HOUR = 900  # the step of UTC offsets


@dataclass(frozen=True)
class Observation:
    """As exported. What the export does not state is NaN or empty."""

    name: str
    source: str
    date: pd.Timestamp
    events: pd.DataFrame
    """`cow`, `behavior`, `media_file`, and `start` and `stop`, of which a state may lack one."""
    offset: float
    players: tuple[float, ...]
    """How long each plays. The first one's time is the events'."""
    coded: float
    """From the first event to the last, exported or not; or else the video's length."""
    live: bool
    length_follows_events: bool
    """Until 2023, a video's stated length was stretched to the last event."""

    @cached_property
    def times(self) -> np.ndarray:
        times = np.unique([self.events["start"], self.events["stop"]])
        return times[~np.isnan(times)]

    @property
    def length(self) -> float:
        return self.players[0] if self.players else np.nan


class Timeline(NamedTuple):
    """Events in seconds from `origin`, and the seconds between which they could have been coded."""

    origin: pd.Timestamp
    events: pd.DataFrame
    begin: float
    end: float


def timelines(observation: Observation, options: Options, tally: Tally) -> list[Timeline]:
    times, offset = observation.times, float(np.nan_to_num(observation.offset))
    if times[0] - offset > _UNIX_ABOVE:
        tally.count("observations in Unix time", 1)
        return _from_1970(observation, offset, options)
    if times[0] < offset - _SLACK and not observation.live:
        raise UserError(
            f"{observation.source}: its first event, at {times[0]:g} s, comes before its Time "
            f"offset of {offset:g} s, which may have been set after the coding. Put the offset "
            "that the events include in the export, or 0."
        )
    if offset > _UNIX_ABOVE:
        origin = _dated_offset(observation, offset, options)
    elif _is_time_of_day(observation, offset, options):
        tally.count("observations read as times of day", 1)
        return [_from_midnight(observation, offset)]
    else:
        origin = observation.date
    tally.count("observations with their time offset taken off", offset != 0)
    begin, end = _bounds(observation, offset)
    return [Timeline(origin, _moved(observation.events, -offset), begin - offset, end - offset)]


def _moved(events: pd.DataFrame, seconds: float) -> pd.DataFrame:
    return events.assign(start=events["start"] + seconds, stop=events["stop"] + seconds)


def _bounds(observation: Observation, begin: float) -> tuple[float, float]:
    """Of the video that starts at `begin`, as far as the export holds its events."""
    first, last = observation.times[[0, -1]]
    length = observation.length
    is_stretched = observation.length_follows_events and abs(last - length) < 0.001
    end = last if is_stretched else np.fmax(begin + length, last)
    if abs(observation.coded - length) < _SLACK:
        # BORIS cuts an export of the whole video to its length, and forgets the offset.
        was_cut = first >= 0 and last <= length + _SLACK
        return (max(begin, 0), min(end, max(length, last))) if was_cut else (begin, end)
    if observation.coded - (last - first) > _HOUR:  # the export of an interval
        return first, last
    return min(begin, first), end


def _is_time_of_day(observation: Observation, offset: float, options: Options) -> bool:
    """Whether the events count from midnight, and not from the Observation date."""
    if stated := PostureKeys(**options.export_keys).event_times:
        return stated == "time_of_day"
    times = observation.times
    since_midnight = _since_midnight(observation.date)
    if not since_midnight:
        if 0 < offset < _DAY:
            raise _doubt(observation, f"its date is a midnight, and its offset is {offset:g} s")
        return observation.live and times[0] - offset > QUIET_EDGE_SECONDS
    if observation.live:
        elapsed = times[0] - offset <= QUIET_EDGE_SECONDS
        wait = _first_of_day(times - offset) - since_midnight
        of_day = -_QUARTER_HOUR <= wait <= QUIET_EDGE_SECONDS
        if elapsed == of_day:
            raise _doubt(observation, f"it is live, and its first event is at {times[0]:g} s")
        return bool(of_day)
    if observation.players:
        beyond = times[-1] - offset - np.nanmax(observation.players)
        if beyond > _SLACK:
            raise _doubt(observation, f"its events go on {beyond:.0f} s after the video's end")
        may_hide_offset = observation.length_follows_events and np.isnan(observation.offset)
        if may_hide_offset and abs(beyond) < 0.001 and times[0] > QUIET_EDGE_SECONDS:
            raise _doubt(observation, "its events seem to include an offset that is not stated")
    return False


def _doubt(observation: Observation, why: str) -> UserError:
    return UserError(
        f"{observation.source}: its times cannot be placed, because {why}. If they are seconds "
        "since midnight, add data.event_times=time_of_day. If they count from the Observation "
        "date, once a stated Time offset is taken off, add data.event_times=elapsed."
    )


def _since_midnight(date: pd.Timestamp) -> float:
    clock = date.tz_localize(None)
    return (clock - clock.normalize()).total_seconds()


def _first_of_day(times: np.ndarray) -> float:
    """Times of day start again at midnight, so the first is the one after the longest pause."""
    if times[-1] > _DAY:  # unless the user has moved them on
        return times[0]
    return times[np.diff(times, prepend=times[-1] - _DAY).argmax()]


def _from_midnight(observation: Observation, offset: float) -> Timeline:
    started = _since_midnight(observation.date)
    midnight = observation.date - pd.Timedelta(seconds=started)
    if not observation.live:
        # Older versions do not export the offset, which then was the video's time of day.
        begin = offset or started or observation.times[0]
        return Timeline(midnight, observation.events, *_bounds(observation, begin))
    events, times = _moved(observation.events, -offset), observation.times - offset
    edges = events[["start", "stop"]]
    events = events.assign(**edges.mask(edges < _first_of_day(times), edges + _DAY))
    if (events["stop"] < events["start"]).any():
        raise UserError(
            f"{observation.source}: a state runs over midnight, where times of day start again, "
            "so BORIS has paired the wrong starts and stops. In BORIS, add 24 hours to the events "
            "after midnight, and export again."
        )
    return _between_events(midnight, events)


def _between_events(origin: pd.Timestamp, events: pd.DataFrame) -> Timeline:
    times = events[["start", "stop"]].to_numpy()
    return Timeline(origin, events, np.nanmin(times), np.nanmax(times))


def _from_1970(observation: Observation, offset: float, options: Options) -> list[Timeline]:
    """A live observation in epoch time, or videos or pictures placed by their creation dates."""
    times = observation.times
    origin = _unix_moment(times[0] - offset, observation, options)
    events = _moved(observation.events, -times[0])
    if times[-1] - times[0] > observation.length + _SLACK:  # with pauses between its videos
        videos = events.groupby("media_file", dropna=False)
        return [_between_events(origin, own) for _, own in videos]
    return [_between_events(origin, events)]


def _dated_offset(observation: Observation, offset: float, options: Options) -> pd.Timestamp:
    """An offset that is the video's start. The Observation date may say it on the farm's clock."""
    ahead = (observation.date.tz_localize(None) - pd.Timestamp(offset, unit="s")).total_seconds()
    zone = round(ahead / _QUARTER_HOUR) * _QUARTER_HOUR
    if abs(ahead - zone) < _SLACK and -12 * _HOUR <= zone <= 14 * _HOUR:
        return observation.date
    return _unix_moment(offset, observation, options)


def _unix_moment(seconds: float, observation: Observation, options: Options) -> pd.Timestamp:
    if not (zone := options.zone or observation.date.tzinfo):
        raise UserError(
            f"{observation.source}: its times are Unix times, which do not say what the farm's "
            f"clock showed; {clocks.REMEDY}."
        )
    return pd.Timestamp(round(seconds * 1000), unit="ms", tz=zone)

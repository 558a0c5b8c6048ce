"""From the states that were scored in BORIS to each cow's spans of lying and not lying."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from replications.calving.exports.bouts import Record
from replications.calving.exports.keys import PostureKeys
from replications.calving.exports.observations import (
    QUIET_EDGE_SECONDS,
    Observation,
    Timeline,
    timelines,
)
from replications.common.errors import UserError
from replications.common.reading import headers
from replications.common.reading.columns import Options, Tally

_LYING, _STANDING = r"lying|laying|lie(?:down)?$", r"stand(?!(?:ing)?up)"
_UNSEEN = r"outof(?:view|sight|frame)|notvisible|invisible|hidden"
_HOUR = 3600
_PAUSE_SECONDS = 60  # between two key presses
_LONGEST_STAND_SECONDS = 6 * _HOUR  # in two real cows, 3 % of standing bouts were longer

Edges = tuple[np.ndarray, np.ndarray]


def scored_records(
    observations: Sequence[Observation], options: Options, tally: Tally
) -> list[Record]:
    placed = [
        (observation, line._replace(events=_classified(line.events, observation, options, tally)))
        for observation in observations
        for line in timelines(observation, options, tally)
    ]
    if not placed:
        return []
    every = pd.concat(line.events for _, line in placed)
    if not every["lying"].any():
        named = PostureKeys(**options.export_keys).lying_names
        held = ", ".join(sorted(set(every["behavior"][every["state"]]))[:20]) or "none"
        raise UserError(
            f"{observations[0].source}: no state event is called "
            f"{' or '.join(named) or 'lying'}. Name the behaviours that are lying, as in "
            f"data.lying=[rest,sleep]. Its states are: {held}."
        )
    scored_standing = set(every["cow"][every["standing"]])
    records = []
    for observation, line in placed:
        anyone_stands = line.events["standing"].any()
        for cow, own in line.events.groupby("cow"):
            all_scored = anyone_stands or cow in scored_standing
            if len(spans := _spans(line._replace(events=own), all_scored, tally)):
                records.append(Record(str(cow), observation.source, line.origin, spans))
    return records


def _classified(
    events: pd.DataFrame, observation: Observation, options: Options, tally: Tally
) -> pd.DataFrame:
    codes, behaviors = events["behavior"].factorize()

    def called(pattern: str) -> np.ndarray:
        return np.array([bool(re.match(pattern, headers.plain(name))) for name in behaviors])[codes]

    named = PostureKeys(**options.export_keys).lying_names
    lying = called("|".join(f"{headers.plain(name)}$" for name in named) or _LYING)
    if (backwards := events["stop"] < events["start"]).any():
        raise UserError(f"{observation.source}, row {backwards.idxmax()}: Stop is before Start.")
    state = (events["stop"] != events["start"]).to_numpy()
    tally.count("point events not used", (~state).sum())
    if observation.events["cow"].isna().all():
        events = events.assign(cow=observation.name)
    # Where others of the same observation have a subject, these belong to no cow.
    tally.count("events without a subject left out", (state & events["cow"].isna()).sum())
    return events.assign(
        state=state,
        lying=state & lying,
        standing=state & ~lying & called(_STANDING),
        unseen=state & called(_UNSEEN),
    )


def _spans(line: Timeline, all_scored: bool, tally: Tally) -> pd.DataFrame:
    """What was watched of one cow. If standing is not scored, it is the time between states."""
    start, stop, state, lying, standing, unseen = (
        line.events[name].to_numpy()
        for name in ("start", "stop", "state", "lying", "standing", "unseen")
    )
    if not (state if all_scored else lying).any():
        tally.count("cows left out of an observation in which they have no posture", 1)
        return line.events[:0]
    if (is_open := np.isnan(start + stop)).any():
        tally.count("states without a start or stop, taken as not watched", is_open.sum())
        unseen = unseen | (is_open & (lying | standing))
        start, stop = _closed(line)
    if all_scored:
        begins, ends = _stretches(start[state], stop[state], _PAUSE_SECONDS)
    else:
        begins, ends = _widened(*_stretches(start, stop, _LONGEST_STAND_SECONDS), line)
        hours = (line.end - line.begin - (ends - begins).sum()) / _HOUR
        tally.count("cow-hours left out as seemingly not coded", round(max(hours, 0)))
    cuts = np.unique([*start, *stop, *begins, *ends])

    def during(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        begun, ended = (np.sort(edge).searchsorted(cuts[:-1], "right") for edge in (starts, stops))
        return begun > ended

    is_lying = during(start[lying], stop[lying])
    if all_scored:  # a posture lasts until the next key is pressed
        is_lying = is_lying[np.maximum.accumulate(during(start, stop) * np.arange(len(is_lying)))]
    seen = during(begins, ends) & ~during(start[unseen], stop[unseen])
    return pd.DataFrame({"start": cuts[:-1][seen], "end": cuts[1:][seen], "lying": is_lying[seen]})


def _closed(line: Timeline) -> Edges:
    """A state without an edge reaches as far as it could: to the next of its name."""
    events = line.events
    ordered = events.loc[events["start"].fillna(events["stop"]).sort_values().index]
    same = ordered.groupby("behavior")
    return (
        events["start"].fillna(same["stop"].shift()).fillna(line.begin).to_numpy(),
        events["stop"].fillna(same["start"].shift(-1)).fillna(line.end).to_numpy(),
    )


def _stretches(start: np.ndarray, stop: np.ndarray, longest_gap: float) -> Edges:
    """The starts and stops of the runs of events that no longer gap interrupts."""
    start, stop = np.sort(start), np.sort(stop)
    breaks = start[1:] - stop[:-1] > longest_gap
    return start[np.r_[True, breaks]], stop[np.r_[breaks, True]]


def _widened(start: np.ndarray, stop: np.ndarray, line: Timeline) -> Edges:
    """To the video's ends if they are near, and otherwise to a clock hour within half an hour."""
    clock = line.origin.tz_localize(None)
    past = (clock - clock.floor("h")).total_seconds()

    def nearest_hour(seconds: np.ndarray) -> np.ndarray:
        return (np.round((seconds + past) / _HOUR) * _HOUR - past).clip(line.begin, line.end)

    begins, ends = np.minimum(start, nearest_hour(start)), np.maximum(stop, nearest_hour(stop))
    if 0 <= start[0] - line.begin <= QUIET_EDGE_SECONDS:
        begins[0] = line.begin
    if 0 <= line.end - stop[-1] <= QUIET_EDGE_SECONDS:
        ends[-1] = line.end
    return begins, ends

"""New cows' counts as the rows of a prediction, each with its trailing window."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from replications.benchmark.prediction import reasons
from replications.calving.counts import Counts, sound_counts
from replications.common.errors import UserError
from replications.common.safeguards import health


def trailing_windows(
    postures: pd.DataFrame, step: pd.Timedelta, width: int, file: str, in_pieces: bool
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """A row for each interval of the training data's length, the counts up to it, and notes.

    Cows may be logged on different intervals. A row that cannot be scored has a `reason`.
    Input that comes `in_pieces` is never refused for its interval, which few rows may not show.
    """
    made, notes, why, waiting = [], [], dict[str, str](), postures
    while len(waiting):
        try:
            counts = sound_counts(waiting, file, step)
        except UserError:
            if not why:
                raise
            break
        why |= counts.left_out
        parts = round(step / counts.interval)
        if abs(parts * counts.interval - step) <= pd.Timedelta(seconds=1):
            made.append(_on_one_line(counts, parts, width))
            notes += counts.notes
        else:
            theirs, ours = (f"{x / pd.Timedelta(minutes=1):g} min" for x in (counts.interval, step))
            complaint = f"rows of {theirs} do not add up to the training data's {ours}"
            why |= dict.fromkeys(counts.rows["cow"].unique(), complaint)
        waiting = waiting[waiting["cow"].isin(counts.left_out)]
    if not made and not in_pieces:
        raise UserError(f"{file}: {'; '.join(dict.fromkeys(why.values()))}.")
    done = [cow for rows, _ in made for cow in rows["cow"].unique()]
    unused = postures.loc[~postures["cow"].isin(done), ["cow", "time"]]
    unused = unused.assign(posture_changes=np.nan, reason=unused["cow"].map(why))
    rows = pd.concat([*(rows for rows, _ in made), unused], ignore_index=True)
    windows = np.vstack([*(own for _, own in made), np.full((len(unused), width), np.nan)])
    rows.insert(2, "known_at", rows["time"] + step)
    # Shorter names first, so that cow 2 comes before cow 10.
    order = rows.assign(length=rows["cow"].str.len()).sort_values(["length", "cow", "time"]).index
    return rows.take(order).reset_index(drop=True), windows[order], notes


def _on_one_line(counts: Counts, parts: int, width: int) -> tuple[pd.DataFrame, np.ndarray]:
    """All stretches end to end, each after an empty window, and summed `parts` rows at a time."""
    given, slot = counts.rows, counts.rows["slot"].to_numpy()
    begins = _begins_a_stretch(given, width * parts)
    stretch, firsts = begins.cumsum() - 1, np.flatnonzero(begins)
    # Sums follow the clock, so that they do not depend on where the input begins.
    times = given["time"].to_numpy("datetime64[us]")
    interval = counts.interval.to_timedelta64()
    phase = (times[firsts] - np.datetime64(0, "us") + interval / 4) // interval % parts
    slot = slot + (phase - slot[firsts])[stretch]
    # An interval that is still under way gets no row yet, unless it is the only one.
    lengths = np.maximum((np.maximum.reduceat(slot, firsts) + 1) // parts, 1)
    starts = (lengths + width).cumsum() - lengths
    finished = np.flatnonzero(slot < (lengths * parts)[stretch])
    places = (starts[stretch] * parts + slot)[finished]

    def laid_out(column: str, empty: float) -> np.ndarray:
        line = np.full((starts[-1] + lengths[-1]) * parts, empty)
        line[places] = given[column].to_numpy()[finished]
        return line.reshape(-1, parts)

    changes = laid_out("posture_changes", np.nan).sum(axis=1)
    own = np.arange(len(lengths)).repeat(lengths)
    at = np.arange(len(own)) + width * (own + 1)
    states, counted = laid_out("state", health.State.SILENT).max(axis=1)[at], ~np.isnan(changes)
    has_begun = pd.Series(counted[at]).groupby(own).cummax().groupby(own).cumsum() >= width
    has_past = has_begun.to_numpy() & health.enough_past(counted, width)[at]
    # Times follow the latest row, since a logger may have restarted off its interval.
    latest = places.searchsorted(at * parts, side="right") - 1
    latest = np.maximum(latest, finished.searchsorted(firsts)[own])
    since = (at * parts - places[latest]) * interval
    columns = {
        "cow": given["cow"].array[finished[latest]].astype("str"),
        "time": times[finished[latest]] + since,
        "posture_changes": changes[at],
        "reason": reasons(
            (~counted[at], health.REASONS[states]), (~has_past, health.TOO_LITTLE_PAST)
        ),
    }
    rows = pd.DataFrame(columns)
    # Two stretches can begin within one interval.
    once = np.flatnonzero(rows[["cow", "time"]].ne(rows[["cow", "time"]].shift(-1)).any(axis=1))
    return rows.take(once), sliding_window_view(changes, width)[at[once] - width + 1]


def _begins_a_stretch(rows: pd.DataFrame, gap: int) -> np.ndarray:
    """With each cow, and after an outage that no window spans, of missing rows or empty ones."""
    slot, counted = rows["slot"].to_numpy(), rows["posture_changes"].notna().to_numpy()
    begins = (np.diff(rows["cow"].cat.codes, prepend=-1) != 0) | (np.diff(slot, prepend=0) > gap)
    begins[counted] |= np.diff(slot[counted], prepend=slot[counted][:1]) > gap
    return begins

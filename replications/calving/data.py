"""The standard tables, how their rows become records that end at calving, and a public herd."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from replications.benchmark.datasets import borchers2017
from replications.calving.counts import Counts, left_out_notes, sound_counts
from replications.calving.records import MIN_COWS, Records, scorable
from replications.calving.settings import CalvingSettings
from replications.common.data import Data, Tables
from replications.common.errors import UserError
from replications.common.report.words import some_of
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema, cell_problem

MAX_CELLS = 10**8
_HOUR = pd.Timedelta(hours=1)

SCHEMAS = (
    Schema(
        "postures",
        (
            Column("cow", parsing.text),
            Column("time", parsing.moment),
            Column("posture_changes", low=0, high=2000, whole=True, blanks=True),
        ),
        key=("cow", "time"),
        min_rows=4 * MIN_COWS,
    ),
    Schema(
        "calvings",
        (Column("cow", parsing.text), Column("calving_time", parsing.stated_moment)),
        key=("cow", "calving_time"),
        min_rows=MIN_COWS,
    ),
)


def align(data: Data, window_hours: float, calving_hours: float) -> tuple[Records, list[str]]:
    """The records, and notes on what was left out. `time` is the start of a row's interval.

    Only intervals that end by calving are used, since a later count could not have warned of it.
    Intervals of half an hour or less are summed to hours, as in the paper.
    """
    file = data.file("postures")
    counts, calvings = sound_counts(data.tables["postures"], file), _named_calvings(data)
    step_hours = counts.interval / _HOUR
    if not max(step_hours, calving_hours) < window_hours:
        raise UserError("study.window_hours must exceed study.calving_hours and the interval.")

    rows = _before_calving(counts, calvings, window_hours)
    if counts.rows["posture_changes"].isna().all():
        raise UserError(" ".join([f"{file}: no count can be used.", *counts.notes]))
    if rows.empty:
        raise UserError(
            f"No row of {file} lies in the {window_hours:g} h before a calving of the same cow in "
            f"{data.file('calvings')}. Check that the cows' names and the dates match."
        )
    records = _on_grid(rows, calvings, counts, window_hours, calving_hours, file)
    notes = [*left_out_notes(counts.left_out), *counts.notes]
    if (per_hour := records.steps(1)) > 1:
        records = records.summed(per_hour)
        notes.append(f"Rows of {60 * step_hours:g} min were summed in groups of {per_hour}.")
    usable = (~np.isnan(records.counts)).sum(axis=1) >= 2
    if not usable.all():
        names = some_of(records.names[~usable], 20)
        notes.append(
            f"{(~usable).sum():,} calvings have under two sound counts and are left out: {names}."
        )
    records = records.select(usable)
    _check_enough(records, file, notes)
    if left_out := len(counts.rows) - len(rows):
        notes.append(
            f"{left_out:,} rows are left out: they have no sound count, or do not lie within the "
            f"{window_hours:g} h before a listed calving of their cow."
        )
    return records, [_summary(records), *notes]


def testable_records(data: Data, settings: CalvingSettings) -> tuple[Records, list[str]]:
    """Like `align`, but refuses data that are too few for the fair test."""
    records, notes = align(data, settings.window_hours, settings.calving_hours)
    hours = settings.fair_test.trailing_hours
    if (cows := records.cows_in_both_states(scorable(records, records.steps(hours)))) < MIN_COWS:
        raise UserError(
            f"{data.file('postures')}: the fair test needs {MIN_COWS} cows whose counts start over "
            f"{hours + settings.calving_hours:g} h before calving, and there are "
            f"{cows}. Add cows, or lower study.fair_test.trailing_hours."
        )
    return records, notes


def check(data: Data, settings: CalvingSettings) -> list[str]:
    return testable_records(data, settings)[1]


def _named_calvings(data: Data) -> pd.DataFrame:
    calvings = data.tables["calvings"].sort_values(["cow", "calving_time"])
    too_soon = calvings.groupby("cow")["calving_time"].diff() < pd.Timedelta(days=30)
    if too_soon.any():
        complaint = "is within 30 days of the same cow's calving before; list twins once"
        cells = calvings.loc[too_soon, "calving_time"]
        raise UserError(cell_problem(data.file("calvings"), "calving_time", cells, complaint))
    numbered = calvings["cow"] + " #" + (calvings.groupby("cow").cumcount() + 1).astype("str")
    names = numbered.where(calvings["cow"].duplicated(keep=False), calvings["cow"])
    # Shorter names first, so that cow 2 comes before cow 10.
    order = np.argsort(calvings["cow"].str.len().to_numpy(), kind="stable")
    return calvings.assign(name=names).iloc[order].assign(record=np.arange(len(calvings)))


def _before_calving(counts: Counts, calvings: pd.DataFrame, window_hours: float) -> pd.DataFrame:
    """The counted rows in a window, with their `record` and their `lead` in intervals."""
    counted = counts.rows.dropna(subset="posture_changes")
    interval, grace = counts.interval, counts.jitter
    end = counted["time"].dt.as_unit("us") + interval
    # Each row's next calving, found on one key for cow and time: merge_asof would sort all rows.
    moments = np.unique(calvings["calving_time"].to_numpy("datetime64[us]"))

    def key(cows: np.ndarray, times: pd.Series) -> np.ndarray:
        ranks = moments.searchsorted(times.to_numpy("datetime64[us]"))
        return cows.astype(np.int64) * (len(moments) + 1) + ranks

    cows = counted["cow"].cat.codes.to_numpy()
    calved = counted["cow"].cat.categories.get_indexer(calvings["cow"])
    order = np.argsort(keys := key(calved, calvings["calving_time"]))
    following = keys[order].searchsorted(key(cows, end - grace))
    record = order[following.clip(max=len(order) - 1)]
    ahead = calvings["calving_time"].to_numpy()[record] - end.to_numpy()
    inside = ahead < (window_hours * _HOUR - grace).to_timedelta64()
    rows = counted.assign(record=record, lead=ahead / interval.to_timedelta64())
    return rows[(following < len(order)) & (calved[record] == cows) & inside]


def _on_grid(
    rows: pd.DataFrame,
    calvings: pd.DataFrame,
    read: Counts,
    window_hours: float,
    calving_hours: float,
    file: str,
) -> Records:
    step_hours = read.interval / _HOUR
    columns = math.ceil(window_hours / step_hours - 1e-9)
    if len(calvings) * columns > MAX_CELLS:
        raise UserError(f"{file}: over {MAX_CELLS:,} intervals in all. Sum the counts to hours.")
    record = rows["record"].to_numpy(dtype=int)
    slot, last = rows["slot"].to_numpy(), np.zeros(len(calvings), dtype=int)
    last[record] = np.arange(len(rows))  # the rows are sorted, so each record's latest stays
    lead = rows["lead"].to_numpy()[last]
    whole = np.floor(lead + read.jitter / read.interval + 1e-9)
    slack = (lead - whole)[record]
    back = (whole.astype(int) + slot[last])[record] - slot
    counts = np.full((len(calvings), columns), np.nan)
    inside, changes = back < columns, rows["posture_changes"].to_numpy(dtype=float)
    counts[record[inside], columns - 1 - back[inside]] = changes[inside]
    slack_hours = np.zeros(len(calvings))
    slack_hours[record] = np.maximum(slack, 0) * step_hours
    return Records(
        cows=calvings["cow"].to_numpy(dtype=str),
        names=calvings["name"].to_numpy(dtype=str),
        counts=counts,
        step_hours=step_hours,
        slack_hours=slack_hours,
        calving_times=calvings["calving_time"].to_numpy(dtype="datetime64[us]"),
        calving_hours=calving_hours,
    )


def _check_enough(records: Records, file: str, notes: list[str]) -> None:
    if (cows := records.cows_in_both_states(~np.isnan(records.counts))) < MIN_COWS:
        raise UserError(
            f"{file}: too few rows: {cows} cows have counts both in and before their last "
            f"{records.calving_hours:g} h, and {MIN_COWS} are needed. {' '.join(notes)}".strip()
        )
    if np.nanmin(records.counts) == np.nanmax(records.counts):
        raise UserError(f"{file}, column posture_changes: every count is the same.")


def _summary(records: Records) -> str:
    counted = ~np.isnan(records.counts)
    late = (records.age[:, 0] < 0).sum()
    unseen = (~(counted & records.calving).any(axis=1)).sum()
    return (
        f"{len(records.names):,} calvings of {len(set(records.cows)):,} cows, with "
        f"{counted.sum():,} counts of {records.step_hours:.3g} h each. Records that start late: "
        f"{late:,}. Records with no count in the last {records.calving_hours:g} h: {unseen:,}. "
        f"Intervals missing after a record's start: {(~counted & (records.age >= 0)).sum():,}; "
        "they are never filled or scored."
    )


def _load_borchers(folder: Path) -> Tables:
    rows = borchers2017.bins(folder)
    return {
        "postures": rows[["cow", "time"]].assign(posture_changes=2 * rows["lyingbouts"]),
        "calvings": rows[["cow", "calving_time"]].drop_duplicates(),
    }


BORCHERS2017 = borchers2017.DATA.for_study(
    description="another herd: 42 calvings of 37 cows, from leg sensors, in two-hour bins",
    load=_load_borchers,
    notes=(
        "The file counts only lying down, so posture changes are taken as twice its lying bouts. "
        "Its 394 empty rows are skipped.",
        borchers2017.LAST_BIN,
    ),
)

"""The standard tables, and how their rows become a herd of pens."""

from dataclasses import replace

import numpy as np
import pandas as pd

from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.report.words import some_of
from replications.common.safeguards import health
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema, cell_problem
from replications.tail_biting.ann import usable
from replications.tail_biting.herd import KINDS, SOURCES, SQUARE_ROOTED, Herd, at_own_level
from replications.tail_biting.settings import TailBitingSettings

MAX_DAYS = 366
MAX_PEN_HOURS = 5 * 10**7
_DAY, _HOUR = pd.Timedelta(days=1), pd.Timedelta(hours=1)
_EARLY_STAMP = pd.Timedelta(minutes=5)
_WATER = health.Limits(zero_hours=12, stuck_hours=12, repeats=12)
_TEMPERATURE = health.Limits(zero_hours=1, stuck_hours=24)  # a coarse one may rest all night
REACH = max(limits.reach(1) for limits in (_WATER, _TEMPERATURE)) * _HOUR
"""How long new readings can take to show that a sensor had failed."""

SCHEMAS = (
    Schema(
        "pens",
        (
            Column("pen", parsing.text),
            Column("batch", parsing.text),
            Column("start", parsing.date),
            Column("docked", parsing.yes_no),
            Column("straw", parsing.yes_no),
            Column("pigs", low=1, high=5000, whole=True),
        ),
        key=("pen", "batch"),
        min_rows=8,
    ),
    Schema(
        "sensors",
        (
            Column("pen", parsing.text),
            Column("time", parsing.moment),
            Column("water_flow", low=0, high=20_000, unit="litres", required=False, blanks=True),
            Column("activations", low=0, high=100_000, required=False, blanks=True),
            Column("temp_solid", low=-20, high=50, unit="°C", required=False, blanks=True),
            Column("temp_slatted", low=-20, high=50, unit="°C", required=False, blanks=True),
        ),
        key=("pen", "time"),
        min_rows=8 * 24,
    ),
    Schema(
        "events",
        (
            Column("pen", parsing.text),
            Column("date", parsing.date),
            Column("kind", parsing.one_of(*KINDS)),
        ),
        key=("pen", "date", "kind"),
    ),
)


def assemble(data: Data) -> tuple[Herd, list[str]]:
    """The herd, and notes on what was left out."""
    pens = _ordered_pens(data)
    if pens["batch"].nunique() < 2:
        raise UserError(
            f"{data.file('pens')}, column batch: there is one batch, and two are needed: the last "
            "is for testing, and the others for training."
        )
    usual_size = usual_pen_size(data)
    herd, notes = _herd(data, pens, usual_size)
    _check_events(herd, data.file("events"))
    summary = (
        f"{len(pens):,} pens in {len(herd.batch_names)} batches, for up to {herd.days.max()} days. "
        f"The last batch ({herd.batch_names[-1]}) is the test batch: {herd.test.sum():,} pens, "
        f"with {herd.bitten[herd.test].sum():,} tail-biting events. The others have "
        f"{herd.bitten[~herd.test].sum():,}. A pen counts as crowded above {usual_size:.1f} pigs, "
        "the training pens' mean."
    )
    return herd, [summary, *notes]


def new_pens(data: Data, usual_size: float) -> tuple[pd.DataFrame, Herd, list[str]]:
    """Pens to be scored, in the order of their herd, which has no events."""
    pens = _ordered_pens(data)
    herd, notes = _herd(data, pens, usual_size)
    dead = {name: np.full((len(pens), 24 * herd.days.max()), np.nan) for name in herd.states}
    return pens, replace(herd, readings=dead | dict(herd.readings)), notes


def usual_pen_size(data: Data) -> float:
    """The training pens' mean, above which a pen counts as crowded."""
    pens = _ordered_pens(data)
    return pens["pigs"][pens["order"] < pens["order"].max()].mean()


def _herd(data: Data, pens: pd.DataFrame, usual_size: float) -> tuple[Herd, list[str]]:
    """A stay runs from a pen's start to the last reading in its batch, or to its next start."""
    is_new = "events" not in data.tables
    sensors, notes = _sensor_rows(data, pens, is_new)
    last_day = (sensors["elapsed"] // _DAY).groupby(sensors["stay"]).max().reindex(pens.index)
    batch_end = (pens["start"] + (last_day + 1) * _DAY).groupby(pens["order"]).transform("max")
    if batch_end.isna().any() and not (is_new and len(sensors)):
        raise UserError(
            f"{data.file('sensors')} has no reading for batch "
            f"{pens['batch'][batch_end.isna()].iloc[0]}. Check its pens' names and start in "
            f"{data.file('pens')}, or remove the batch."
        )
    if is_new:  # where one pen's wrong date must not lengthen the others' stays
        batch_end = pens["start"] + (last_day.fillna(0) + 1) * _DAY
    end = pd.concat([batch_end, pens.groupby("pen")["start"].shift(-1)], axis=1).min(axis=1)
    days = ((end - pens["start"]) // _DAY).clip(0, MAX_DAYS).to_numpy(dtype=int)
    if len(pens) * 24 * days.max() > MAX_PEN_HOURS:
        raise UserError(f"{data.file('sensors')}: over the limit of {MAX_PEN_HOURS:,} pen-hours.")

    names = pens["pen"].mask(
        pens["pen"].duplicated(keep=False), pens["pen"] + " (" + pens["batch"] + ")"
    )
    readings, states = _readings(sensors, names.to_numpy(dtype=str), days, notes, is_new)
    herd = Herd(
        names=names.to_numpy(dtype=str),
        batch=pens["order"].to_numpy(),
        batch_names=pens["batch"].drop_duplicates().to_numpy(dtype=str),
        start=pens["start"].to_numpy(),
        days=days,
        docked=pens["docked"].to_numpy(dtype=bool),
        straw=pens["straw"].to_numpy(dtype=bool),
        crowded=(pens["pigs"] > usual_size).to_numpy(),
        readings=readings,
        events=_no_events(days) if is_new else _events(data, pens, days, notes),
        states=states,
    )
    return herd, notes


def _ordered_pens(data: Data) -> pd.DataFrame:
    pens, file = data.tables["pens"], data.file("pens")
    if (again := pens.duplicated(["pen", "start"])).any():
        complaint = "is also this pen's start in another batch"
        raise UserError(cell_problem(file, "start", pens["start"][again], complaint))
    # Shorter names first, so that pen 2 comes before pen 10.
    pens = pens.assign(
        first=pens.groupby("batch")["start"].transform("min"),
        batch_length=pens["batch"].str.len(),
        pen_length=pens["pen"].str.len(),
    ).sort_values(["first", "batch_length", "batch", "pen_length", "pen"], ignore_index=True)
    return pens.assign(order=pens["batch"].factorize()[0], start=pens["start"].dt.as_unit("us"))


def _with_stay(rows: pd.DataFrame, times: pd.Series, pens: pd.DataFrame) -> pd.DataFrame:
    """The rows that follow a start of their pen, with that `stay` and the time `elapsed`."""
    starts = pens[["pen", "start"]].reset_index(names="stay").sort_values("start")
    rows = rows.assign(at=times.dt.as_unit("us"), row=rows.index).sort_values("at")
    rows = pd.merge_asof(rows, starts, left_on="at", right_on="start", by="pen").set_index("row")
    rows = rows.dropna(subset="stay").astype({"stay": int})
    return rows.assign(elapsed=rows["at"] - rows["start"])


def _sensor_rows(data: Data, pens: pd.DataFrame, is_new: bool) -> tuple[pd.DataFrame, list[str]]:
    """Empty rows at the end of new data show that their last readings are not current."""
    table, file = data.tables["sensors"], data.file("sensors")
    columns = [column for column in SOURCES.values() if column in table]
    if not columns:
        raise UserError(
            f"{file} needs readings in at least one of the columns {', '.join(SOURCES.values())}. "
            "If yours has another name, add for example data.columns.water_flow=NAME"
        )
    filled = table if is_new else table.dropna(subset=columns, how="all")
    if data.zone and data.clock:
        # Each stay's days begin at the farm's midnight of its start, in summer and winter alike.
        local = pens["start"].dt.tz_localize(data.zone, np.ones(len(pens), bool), "shift_forward")
        pens = pens.assign(start=local.dt.tz_convert(data.clock).dt.tz_localize(None))
    rows = _with_stay(filled, (filled["time"] + _EARLY_STAMP).dt.floor("h"), pens)
    notes: list[str] = []
    if (late := rows["elapsed"] >= MAX_DAYS * _DAY).any():
        complaint = f"is over {MAX_DAYS} days after its pen's start in {data.file('pens')}"
        problem = cell_problem(file, "time", rows["time"][late].sort_index(), complaint)
        if not is_new or late.mean() > 0.5:
            raise UserError(problem)
        notes.append(f"{problem} Such rows are left out.")
    if absent := [column for column in SOURCES.values() if column not in columns]:
        notes.append(f"There are no readings of {', '.join(absent)}.")
    if len(outside := filled["pen"].drop(rows.index)):
        notes.append(
            f"{len(outside):,} sensor rows are left out, since their pen is not listed or had not "
            f"started. Pens: {some_of(np.unique(outside.to_numpy(dtype=str)))}."
        )
    return _one_row_an_hour(rows[~late], columns, file, notes), notes


def _one_row_an_hour(
    rows: pd.DataFrame, columns: list[str], file: str, notes: list[str]
) -> pd.DataFrame:
    """A restart may put two rows in an hour. A pen with many such is logged on another interval."""
    if not rows.duplicated(["stay", "elapsed"]).any():
        return rows
    rows = rows.sort_values("time", kind="stable")
    again = rows.duplicated(["stay", "elapsed"])
    faster = again.groupby(rows["stay"]).transform("mean") > 0.1
    if rows["stay"][faster].nunique() > rows["stay"].nunique() / 2:
        complaint = "is in the same hour as another row of its pen; give hourly sums and means"
        raise UserError(cell_problem(file, "time", rows["time"][again].sort_index(), complaint))
    notes.append(
        f"{again.sum():,} sensor rows in the same hour as an earlier one are left out. Pens: "
        f"{some_of(rows['pen'][again].unique())}."
    )
    if faster.any():
        pens = some_of(rows["pen"][faster].unique())
        notes.append(f"Pens whose rows are not hourly, and all count as missing: {pens}.")
    return rows.assign(**{column: rows[column].mask(faster) for column in columns})[~again]


def _readings(
    rows: pd.DataFrame, names: np.ndarray, days: np.ndarray, notes: list[str], is_new: bool
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """By source: the sound readings, and the state of each day."""
    readings, by_day = {}, {}
    for source, column in SOURCES.items():
        if column not in rows:
            continue
        values = np.full((len(days), 24 * days.max()), np.nan)
        values[rows["stay"], rows["elapsed"] // _HOUR] = rows[column]
        limits = _WATER if source in SQUARE_ROOTED else _TEMPERATURE
        times = np.arange(values.shape[1]).astype("timedelta64[h]") if is_new else None
        states = health.states(values, np.arange(len(days))[:, None], 1, limits, times)
        values[states != health.State.SOUND] = np.nan
        by_day[source] = states.reshape(len(days), -1, 24).max(axis=2)
        complete = by_day[source] == health.State.SOUND
        note = f"{column}: {complete.sum():,} of {days.sum():,} pen-days have all 24 hours"
        note += ", and only those are scored."
        if (dead := ~complete.any(axis=1)).any():
            note += f" Pens without a complete day: {some_of(names[dead])}."
        notes += [note, *health.notes(states, names[:, None], column, "Pens")]
        if np.isnan(values).all():
            notes.append(f"{column} is left out: it has no usable reading.")
        else:
            readings[source] = np.sqrt(values) if source in SQUARE_ROOTED else values
    return readings, by_day


def _events(
    data: Data, pens: pd.DataFrame, days: np.ndarray, notes: list[str]
) -> dict[str, np.ndarray]:
    table = data.tables["events"]
    # An event under a misspelt name would turn its pen into a control.
    if (unknown := ~table["pen"].isin(pens["pen"])).any():
        complaint = f"is not a pen of {data.file('pens')}"
        raise UserError(cell_problem(data.file("events"), "pen", table["pen"][unknown], complaint))
    rows = _with_stay(table, table["date"], pens)
    rows = rows[rows["elapsed"] // _DAY < days[rows["stay"]]]
    if len(outside := table.index.difference(rows.index)):
        notes.append(
            f"{len(outside):,} events are left out, since they lie before their pen's start or "
            f"after its batch's last reading. Rows: {some_of(outside.to_numpy(dtype=str))}."
        )
    events = _no_events(days)
    for kind, of_kind in rows.groupby("kind"):
        events[str(kind)][of_kind["stay"], of_kind["elapsed"] // _DAY] = True
    return events


def _no_events(days: np.ndarray) -> dict[str, np.ndarray]:
    return {kind: np.zeros((len(days), days.max()), dtype=bool) for kind in KINDS}


def _check_events(herd: Herd, file: str) -> None:
    if not herd.bitten[herd.test].any():
        raise UserError(
            f"{file}: the last batch ({herd.batch_names[-1]}) has no tail-biting event, so no "
            "alarm can be tested on it. Remove its pens, so that the batch before is tested."
        )
    if not herd.bitten[~herd.test].any():
        raise UserError(f"{file}: no batch before the last has a tail-biting event to learn from.")


def both_levels(
    data: Data, settings: TailBitingSettings, seed: int
) -> tuple[Herd, Herd, list[str]]:
    """As published and at the pens' own level, with notes on what is left out."""
    herd, notes = assemble(data)
    own_level = at_own_level(herd)
    more, fewer = (usable(each, settings.test_controls, seed)[2] for each in (herd, own_level))
    more += [f"In the fair test: {note}" for note in fewer if note not in more]
    return herd, own_level, notes + more


def check(data: Data, settings: TailBitingSettings) -> list[str]:
    return both_levels(data, settings, seed=0)[2]

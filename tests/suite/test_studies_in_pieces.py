"""Each study gives the results of one batch from input in pieces, and trims its state."""

import numpy as np
import pandas as pd
import pytest

from replications.common.data import Data
from replications.suite.catalogue import load_study
from tests.benchmark.incremental.replay import assert_as_one_batch, assert_same_rows, replay
from tests.predicting import as_input, few_units, fitted, hook

START = pd.Timestamp("2030-03-01 05:30")


def with_faults(rows, columns, per_day, rng):
    """One unit's rows, with a stuck sensor, empty cells, a long outage and a few rows lost."""
    day = np.arange(len(rows))[::-1] / per_day
    rows = rows.copy()
    rows.loc[(day > 1) & (day < 2.5), columns] = rows[columns].iloc[0].to_numpy()
    rows.loc[(day > 5) & (day < 6.2), columns] = np.nan
    return rows[((day < 9) | (day > 18)) & (rng.random(len(rows)) > 0.01)]


def cows(days, minutes, rng):
    times = pd.date_range(START, periods=days * 1440 // minutes, freq=f"{minutes}min", unit="us")
    one, two, three = (
        pd.DataFrame({"cow": cow, "time": times, "posture_changes": rng.poisson(2, len(times))})
        for cow in "abc"
    )
    one = with_faults(
        one.astype({"posture_changes": float}), ["posture_changes"], 1440 / minutes, rng
    )
    return {"postures": pd.concat([one, two, three[len(three) // 2 : -100]], ignore_index=True)}


def pigs(days, rng):
    times = pd.date_range(START, periods=days * 144, freq="10min", unit="us")
    known, new = (
        pd.DataFrame({"animal": name, "time": times, "x": 0.0, "y": 0.0}).assign(
            z=1 + rng.exponential(0.05, len(times)) * np.linspace(3, 1, len(times))
        )
        for name in ("1", "new")
    )
    rows = [with_faults(known, ["x", "y", "z"], 144, rng), new.assign(z=2 * new["z"])]
    return {"acceleration": pd.concat(rows, ignore_index=True)}


def pens(rng):
    """Two pens, each used in two batches."""
    tables = load_study("tail_biting").generate(seed=1, batches=[8, 8], weeks=3)
    tables = as_input("tail_biting", tables)
    stays = tables["pens"].groupby("batch").head(2)
    names = dict(zip(stays["pen"], "abab", strict=True))
    sensors = tables["sensors"][tables["sensors"]["pen"].isin(names)].sort_values("time")
    last = sensors["pen"] == stays["pen"].iloc[-1]
    sensors = pd.concat([sensors[~last], with_faults(sensors[last], ["water_flow"], 24, rng)])
    tables = {"pens": stays, "sensors": sensors.reset_index(drop=True)}
    return {name: table.assign(pen=table["pen"].map(names)) for name, table in tables.items()}


@pytest.mark.parametrize(
    ("study", "method", "made"),
    [
        ("calving", "challenger", lambda rng: cows(20, 30, rng)),
        ("calving", "trailing_sum", lambda rng: cows(50, 60, rng)),
        ("pig_activity", "challenger", lambda rng: pigs(36, rng)),
        ("pig_activity", "lr", lambda rng: pigs(36, rng)),
        ("tail_biting", "selected", pens),
    ],
)
def test_pieces_give_one_batch_from_a_part_of_the_rows(study, method, made):
    predictor, model = hook(study), fitted(study, method)
    tables = made(np.random.default_rng(0))
    state = assert_as_one_batch(predictor, model, tables, calls=6)
    assert len(state.tail) < 0.9 * len(tables[predictor.memory(model).table])


@pytest.mark.parametrize("method", ["challenger", "network"])
def test_quarters_in_pieces_give_one_batch(method):
    study = "herd_productivity"
    tables = as_input(study, few_units(study)[0])
    assert_as_one_batch(hook(study), fitted(study, method), tables, calls=6)


@pytest.mark.parametrize("study", ["calving", "herd_productivity", "pig_activity", "tail_biting"])
def test_a_first_row_without_readings_gets_a_reason_and_is_mended_later(study):
    predictor, model = hook(study), fitted(study, "challenger")
    memory, tables = predictor.memory(model), as_input(study, few_units(study)[0])
    schema = next(schema for schema in predictor.input if schema.name == memory.table)
    rows, key = tables[memory.table], list(schema.key)
    needed = [column.name for column in schema.columns if column.required]
    first = rows.sort_values(key[1])[:1][key].reindex(columns=needed)
    _, given = replay(predictor, model, [tables | {memory.table: first}, {memory.table: rows}])
    assert len(given[0]) and (given[0]["reason"] != "").all()
    assert_same_rows(given, predictor.apply(model, Data(tables)).rows, list(memory.key))

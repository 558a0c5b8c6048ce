"""Gives a predictor its input in pieces, and checks that the results are those of one batch."""

import numpy as np
import pandas as pd

from replications.benchmark.incremental.state import LATE, LATE_STEPS, State, advance
from replications.benchmark.incremental.tail import moments
from replications.common.data import Data


def pieces(table, time, step, rng, calls):
    """In the order of time, but for some rows that come late, and some that come again."""
    times = moments(table[time])
    limit = max(LATE, LATE_STEPS * step).to_timedelta64()
    arrives = times + limit * (rng.uniform(0, 0.65, len(table)) * (rng.random(len(table)) < 0.05))
    # Most cuts are near the end, where calls are small and the state has been trimmed.
    cuts = np.sort(arrives)[(len(table) * (1 - rng.random(calls) ** 3)).astype(int)]
    call = np.sort(cuts).searchsorted(arrives)
    for number in np.unique(call):
        rows = table[(call == number) | ((call == number - 1) & (rng.random(len(table)) < 0.1))]
        yield rows.sample(frac=1, random_state=rng)


def replay(predictor, model, inputs, state=None):
    state, given = state or State(), []
    for tables in inputs:
        state, found, *_ = advance(state, predictor, model, Data(tables))
        given.append(found.rows)
    return state, given


def assert_same_rows(given, batch, key):
    """The last row that was given for each key is the batch's."""
    last = pd.concat([rows for rows in given if len(rows)]).drop_duplicates(key, keep="last")
    ours, theirs = (rows.sort_values(key, ignore_index=True) for rows in (last, batch))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4, atol=1e-6)


def assert_as_one_batch(predictor, model, tables, seed=0, calls=12):
    """Returns the last state. Tables other than the readings are given once."""
    memory, rng = predictor.memory(model), np.random.default_rng(seed)
    time = next(schema.key[1] for schema in predictor.input if schema.name == memory.table)
    first, *later = pieces(tables[memory.table], time, memory.step, rng, calls)
    inputs = [tables | {memory.table: first}, *({memory.table: rows} for rows in later)]
    state, given = replay(predictor, model, inputs)
    assert_same_rows(given, predictor.apply(model, Data(tables)).rows, list(memory.key))
    return state

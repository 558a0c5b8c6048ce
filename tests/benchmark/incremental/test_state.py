from functools import cache

import numpy as np
import pandas as pd
import pytest

from replications.benchmark.incremental.state import State, advance
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm import predict as alarm
from replications.benchmark.tasks.alarm.baselines import Ewma, Logistic
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.benchmark.tasks.forecast import predict as forecast
from replications.benchmark.tasks.forecast.challenger import Challenger
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from synthetic.alarm import generate
from tests.benchmark.incremental.replay import assert_as_one_batch, assert_same_rows, replay

KEY, SENSORS, DAY = ["unit", "time"], ["activity", "rumination"], pd.Timedelta(days=1)


def herd(seed, units=6, days=50, visits=False):
    tables = generate(seed=seed, units=units, days=days, events_per_unit=days / 8, effect=2)
    series, rng = tables["series"][[*KEY, *SENSORS]], np.random.default_rng(seed)
    if visits:
        series = series.sample(frac=0.7, random_state=rng).sort_index()
        series["time"] += pd.to_timedelta(rng.integers(0, 7200, len(series)), "s")
    return tables | {"series": series}


@cache
def fitted(kind):
    data = Data(herd(0, units=12, days=20, visits=kind == "visits"))
    coarse = {"step": "6h", "sum": ["activity"]} if kind in ("visits", "sums") else {}
    predictor, method = alarm.PREDICTOR, Ewma() if kind == "sums" else Logistic()
    settings = AlarmSettings(history="1d", folds=3, **coarse)
    if kind == "forecast":
        predictor, method = forecast.PREDICTOR, Challenger()
        keys = {"target": "activity", "history": "2d", "horizon": "6h"}
        settings = ForecastSettings(**keys, origins=100, refits=1, training_cases=300)
    return predictor, predictor.fit(Run(data, settings, {"it": method}, "fast", 0, Runner()), "it")


def troubled(seed, visits):
    """With stuck and dead sensors, outages, a change of level, and cows that come and go."""
    tables, rng = herd(seed, visits=visits), np.random.default_rng(seed)
    series = tables["series"]
    day = (series["time"] - series["time"].min()) / DAY

    def stretch(longest, whole_herd=False):
        start, cow = rng.uniform(25, 50), series["unit"] == rng.choice(series["unit"])
        return day.between(start, start + rng.uniform(0, longest)) & (cow | whole_herd)

    series.loc[stretch(6, whole_herd=True), SENSORS] *= 3
    for value in (0, 7, 7, np.nan):
        series.loc[stretch(4), rng.choice(SENSORS)] = value
    absent = stretch(1) | stretch(2) | stretch(9) | stretch(1.5, whole_herd=True)
    absent |= (series["unit"] == "cow001") & (day < rng.uniform(0, 50))
    return {"series": series[~absent & (rng.random(len(series)) > 0.02)], "units": tables["units"]}


@pytest.mark.parametrize("kind", ["alarm", "sums", "visits", "forecast"])
@pytest.mark.parametrize("seed", range(2))
def test_any_split_with_late_and_repeated_rows_ends_as_one_batch(kind, seed):
    tables = troubled(seed, kind == "visits")
    state = assert_as_one_batch(*fitted(kind), tables, seed)
    assert len(state.tail) < 0.9 * len(tables["series"])


def by_day(tables):
    days = tables["series"].groupby(tables["series"]["time"].dt.floor("D"))
    return [tables | {"series": rows} for _, rows in days]


def test_each_forecast_is_the_batchs_of_its_hour():
    (predictor, model), tables = fitted("forecast"), herd(1, days=16)
    series, times = tables["series"].dropna(), tables["series"]["time"].unique()[-4:]
    inputs = [tables | {"series": series[series["time"] < times[0]]}]
    inputs += [{"series": series[series["time"] == time]} for time in times]
    for time, rows in zip(times, replay(predictor, model, inputs)[1][1:], strict=True):
        batch = predictor.apply(model, Data(tables | {"series": series[series["time"] <= time]}))
        assert_same_rows([rows], batch.rows[batch.rows["known_at"] > time], ["unit", "horizon"])


def test_a_step_that_is_under_way_gives_no_row_until_it_is_over():
    (predictor, model), tables = fitted("sums"), herd(1, days=4)
    series, times = tables["series"], tables["series"]["time"].unique()[-6:]
    inputs = [tables | {"series": series[series["time"] < times[0]]}]
    inputs += [{"series": series[series["time"] == time]} for time in times]
    given = replay(predictor, model, inputs)
    assert [len(rows) for rows in given[1][1:]] == [0, 0, 6, 0, 0, 6]


def test_one_wrong_clock_ends_no_step_of_the_others():
    (predictor, model), tables = fitted("sums"), herd(1, days=4)
    series = tables["series"][tables["series"]["time"] < tables["series"]["time"].max()]
    wrong = series.assign(time=series["time"] + (series["unit"] == "cow002") * 800 * DAY)
    rows = [predictor.apply(model, Data(tables | {"series": s})).rows for s in (wrong, series)]
    found, expected = (own.query("unit != 'cow002'") for own in rows)
    assert_same_rows([found], expected, KEY)


def test_a_stretch_that_proves_stuck_withdraws_its_earlier_rows():
    tables = herd(1, days=8)
    series = tables["series"]
    series.loc[(series["unit"] == "cow002") & (series["time"] >= "2025-03-08"), SENSORS] = 7
    rows = pd.concat(replay(*fitted("alarm"), by_day(tables))[1]).set_index(KEY)
    assert rows.index[rows.index.duplicated()].unique("unit").tolist() == ["cow002"]
    assert rows.loc[("cow002", "2025-03-08 00:00"), "reason"].tolist() == [
        "",
        "sensor stuck at one value",
    ]


def test_the_state_stops_growing_and_names_a_cow_that_left_until_it_forgets_her():
    (predictor, model), tables, state = fitted("alarm"), herd(1, days=60), State()
    series = tables["series"].query("unit != 'cow002' or time < '2025-03-10'")
    sizes, said = [], []
    for _, rows in series.groupby(series["time"].dt.floor("5D")):
        call = advance(state, predictor, model, Data(tables | {"series": rows}))
        sizes.append((len((state := call.state).tail), len(state.given)))
        said.append("cow002" in " ".join([*call.found.first, *call.remarks]))
    assert len(set(sizes[-3:])) == 1 and sizes[-1] < sizes[3]
    assert said[2:] == sorted(said[2:], reverse=True) and 6 <= sum(said[2:]) <= 8 and not said[-1]


@pytest.mark.parametrize("cows", [["cow002"], [f"cow00{number}" for number in range(1, 7)]])
def test_a_wrong_date_makes_no_later_row_too_late_and_is_dropped(cows):
    (predictor, model), inputs = fitted("alarm"), by_day(herd(1, days=6))
    stray = inputs[3]["series"].groupby("unit").tail(1).query("unit in @cows")
    inputs.insert(4, {"series": stray.assign(time=stray["time"] + 400 * DAY)})
    state, given = replay(predictor, model, inputs)
    batch = predictor.apply(model, Data(herd(1, days=6))).rows
    assert state.tail.time.max() == batch["time"].max()
    assert_same_rows([*given[:4], *given[5:]], batch, KEY)


@pytest.mark.parametrize("ahead", [5 * DAY, 800 * DAY])
def test_a_cow_with_a_wrong_clock_who_sends_alone_makes_no_other_too_late(ahead):
    (predictor, model), tables = fitted("alarm"), herd(1, days=12)
    series = tables["series"]
    is_wrong, is_first = series["unit"] == "cow002", series["time"] < "2025-03-09"
    alone = series[is_wrong & ~is_first].assign(time=lambda rows: rows["time"] + ahead)
    inputs = [tables | {"series": series[is_first]}, {"series": alone}]
    given = replay(predictor, model, [*inputs, {"series": series[~is_wrong & ~is_first]}])[1]
    batch = predictor.apply(model, Data(tables)).rows.query("unit != 'cow002'")
    assert_same_rows([rows.query("unit != 'cow002'") for rows in given], batch, KEY)


def test_the_state_stops_growing_after_most_cows_have_left():
    tables = herd(1, days=60)
    series = tables["series"].query("unit == 'cow002' or time < '2025-03-10'")
    weeks = [tables | {"series": rows} for _, rows in series.resample("7D", on="time")]
    state = replay(*fitted("alarm"), weeks)[0]
    assert state.closed == series["time"].max() - 3 * DAY
    assert state.tail.rows.query("unit == 'cow002'")["time"].min() > state.closed - 10 * DAY


@pytest.mark.parametrize("kind", ["alarm", "visits"])
def test_an_export_that_repeats_the_past_is_late_only_where_it_differs(kind):
    (predictor, model), tables = fitted(kind), herd(1, days=30, visits=kind == "visits")
    series = tables["series"]
    state = replay(predictor, model, [tables | {"series": series.query("time < '2025-04-01'")}])[0]
    assert advance(state, predictor, model, Data(tables)).remarks == []
    series.loc[series.query("unit == 'cow002' and time < '2025-03-28'").index[-1], SENSORS] = 1
    (told,) = advance(state, predictor, model, Data(tables)).remarks
    assert "not used: 1 (cow002)" in told


def test_the_first_input_needs_a_row():
    tables = herd(1, days=2)
    with pytest.raises(UserError, match="has no row"):
        replay(*fitted("alarm"), [tables | {"series": tables["series"][:0]}])

"""`predict` on other levels, failed sensors, wrong clocks and wild methods."""

import re

import numpy as np
import pandas as pd
import pytest

from replications.suite.catalogue import load_study
from tests.predicting import (
    STUDIES,
    apply,
    few_units,
    generated,
)


def test_a_method_that_does_not_follow_the_level_withholds_its_alarm():
    postures = generated("calving", seed=1).tables["postures"]

    def alarms(method, factor):
        scaled = postures.assign(posture_changes=factor * postures["posture_changes"])
        return apply("calving", {"postures": scaled}, method).rows.dropna(subset="score")

    assert alarms("trailing_sum", 1)["alarm"].notna().mean() > 0.6
    for factor in (0.5, 2):
        rows = alarms("trailing_sum", factor)
        assert rows[["alarm", "probability"]].isna().all(axis=1).mean() > 0.85
        assert rows["reason"][rows["alarm"].isna()].str.contains("times the training level").all()
        assert alarms(None, factor)["alarm"].equals(alarms(None, 1)["alarm"])


@pytest.mark.parametrize("method", ["challenger", "selected", "error_limit"])
def test_water_in_any_unit_gives_the_same_alarms(method):
    tables = few_units("tail_biting")[0]
    sensors = tables["sensors"].assign(water_flow=tables["sensors"]["water_flow"] / 1000)
    litres, cubic_metres = (
        apply("tail_biting", t, method).rows for t in (tables, tables | {"sensors": sensors})
    )
    assert litres["alarm"].any()
    pd.testing.assert_frame_equal(litres, cubic_metres)


@pytest.mark.parametrize("reading", [0, 7, np.nan])
@pytest.mark.parametrize(
    ("study", "name", "hours", "said"),
    [
        ("calving", "postures", 30, "alarm"),
        ("tail_biting", "sensors", 7 * 24, "alarm"),
        ("pig_activity", "acceleration", 12, "unusual"),
    ],
)
def test_a_dead_sensor_is_not_a_calm_animal(study, name, hours, said, reading):
    tables, unit = few_units(study)
    table = tables[name].copy()
    own = table[unit] == (first := table[unit].iloc[0])
    since = table["time"][own].max() - pd.Timedelta(hours=hours)
    sensors = table.columns.difference([unit, "time"])
    table[sensors] = table[sensors].astype(float).mask(own & (table["time"] > since), reading)
    healthy, found = apply(study, tables).rows, apply(study, tables | {name: table})
    rows, time = found.rows, STUDIES[study][1][1]
    dead = (rows[unit] == first) & (rows[time] > since)
    assert dead.sum() >= 7 and rows[said][dead].isna().all()
    cause = {0: "reads zero", 7: "stuck"}.get(reading, "no reading|missing")
    assert rows["reason"][dead].str.contains(cause).all()
    assert re.match(rf"No current score for \d of 3 \w+: {first}\b[^)]*({cause})", found.first[0])
    others = (t[t[unit] != first].reset_index(drop=True) for t in (rows, healthy))
    pd.testing.assert_frame_equal(*others)


def test_a_wholly_dead_input_replaces_the_last_alarms_with_reasons():
    postures = few_units("calving")[0]["postures"].assign(posture_changes=0.0)
    found = apply("calving", {"postures": postures})
    assert set(found.rows["reason"]) == {"sensor reads zero"}
    assert found.first[0].startswith("No current score for 3 of 3 cows")


def test_copied_herd_reports_give_no_forecast_and_block_no_other():
    herds = few_units("herd_productivity")[0]["herds"]
    first = herds["herd"].iloc[0]
    copied = herds.assign(daily_gain=herds["daily_gain"].mask(herds["herd"] == first, 900.0))
    found = apply("herd_productivity", {"herds": copied})
    lacking = found.rows[found.rows["forecast"].isna()]
    assert len(found.rows) == 9 and list(lacking["reason"]) == ["daily_gain: stuck at one value"]
    assert f"herds: {first} (daily_gain: stuck" in found.first[0]


@pytest.mark.parametrize("days", [7, 28])
def test_calving_probabilities_hold_over_the_stated_stay(days):
    tables = load_study("calving").generate(seed=1, cows=120, hours=24 * days)
    rows = apply("calving", tables, None, f"study.stay_days={days}").rows.dropna(subset="alarm")
    ahead = rows["cow"].map(tables["calvings"].set_index("cow")["calving_time"]) - rows["known_at"]
    happened = ahead < pd.Timedelta(hours=12)
    for some in (rows.index, rows.index[rows["alarm"]]):
        assert rows["probability"][some].mean() == pytest.approx(happened[some].mean(), rel=0.35)


@pytest.mark.parametrize("method", ["lr", "challenger"])
@pytest.mark.parametrize("prefix", ["", "new "])
def test_activity_limits_follow_an_animal_at_another_level(method, prefix):
    table = load_study("pig_activity").generate(seed=1, pigs=2, days=8)["acceleration"]
    table = table.assign(animal=prefix + table["animal"], **{a: 2 * table[a] for a in "xyz"})
    rows = apply("pig_activity", {"acceleration": table}, method).rows
    assert rows["unusual"].mean() == pytest.approx(0.05, abs=0.02)
    assert rows["forecast"].median() == pytest.approx(rows["observed"].median(), rel=0.02)


def test_a_herd_interval_that_is_too_narrow_is_widened_until_it_holds():
    herds = load_study("herd_productivity").generate(seed=1, herds=1000, missing=0)["herds"]
    last = herds["quarter"] == herds.groupby("herd")["quarter"].transform("max")
    narrow = "methods.printed_network.residual_sd=5"
    rows = apply("herd_productivity", {"herds": herds[~last]}, "printed_network", narrow).rows
    truth = rows["herd"].map(herds[last].set_index("herd")["daily_gain"])
    assert truth.between(rows["low"], rows["high"]).mean() == pytest.approx(0.95, abs=0.04)


@pytest.mark.parametrize("days", [3, 400, -9000])
@pytest.mark.parametrize(
    ("study", "name"),
    [("calving", "postures"), ("tail_biting", "sensors"), ("pig_activity", "acceleration")],
)
def test_one_wrong_date_takes_no_prediction_from_anyone(study, name, days):
    (tables, unit), said = few_units(study), STUDIES[study][2][0]
    table = tables[name]
    stray = table[-1:].assign(time=table["time"].max() + pd.Timedelta(days=days))
    before = apply(study, tables).rows.dropna(subset=said)
    after = apply(study, tables | {name: pd.concat([table, stray], ignore_index=True)}).rows
    both = before.merge(after, on=STUDIES[study][1])
    np.testing.assert_allclose(both[f"{said}_y"], before[said])
    others = after[unit] != stray[unit].item()
    assert after[said][others].isna().sum() < 0.5 * others.sum()


def test_cows_may_be_logged_on_different_intervals():
    hourly = few_units("calving")[0]["postures"]
    hourly = hourly.assign(time=hourly["time"].dt.floor("h"))  # short rows are summed by the clock
    fast = hourly[hourly["cow"] == "1"]
    quarters = [
        fast.assign(time=fast["time"] + pd.Timedelta(minutes=m), posture_changes=0)
        for m in (15, 30, 45)
    ]
    slow = hourly[hourly["cow"] == "2"][::2].assign(cow="slow")
    mixed = apply("calving", {"postures": pd.concat([hourly, *quarters, slow], ignore_index=True)})
    rows, expected = mixed.rows, apply("calving", {"postures": hourly}).rows
    pd.testing.assert_frame_equal(rows[rows["cow"] != "slow"], expected, check_dtype=False)
    assert "slow (rows of 120 min do not add up" in mixed.first[0]


def test_a_meter_that_died_today_is_named_before_the_day_is_over():
    tables = few_units("tail_biting")[0]
    sensors = tables["sensors"].fillna(1.0)
    today = sensors["time"].min() + pd.Timedelta(days=10)
    sensors = sensors[sensors["time"] < today + pd.Timedelta(hours=15)]
    sensors.loc[(sensors["pen"] == "2") & (sensors["time"] >= today), "water_flow"] = 0
    found = apply("tail_biting", tables | {"sensors": sensors})
    assert "1 of 3 pens: 2 (water_flow: sensor reads zero" in found.first[0]


def test_a_lone_herd_with_only_copied_reports_gets_a_reason():
    herds = few_units("herd_productivity")[0]["herds"]
    lone = herds[herds["herd"] == herds["herd"].min()][["herd", "quarter"]].assign(daily_gain=900.0)
    rows = apply("herd_productivity", {"herds": lone}).rows
    assert list(rows["reason"]) == ["daily_gain: stuck at one value"]


def test_activity_forecasts_follow_a_logger_whose_scale_changes():
    table = load_study("pig_activity").generate(seed=1, pigs=1, days=8)["acceleration"]
    change = table["time"].min() + pd.Timedelta(days=6)
    table.loc[table["time"] >= change, [*"xyz"]] /= 2
    rows = apply("pig_activity", {"acceleration": table}).rows
    later = rows[rows["time"] > change + pd.Timedelta(days=1)]
    assert later["forecast"].median() == pytest.approx(later["observed"].median(), rel=0.1)


WILD = "{_target_: sklearn.dummy.DummyRegressor, strategy: constant, constant: -21669}"


@pytest.mark.parametrize(
    ("study", "lowest"),
    [("pig_activity", 0.7), ("herd_productivity", 0), ("piglet_temperature", 20)],
)
def test_a_wild_method_stays_near_the_values_seen_and_is_named_no_better_than_naive(study, lowest):
    found = apply(study, few_units(study)[0], "wild", f"+methods.wild={WILD}")
    assert found.rows[STUDIES[study][2][0]].min() >= lowest
    assert "is no better than the naive baseline" in found.first[-1]

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replications.common.errors import UserError
from replications.pig_activity.data import AGROSCOPE_CATTLE
from replications.pig_activity.evaluation import evaluate
from replications.pig_activity.series import ten_minute_series

AXES = ["x", "y", "z"]


@given(
    gaps=st.lists(st.tuples(st.integers(1, 390), st.integers(1, 45)), max_size=4),
    late=st.integers(0, 599),
    interval=st.sampled_from([30, 60, 300]),
)
def test_series_equal_those_of_pandas(gaps, late, interval):
    start = pd.Timestamp("2024-01-01 07:10") + pd.Timedelta(seconds=late)
    times = pd.date_range(start, periods=440, freq=f"{interval}s")
    raw = pd.Series(np.random.default_rng(0).gamma(2, size=440), times)
    for first, length in gaps:
        raw.iloc[first : first + length] = np.nan
    series = ten_minute_series(raw.dropna().index.to_numpy(), raw.dropna().to_numpy())
    means = raw.resample("10min").mean()
    assert series.start == means.index[0]
    np.testing.assert_allclose(series.interpolated, raw.interpolate().resample("10min").mean())
    np.testing.assert_allclose(series.carried, means.ffill())
    np.testing.assert_array_equal(series.measured, means.notna())


def test_a_fast_loggers_gap_is_filled_as_at_its_own_rate():
    raw = pd.Series(np.linspace(1, 2, 3600), pd.date_range("2024-01-01", periods=3600, freq="s"))
    kept = raw.drop(raw.index[900:2100])
    series = ten_minute_series(kept.index.to_numpy(), kept.to_numpy())
    np.testing.assert_allclose(series.interpolated, raw.resample("10min").mean(), rtol=5e-3)


@pytest.mark.parametrize("code", [-888.88, -99, 99.99, 5000])
def test_error_values_are_missing_data_and_are_counted(code, readings, herd_from):
    coded, blank = readings.copy(), readings.copy()
    coded.loc[[40, 41], "y"], blank.loc[[40, 41], "y"] = code, np.nan
    ours, theirs = herd_from(coded), herd_from(blank)
    np.testing.assert_array_equal(ours.pooled, theirs.pooled)
    assert "-888.88, treated as missing: 2 (row 40, 41)" in ours.notes[-1]
    assert "empty axis, treated as missing: 2" in theirs.notes[-1]


def test_in_milli_g_minus_999_is_a_reading(readings, herd_from):
    readings[AXES] *= 1000
    readings.loc[40, AXES] = [0, 0, -999]
    herd = herd_from(readings)
    assert len(herd.notes) == 1
    assert not herd.in_g


@pytest.mark.parametrize(
    ("reading", "rows", "told"), [(0.0, 1, "reads zero in 1 "), (0.5, 360, "stuck at one value in")]
)
def test_a_failed_loggers_readings_are_missing_and_counted(
    reading, rows, told, readings, herd_from
):
    failed, blank = readings.copy(), readings.copy()
    failed.loc[40 : 39 + rows, AXES], blank.loc[40 : 39 + rows, AXES] = reading, np.nan
    np.testing.assert_array_equal(herd_from(failed).pooled, herd_from(blank).pooled)
    assert told in herd_from(failed).notes[-1]


def test_a_logger_that_has_fallen_off_is_stuck_though_it_flickers(readings, herd_from):
    flicker = np.random.default_rng(0).integers(2, size=(400, 3)) / 1000
    readings.loc[40:439, AXES] = flicker + np.array([0.0, 0.1, 1.0])
    assert "stuck at one value in 400 readings" in herd_from(readings).notes[-1]


SPOILED = {
    "sensor stuck at one value": lambda t: t.assign(x=0.1, y=0.2, z=1.0),
    "sensor reads zero": lambda t: t.assign(x=0.0, y=0.0, z=0.0),
    "too few rows: 0": lambda t: t.assign(x=-888.88),
    "too few rows: 1": lambda t: t[:1],
    "60 min apart": lambda t: t[::120],
    r"three quarters .*\(row 40\)": lambda t: t.assign(
        time=t["time"].mask(t.index == 40, pd.Timestamp("2025-05-06"))
    ),
    "over 731": lambda t: t.assign(time=t["time"].mask(t.index == 40, pd.Timestamp("1970-01-01"))),
    "too short for a window of 12.*study.windows": lambda t: t[:2000],
}


@pytest.mark.parametrize("message", SPOILED)
def test_an_unusable_record_is_named_and_blocks_no_other(message, readings, herd_from, small):
    bad, good = SPOILED[message](readings.query("animal == '1'")), readings.query("animal == '2'")
    with pytest.raises(UserError, match=f"nimal 1.*{message}"):
        evaluate(herd_from(bad), {}, small)
    herd = evaluate(herd_from(pd.concat([bad, good])), {}, small).herd
    assert list(herd.series) == ["2"]
    assert re.match(f"Animal 1 is left out: .*{message}", herd.notes[-1])


def test_training_animals_need_one_unit(readings, herd_from):
    readings.loc[readings["animal"] == "2", AXES] *= 9.81
    with pytest.raises(UserError, match="one unit for all"):
        herd_from(readings)


def test_the_cattle_keep_their_gaps_and_lose_their_damaged_rows(third_party, herd_from, small):
    table = AGROSCOPE_CATTLE.load(third_party("DATA", "agroscope_cattle"))["acceleration"]
    assert table["y"].isna().sum() == 524
    herd = herd_from(table)
    assert list(herd.series) == ["603", "625", "737"]
    assert not any("stuck" in note for note in herd.notes)
    assert 10 < herd.pooled.min() < herd.pooled.max() < 61
    assert all((~series.measured).sum() > 24 * 6 for series in herd.series.values())
    assert evaluate(herd, {}, small).table("leak_free", "mae")["mean"].between(0.1, 5).all()

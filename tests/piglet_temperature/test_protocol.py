import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from replications.common.data import Data
from replications.common.errors import UserError
from replications.piglet_temperature import protocol
from replications.piglet_temperature.baselines import StratumMean
from replications.piglet_temperature.data import INPUTS, complete_rows
from replications.piglet_temperature.protocol import Probe, respond
from replications.piglet_temperature.report import claims
from replications.piglet_temperature.study import STUDY
from replications.suite.run import run


@pytest.fixture(scope="module")
def table():
    return STUDY.generate()["piglets"]


def rows_of(table):
    return complete_rows(Data({"piglets": table}))[0]


def test_the_split_is_130_and_43_with_two_test_rows_a_stratum(table):
    strata = rows_of(table)["stratum"].to_numpy()
    is_test = protocol.stratified_split(strata, 0.25, np.random.default_rng(0))
    assert sorted(np.bincount(strata[is_test])) == [2] * 17 + [3] * 3


@given(st.lists(st.integers(1, 30), min_size=2, max_size=25), st.integers(0, 99))
def test_any_strata_give_a_quarter_for_testing(sizes, seed):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    is_test = protocol.stratified_split(strata, 0.25, np.random.default_rng(seed))
    assert is_test.sum() == round(len(strata) / 4)
    if is_test.sum() <= len(strata) - len(sizes):
        assert len(set(strata[~is_test])) == len(sizes)


def test_rows_without_days_are_ordered_by_hour_and_heat(table):
    rows = rows_of(table.drop(columns="day"))
    assert pd.MultiIndex.from_frame(rows[["hour", "heat"]]).is_monotonic_increasing


def test_errors_by_hand():
    X, y = np.array([[0.0], [2], [4], [6]]), np.array([10.0, 12, 10, 20])
    is_test = np.array([False, False, True, True])
    strata, means = np.array([0, 0, 1, 1]), np.array([[1.0, 10], [5, 12]])
    errors = protocol.fit(LinearRegression(), X, y, strata, means, is_test).errors
    assert errors["test_mse"] == pytest.approx(16)
    assert errors["mape_stratum_means"] == pytest.approx((10 + 25) / 2)
    assert errors["mape_complete_means"] == pytest.approx(0)
    assert errors["mape_within_strata"] == pytest.approx(15)
    assert errors["mape_test_rows"] == pytest.approx(30)


def test_an_incomplete_row_counts_in_the_means_of_the_columns_that_it_has(table):
    extra = table[:3].assign(skin_temp=np.nan, hair_temp=50.0, hour=[4, 23, np.nan], heat=0)
    both = pd.concat([table, extra], ignore_index=True)
    readings = protocol.all_readings(both, rows_of(both))
    assert len(readings) == len(table) + 1
    first = table.query("hour == 4 and heat == 0")
    skin, hair = (protocol.mean_data_set(readings, t)[0, -1] for t in ("skin_temp", "hair_temp"))
    assert skin == pytest.approx(first["skin_temp"].mean())
    assert hair == pytest.approx(np.mean([*first["hair_temp"], 50]))


def test_sweeps_and_random_inputs_of_a_known_line():
    X = np.random.default_rng(0).normal(size=(20, 4))
    response = respond(
        LinearRegression().fit(X, X[:, 0] + X[:, 3]), Probe((5, 100, 24, 25), 10_000, 0)
    )
    assert response.sweeps["globe_temp"][[-20, 100]].tolist() == pytest.approx([-15, 105])
    assert response.sweeps["heat"].to_numpy() == pytest.approx(30)
    assert (response.slope("globe_temp"), response.slope("heat")) == pytest.approx((1, 0))
    assert response.random_mean == pytest.approx(12 + 40, abs=1)
    assert response.random_sd == pytest.approx(np.hypot(24, 120) / np.sqrt(12), rel=0.02)


def test_the_stratum_mean_falls_back_to_the_hour_then_the_mean():
    model = StratumMean().fit(np.array([[4, 0], [4.5, 60], [5, 0]]), np.array([1.0, 3, 8]))
    assert model.predict(np.array([[4, 60], [4, 200], [9, 0]])).tolist() == [3, 2, 4]


def test_table2_implies_what_rows_with_its_moments_give(table):
    X, y = table[INPUTS], table["rectal_temp"]
    model = LinearRegression().fit(X, y)
    error = protocol.percentage_errors(y, model.predict(X)).mean()
    assert claims.linear_row_error("rectal_temp") == pytest.approx(error, rel=0.06)


def test_too_few_complete_rows_are_refused(table):
    with pytest.raises(UserError, match="too few rows: 20 have all of"):
        rows_of(table.assign(hair_temp=table["hair_temp"].where(table.index < 20)))


def test_a_bare_file_and_a_users_regressor_get_a_report(table, tmp_path):
    rng = np.random.default_rng(0)
    bare = table.drop(columns=["humidity", "pen", "piglet", "day"])[:40]
    bare = bare.assign(hour=rng.uniform(0, 24, 40), heat=rng.uniform(0, 250, 40))
    bare.to_csv(tmp_path / "mine.csv", index=False)
    outcome = run(
        *("study=piglet_temperature", "profile=smoke", "parallel.jobs=1", "only=[ridge]"),
        "+methods.ridge._target_=sklearn.linear_model.Ridge",
        *(f"data.path={tmp_path}/mine.csv", f"out={tmp_path}/out"),
    )
    assert {claim.verdict for claim in outcome.article.claims} == {"untestable"}
    assert set(outcome.article.scores.query("method == 'ridge'")["protocol"]) == {
        "paper",
        "leak_free",
    }
    assert "lamp levels are held out" in outcome.article.finding[-1]

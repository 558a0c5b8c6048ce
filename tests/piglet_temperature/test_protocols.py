from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from replications.benchmark.run import Run
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from replications.learners.fast import GLM
from replications.piglet_temperature import grouped, leak_free, protocol, results
from replications.piglet_temperature.baselines import StratumMean
from replications.piglet_temperature.data import INPUTS, complete_rows
from replications.piglet_temperature.report import errata
from replications.piglet_temperature.robustness import Probe, respond
from replications.piglet_temperature.settings import PigletSettings
from replications.piglet_temperature.study import STUDY
from replications.suite.catalogue import build_settings
from replications.suite.config import compose
from replications.suite.run import run


@pytest.fixture(scope="module")
def table():
    return STUDY.generate()["piglets"]


def rows_of(table):
    return complete_rows(Data({"piglets": table}))[0]


def fair_test(rows, **options):
    study = compose(["study=piglet_temperature", "study.fair_test.candidates.glm=3"]).study
    settings = PigletSettings(**{key: study[key] for key in PigletSettings.model_fields})
    methods = {"glm": GLM(), "knn": KNeighborsRegressor(3)}
    return leak_free.fair_test(rows, methods, settings, 0, Runner(), **options)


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


def test_a_searchs_error_is_its_mean_over_seeds_and_a_baselines_is_unchanged(table):
    rows, target = rows_of(table), "skin_temp"
    once, thrice = (fair_test(rows, targets=[target], seeds=n)["leak_free"] for n in (1, 3))
    pd.testing.assert_frame_equal(once.predictions[target], thrice.predictions[target])
    stored = pd.concat(results.fair_predictions(rows, {"leak_free": thrice}))
    squares = (stored["prediction"] - stored["truth"]) ** 2
    rmses = squares.groupby([stored["method"], stored["seed_number"]]).mean() ** 0.5
    assert (rmses["glm"].nunique(), len(rmses["knn"]), len(rmses["mean"])) == (3, 1, 1)
    assert thrice.metrics[target]["glm"]["rmse"].value == pytest.approx(rmses["glm"].mean())
    assert thrice.metrics[target]["mean"] == once.metrics[target]["mean"]


@pytest.mark.parametrize(("name", "column"), [("leak_free", "pen"), ("leak_free_days", "day")])
def test_a_held_out_group_has_no_say_in_its_own_predictions(table, name, column):
    rows = rows_of(table)
    held = (rows[column] == "2").to_numpy()
    spoiled = rows.assign(skin_temp=rows["skin_temp"] + 5 * held * (-1) ** np.arange(len(rows)))
    before, after = fair_test(rows)[name], fair_test(spoiled)[name]
    ours, theirs = before.predictions["skin_temp"], after.predictions["skin_temp"]
    pd.testing.assert_frame_equal(ours[held], theirs[held])
    assert not np.allclose(ours[~held], theirs[~held])

    X, y = rows[INPUTS], rows["skin_temp"]
    expected = cross_val_predict(
        LinearRegression(), X, y, groups=rows[column], cv=LeaveOneGroupOut()
    )
    rmse = before.metrics["skin_temp"]["least_squares"]["rmse"]
    assert (rmse.value, rmse.n) == pytest.approx((np.sqrt(np.mean((expected - y) ** 2)), 5))


def test_the_stratum_mean_falls_back_to_the_hour_then_the_mean():
    model = StratumMean().fit(np.array([[4, 0], [4.5, 60], [5, 0]]), np.array([1.0, 3, 8]))
    assert model.predict(np.array([[4, 60], [4, 200], [9, 0]])).tolist() == [3, 2, 4]


def test_table2_implies_what_rows_with_its_moments_give(table):
    X, y = table[INPUTS], table["rectal_temp"]
    model = LinearRegression().fit(X, y)
    error = protocol.percentage_errors(y, model.predict(X)).mean()
    assert errata.linear_row_error("rectal_temp") == pytest.approx(error, rel=0.06)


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


class Remembers:
    """Shares what it has learned between all its copies, as a model at a module's top does."""

    seen: ClassVar[dict] = {}

    def fit(self, X, y):
        self.mean = y.mean()
        self.seen.update(zip(map(tuple, X), y, strict=True))

    def predict(self, X):
        return np.array([self.seen.get(tuple(row), self.mean) for row in X])


def test_a_method_that_remembers_other_folds_is_flagged_on_shuffled_temperatures():
    config = compose(["study=piglet_temperature", "profile=smoke"])
    rows, _ = complete_rows(Data(STUDY.generate(pens=10)))
    rows["air_temp"] += np.arange(len(rows)) / 1e4  # pen-mates share their inputs
    methods = {"remembers": Remembers(), "ridge": Ridge()}
    run = Run(Data({}), build_settings(STUDY, config), methods, "fast", 0, Runner())
    (told,) = grouped.doubts(rows, run)
    assert told.startswith("Do not trust the score of remembers")

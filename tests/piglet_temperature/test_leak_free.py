from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from replications.benchmark.run import Run
from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.learners.fast import GLM
from replications.piglet_temperature import leak_free
from replications.piglet_temperature.data import INPUTS, complete_rows
from replications.piglet_temperature.settings import PigletSettings
from replications.piglet_temperature.study import STUDY
from replications.suite.catalogue import build_settings
from replications.suite.config import compose


@pytest.fixture(scope="module")
def table():
    return STUDY.generate()["piglets"]


def rows_of(table):
    return complete_rows(Data({"piglets": table}))[0]


def fair_test(rows, **options):
    study = compose(["study=piglet_temperature", "study.fair_test.candidates.glm=3"]).study
    settings = PigletSettings(**{key: study[key] for key in PigletSettings.model_fields})
    methods = {"glm": GLM(), "knn": KNeighborsRegressor(3)}
    test = leak_free.HeldOutGroups(rows, settings, targets=["skin_temp"], **options)
    return pd.concat(test.held_out(methods, Run(Data({}), settings, methods, "fast", 0, Runner())))


def first_seeds(predictions, protocol):
    """A column for each method, in the rows' order."""
    own = predictions[(predictions["protocol"] == protocol) & (predictions["seed_number"] == 1)]
    return pd.DataFrame({name: rows["prediction"] for name, rows in own.groupby("method")})


def test_a_searchs_error_is_its_mean_over_seeds_and_a_baselines_is_unchanged(table):
    rows, target = rows_of(table), "skin_temp"
    once, thrice = (fair_test(rows, seeds=n) for n in (1, 3))
    pd.testing.assert_frame_equal(*(first_seeds(x, "leak_free") for x in (once, thrice)))
    stored = thrice.query("protocol == 'leak_free'")
    squares = (stored["prediction"] - stored["truth"]) ** 2
    rmses = squares.groupby([stored["method"], stored["seed_number"]]).mean() ** 0.5
    assert (rmses["glm"].nunique(), len(rmses["knn"]), len(rmses["mean"])) == (3, 1, 1)
    once, thrice = map(leak_free.KIND.estimates, (once, thrice))
    assert thrice["leak_free", target, "glm"]["rmse"].value == pytest.approx(rmses["glm"].mean())
    assert thrice["leak_free", target, "mean"] == once["leak_free", target, "mean"]


@pytest.mark.parametrize(("name", "column"), [("leak_free", "pen"), ("leak_free_days", "day")])
def test_a_held_out_group_has_no_say_in_its_own_predictions(table, name, column):
    rows = rows_of(table)
    held = (rows[column] == "2").to_numpy()
    spoiled = rows.assign(skin_temp=rows["skin_temp"] + 5 * held * (-1) ** np.arange(len(rows)))
    before, after = fair_test(rows), fair_test(spoiled)
    ours, theirs = first_seeds(before, name), first_seeds(after, name)
    pd.testing.assert_frame_equal(ours[held], theirs[held])
    assert not np.allclose(ours[~held], theirs[~held])

    X, y = rows[INPUTS], rows["skin_temp"]
    expected = cross_val_predict(
        LinearRegression(), X, y, groups=rows[column], cv=LeaveOneGroupOut()
    )
    rmse = leak_free.KIND.estimates(before)[name, "skin_temp", "least_squares"]["rmse"]
    assert (rmse.value, rmse.n) == pytest.approx((np.sqrt(np.mean((expected - y) ** 2)), 5))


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
    (told,) = leak_free.HeldOutGroups(rows, run.settings).doubts(run)
    assert told.startswith("Do not trust the score of remembers")

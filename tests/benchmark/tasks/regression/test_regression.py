import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

import herdbench as hb
from replications.benchmark.run import Run
from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees
from replications.benchmark.tasks.regression.problem import problem
from replications.benchmark.tasks.regression.table import RegressionSettings
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from replications.entrants.searched import Searched
from replications.learners import fast
from synthetic.regression import TARGET, generate

INPUTS = ["air_temp", "humidity", "wind", "light", "milk"]
ONE_JOB = {"profile": "smoke", "parallel": {"jobs": 1}}


def table(**sizes):
    return generate(**{"pens": 8, "missing": 0} | sizes)["table"]


def posed(rows, **keys):
    return problem(Data({"table": rows}), RegressionSettings(**{"target": TARGET} | keys))


def held_out(test, method):
    (rows,) = test.held_out({"own": method}, Run(None, None, {}, "fast", 0, Runner()))
    return rows.set_index("row")


class Spy(BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, X, y):
        Spy.seen.append(X)
        self.latest_ = X.iloc[:, -1].max()
        return self

    def predict(self, X):
        return np.full(len(X), self.latest_)


def test_least_squares_with_pens_held_out_is_scikit_learns():
    rows = table()
    theirs = cross_val_predict(
        LinearRegression(), rows[INPUTS], rows[TARGET], groups=rows["group"], cv=LeaveOneGroupOut()
    )
    ours = held_out(posed(rows), LinearRegression())
    np.testing.assert_allclose(ours["prediction"], theirs)
    assert ours["unit"].tolist() == rows["group"].tolist()


def test_the_order_of_the_rows_changes_nothing():
    rows = table()
    first, second = (
        held_out(posed(given, folds=2), MixedModelWithTrees())
        for given in (rows, rows.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(first, second)


def test_later_times_are_predicted_from_earlier_ones_alone():
    rows = table(days=10).assign(**{TARGET: lambda t: t["time"].dt.day_of_year * 1.0})
    said = held_out(posed(rows.assign(day=rows[TARGET]), hold_out="time", inputs=["day"]), Spy())
    assert len(said) == len(rows) / 2
    assert (said["prediction"] == said["truth"] - 7).all()


def test_names_and_row_numbers_are_no_inputs_and_words_only_if_named():
    rows = table().assign(EarTag=lambda t: t["unit"].str[3:].astype(float), count=np.arange(144.0))
    rows["breed"] = np.tile(["Jersey", "Red"], 72)
    assert posed(rows).inputs == INPUTS
    assert list(posed(rows, inputs=["Breed", "milk"]).X) == ["breed=jersey", "breed=red", "milk"]


def test_rows_of_one_animal_are_never_taken_for_independent():
    rows = table().rename(columns={"unit": "Cow ID", "group": "Pen"})
    with pytest.raises(UserError, match=r'data\.columns\.unit="Cow ID"'):
        posed(rows)
    assert posed(rows, group="pen").kind.units == "pens"
    assert posed(rows[[*INPUTS, TARGET]]).kind.units == "rows"


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (table(pens=4), {"hold_out": "group"}, "gives 4 to hold out.* needs 5"),
        (table()[:12], {}, "12 rows can be used, and 20 are needed"),
        (table(), {"target": None}, "task.target=body_temp"),
        (table(), {"target": "body_tmp"}, "Did you mean body_temp"),
        (table(), {"inputs": [TARGET]}, "is the target"),
        (table(), {"hold_out": "row"}, "units recur"),
    ],
)
def test_what_cannot_be_tested_is_refused_with_the_cause(rows, keys, message):
    with pytest.raises(UserError, match=message):
        posed(rows, **keys)


def test_a_file_gives_its_dates_in_any_spelling_and_an_empty_one_a_message(tmp_path):
    rows, file = table(), tmp_path / "readings.csv"
    words = {"task": "regression", "data": file, "settings": {"target": TARGET}}
    rows.to_csv(file, sep=";", decimal=",", date_format="%d.%m.%Y")
    assert hb.check(**words).tables["table"]["time"].tolist() == rows["time"].tolist()
    file.write_text("")
    assert "holds no table" in hb.check(**words).problems[0]


def test_the_search_chooses_the_algorithm_that_suits_the_data_in_any_unit():
    X = np.random.default_rng(0).normal(size=(200, 2))
    search = Searched([fast.GLM(), fast.GBM()], {"glm": 3, "gbm": 4})
    assert isinstance(search.fit(X, X[:, 0] / 1000).model_, fast.GLM)
    np.testing.assert_allclose(search.predict(X), X[:, 0] / 1000, atol=2e-5)
    assert isinstance(search.fit(X, np.abs(X[:, 0])).model_, fast.GBM)


def test_a_users_method_gets_named_inputs_and_few_fits_and_is_set_beside_the_baselines():
    Spy.seen.clear()
    keys = {"methods": {"mine": Spy()}, "only": ["mine"], **ONE_JOB, "profile": "quick"}
    result = hb.run(task="regression", data=table(), settings={"target": TARGET}, **keys)
    fair = result.scores[result.scores["protocol"] == "leak_free"]
    assert set(fair["method"]) == {"mean", "ols", "mine"}
    assert 0 < len(Spy.seen) <= 50
    assert all(list(X) == INPUTS for X in Spy.seen)


def test_new_rows_are_predicted_as_by_a_fit_to_all_and_an_empty_input_gets_a_reason():
    rows, new = table(), table(seed=1).drop(columns=TARGET)
    new.loc[3, "wind"] = np.nan
    keys = {"settings": {"target": TARGET}, "only": ["ols"], **ONE_JOB}
    said = hb.predict(task="regression", data=rows, input=new, **keys).rows
    fitted = LinearRegression().fit(rows[INPUTS], rows[TARGET])
    np.testing.assert_allclose(said["prediction"].drop(3), fitted.predict(new[INPUTS].drop(3)))
    assert said["reason"][3] == "no reading of wind"
    assert (said["low"] < said["high"]).drop(3).all()


def test_an_unnamed_column_of_cows_that_change_groups_is_refused():
    rows = table().rename(columns={"unit": "Cow"})
    assert posed(rows).rows.whose == "group"
    crossed = rows.assign(group=rows["group"].sample(frac=1, random_state=0).to_numpy())
    with pytest.raises(UserError, match="the same Cow is in more than one group"):
        posed(crossed)
    with pytest.raises(UserError, match="Groups that share a unit count as one"):
        posed(crossed.rename(columns={"Cow": "unit"}))


def test_a_copied_row_counts_once_but_equal_rows_of_coarse_inputs_all_count():
    rows = table()[[*INPUTS, TARGET]]
    assert len(posed(pd.concat([rows, rows], ignore_index=True)).rows.y) == len(rows)
    assert len(posed((rows > rows.median()) * 1.0).rows.y) == len(rows)


def test_a_public_set_can_be_checked_by_its_name(third_party):
    third_party("DATA", "gorczyca2018")
    checked = hb.check(task="regression", data="gorczyca2018")
    assert not checked.problems and checked.lines[-1].startswith("Enough")

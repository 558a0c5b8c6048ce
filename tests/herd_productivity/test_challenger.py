import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from replications.benchmark.run import Run
from replications.common import intervals
from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.herd_productivity.challenger import JointRegression
from replications.herd_productivity.data import by_trait
from replications.herd_productivity.forecasters import FittedNetwork, as_forecasters
from replications.herd_productivity.leak_free import KIND, REFERENCE, HeldOutHerds, cross_validate
from replications.herd_productivity.records import Records, history_for
from synthetic.herd_productivity import generate

NAN = np.nan


def records_of(**settings):
    return by_trait(Data(generate(**settings)), 1000)[0]


def held_out(method, history):
    return cross_validate(method, history, np.arange(len(history)) % 2, [history.shape[1] - 1])


def score(rows, reference):
    both = pd.concat([rows.assign(method="ours"), reference.assign(method=REFERENCE)])
    return KIND.estimates(both.assign(protocol="", task=""))["", "", "ours"]


def test_other_traits_are_put_on_this_traits_quarters():
    records = {
        "daily_gain": Records(
            np.array(["a", "b", "c"]), np.array([12, 9, 10]), np.arange(9.0).reshape(3, 3)
        ),
        "mortality": Records(np.array(["a", "b", "d"]), np.array([11, 10, 5]), np.ones((3, 2))),
    }
    joint = history_for(JointRegression(), records, "mortality")
    np.testing.assert_array_equal(joint[..., 0], np.ones((3, 2)))
    np.testing.assert_array_equal(joint[..., 1], [[0, 1], [5, NAN], [NAN, NAN]])
    assert np.isnan(joint[..., 2]).all()


def test_no_trait_of_the_forecast_quarter_is_in_view():
    history = history_for(JointRegression(), records_of(herds=30), "daily_gain")
    changed = history.copy()
    changed[:, -1] *= 3
    before, after = (
        held_out(JointRegression(), h)[["prediction", "sd"]] for h in (history, changed)
    )
    assert before.equals(after)


@pytest.mark.parametrize("trait", ["daily_gain", "mortality"])
def test_it_comes_close_to_the_generators_own_model_and_covers(trait):
    records = records_of(herds=3000, seed=3)
    ours, truth = (
        held_out(m, history_for(m, records, trait)) for m in (JointRegression(), FittedNetwork())
    )
    metrics = score(ours, truth)
    assert metrics["relative_rmse"].value < 1.015
    assert metrics["coverage"].value == pytest.approx(0.95, abs=0.015)


def test_it_uses_another_trait_that_leads():
    history = np.random.default_rng(0).normal(size=(400, 10, 3))
    history[:, 1:, 0] += history[:, :-1, 1]
    alone = np.where([True, False, False], history, NAN)
    joint, single = (held_out(JointRegression(), h) for h in (history, alone))
    assert score(joint, single)["relative_rmse"].high < 0.9


def test_a_regressor_learns_the_next_report_from_the_latest_four():
    history = np.random.default_rng(0).normal(size=(2000, 8))
    for column in range(1, 8):
        history[:, column] += 0.6 * history[:, column - 1]
    method = as_forecasters({"mine": LinearRegression()}, 0)["mine"].fit(history)
    said = method.predict(np.array([[9, 9, 0, 0, 0, 2], [NAN, NAN, NAN, 1, NAN, 1]]))
    assert said.mean == pytest.approx([1.2, 0.6], abs=0.05)
    assert said.sd == pytest.approx([1, 1], abs=0.03)


def test_its_differences_are_widened_for_cross_validation():
    run = Run(Data({}), None, {"challenger": JointRegression()}, "fast", 0, Runner())
    rows = HeldOutHerds(records_of(herds=18), 2, 1).predictions(run.methods, run)
    log_scores = KIND.paired(rows[rows["task"] == "mortality"], "log_score").mean
    by_herd = log_scores.by_unit["challenger"] - log_scores.by_unit["last_quarter"]
    plain = intervals.mean(by_herd)
    found = log_scores.difference("challenger", "last_quarter").estimate
    assert found.high - found.low == pytest.approx(2**0.5 * (plain.high - plain.low))

"""The studies' built-in methods as saved models, and their alarms at other rates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import herdbench as hb
from replications.common.data import Data
from replications.learners import fast
from replications.learners.plain import plain
from replications.suite.catalogue import load_study
from replications.suite.config import options
from replications.suite.saved import codec, parts
from replications.suite.saved.rates import at
from replications.suite.saved.trust import Trust
from tests.predicting import as_input, configured, few_units, fitted, generated, hook

KEEP_ROWS = {"knn", "ensemble", "error_limit"}
BUILT_IN = [
    (study, method)
    for study in options("study")
    for method in dict.fromkeys([*hook(study).defaults, *configured(study)[1]])
    if study != "piglet_temperature" or method in ("challenger", "glm")
]


def reloaded(model):
    content, foreign = codec.pack({"model": model}, lambda _: {})
    assert not foreign
    return codec.unpack(content, "model", Trust())


@pytest.mark.parametrize(("study", "method"), BUILT_IN)
def test_a_built_in_method_is_saved_as_our_own_classes_and_predicts_the_same(study, method):
    model = fitted(study, method)
    model = replace(model, at_rate=None) if hasattr(model, "at_rate") else model
    new = Data(as_input(study, few_units(study)[0]))
    assert bool(parts.keeping_rows(model, {})) == (method in KEEP_ROWS)
    before, after = (hook(study).apply(one, new).rows for one in (model, reloaded(model)))
    pd.testing.assert_frame_equal(after, before, check_exact=True)


@pytest.mark.parametrize("learner", [fast.RF(n_trees=5), fast.GBM(n_trees=5), fast.DNN(epochs=2)])
def test_the_piglets_other_winners_are_saved_too(learner):
    """Without their search, which is slow."""
    X = np.random.default_rng(0).normal(size=(80, 4))
    said = learner.fit(X, X[:, 0]).predict(X)
    assert np.ptp(said) > 0
    np.testing.assert_array_equal(reloaded(plain(learner)).predict(X).ravel(), said)


class Hoarder:
    def fit(self, X, y):
        self.last_, self.mean_ = X[:, -1], y.mean()

    def predict(self, X):
        return np.full(len(X), self.mean_)


def test_a_users_activity_method_that_keeps_rows_is_told_from_the_cache_too():
    data = {"acceleration": generated("pig_activity").tables["acceleration"].query("animal < '3'")}
    for _ in ("fitted", "cached"):
        keys = {"method": Hoarder(), "profile": "smoke", "parallel": {"jobs": 1}}
        assert hb.fit(study="pig_activity", data=data, **keys).holds_rows


def alarms_per_100_days(rows, unit, rows_a_day):
    """Of records without an event."""
    rings = rows.dropna(subset="alarm").astype({"alarm": int}).groupby(unit)["alarm"]
    begun = rings.diff().fillna(rings.first().reindex(rows[unit]).set_axis(rows.index))
    return 100 * rows_a_day * (begun == 1).sum() / rings.size().sum()


@pytest.mark.parametrize("rate", [20, 50])
def test_a_calving_threshold_keeps_its_rate_on_other_cows(rate):
    model = fitted("calving", "challenger")
    operating = model.at_rate(rate)
    quiet = load_study("calving").generate(seed=1, cows=400)["postures"]
    quiet = quiet[quiet.groupby("cow").cumcount(ascending=False) >= 12]
    rows = hook("calving").apply(at(model, operating), Data({"postures": quiet})).rows
    assert 0.4 * rate < alarms_per_100_days(rows, "cow", 24) < 1.6 * rate
    assert 0.6 * rate < operating.metrics["false_alarms_per_100_unit_days"].value < 1.4 * rate
    assert f"to {rate} false alarms per 100 cow-days" in " ".join(operating.wording.notes)


def test_a_tail_biting_threshold_is_measured_on_the_last_batch():
    model, tables = fitted("tail_biting", "challenger"), generated("tail_biting").tables
    pens = tables["pens"][tables["pens"]["batch"] == tables["pens"]["batch"].max()]
    new = Data(as_input("tail_biting", tables | {"pens": pens}))
    bitten = tables["events"].query("kind == 'tail_biting'")
    warned = [
        (e.pen, e.date - pd.Timedelta(days=d)) for e in bitten.itertuples() for d in (1, 2, 3)
    ]
    found = []
    for rate in (2, 8):
        rows = hook("tail_biting").apply(at(model, model.at_rate(rate)), new).rows
        quiet = rows[~rows.set_index(["pen", "date"]).index.isin(warned)]["alarm"]
        found.append(100 * quiet.mean())
        assert found[-1] == pytest.approx(rows["fair_false_alarms_per_100_pen_days"].iloc[0])
    assert 0 < found[0] < found[1]

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from replications.benchmark.run import Run
from replications.benchmark.tasks.regression.additive import AdditiveMixedModel
from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees
from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.piglet_temperature import leak_free
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.data import INPUTS, TARGETS, complete_rows
from replications.piglet_temperature.study import STUDY
from replications.suite.catalogue import build_methods
from replications.suite.config import compose


def rows_of(**settings):
    return complete_rows(Data(STUDY.generate(exact=False, **settings)))[0]


def test_on_new_pens_and_days_it_is_no_worse_than_least_squares_and_the_additive_part_covers():
    inside, ratios = [], []
    for seed in range(8):
        rows, fresh = rows_of(seed=seed), rows_of(seed=50 + seed, pens=10, days=30)
        for target in TARGETS:
            model = leak_free.fit_as_given(MixedModelWithTrees(), rows, target)
            X, truth, additive = fresh[INPUTS].to_numpy(), fresh[target], model.additive_
            line = LinearRegression().fit(rows[INPUTS], rows[target]).predict(fresh[INPUTS])
            misses = (additive.predict(X) - truth).abs()
            inside.append((misses <= 1.96 * additive.predict_sd(X)).mean())
            ratios.append(((model.predict(X) - truth) ** 2).mean() / ((line - truth) ** 2).mean())
    assert np.mean(inside) == pytest.approx(0.95, abs=0.02)
    assert np.mean(ratios) < 1


def test_a_held_out_pen_has_no_say_in_its_own_predictions():
    rows = rows_of()
    folds = [(rows["pen"] == pen).to_numpy() for pen in "12"]
    spoiled = rows.assign(skin_temp=rows["skin_temp"] + 5 * folds[0])
    before, after = (
        pd.DataFrame(leak_free.cross_validate(MixedModelWithTrees(), r, "skin_temp", folds, 0))
        for r in (rows, spoiled)
    )
    pd.testing.assert_frame_equal(before[folds[0]], after[folds[0]])
    assert not np.allclose(before["prediction"][folds[1]], after["prediction"][folds[1]])


def alone(*words):
    config = compose(["study=piglet_temperature", "profile=smoke", "only=[challenger]", *words])
    settings = STUDY.settings(**{k: v for k, v in config.study.items() if k != "name"})
    run = Run(Data(STUDY.generate()), settings, build_methods(config), "fast", 0, Runner())
    return STUDY.replicate(run)


def test_alone_it_meets_the_baselines_and_replicates_nothing():
    article = alone()
    assert set(article.scores["method"]) == {"challenger", *BASELINES}
    assert {claim.verdict for claim in article.claims} == {"untestable"}
    assert "the best other method" in article.finding[-1]


def test_a_challenger_with_intervals_of_its_own_has_their_coverage_shown():
    target = f"{AdditiveMixedModel.__module__}.AdditiveMixedModel"
    article = alone(f"methods.challenger._target_={target}")
    table = next(i for i in article.items if getattr(i, "name", "") == "challenger_coverage")
    assert all(0.85 < share.value <= 1 for share in table.frame["Share inside"])

import numpy as np
import pytest
from gplearn.genetic import SymbolicRegressor
from lightgbm import LGBMRegressor
from sklearn import metrics as stock_metrics
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from replications.common.seeds import derive_seed
from replications.pig_activity import methods
from replications.pig_activity.ensemble import fit_meta_learner
from replications.pig_activity.fits import fit_and_forecast
from replications.pig_activity.methods import LSTM
from replications.pig_activity.protocol import METRICS, chronological
from replications.pig_activity.report.claims import as_printed
from replications.pig_activity.report.errata import printed
from replications.pig_activity.report.labels import PAPER_METHODS
from replications.pig_activity.results import Case, Evaluation
from replications.suite.catalogue import build_methods
from replications.suite.config import compose

STOCK = {
    "lr": (methods.LR(), lambda seed: LinearRegression()),
    "knn": (methods.KNN(), lambda seed: KNeighborsRegressor(8, algorithm="kd_tree")),
    "fast knn": (methods.KNN(engine="fast"), lambda seed: KNeighborsRegressor(8)),
    "rf": (
        methods.RF(trees=5),
        lambda seed: RandomForestRegressor(5, max_depth=8, min_samples_split=5, random_state=seed),
    ),
    "gboost": (
        methods.GBoost(trees=5),
        lambda seed: GradientBoostingRegressor(
            n_estimators=5, max_depth=4, learning_rate=0.05, random_state=seed
        ),
    ),
    "lightgb": (
        methods.LightGB(trees=9),
        lambda seed: LGBMRegressor(
            n_estimators=9, learning_rate=0.05, linear_tree=True, verbosity=-1, n_jobs=1
        ),
    ),
    "gp": (
        methods.GP(population=40, generations=3),
        lambda seed: SymbolicRegressor(
            population_size=40,
            generations=3,
            function_set=methods.GP_FUNCTIONS,
            metric="mse",
            p_crossover=0.7,
            p_subtree_mutation=0.1,
            p_hoist_mutation=0.05,
            p_point_mutation=0.1,
            random_state=seed,
        ),
    ),
    "a user's": (
        RandomForestRegressor(3),
        lambda seed: RandomForestRegressor(3, random_state=seed),
    ),
}


@pytest.fixture
def rows(readings, herd_from):
    return chronological(herd_from(readings).series["1"], 12, 3, 0.7)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("name", STOCK)
def test_methods_predict_what_a_stock_fit_for_each_step_does(name, rows):
    (method, stock), (train, test) = STOCK[name], rows
    expected = [
        stock(derive_seed(5, step)).fit(train.inputs, y).predict(test.inputs)
        for step, y in enumerate(train.targets.T)
    ]
    (forecast,) = fit_and_forecast(method, train, 5, [test])
    np.testing.assert_allclose(forecast, np.column_stack(expected), rtol=1e-9)


@pytest.mark.parametrize("method", [methods.RF, methods.GBoost, methods.LightGB])
def test_histogram_trees_learn_what_exact_ones_do(method):
    rng = np.random.default_rng(0)
    X = rng.random((1200, 4))
    Y = 1 + np.sin(6 * X[:, :2]) + rng.normal(0, 0.3, (1200, 2))
    fast, original = (
        np.abs(method(engine=engine).fit(X[:600], Y[:600]).predict(X[600:]) - Y[600:]).mean()
        for engine in ("fast", "original")
    )
    assert fast == pytest.approx(original, rel=0.04)


@pytest.mark.parametrize("all_steps", [False, True])
def test_the_meta_learner_is_a_linear_regression(all_steps):
    rng = np.random.default_rng(0)
    seen, new, targets = rng.random((3, 60, 4)), rng.random((3, 9, 4)), rng.random((60, 4))

    def inputs(forecasts, step):
        return np.hstack(list(forecasts)) if all_steps else forecasts[:, :, step].T

    expected = [
        LinearRegression().fit(inputs(seen, step), targets[:, step]).predict(inputs(new, step))
        for step in range(4)
    ]
    ours = fit_meta_learner(seen, targets, all_steps).predict(new)
    np.testing.assert_allclose(ours, np.column_stack(expected))


def test_errors_equal_those_of_scikit_learn(rows, readings, herd_from, small):
    truth = rows[1].targets
    forecast = truth * np.random.default_rng(0).gamma(9, 0.1, truth.shape)
    found, case = Evaluation(herd_from(readings), small, ["lr"]), Case("paper", 12, "lr", "1", "1")
    found.record(case, rows[1], forecast)
    assert found.errors(case) == pytest.approx(
        {m: found.table("paper", m).iloc[0, 0] for m in METRICS}
    )
    relative = stock_metrics.mean_absolute_percentage_error(truth, forecast)
    assert found.errors(case) == pytest.approx(
        {
            "mre": 100 * relative,
            "mae": stock_metrics.mean_absolute_error(truth, forecast),
            "mse": stock_metrics.mean_squared_error(truth, forecast),
            "mape": relative,
        }
    )


def test_the_paper_profile_has_the_printed_settings():
    config = compose(["study=pig_activity", "profile=paper"])
    ids = {
        "knn.neighbours": "knn_k",
        "lstm.batch_size": "lstm_batch",
        **{f"lstm.{key}": None for key in ("epochs", "learning_rate")},
        **{f"rf.{key}": None for key in ("trees", "depth", "min_split")},
        **{f"gp.{key}": None for key in config.methods["gp"] if key not in ("_target_", "engine")},
        **{f"gboost.{key}": None for key in ("trees", "depth", "learning_rate")},
        **{f"lightgb.{key}": None for key in ("trees", "learning_rate")},
    }
    for key, id in ids.items():
        assert config.flat()[f"methods.{key}"] == printed(id or key.replace(".", "_")), key
    assert config.methods["lstm"]["units"] == [printed("lstm_units_1"), printed("lstm_units_2")]
    assert config.study["windows"] == [printed(f"window_{n}") for n in range(1, 7)]
    assert as_printed(build_methods(config)) == list(PAPER_METHODS)
    assert as_printed(build_methods(compose(["study=pig_activity"]))) == ["lr", "knn"]


def test_the_lstm_forecasts_alike_in_any_unit():
    values = 1 + 0.05 * np.random.default_rng(0).normal(size=(200, 8))
    X, Y = values[:, :6] / values[:, :6].mean(), values[:, 6:]
    in_g, other = (
        LSTM((3,), 5, learning_rate=0.05, engine="fast").fit(by * X, by * Y).predict(by * X) / by
        for by in (1, 55)
    )
    np.testing.assert_allclose(other, in_g, rtol=1e-3)

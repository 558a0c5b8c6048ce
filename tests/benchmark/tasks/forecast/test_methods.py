import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from replications.benchmark.tasks.forecast.baselines import Last, LightGBM
from replications.benchmark.tasks.forecast.challenger import Challenger
from replications.benchmark.tasks.forecast.task import suits
from replications.common.errors import UserError
from replications.entrants.mixed_model import MixedModel
from replications.entrants.stack import Stack
from tests.benchmark.tasks.forecast.herds import forecasts, herd, mae, pose, run_of

SEEN = []


class Answering:
    def __init__(self, rule, windows=False):
        self.rule, self.windows = rule, windows

    def fit(self, X, y):
        SEEN.append((X, y))

    def predict(self, X):
        return self.rule(X)


def test_the_baselines_agree_with_pandas():
    tables = herd(missing=0)
    posed = pose(tables)
    rows = forecasts(posed, **posed.baselines)
    wide, day = tables["series"].pivot(index="time", columns="unit", values="intake"), "1D"
    expected = {
        "last": (wide, "known_at"),
        "window_mean": (wide.rolling(14).mean(), "known_at"),
        "recent_mean": (wide.rolling(7).mean(), "known_at"),
        "seasonal_naive": (wide.shift(6), "time"),
    }
    for name, (table, when) in expected.items():
        own = rows[rows["method"] == name]
        places = list(zip(own[when] - pd.Timedelta(day), own["unit"], strict=True))
        np.testing.assert_allclose(own["prediction"], table.stack()[places])


def test_any_regressor_works_despite_gaps_and_awkward_names():
    tables = herd(missing=0.2)
    series = tables["series"].rename(columns={"temperature": 'temp [°C], "ear"'})
    series.loc[series["unit"] == "pig03", "activity"] = np.nan
    posed = pose({"series": series, "units": tables["units"][2:]})
    scaled = make_pipeline(StandardScaler(), PoissonRegressor())
    rows = forecasts(posed, a=SVR(), b=scaled, c=LGBMRegressor(n_estimators=3, verbosity=-1))
    assert rows["method"].nunique() == 3
    assert ((rows["low"] <= rows["prediction"]) & (rows["prediction"] <= rows["high"])).all()


def test_features_are_named_and_show_neither_the_animal_nor_its_records_age():
    SEEN.clear()
    posed = pose(herd(effect=0, missing=0), refits=1)
    rows = forecasts(posed, mine=Answering(lambda X: X["intake_lag_1"]), last=Last())
    mine, last = (own["prediction"].tolist() for _, own in rows.groupby("method"))
    X = SEEN[-1][0]
    assert mine == last
    assert {"activity_mean_7", "fact_start_weight", "steps_ahead"} <= set(X)
    assert not X.isna().any(axis=None)
    assert not [name for name in X if any(word in name for word in ("unit", "age", "time"))]
    assert not np.isnan(posed.grid.cases(posed.scored).past().windows).any()


@pytest.mark.parametrize("horizon", [1, 3])
def test_a_sequence_model_gets_whole_windows(horizon):
    SEEN.clear()
    model = Answering(lambda X: X[:, 0, -1:].repeat(horizon, axis=1), windows=True)
    rows = forecasts(pose(herd(missing=0.2), horizon=f"{horizon}d"), mine=model, last=Last())
    X, y = SEEN[-1]
    assert (X.shape[1:], y.shape) == ((3, 14), (len(X), horizon))
    assert np.isfinite(X).all()
    assert np.isfinite(y).all()
    assert mae(rows).nunique() == 1


def test_a_method_that_looks_across_its_batch_gets_no_forecasts():
    posed = pose(herd())
    run = run_of(posed)
    peeking = Answering(lambda X: X["intake_lag_1"].shift(-3).ffill().fillna(2))
    assert not list(posed.held_out({"mine": peeking}, run))
    assert run.runner.failures[0].cause.startswith("LookAheadError")


def test_a_wild_forecast_is_bounded():
    tables = herd()
    rows = forecasts(pose(tables), mine=Answering(lambda X: np.full(len(X), 1e9)))
    intake = tables["series"]["intake"]
    assert rows["prediction"].max() <= intake.max() + 0.1 * np.ptp(intake)


def test_a_classifier_is_refused():
    assert suits(Ridge())
    assert suits(Stack())
    assert not suits(LogisticRegression())
    with pytest.raises(UserError, match="needs a regressor"):
        forecasts(pose(herd()), mine=LogisticRegression())


@pytest.mark.parametrize("effect", [0, 1])
def test_entrants_beat_the_naive_only_with_a_signal_and_their_intervals_hold(effect):
    posed = pose(herd(units=40, steps=70, effect=effect), history="28d", origins=1000, refits=4)
    entrants = {"a": Challenger(), "b": LightGBM(40), "c": MixedModel(), "d": Stack(8, 20, 0.15)}
    rows = forecasts(posed, **entrants, **posed.baselines)
    errors = mae(rows)
    ratios = errors[list(entrants)] / errors[list(posed.baselines)].min()
    assert (ratios < 0.99).all() if effect else (ratios > 0.99).all()
    inside = rows["truth"].between(rows["low"], rows["high"]).groupby(rows["method"]).mean()
    # With a signal the herd shares shocks, so one period's coverage is much less steady.
    assert inside.between(*((0.88, 0.99) if effect else (0.93, 0.97))).all()


def test_the_challenger_follows_a_change_of_unit():
    tables = herd()
    other = tables["series"].assign(intake=lambda rows: 1000 * rows["intake"] - 4000)
    kg, shifted = (
        forecasts(pose({"series": s}), ours=Challenger()) for s in (tables["series"], other)
    )
    np.testing.assert_allclose((shifted["prediction"] + 4000) / 1000, kg["prediction"], rtol=1e-3)


@pytest.mark.parametrize(("step", "steps"), [("10min", 500), ("7D", 60), ("QS", 16)])
def test_three_animals_at_any_step_get_forecasts(step, steps):
    posed = pose(herd(units=3, steps=steps, step=step), history=None, horizon=None, refits=1)
    rows = forecasts(posed, a=Challenger(), b=MixedModel(), c=Stack(2, 2), **posed.baselines)
    errors = mae(rows)
    assert errors[["a", "b", "c"]].max() < 1.6 * errors["window_mean"]
    assert np.isnan(posed.kind.scores(rows)["low"]).all()


def test_the_mixed_model_is_the_conditional_normal_of_its_parameters():
    posed = pose(herd(missing=0.1))
    block = posed.blocks[-1]
    model = MixedModel(seasonal=False).fit(posed.grid.cases(*block[:2]).training())
    past, p = posed.grid.cases(block.scored[:1]).past(), model.parameters_
    steps = np.arange(-13, 4)
    Z = np.column_stack([np.ones(17), steps / 4])
    V = Z @ [[p.sd_level**2, p.cov], [p.cov, p.sd_trend**2]] @ Z.T
    V += p.sd_residual**2 * p.rho ** np.abs(steps[:, None] - steps)
    mean, seen = Z @ [p.intercept, p.slope], np.flatnonzero(~np.isnan(past.target[0]))
    pull = np.linalg.solve(V[np.ix_(seen, seen)], past.target[0, seen] - mean[seen])
    np.testing.assert_allclose(model.predict(past).value[0], mean[14:] + V[14:, seen] @ pull)

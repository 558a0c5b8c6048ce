import numpy as np
import pandas as pd
import pytest
from scipy import stats

from replications.benchmark.run import Run
from replications.benchmark.scores import estimates_in
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from replications.herd_productivity.data import by_trait
from replications.herd_productivity.forecasters import (
    FittedNetwork,
    Forecast,
    PrintedNetwork,
    RecentMean,
    baselines,
)
from replications.herd_productivity.leak_free import KIND, REFERENCE, HeldOutHerds, cross_validate
from replications.herd_productivity.protocol import select_model
from replications.herd_productivity.records import mixed_model
from replications.herd_productivity.report.tables import next_quarter
from replications.herd_productivity.simulation.recovery import simulate
from synthetic.herd_productivity import generate


def records_of(**settings):
    return by_trait(Data(generate(**settings)), 1000)[0]


def run(records, methods, runner=None):
    given = Run(Data({}), None, methods, "fast", 0, runner or Runner())
    rows = HeldOutHerds(records, folds=2, last_quarters=1).predictions(methods, given)
    return estimates_in(KIND.scores(rows), "leak_free")


@pytest.fixture(scope="module")
def history():
    return records_of(herds=40)["daily_gain"].history


@pytest.mark.parametrize("method", [FittedNetwork(), *baselines().values()])
def test_a_forecast_uses_neither_later_reports_nor_its_own_fold(method, history):
    fold = np.arange(len(history)) % 2

    def forecasts(values):
        rows = cross_validate(method, values, fold, [10]).set_index("unit")
        return rows[["prediction", "sd"]]

    before = forecasts(history)
    herd = before.index[0]
    changed = history.copy()
    changed[:, 10:] += 500
    assert forecasts(changed).equals(before)
    changed[(fold == fold[herd]) & (np.arange(len(fold)) != herd)] *= 2
    after = forecasts(changed)
    assert after.loc[herd].equals(before.loc[herd])
    assert not after.loc[after.index[-1]].equals(before.loc[before.index[-1]])


def test_the_four_quarter_mean_skips_gaps_and_learns_its_own_error():
    history = np.array([[100, 1, np.nan, 2, 6], [np.nan, np.nan, np.nan, np.nan, 7]])
    said = RecentMean(4).fit(history).predict(history)
    assert said.mean.tolist() == [3, 7]
    assert said.sd[0] == pytest.approx(np.sqrt(((6 - 103 / 3) ** 2 + 99**2) / 2))


def test_scores_follow_their_definitions(history):
    fold = np.arange(len(history)) % 2
    rows, other = (
        cross_validate(m, history, fold, [11]) for m in (PrintedNetwork(), RecentMean(4))
    )
    truth = history[rows["unit"], -1]
    low, high = stats.norm.interval(0.95, rows["prediction"], rows["sd"])
    level = PrintedNetwork().predict(history[rows["unit"], :-1])
    narrow = stats.norm.interval(0.95, level.level_mean, level.level_sd)
    both = pd.concat([rows.assign(method="printed"), other.assign(method=REFERENCE)])
    scores = KIND.estimates(both.assign(protocol="", task=""))["", "", "printed"]
    rmse = np.sqrt(np.mean((truth - rows["prediction"]) ** 2))
    assert {name: e.value for name, e in scores.items()} == pytest.approx(
        {
            "rmse": rmse,
            "relative_rmse": rmse / np.sqrt(np.mean((truth - other["prediction"]) ** 2)),
            "log_score": stats.norm.logpdf(truth, rows["prediction"], rows["sd"]).mean(),
            "coverage": np.mean((low < truth) & (truth < high)),
            "coverage_by_level_interval": np.mean((narrow[0] < truth) & (truth < narrow[1])),
        }
    )


def test_held_out_errors_are_those_that_theory_expects():
    records = {"daily_gain": records_of(herds=8000, missing=0)["daily_gain"]}
    metrics = run(records, {"network": FittedNetwork(quarters=4)})["daily_gain"]
    expected = {"network": 35.4, "four_quarter_mean": 36.4, "last_quarter": 42.8}
    for method, rmse in (expected | {"population_mean": 82.6}).items():
        assert metrics[method]["rmse"].value == pytest.approx(rmse, rel=0.03)
        assert metrics[method]["coverage"].value == pytest.approx(0.95, abs=0.01)
    assert metrics["network"]["relative_rmse"].high < 1
    assert metrics["network"]["coverage_by_level_interval"].value == pytest.approx(0.70, abs=0.02)


def test_nothing_beats_the_mean_without_an_effect():
    fair = run(records_of(herds=1500, effect=0), {"network": FittedNetwork()})
    for trait in ("daily_gain", "feed_conversion", "mortality"):
        rmse = {method: metrics["rmse"].value for method, metrics in fair[trait].items()}
        assert rmse["network"] == pytest.approx(rmse["population_mean"], rel=0.01)
        assert rmse["four_quarter_mean"] > 1.05 * rmse["population_mean"]


def test_simulated_intervals_hold_the_underlying_level():
    records = records_of(herds=400)
    fits = {t: select_model(records[t].history).best for t in ("daily_gain", "feed_conversion")}
    done = simulate(records, fits, repeats=6, most_herds=300, seed=0, runner=Runner())
    for trait in fits:
        network = done[trait].metrics["network"]
        assert done[trait].herds == 300
        assert network["level_coverage"].value == pytest.approx(0.95, abs=0.025)
        assert network["coverage"].value == pytest.approx(0.95, abs=0.025)
        assert network["true_model_by_bic"].value > 0.8
        assert network["level_rmse"].high < done[trait].metrics["last_quarter"]["level_rmse"].low


class NoSpread(RecentMean):
    def predict(self, history):
        return Forecast(history[:, -1], np.zeros(len(history)))


def test_methods_keep_to_their_traits_and_to_the_contract():
    records, runner = records_of(herds=30), Runner()
    fair = run(records, {"printed": PrintedNetwork(), "bad": NoSpread(1)}, runner)
    assert list(fair["daily_gain"]) == ["printed", *baselines()]
    assert list(fair["mortality"]) == list(baselines())
    assert ["positive sd" in failure.cause for failure in runner.failures] == [True] * 3
    with pytest.raises(UserError, match="needs fit"):
        run(records, {"mine": object()})
    with pytest.raises(UserError, match="another name"):
        run(records, {"last_quarter": RecentMean(2)})


def test_mortality_intervals_of_small_herds_reach_no_deaths():
    deaths = np.random.default_rng(0).binomial(100, 0.005, (300, 9))
    quarters = pd.period_range("2023Q1", periods=8, freq="Q").astype(str)
    table = pd.MultiIndex.from_product([map(str, range(300)), quarters], names=["herd", "quarter"])
    table = table.to_frame(False).assign(
        daily_gain=np.nan, mortality=deaths[:, :8].ravel() / 100, pigs=100
    )
    records = by_trait(Data({"herds": table}), 1000)[0]["mortality"]
    said = next_quarter(records, mixed_model(records.history).fit("intercept"))
    truth = pd.Series(deaths[records.herds.astype(int), 8] / 100)
    assert truth.between(said["Low"], said["High"]).mean() > 0.9

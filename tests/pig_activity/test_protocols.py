from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from replications.common.running.tasks import Runner
from replications.pig_activity import evaluation as evaluation_module
from replications.pig_activity.baselines import Baselines
from replications.pig_activity.ensemble import Stack
from replications.pig_activity.evaluation import evaluate
from replications.pig_activity.leak_free import fair_rows, fair_split
from replications.pig_activity.methods import KNN, LR
from replications.pig_activity.protocol import chronological, shuffled_split
from replications.pig_activity.results import Case
from replications.pig_activity.series import Series
from replications.pig_activity.windows import Rows
from synthetic.pig_activity import generate

CHEAP = {"lr": LR(), "knn": KNN(), "ensemble": Stack({"lr": LR(), "knn": KNN()})}


def series_of(values, start="2024-01-01T05:20"):
    return Series(np.datetime64(start), values, values, np.ones(len(values), dtype=bool))


@pytest.fixture
def gappy(readings):
    """Animal 1 has a gap in its training period and another in its test period."""
    return readings.drop([*range(2002, 2202), *range(7002, 7402)])


@pytest.mark.parametrize(("window", "counts"), [(48, (1159, 498)), (168, (1075, 462))])
def test_twelve_days_give_the_expected_rows(window, counts):
    assert tuple(map(len, chronological(series_of(np.ones(1728)), window, 24, 0.7))) == counts


def test_published_errors_equal_a_plain_scripts(readings, herd_from, small):
    herd = herd_from(readings)
    found = evaluate(herd, CHEAP, small)
    own, other = (
        np.array([s.interpolated[i : i + 16] for i in range(len(s) - 15)])
        for s in herd.series.values()
    )
    cut = int(0.7 * len(own))
    X, Y = own[:cut, :12], own[:cut, 12:]
    scored = {("paper", "1"): own[cut:], ("paper_training", "1"): own[:cut]}
    for (protocol, animal), rows in (scored | {("transfer", "2"): other[cut:]}).items():
        errors = []
        for step, y in enumerate(Y.T):
            bases = [LinearRegression().fit(X, y), KNeighborsRegressor(8).fit(X, y)]
            seen, new = (np.column_stack([b.predict(x) for b in bases]) for x in (X, rows[:, :12]))
            errors.append(LinearRegression().fit(seen, y).predict(new) - rows[:, 12 + step])
        ours = found.table(protocol, "mae").loc[animal, "ensemble"]
        assert ours == pytest.approx(np.abs(errors).mean())


def test_the_fair_test_has_one_period_a_gap_and_no_filled_targets(gappy, herd_from, small):
    series = herd_from(gappy).series["1"]
    short, long = (fair_split("1", series, window, small) for window in small.windows)
    (test,), (same,) = short.tests.values(), long.tests.values()
    np.testing.assert_array_equal(test.origins, same.origins)
    for split in (short, long):
        assert series.measured[split.train.target_positions].all()
        for earlier, later in [(split.train, test), *split.stacking]:
            assert earlier.target_positions.max() < later.target_positions.min()
    train = fair_rows(series, 12, small)[0]
    errors = np.abs(test.targets - series.carried[np.unique(train.target_positions)].mean())
    measured = series.measured[test.target_positions]
    assert not measured.all()
    ours = evaluate(herd_from(gappy), {}, small).table("leak_free", "mae").loc["1", "mean"]
    assert ours == pytest.approx(errors[measured].mean())


def test_later_readings_change_no_fair_forecast_but_do_change_published_ones(
    gappy, herd_from, small
):
    changed = gappy.copy()
    changed.loc[7402:8641, "z"] += 0.5  # from the end of the gap
    moment = gappy.loc[7402, "time"]
    before, after = (evaluate(herd_from(table), CHEAP, small).traces for table in (gappy, changed))

    def moved(case):
        trace = before[case]
        known = trace.time - trace.step * np.timedelta64(10, "m") < moment
        assert known.any()
        return (trace.prediction[known] != after[case].prediction[known]).any()

    assert not any(moved(case) for case in before if case.protocol == "leak_free")
    assert moved(Case("paper", 12, "lr", "1", "1"))


def test_baselines_forecast_what_their_names_say():
    times = pd.date_range("2024-01-01 05:20", periods=500, freq="10min")
    values = pd.Series(np.random.default_rng(0).random(500), times)
    rows = Rows.of(values.to_numpy(), 6, 3)
    start, seen = np.datetime64("2024-01-01T05:20"), values[6:308]
    forecasts = Baselines.fit(rows[:300], start).predict(rows[394:395], start)
    targets = times[400:403]
    expected = {
        "mean": seen.mean(),
        "median": seen.median(),
        "persistence": values.iloc[399],
        "window_mean": values[394:400].mean(),
        "yesterday": values[targets - pd.Timedelta(days=1)],
        "time_of_day": seen.groupby(seen.index.hour).mean()[targets.hour],
    }
    assert list(forecasts) == list(expected)
    for name, forecast in forecasts.items():
        np.testing.assert_allclose(forecast[0], expected[name], err_msg=name)


def test_the_shuffled_split_mixes_the_rows_and_loses_none():
    split = shuffled_split("1", series_of(np.ones(115)), 12, 4, 0.7, np.random.default_rng(0))
    (test,) = split.tests.values()
    assert sorted([*split.train.origins, *test.origins]) == list(range(12, 112))
    assert len(split.train) == 70
    assert test.origins.min() < np.median(split.train.origins) < test.origins.max()


def test_only_the_shuffled_split_lets_knn_look_its_targets_up(herd_from, small):
    # Smoothed over 12 steps, so that rows resemble their neighbours and no others.
    herd = herd_from(generate(pigs=5, days=1, missing=0)["acceleration"])
    rng = np.random.default_rng(0)
    noise = {n: 9 + np.convolve(rng.normal(size=900), np.ones(12) / 12, "valid") for n in "12345"}
    herd = replace(herd, series={name: series_of(values) for name, values in noise.items()})
    settings = small.model_copy(update={"windows": (96,), "horizon": 48})
    found = evaluate(herd, {"knn": KNN()}, settings)
    fair, shuffled = (found.table(p, "mse").mean() for p in ("leak_free", "shuffled"))
    assert fair["knn"] > fair["mean"]
    assert shuffled["knn"] < 0.6 * shuffled["mean"]


@pytest.mark.parametrize(("table", "fair_fits"), [("readings", 0), ("gappy", 2 * 2)])
def test_equal_fits_are_done_once(table, fair_fits, request, herd_from, small):
    runner = Runner()
    evaluate(herd_from(request.getfixturevalue(table)), CHEAP, small, runner=runner)
    # Each of 2 bases, 2 animals and 2 windows: as published, shuffled, and 2 chained blocks.
    assert runner.stages[0].tasks == 2 * 2 * 2 * 4 + fair_fits


def test_every_fit_has_a_method_and_a_stack_is_charged_for_those_it_shares(
    readings, herd_from, small
):
    runner = Runner()
    evaluate(herd_from(readings), CHEAP | {"other": KNN(3)}, small, runner=runner)
    assert set(runner.seconds) == {"ensemble", "other"}
    assert sum(runner.seconds.values()) == pytest.approx(runner.stages[0].work_seconds)


def test_results_do_not_depend_on_batches_or_other_methods(readings, herd_from, small, monkeypatch):
    herd, runner = herd_from(readings), Runner()
    whole = evaluate(herd, CHEAP, small).sums
    monkeypatch.setattr(evaluation_module, "BATCH_BYTES", 1)
    part = evaluate(herd, {"ensemble": CHEAP["ensemble"]}, small, runner=runner).sums
    assert len(runner.stages) == 4
    assert any(case.method == "ensemble" for case in part)
    for case, errors in part.items():
        assert errors == pytest.approx(whole[case], rel=1e-12)


class FailsOnHighSeries(LinearRegression):
    def fit(self, X, y):
        if y.mean() > 1.5:
            raise RuntimeError("diverged")
        return super().fit(X, y)


def test_a_failed_fit_loses_only_what_needs_it(readings, herd_from, small):
    readings.loc[readings["animal"] == "2", ["x", "y", "z"]] *= 2
    fragile, runner = FailsOnHighSeries(), Runner()
    methods = {"lr": LR(), "fragile": fragile, "ensemble": Stack({"a": fragile, "b": KNN()})}
    found = evaluate(herd_from(readings), methods, small, runner=runner)
    assert {(c.method, c.source) for c in found.missing} == {("fragile", "2"), ("ensemble", "2")}
    assert found.table("paper", "mae")[list(methods)].count().tolist() == [2, 1, 1]
    assert runner.failures[0].task.startswith("animal 2, w")
    assert all("raised RuntimeError" in failure.cause for failure in runner.failures)

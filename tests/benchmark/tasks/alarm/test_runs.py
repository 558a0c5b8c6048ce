"""The task as users meet it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import herdbench as hb
from replications.benchmark.tasks.alarm.baselines import Ewma, Logistic, auc
from replications.suite import calibrate
from replications.suite.cli import main
from synthetic.alarm import generate

HERE = {"parallel": {"jobs": 1}}


class Counted(GaussianNB):
    fits = 0

    def fit(self, X, y):
        Counted.fits += 1
        return super().fit(X, y)


def test_a_quick_run_fits_a_users_method_at_most_50_times():
    tables = generate(units=15, days=4, events_per_unit=2, effect=2)
    methods = {"mine": Counted()}
    result = hb.run(task="alarm", data=tables, methods=methods, only=["mine"], **HERE)
    assert Counted.fits == 20
    scores = result.scores.query("protocol == 'leak_free' and method == 'mine'")
    scores, shown = scores.set_index("metric")["value"], result.tables["trade_off"]
    as_asked = shown[shown["Aimed at"] <= 5].iloc[-1]
    assert as_asked["Events warned of (%)"] == pytest.approx(100 * scores["events_warned"])


def test_a_raw_feeder_log_with_dates_of_events(tmp_path, page_faults):
    rng, start = np.random.default_rng(0), pd.Timestamp("2025-03-01")
    sick = dict(enumerate(rng.integers(12, 24, 14)))
    visits = pd.DataFrame(
        (1000 + calf, start + pd.Timedelta(days=day, seconds=int(second)), rng.gamma(9, 0.1))
        for calf in range(20)
        for day in range(24)
        for second in rng.choice(86_400, 3 if 0 < sick.get(calf, 0) - day < 3 else 9, False)
    ).set_axis(["Calf", "Entry", "Milk"], axis=1)
    visits.to_csv(tmp_path / "series.csv", index=False)
    dates = [f"{start + pd.Timedelta(days=day):%d.%m.%Y}" for day in sick.values()]
    events = {"unit": 1000 + np.arange(14), "time": dates, "kind": "<b>Scours"}
    pd.DataFrame(events).to_csv(tmp_path / "events.csv", index=False)
    words = ["data.columns.unit=Calf", "data.columns.time=Entry", "task.step=1d", "task.sum=[Milk]"]
    words += ["task.horizon=2d", "only=[cusum]", "profile=smoke", "parallel.jobs=1"]
    assert main(["run", "task=alarm", f"data.path={tmp_path}", *words, f"out={tmp_path}/out"]) == 0
    rows = pd.read_parquet(tmp_path / "out" / "predictions.parquet")
    rows = rows.query("protocol == 'leak_free' and method == 'cusum'")
    assert rows["truth"].sum() == 2 * 14
    assert auc(rows["truth"].to_numpy(bool), rows["prediction"].to_numpy()) > 0.9
    page = (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    assert "per 100 calf-days" in page and "&lt;b&gt;Scours within 2 days" in page
    assert page_faults(tmp_path / "out") == []


def test_all_five_sensors_of_the_real_calvings(third_party):
    third_party("DATA", "borchers2017")
    result = hb.run(task="alarm", data="borchers2017", only=["challenger"], profile="smoke", **HERE)
    fair = result.scores.query("protocol == 'leak_free' and metric == 'auc'").set_index("method")
    assert fair.loc["challenger", "low"] > 0.7
    assert len(result.tables["input_tests"]) == 5


@pytest.fixture(scope="module")
def predict():
    past = generate(units=20, days=8, events_per_unit=2, effect=2)

    def predictions(series, method="logistic"):
        data = {name: past[name] for name in ("series", "events")}
        keys = {"settings": {"history": "1d"}, "profile": "smoke", "method": method}
        return hb.predict(task="alarm", data=data, input=series, **keys, **HERE)

    return predictions


def test_predict_gives_reasons_and_uses_only_the_past(predict):
    series = generate(seed=1, units=12, days=6, events_per_unit=2, effect=2, missing=0)["series"]
    sensors, day = series.columns[3:], series["time"].dt.day
    series.loc[(series["unit"] == "cow002") & (day > 5), sensors] = 0.0
    series.loc[(series["unit"] == "cow003") & (day == 8), "rumination"] *= 10
    series.loc[(series["unit"] == "cow004") & (day > 5), "ear_temperature"] = np.nan
    rows, summary = (found := predict(series)).rows, found.summary
    assert "1 of 12 cows lack ear_temperature, so the measured error may not hold" in summary[0]
    last = rows.groupby("unit").tail(1).set_index("unit")
    assert tuple(last.loc["cow004", ["missing", "reason"]]) == ("ear_temperature", "")
    assert last.loc["cow002", "reason"] == "sensor reads zero"
    assert pd.isna(last.loc["cow002", "alarm"])
    assert last.loc["cow003", "outside_training"]
    assert (rows.groupby("unit").head(11)["reason"] == "too few earlier readings").all()
    assert rows["alarm"].any()

    earlier = predict(series[day <= 5]).rows.merge(
        rows, on=["unit", "time"], suffixes=("", "_later")
    )
    np.testing.assert_allclose(earlier["score"], earlier["score_later"])


def test_a_dead_sensor_that_the_method_needs_is_no_all_clear():
    columns = ["unit", "time", "activity", "ear_temperature"]
    data = generate(units=20, days=6, events_per_unit=2, effect=3)
    data["series"] = data["series"][columns]
    new = data["series"].assign(activity=np.nan)
    given = {"input": {"series": new, "units": data["units"]}, "method": "ewma"}
    found = hb.predict(task="alarm", data=data, profile="smoke", **given, **HERE)
    assert found.rows["alarm"].fillna(True).all()
    assert "activity: no reading" in found.summary[0]


def test_a_herd_at_another_level_gets_the_same_alarms_or_none(predict):
    series = generate(seed=1, units=12, days=4, events_per_unit=2, effect=2)["series"]
    higher = series.assign(rumination=1.6 * series["rumination"])
    plain, scaled = (predict(own, "ewma").rows for own in (series, higher))
    np.testing.assert_allclose(scaled["score"], plain["score"], atol=1e-9)
    assert scaled["reason"].equals(plain["reason"])
    higher["rumination"] *= 2
    plain, scaled = (predict(own).rows.groupby("unit").tail(1) for own in (series, higher))
    assert (plain["reason"] == "").all()
    assert scaled["reason"].str.startswith("rumination: level is").all()


def test_the_calibration_gives_each_method_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(calibrate, "build_methods", lambda _: {"a": Ewma(), "b": Logistic()})
    words = ["task=alarm", "profile=smoke", "parallel.jobs=1", f"out={tmp_path / 'out'}"]
    folder, failures = calibrate.calibrate(*words)
    assert failures == []
    trials = pd.read_csv(folder / "trials.csv").query("size == 30")
    nothing, signal = (trials[trials["effect"] == effect] for effect in (0, 1))
    assert nothing["fair_truth"].between(0.47, 0.53).all() and (signal["fair_truth"] > 0.6).all()
    shown = pd.read_csv(folder / "tables" / "zero_effect.csv").set_index("Score")["Fair protocol"]
    assert list(shown.index) == ["AUC: EWMA chart", "AUC: Logistic regression"]
    assert list(shown) == pytest.approx(list(nothing.groupby("method")["fair"].mean()))

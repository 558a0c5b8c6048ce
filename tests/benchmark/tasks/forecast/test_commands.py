import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import herdbench as hb
from replications.benchmark.tasks.forecast import calibration, predict
from replications.benchmark.tasks.forecast.challenger import Challenger
from replications.common.data import Data
from replications.suite.cli import main
from tests.benchmark.tasks.forecast.herds import herd, pose, run_of

FITS = []


class Counted(Ridge):
    def fit(self, X, y):
        FITS.append(len(X))
        return super().fit(X, y)


def test_a_quick_run_fits_a_users_method_at_most_50_times():
    result = hb.run(
        task="forecast",
        data=herd(),
        methods={"mine": Counted()},
        settings={"target": "intake", "hold_out": "unit", "origins": 200},
        only=["mine"],
        profile="quick",
        parallel={"jobs": 1},
    )
    assert 0 < len(FITS) <= 50
    assert {"random_split", "input_left_out"} <= set(result.scores["protocol"])
    assert {"intervals"} <= set(result.tables)
    assert {"steps_ahead", "examples"} <= set(result.figures)


def test_a_raw_feeder_log_is_summed_to_days_and_forecast(tmp_path, capsys):
    days = herd(units=6, missing=0)["series"]
    meals = pd.concat(
        pd.DataFrame(
            {
                "Pig": days["unit"],
                "Entry": days["time"] + pd.to_timedelta(hour * 60 + days.index % 97, unit="min"),
                "Feed": share * days["intake"],
            }
        )
        for hour, share in [(0, 0.2), (9, 0.5), (22, 0.3)]
    )
    meals.to_csv(log := tmp_path / "visits.csv", index=False)
    words = ["task=forecast", f"data.path={log}", "data.columns.unit=Pig"]
    words += ["data.columns.time=Entry", "task.step=1d", "task.sum=[Feed]", "task.horizon=2d"]
    assert main(["check", *words]) == 0
    assert "of Feed from 6 pigs, at a step of 1 day" in " ".join(capsys.readouterr().out.split())
    out = tmp_path / "next.csv"
    assert main(["predict", *words, f"input={log}", f"out={out}", "parallel.jobs=1"]) == 0
    rows = pd.read_csv(out).set_index("unit")
    usual = days.groupby("unit")["intake"].apply(lambda own: own[-10:].mean())
    assert len(rows) == 12
    assert (rows["prediction"] / usual).between(0.7, 1.3).all()


@pytest.fixture(scope="module")
def fitted():
    tables = {"series": herd()["series"]}
    return predict.PREDICTOR.fit(run_of(pose(tables), {"ours": Challenger()}, Data(tables)), "ours")


def test_predict_says_why_an_animal_has_no_forecast(fitted):
    series = herd(seed=1, missing=0)["series"]
    unit, day = series["unit"], (series["time"] - series["time"].min()).dt.days
    series.loc[(unit == "pig01") & (day > 25), "intake"] = 2.0
    series.loc[(unit == "pig02") & (day > 40), "intake"] = 0.0
    series.loc[unit == "pig03", "intake"] = np.nan
    series.loc[unit == "pig06", "intake"] *= 10
    series.loc[unit == "pig08", "activity"] = np.nan
    kept = ~((unit == "pig04") & (day < 46)) & ~((unit == "pig05") & (day > 39))

    found = predict.apply(fitted, Data({"series": series[kept]}))

    rows = found.rows[found.rows["horizon"] == 3].set_index("unit")
    assert rows["reason"][:5].tolist() == [
        *("sensor stuck at one value", "sensor reads zero", "no reading"),
        *("too few earlier readings", ""),
    ]
    assert (rows["prediction"].isna() == (rows["reason"] != "")).all()
    assert "pig05 (the record has ended" in found.first[0]
    assert "history of activity is missing for pig08," in found.first[1]
    assert rows.loc["pig07", "time"] == series["time"].max() + pd.Timedelta(days=3)
    assert rows.loc["pig06", "outside_training"]
    assert 0.7 < rows.loc["pig06", "prediction"] / series["intake"][unit == "pig06"].mean() < 1.4


def test_one_animal_alone_gets_a_forecast(fitted):
    series = herd(seed=1, units=1)["series"]
    rows = predict.apply(fitted, Data({"series": series})).rows
    assert (rows["low"] < series["intake"][-7:].mean()).all()
    assert (rows["high"] > series["intake"][-7:].mean()).all()


def test_the_calibration_finds_no_skill_without_a_signal():
    none, some = (
        calibration.trial(0, effect, 30, methods={"a": Challenger()}) for effect in (0, 1)
    )
    assert none["skill", "a"].fair_truth < 0.01 < 0.05 < some["skill", "a"].fair_truth
    assert none["coverage", "a"].fair_truth == pytest.approx(0.95, abs=0.03)

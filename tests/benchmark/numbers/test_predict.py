import numpy as np
import pandas as pd
import pytest

from replications.benchmark.numbers import predict
from replications.benchmark.numbers.scoring import Numbers

KIND = Numbers("pens", baseline="mean")


def held_out(seed, rows=4000):
    """The error's sd is the horizon, and the method claims half of that."""
    rng = np.random.default_rng(seed)
    horizon, truth = rng.choice([1, 3], rows), rng.normal(0, 10, rows)
    columns = {"protocol": "p", "task": "t", "method": "mine", "unit": np.arange(rows) % 20}
    said = {"prediction": truth + horizon * rng.normal(size=rows), "sd": horizon / 2}
    return pd.DataFrame(columns | said | {"truth": truth, "horizon": horizon})


@pytest.mark.parametrize("in_sds", [False, True])
def test_intervals_hold_new_cases_at_every_horizon(in_sds):
    interval = predict.Interval.of(held_out(0), in_sds)
    new = interval.around(held_out(1))
    inside = new["truth"].between(new["low"], new["high"]).groupby(new["horizon"]).mean()
    assert [*inside, interval.coverage.value] == pytest.approx([0.95] * 3, abs=0.02)


def test_a_methods_own_interval_is_never_narrowed():
    assert predict.Interval.of(held_out(0).assign(sd=50), True).width == pytest.approx(1.96, 1e-3)


def test_a_regression_is_bounded_flagged_and_set_against_its_best_baseline():
    mine = held_out(0, 200).drop(columns="horizon")
    naive = {"mean": 0.0, "good": mine["truth"] + 0.1}
    rows = pd.concat([mine, *(mine.assign(method=m, prediction=x) for m, x in naive.items())])
    model = predict.Model.of(None, KIND, rows, "mine", naive, targets=[0, 10], inputs={"x": [0, 1]})
    given = pd.DataFrame({"x": [0.5, np.nan, 2]}, [2, 3, 4])
    said = 100 * predict.complete(given, ["x"], "new.csv")["x"] - 45
    found = predict.regression({"t": model}, given, {"t": said}, predict.Words())
    assert found.rows["prediction"].fillna(-1).tolist() == [5, -1, 11]
    assert found.rows["reason"].tolist() == ["", "no reading of x", ""]
    assert found.rows["outside_training"].tolist() == [False, False, True]
    assert found.first[0].startswith("No prediction for 1 of 3 rows")
    assert "no better than the naive baseline “good”" in found.first[1]

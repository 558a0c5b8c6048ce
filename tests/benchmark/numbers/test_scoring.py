from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from replications.benchmark.numbers import measures
from replications.benchmark.numbers.scoring import Numbers

KIND = Numbers(
    "herds",
    (*Numbers.measures, measures.LOG_SCORE),
    baseline="naive",
    by_unit=("mae",),
    by_horizon=("mae", "skill"),
)


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    cases = pd.DataFrame({"unit": rng.choice(list("abcdefgh"), 300), "time": range(300)})
    cases = cases.assign(protocol="p", task="t", horizon=cases["time"] % 2 + 1)
    cases["truth"] = rng.normal(size=300)
    good = cases.assign(method="good", prediction=cases["truth"] + rng.normal(0, 0.5, 300), sd=0.4)
    return pd.concat([good, cases.assign(method="naive", prediction=0.0)], ignore_index=True)


def of(rows, method):
    return rows[rows["method"] == method]


def test_scores_are_those_of_other_libraries(rows):
    good, found = of(rows, "good"), KIND.estimates(rows)
    truth, said = good["truth"], good["prediction"]
    low, high = stats.norm.interval(0.95, said, 0.4)
    pinball = metrics.mean_pinball_loss(truth, low, alpha=0.025)
    pinball += metrics.mean_pinball_loss(truth, high, alpha=0.975)
    densities = pd.Series(stats.norm.logpdf(truth, said, 0.4))
    assert {name: x.value for name, x in found["p", "t", "good"].items()} == pytest.approx(
        {
            "mae": metrics.mean_absolute_error(truth, said),
            "rmse": metrics.root_mean_squared_error(truth, said),
            "skill": 1 - metrics.mean_absolute_error(truth, said) / truth.abs().mean(),
            "coverage": truth.between(low, high).mean(),
            "interval_score": pinball * 2 / 0.05,
            "log_score": densities.groupby(good["unit"]).mean().mean(),
        }
    )
    assert all(x.low < x.value < x.high and x.n == 8 for x in found["p", "t", "good"].values())
    assert list(found["p", "t", "naive"]) == ["mae", "rmse", "skill"]


def test_given_limits_count_before_the_sd(rows):
    narrow = rows.assign(low=rows["truth"] + 1, high=rows["truth"] + 2)
    assert KIND.estimates(narrow)["p", "t", "good"]["coverage"].value == 0


@pytest.mark.parametrize("each_unit_once", [False, True])
def test_the_totals_of_batches_give_the_same_scores(rows, each_unit_once):
    kind = replace(KIND, each_unit_once=each_unit_once)
    totals = pd.concat([kind.totals(rows[rows["time"] % 3 == n]) for n in range(3)])
    pd.testing.assert_frame_equal(kind.scores(totals), kind.scores(rows))
    direct, summed = (kind.paired(x).difference("good", "naive").estimate for x in (rows, totals))
    assert summed == pytest.approx(direct)


def test_rows_by_unit_and_by_horizon(rows):
    good = of(rows, "good").eval("miss = abs(truth - prediction)")
    scores = of(KIND.scores(rows), "good").query("metric == 'mae'")
    by_unit, by_horizon = scores[scores["unit"] != "all"], scores[scores["horizon"].notna()]
    assert by_unit["value"].tolist() == pytest.approx([*good.groupby("unit")["miss"].mean()])
    assert by_horizon["value"].tolist() == pytest.approx([*good.groupby("horizon")["miss"].mean()])


def test_skill_and_pairs_use_only_shared_cases(rows):
    easy = rows["truth"].abs() < 1
    some = rows.assign(prediction=rows["prediction"].where(easy | (rows["method"] == "naive")))
    found, expected = (KIND.estimates(x)["p", "t", "good"]["skill"] for x in (some, rows[easy]))
    assert found == pytest.approx(expected)
    assert KIND.paired(some).values.tolist() == pytest.approx([*KIND.paired(rows[easy]).values])
    assert list(KIND.paired(rows, "log_score").values.index) == ["good"]


def test_seeds_are_averaged(rows):
    again = of(rows, "good").eval("prediction = truth + 2").assign(seed_number=2)
    both = pd.concat([rows.assign(seed_number=1), again])
    expected = (KIND.estimates(rows)["p", "t", "good"]["mae"].value + 2) / 2
    assert KIND.estimates(both)["p", "t", "good"]["mae"].value == pytest.approx(expected)
    assert KIND.paired(both).values["good"] == pytest.approx(expected)

"""The audit's scores against independent values, and each check on faulty and honest files."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error, roc_auc_score, root_mean_squared_error

from replications.common.errors import UserError
from replications.suite.audit import audit
from replications.suite.cli import main

KINDS = ["events", "numbers"]
both_kinds = pytest.mark.parametrize("kind", KINDS)


def honest(kind, seed=0, units=30, steps=24, level="signal", guess="signal"):
    """`level` makes the truth and `guess` the prediction, each with noise of its own."""
    rng = np.random.default_rng(seed)
    unit, step = np.divmod(np.arange(units * steps), steps)
    start = pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(0, 2000, units), "h")
    time = start[unit] + pd.to_timedelta(5 * step, "h")
    parts = pd.DataFrame(
        {"signal": rng.normal(size=len(unit)), "own": rng.normal(size=units)[unit]}
    )
    parts["daily"], parts["age"] = 1.5 * np.sin(time.hour / 24 * 2 * np.pi), step / steps * 4 - 2
    parts["drift"] = parts["signal"].groupby(unit).cumsum()
    truth = parts.eval(level) + rng.normal(0, 0.5, len(unit))
    return pd.DataFrame(
        {
            "unit": [f"cow{n}" for n in unit],
            "time": time,
            "fold": unit % 5,
            "truth": (truth > 1).astype(int) if kind == "events" else truth,
            "prediction": parts.eval(guess) + rng.normal(0, 0.2, len(unit)),
        }
    )


def results(rows, **keys):
    return audit(rows, **keys).checks.set_index("check")["result"]


def faults(rows):
    found = results(rows)
    return set(found.index[found.isin(["problem", "caution"])])


def evidence(found, check):
    return found.checks.set_index("check")["evidence"][check]


def two_methods(rows, rng):
    worse = rows.assign(prediction=rows["prediction"] + rng.normal(size=len(rows)), method="old")
    return pd.concat([rows.assign(method="new"), worse], ignore_index=True)


@both_kinds
def test_scores_are_scikit_learns_and_intervals_those_of_a_bootstrap_of_cows(kind):
    rows = honest(kind, units=80, steps=8, level="signal + own", guess="signal")
    score = roc_auc_score if kind == "events" else root_mean_squared_error
    found = audit(rows, cross_validated=False).scores.set_index("metric")
    value, low, high = found.iloc[0][["value", "low", "high"]]
    assert value == pytest.approx(score(rows["truth"], rows["prediction"]))
    truth, guess = (rows[name].to_numpy().reshape(80, 8) for name in ("truth", "prediction"))
    draws = np.random.default_rng(0).integers(0, 80, (400, 80))
    again = [score(truth[cows].ravel(), guess[cows].ravel()) for cows in draws]
    assert high - low == pytest.approx(2 * 1.96 * np.std(again), rel=0.15)
    if kind == "numbers":
        assert found["value"]["mae"] == pytest.approx(mean_absolute_error(truth, guess))


def test_the_paired_test_is_the_t_test_of_the_cows_own_errors():
    rng = np.random.default_rng(0)
    rows = two_methods(honest("numbers"), rng)
    errors = (rows["truth"] - rows["prediction"]).abs().groupby([rows["method"], rows["unit"]])
    t_test = stats.ttest_rel(errors.mean()["old"], errors.mean()["new"]).confidence_interval()
    shuffled = rows.sample(frac=1, random_state=0)
    row = audit(shuffled, metric="mae", cross_validated=False).tables["ranking"].iloc[1]
    ends = row[["Behind the first by low", "Behind the first by high"]].tolist()
    assert row["Method"] == "old" and ends == pytest.approx(list(t_test), rel=0.02)


@both_kinds
@pytest.mark.parametrize(
    "level", ["signal", "signal + own", "signal + daily / 2", "signal + age / 2"]
)
def test_an_honest_file_is_accused_of_nothing(kind, level):
    assert faults(honest(kind, level=level, guess=level)) == set()


@both_kinds
def test_a_method_that_knows_nothing_is_only_told_so(kind):
    found = audit(honest(kind, guess="0 * signal"))
    assert found.checks.query("result in ['problem', 'caution']")["check"].tolist() == ["baselines"]
    assert "not clearly better" in found.finding


def test_folds_that_split_cows_are_named_unless_they_run_forward_or_repeat():
    rows, rng = honest("events"), np.random.default_rng(0)
    step, cow = rows.index % 24, rows.index // 24
    mixed = audit(rows.assign(fold=rng.integers(0, 5, len(rows))))
    assert "same cows are in several folds" in mixed.finding
    assert "30 of the 30 cows" in evidence(mixed, "folds")
    assert results(rows.assign(fold=step % 4))["folds"] == "problem"
    assert results(rows.assign(fold=(step // 6 + cow) % 4))["folds"] == "problem"
    forward = audit(rows.assign(fold=step // 6))
    assert "no problem" in forward.finding and "forward in time" in evidence(forward, "folds")
    repeated = pd.concat([rows, rows.assign(fold=10 + cow // 6)])
    assert faults(repeated) == faults(repeated.drop(columns="time")) == set()
    assert results(rows.drop(columns="fold"))["folds"] == "not checked"


@both_kinds
@pytest.mark.parametrize(("part", "way"), [("daily", "time of day"), ("age", "position")])
def test_a_score_that_the_clock_explains(kind, part, way):
    found = audit(honest(kind, level=part, guess=part))
    assert "the clock alone" in found.finding and way in evidence(found, "clock")


@both_kinds
def test_a_method_that_only_equals_the_clock_is_not_explained_by_it(kind):
    assert results(honest(kind, level="signal + daily", guess="signal"))["clock"] == "note"


@both_kinds
def test_a_score_that_each_cows_mean_explains(kind):
    rows = honest(kind, level="own", guess="own")
    assert results(rows.drop(columns="fold"))["unit_means"] == "problem"
    assert results(rows)["unit_means"] == "caution"


def test_a_forecast_that_the_last_value_beats_but_not_from_further_back():
    rows = honest("numbers", level="drift", guess="drift")
    rows["prediction"] += np.random.default_rng(0).normal(0, 1.5, len(rows))
    found = audit(rows)
    last = rows.groupby("unit")["truth"].diff().pow(2).mean() ** 0.5
    assert f"last value gives an RMSE of {last:.2f}" in evidence(found, "baselines")
    assert faults(rows) == {"baselines"} and faults(rows.assign(horizon=6)) == set()


def test_duplicated_rows_but_not_equal_rows_of_one_day():
    rows = honest("events")
    assert ": 7." in evidence(audit(pd.concat([rows, rows[:7]])), "duplicates")
    assert results(pd.concat([rows, rows]).drop(columns="time"))["duplicates"] == "caution"
    coarse = rows.assign(time=rows["time"].dt.normalize(), prediction=rows["prediction"].round())
    assert "duplicates" not in faults(coarse) | faults(coarse.drop(columns="time"))


def test_a_method_that_skips_the_hard_cases_does_not_win_by_it():
    rows = two_methods(honest("numbers"), np.random.default_rng(0))
    hard = (rows["method"] == "old") & ((rows["truth"] - rows["prediction"]).abs() > 0.6)
    found = audit(rows[~hard])
    assert "scored on different cases" in found.finding
    shared = rows[:720][~hard[720:].to_numpy()]
    ranked = found.tables["ranking"].set_index("Method")["RMSE"]
    assert ranked["new"] == pytest.approx(root_mean_squared_error(shared.truth, shared.prediction))
    apart = audit(rows[(rows["method"] == "new") == (rows["fold"] < 3)])
    assert "cannot be ranked" in evidence(apart, "same_cases") and len(apart.scores) == 4


@both_kinds
def test_too_few_cows_give_a_score_and_no_interval(kind):
    found = audit(honest(kind, units=3))
    assert "few cows" in found.finding and found.scores["low"].isna().all()
    assert "nan" not in " ".join(found.checks["evidence"])


def test_rows_of_one_cow_are_not_independent():
    assert results(honest("numbers", level="signal + 2 * own"))["independence"] == "note"
    assert results(honest("numbers"))["independence"] == "passed"


def test_a_perfect_score_and_a_reversed_one():
    rows = honest("events")
    assert "perfection" in faults(rows.assign(prediction=rows["truth"]))
    assert "wrong way" in evidence(audit(rows.assign(prediction=-rows.prediction)), "baselines")


SMALL = honest("events", units=8, steps=10)
SPELLINGS = {
    "write.csv": lambda rows, file: rows.to_csv(file, quoting=2),
    "write.csv2": lambda rows, file: rows.to_csv(file, sep=";", decimal=","),
    "capitals": lambda rows, file: rows.rename(columns=str.upper).to_csv(file, index=False),
    "TRUE": lambda rows, file: labelled(rows, "FALSE", "TRUE").to_csv(file),
    "yes": lambda rows, file: labelled(rows, "No", "yes").to_csv(file),
    "labels": lambda rows, file: labelled(rows, "Healthy", "Mastitis").to_csv(file),
    "none": lambda rows, file: labelled(rows, "none", "lame").to_csv(file),
    "days": lambda rows, file: rows.assign(time=rows.index % 10 + 0.5).to_csv(file),
    "date and time": lambda rows, file: rows.assign(
        date=rows.time.dt.strftime("%d/%m/%Y"), time=rows.time.dt.strftime("%H:%M")
    ).to_csv(file),
    "total": lambda rows, file: pd.concat([rows, rows[:1].assign(unit="Total", truth=9)]).to_csv(
        file
    ),
    "NA": lambda rows, file: pd.concat(
        [rows, rows[:1].assign(truth=None), rows[1:2].assign(prediction=np.nan, time=None)]
    ).to_csv(file, na_rep="NA"),
}


def labelled(rows, no, yes):
    return rows.assign(truth=np.where(rows["truth"], yes, no))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_write_it(spelling, tmp_path):
    SPELLINGS[spelling](SMALL, file := tmp_path / "theirs.csv")
    found = audit(file)
    assert found.scores["value"][0] == pytest.approx(roc_auc_score(SMALL.truth, SMALL.prediction))
    assert found.checks.set_index("check")["result"]["clock"] != "not checked"
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(("no", "yes"), [(1, 2), ("b", "a")])
def test_the_event_is_never_guessed(no, yes):
    with pytest.raises(UserError, match="event="):
        audit(rows := labelled(SMALL, no, yes))
    found = audit(rows.assign(prediction=np.where(SMALL.prediction > 0.5, yes, no)), event=yes)
    rings = SMALL.prediction[SMALL.truth == 1] > 0.5
    assert found.scores.set_index("metric")["value"]["sensitivity"] == pytest.approx(rings.mean())


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (SMALL.drop(columns="truth"), {}, "truth is missing"),
        (SMALL.assign(truth=0), {}, "same in every row"),
        (SMALL.assign(prediction=np.nan), {}, "prediction is empty"),
        (SMALL.assign(truth=["a", "b", "c", "a"] * 20), {}, "third label"),
        (SMALL.assign(prediction=["0.5"] * 79 + ["O.5"]), {}, "row 81: 'O.5' is not a number"),
        (SMALL.assign(task=["a", "b"] * 40), {}, "task=NAME from: a, b"),
        (SMALL.assign(time="12:00"), {}, "times of day alone"),
        (labelled(SMALL, "well", "ill"), {"kind": "numbers"}, "numbers are needed"),
        (SMALL, {"evnet": 1}, "Did you mean event"),
    ],
)
def test_bad_input_is_named(rows, keys, message):
    with pytest.raises(UserError, match=message):
        audit(rows, **keys)


def test_the_command_reads_a_workbook_and_writes_text_as_text(tmp_path, capsys):
    rows = SMALL.rename(columns={"unit": "Ear tag", "truth": "obs"}).assign(method="-<b>rf")
    rows.to_excel(file := tmp_path / "theirs.xlsx", index=False)
    words = ["data.columns.unit=Ear tag", "data.columns.truth=obs", "kind=numbers"]
    assert main(["audit", str(file), *words, f"out={tmp_path / 'out'}"]) == 0
    page = (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    assert "RMSE" in capsys.readouterr().out and "cannot show" in page and "<b>rf" not in page
    assert set(pd.read_csv(tmp_path / "out" / "scores.csv")["method"]) == {"'-<b>rf"}
    assert (tmp_path / "out" / "tables" / "checks.csv").exists()
    assert main(["audit", str(file), *words, f"out={tmp_path}"]) == 2 and file.exists()

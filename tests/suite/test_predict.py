"""What `predict` must do in every study, and each study's agreement with its fair test."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from replications.common.data import Data
from replications.common.errors import UserError
from replications.suite.predict import predict
from tests.predicting import (
    SCIKIT_LEARN,
    STUDIES,
    apply,
    as_input,
    every_study,
    few_units,
    generated,
    hook,
    start,
)

AWKWARD = "=<script>$x^$/../ø"


@every_study
def test_from_files_to_a_csv_and_a_page(study, tmp_path, page_faults):
    method, key, columns, _ = STUDIES[study]
    training, new, out = tmp_path / "old, [1]", tmp_path / "Køge 2", tmp_path / "ø (1)" / "a,b.csv"
    tables, unit = few_units(study)
    tables = {name: t.assign(**{unit: AWKWARD + t[unit]}) for name, t in tables.items()}
    for folder, content in [(training, generated(study).tables), (new, as_input(study, tables))]:
        folder.mkdir()
        for name, table in content.items():
            table.to_csv(folder / f"{name}.csv", index=False)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.csv")}
    words = [f"study={study}", "profile=smoke", f"only=[{method}]", "parallel.jobs=1"]

    outcome = predict(*words, f"data.path={training}", f"input={new}", f"out={out}")

    rows = pd.read_csv(out)
    assert not rows.duplicated(key).any()
    assert rows[columns].notna().all(axis=1).mean() > 0.5
    assert rows["reason"][rows[columns].isna().any(axis=1)].notna().all()
    assert rows.filter(like="fair_").notna().all(axis=None) and len(rows.filter(like="fair_").T)
    assert rows[unit].str.startswith("'" + AWKWARD).all()
    page = outcome.page.read_text(encoding="utf-8")
    plots = (outcome.page.parent / "figures" / "figure1.svg").read_text(encoding="utf-8")
    assert "Measured error" in page
    assert "<script>" not in page + plots
    assert plots.count("&lt;script&gt;$x^$/../ø") == 3
    assert {file: file.read_bytes() for file in before} == before
    assert page_faults(outcome.page.parent) == []
    assert {path.name for path in tmp_path.iterdir()} == {"old, [1]", "Køge 2", "ø (1)"}
    assert {path.name for path in out.parent.iterdir()} == {"a,b.csv", "a,b_page"}
    assert json.loads((outcome.page.parent / "predict.json").read_text("utf-8"))["input"][
        "checksums"
    ]


@cache
def on_all_rows(study, method):
    return apply(study, few_units(study)[0], method).rows


@every_study
@pytest.mark.parametrize("challenger", [False, True])
@settings(max_examples=3, phases=[Phase.generate])
@given(share=st.floats(0.55, 0.95))
def test_later_rows_never_change_an_earlier_prediction(study, challenger, share):
    method, key, columns, _ = STUDIES[study]
    method = "challenger" if challenger else method
    tables, unit = few_units(study)
    name = max(as_input(study, tables), key=lambda name: len(tables[name]))
    table = tables[name]
    if study == "herd_productivity":  # a herd's new report moves on the quarter that is forecast
        earlier = table[(table[unit] == table[unit].min()) | (table.index % 10 < 10 * share)]
    else:
        by_unit = table.groupby(unit)
        earlier = table[by_unit.cumcount() < share * by_unit[unit].transform("size")]
    then = apply(study, tables | {name: earlier}, method).rows.dropna(subset=columns)
    if study == "herd_productivity":
        then = then[then[unit] == table[unit].min()]
    now = then[key].merge(on_all_rows(study, method))
    assert len(then) == len(now) > 0
    compared = [*columns, "outside_training"]
    np.testing.assert_allclose(*(t[compared].astype(float) for t in (then, now)), rtol=1e-9)


@every_study
def test_an_input_beyond_the_training_range_is_flagged_and_nothing_is_searched_again(study):
    method, *_, measured = STUDIES[study]
    tables, unit = few_units(study, seed=0)
    before = apply(study, tables, method).rows["outside_training"]
    name = next(name for name in tables if measured in tables[name])
    table = tables[name].copy()
    first = table.index[table[unit] == table[unit].iloc[0]]
    table.loc[first[len(first) // 3 :][: 1 + len(first) // 100], measured] = (
        2 * generated(study).tables[name][measured].max()
    )
    run = start(study, f"only=[{method}]")
    new = Data(as_input(study, tables | {name: table}))
    rows = hook(study).apply(hook(study).fit(run, method), new).rows
    assert set(rows[unit][rows["outside_training"] & ~before]) == {table[unit].iloc[0]}
    fitted_again = {stage.title for stage in run.runner.stages if stage.cached < stage.tasks}
    assert fitted_again <= {"New cows", "New pens", "New rows", "Next quarter"}


@every_study
def test_a_users_estimator_needs_no_wrapper(study):
    target = f"+methods.mine._target_=sklearn.linear_model.{SCIKIT_LEARN.get(study, 'Ridge')}"
    found = apply(study, few_units(study)[0], "mine", target)
    assert found.method == "mine"
    assert found.rows[STUDIES[study][2][0]].nunique() > 3


def test_a_cow_gets_the_score_of_her_last_24_hours_in_rows_of_any_length():
    hourly = few_units("calving")[0]["postures"]
    hourly = hourly.assign(time=hourly["time"].dt.floor("h"))  # since sums follow the clock
    rows = apply("calving", {"postures": hourly}, "trailing_sum").rows
    sums = hourly.groupby("cow")["posture_changes"].rolling(3).sum().to_numpy()
    expected = np.where(hourly.groupby("cow").cumcount() >= 23, sums, np.nan)
    np.testing.assert_allclose(rows["score"], expected)
    assert (rows["alarm"] == (rows["score"] >= rows["threshold"])).all()
    late = hourly.assign(time=hourly["time"] + pd.Timedelta("30min"), posture_changes=0.0)
    halves = apply(
        "calving", {"postures": pd.concat([hourly, late], ignore_index=True)}, "trailing_sum"
    )
    pd.testing.assert_frame_equal(halves.rows, rows)


def test_piglet_intervals_hold_most_readings_of_another_trial():
    tables = generated("piglet_temperature", seed=1).tables
    rows = apply("piglet_temperature", tables, "glm").rows
    truth = [tables["piglets"].loc[row, target] for row, target in rows[["row", "target"]].values]
    assert 0.88 < ((rows["low"] <= truth) & (truth <= rows["high"])).mean() < 0.995


def test_a_burst_of_activity_is_unusual_and_little_else():
    table = few_units("pig_activity")[0]["acceleration"]
    burst = (table["animal"] == "1") & (table["time"].dt.floor("10min") == "2024-05-07 03:00")
    table = table.assign(z=table["z"].mask(burst, 3))
    rows = apply(
        "pig_activity", {"acceleration": table.assign(animal="new " + table["animal"])}
    ).rows
    assert rows.set_index(["animal", "time"])["unusual"]["new 1", pd.Timestamp("2024-05-07 03:00")]
    assert rows["unusual"].mean() < 0.15
    assert rows["time"].max() > table["time"].max()


def test_pig_forecasts_are_those_that_the_fair_test_scored():
    from replications.pig_activity.data import prepare
    from replications.pig_activity.evaluation import evaluate
    from replications.pig_activity.results import Case

    run = start("pig_activity", "only=[ensemble]")
    rows = apply("pig_activity", run.data.tables, "ensemble").rows.query("animal == '2'")
    evaluation = evaluate(prepare(run.data), run.methods, run.settings)
    n, _, absolute, _ = evaluation.sums[Case("leak_free", 12, "ensemble", "2", "2")]
    assert rows["fair_mae"].iloc[0] == pytest.approx(absolute[-1] / n[-1])
    trace = evaluation.traces[Case("leak_free", 12, "ensemble", "2", "2")]
    last = trace.step == run.settings.horizon
    forecasts = rows.set_index("time")["forecast"][trace.time[last]]
    np.testing.assert_allclose(forecasts, trace.prediction[last])


@pytest.mark.parametrize("method", ["selected", "logistic"])
def test_the_last_batch_as_new_pens_gives_the_fair_tests_false_alarms(method):
    tables = generated("tail_biting").tables
    pens = tables["pens"][tables["pens"]["batch"] == tables["pens"]["batch"].max()]
    rows = apply("tail_biting", tables | {"pens": pens}, method).rows.dropna(subset="alarm")
    bitten = tables["events"].query("kind == 'tail_biting'")
    warned = {
        (e.pen, e.date - pd.Timedelta(days=d)) for e in bitten.itertuples() for d in (1, 2, 3)
    }
    quiet = rows[[key not in warned for key in zip(rows["pen"], rows["date"], strict=True)]]
    measured = rows["fair_false_alarms_per_100_pen_days"].iloc[0]
    assert 100 * quiet["alarm"].mean() == pytest.approx(measured)


@pytest.mark.parametrize(("study", "table"), [("calving", "postures"), ("tail_biting", "sensors")])
def test_too_few_hours_to_score_never_pass_for_no_alarm(study, table):
    (tables, unit), method = few_units(study), STUDIES[study][0]
    rows = tables[table]
    early, first = rows.groupby(unit).cumcount() < 10, rows[unit].iloc[0]
    found = apply(study, tables | {table: rows[early | (rows[unit] != first)]}, method)
    assert re.match(rf"No current score for \d of 3 \w+: {first}\b", found.first[0])
    with pytest.raises(UserError, match=r"24 h"):
        apply(study, tables | {table: rows[early]}, method)


def test_an_outage_of_empty_cells_is_like_one_of_missing_rows():
    times = pd.date_range("2024-05-01", periods=103, freq="h", unit="us")
    counts = np.r_[np.arange(30) % 3, np.full(72, np.nan), 9]
    postures = pd.DataFrame({"cow": "a", "time": times, "posture_changes": counts})
    for rows in (postures, postures.dropna()):
        scores = apply("calving", {"postures": rows}, "trailing_sum").rows["score"]
        assert (scores.count(), np.isnan(scores.iloc[-1])) == (7, True)


def test_the_input_goes_on_the_training_datas_clock(tmp_path):
    def save(tables, folder, zone):
        (tmp_path / folder).mkdir()
        for name, table in tables.items():
            moved = {
                c: table[c].dt.tz_localize("+02:00").dt.tz_convert(zone)
                for c in table.select_dtypes("datetime")
            }
            (table.assign(**moved) if zone else table).to_csv(
                tmp_path / folder / f"{name}.csv", index=False
            )
        return tmp_path / folder

    tables = generated("calving").tables
    training = save(tables, "training", "+02:00")

    def alarms(folder, zone):
        words = ["study=calving", "profile=smoke", "parallel.jobs=1", "only=[trailing_sum]"]
        new = save({"postures": tables["postures"][:72]}, folder, zone)
        predict(*words, f"data.path={training}", f"input={new}", f"out={tmp_path / folder}.csv")
        return (tmp_path / f"{folder}.csv").read_text()

    assert alarms("local", "+02:00") == alarms("utc", "UTC")
    with pytest.raises(UserError, match=r"data\.timezone"):
        alarms("naive", None)

"""What the commands make of any general task. Each task's own tests cover its methods."""

import json
import re

import pandas as pd
import pytest

import herdbench as hb
from replications.suite.catalogue import load_study
from replications.suite.check import check
from replications.suite.config import compose, options
from replications.suite.departures import default_folder, departures
from replications.suite.run import run
from replications.suite.sweep import plan
from replications.suite.synth import synth

FORECAST = ["task=forecast", "profile=smoke", "parallel.jobs=1"]


@pytest.mark.parametrize("task", options("task"))
def test_generated_tables_come_with_a_card_and_are_enough(task, tmp_path, refused):
    folder = synth(f"task={task}", "profile=smoke", f"out={tmp_path / 'out'}")
    card = (folder / "DATA_CARD.md").read_text(encoding="utf-8")
    assert f"task={task}" in card and not re.search("index.html|The study|Parameters", card)
    target = {"forecast": ["task.target=intake"], "regression": ["task.target=body_temp"]}
    assert "cannot imitate" in refused("synth", f"task={task}", f"like={folder}", f"out={folder}")
    words = [f"task={task}", "profile=smoke", f"data.path={folder}", *target.get(task, [])]
    assert check(*words).problems == []


@pytest.mark.parametrize("task", options("task"))
def test_a_naive_baseline_can_be_run_and_applied_by_its_name(task):
    made, naive = hb.generate(task=task, profile="smoke"), load_study(task).baselines
    keys = {"task": task, "data": made, "profile": "smoke", "parallel": {"jobs": 1}}
    fair = hb.run(**keys, only=[naive[0]]).scores.query("protocol == 'leak_free'")
    assert set(fair["method"]) - {"ols"} == set(naive)
    new = {name: table for name, table in made.items() if name != "events"}
    assert len(hb.predict(**keys, input=new, method=naive[0]).rows)


def test_a_run_on_the_users_columns_speaks_of_no_paper(tmp_path, monkeypatch, page_faults):
    monkeypatch.chdir(tmp_path)
    series = pd.read_csv(synth(*FORECAST, "out=made") / "series.csv")
    names = {"unit": "Cow", "intake": "Føde [kg], <b>", "activity": "2024_01"}
    series.rename(columns=names).to_csv("mine.csv", index=False)
    words = ["data.columns.unit=Cow", "task.target=Føde [kg], <b>", "task.sensors=[2024_01]"]
    folder = run(*FORECAST, "data.path=mine.csv", *words, "only=[lightgbm]").folder
    assert folder.as_posix().startswith("reports/smoke/forecast/file-mine-Føde")
    record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    assert (record["format_version"], record["config"]["task"]["sensors"]) == (1, ["2024_01"])
    for page in (folder, folder.parents[1]):
        text = (page / "index.html").read_text(encoding="utf-8").partition("<main")[2]
        assert "Føde [kg], &lt;b&gt;" in text
        assert not re.search("[Ss]tudy|the paper|[Ee]rrata|[Rr]eplicat|[Pp]ublished", text)
    assert page_faults(folder) == []


def test_only_settings_that_count_are_departures_and_each_once():
    config = compose(["task=regression", "profile=paper", "engine=fast", "task.candidates.rf=3"])
    found = departures(load_study("regression"), config)
    assert [d.key for d in found if d.key != "engine"] == ["task.candidates.rf"]
    config = compose(["task=forecast", "profile=paper", "methods.lightgbm.trees=3", "only=stack"])
    assert [d.key for d in departures(load_study("forecast"), config)] == ["only"]


def test_a_sweep_splits_lists_of_columns_and_not_their_names():
    jobs = plan(["task.sensors=[a,b],['c,d'],[T (1,2)]", "task.target=X Accel, g"]).jobs
    tasks = [compose([*FORECAST, *job]).task for job in jobs]
    assert [task["sensors"] for task in tasks] == [["a", "b"], ["c,d"], ["T (1,2)"]]
    assert {task["target"] for task in tasks} == {"X Accel, g"}


def test_a_public_sets_settings_serve_its_task_alone():
    config = compose(["task=alarm", "data=borchers2017"])
    assert config.task["horizon"] and default_folder(config).name == "borchers2017"
    assert compose(["task=alarm", "data=borchers2017", "task.horizon=6h"]).task["horizon"] == "6h"
    assert "task" not in compose(["study=calving", "data=borchers2017"]).model_dump()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["study=alarm"], "Write task=alarm"),
        (["task=alarm", "study=calving"], "not both"),
        (["task=alarm", "task.sensor=[a]"], "Did you mean task.sensors?"),
        (["study=calving", "task.target=a"], "Unknown key"),
        (["task=alarm", "task.horizon=soon"], "task.horizon='soon'"),
    ],
)
def test_a_mistake_gets_its_remedy(words, message, refused, tmp_path):
    assert message in refused("run", *words, f"out={tmp_path / 'out'}")

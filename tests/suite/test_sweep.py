import json
import shlex

import pandas as pd
import pytest

from replications.common.errors import UserError
from replications.suite.catalogue import build_methods
from replications.suite.cli import main
from replications.suite.compare import compare
from replications.suite.config import compose, options
from replications.suite.launchers import Launcher
from replications.suite.sweep import plan

SMOKE = ["study=calving", "profile=smoke"]
FRAGILE = """
import os, signal
from replications.calving.alarms import TrailingSum

def build(fate):
    if fate == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    if fate == "raises":
        raise ValueError("a <b>bad</b> day")
    return TrailingSum(hours=3)
"""


def record(folder, name="run.json"):
    return json.loads((folder / name).read_text(encoding="utf-8"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("word", "values"),
    [
        ("seed=0,1", ["0", "1"]),
        ("seed=range(2,5)", ["2", "3", "4"]),
        ("only=[a,b]", ["[a,b]"]),
        ("data.lying=[rest,sleep],[rest]", ["[rest,sleep]", "[rest]"]),
        ("only=[a,b],[c]", ["[a,b]", "[c]"]),
        ("engine=glob(*)", ["fast", "original"]),
        ("data.path=2024_01,ø (x)=#${y}", ["2024_01", "ø (x)=#${y}"]),
        ("data.path=Køge, [2]/a.csv", ["Køge, [2]/a.csv"]),
        ("data.path=Køge, [2]/a.csv,b.csv,Køge, [2]", ["Køge, [2]/a.csv", "b.csv", "Køge, [2]"]),
        ("data.path='a,b',Jo's.csv", ["'a,b'", "Jo's.csv"]),
        ("data.columns.x=X Accel, g", ["X Accel, g"]),
        ("data.columns.x=left,right", ["left", "right"]),
    ],
)
def test_a_comma_sweeps_unless_it_belongs_to_the_value(word, values, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Køge, [2]").mkdir()
    (tmp_path / "Køge, [2]" / "a.csv").touch()
    assert plan([word]).jobs == [[f"{word.partition('=')[0]}={value}"] for value in values]


def test_jobs_come_in_hydras_order_and_out_is_never_swept():
    planned = plan(["a=1,2", "out=x,y", "~b", "c=3,4", "hydra/launcher=joblib"])
    assert planned.varied == ["a=1 c=3", "a=1 c=4", "a=2 c=3", "a=2 c=4"]
    assert planned.jobs[0] == ["a=1", "~b", "c=3"]
    assert (planned.out, planned.launcher) == ("x,y", ["hydra/launcher=joblib"])


@pytest.mark.parametrize("study", options("study"))
def test_each_study_ships_a_sweep_that_the_users_words_override(study):
    jobs = plan([f"sweep={study}", "seed=7"]).jobs
    assert len(jobs) > 1
    for config in map(compose, jobs):
        assert (config.study_name, config.seed) == (study, 7)
        assert build_methods(config)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sed=0,1"], "Did you mean seed?"),
        (["seed=range(0,1000000000)"], "at most 1,000 jobs"),
        (["seed=range(0,0)"], "no value"),
        (["seed=interval(0,1)"], "Cannot sweep"),
        (["seed=0,,1"], "Cannot sweep"),
        (["sweep=calvin"], "Did you mean calving?"),
        (["hydra/launcher=jobib"], "Did you mean joblib?"),
        (["hydra.launcher.n_jobs=2"], "n_jobs"),
        (["hydra.sweep.dir=x"], "out=DIR"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(words, message, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in refused("run", *SMOKE, "-m", *words)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("n_jobs", "jobs", "cores", "at_once"),
    [(-1, 9, 4, 4), (-1, 2, 8, 2), (16, 9, 4, 4), (-2, 9, 4, 3)],
)
def test_no_more_jobs_run_at_once_than_there_are_cores(n_jobs, jobs, cores, at_once):
    launcher = Launcher(["hydra/launcher=joblib", f"hydra.launcher.n_jobs={n_jobs}"])
    assert launcher.at_once(jobs, cores) == at_once
    assert Launcher([]).at_once(jobs, cores) == 1


def test_sweeps_into_one_folder(tmp_path, tmp_path_factory, monkeypatch, capsys, refused):
    modules = tmp_path_factory.mktemp("modules")
    (modules / "fragile.py").write_text(FRAGILE)
    monkeypatch.syspath_prepend(modules)
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "Køge, [2] ${x}"
    joblib = ["hydra/launcher=joblib", "parallel.jobs=2", f"out={out}"]

    # Failures stop no other job, even where a process dies under the launcher.
    mine = ["+methods.mine._target_=fragile.build", "+methods.mine.fate=raises,dies,lives"]
    assert main(["run", *SMOKE, *mine, "only=mine", *joblib, "--multirun"]) == 1
    causes = pd.read_csv(out / "tables" / "failures.csv", index_col="job")["cause"]
    assert "a <b>bad</b> day" in causes[0]
    assert "process died" in causes[1]
    assert "Failed: job 1 (+methods.mine.fate=dies)" in capsys.readouterr().err
    assert "mine" in set(pd.read_csv(out / "rankings.csv")["method"])
    later = compare(out, out=modules / "later", jobs=1)
    assert [failure.cause for failure in later.failures] == list(causes)
    assert "overlaps" in refused("compare", out / "2", f"out={out / 'page'}")

    # The next sweep leaves nothing of the last, and its jobs share the cores.
    again = [mine[0], "+methods.mine.fate=lives", "only=mine", "engine=fast,original"]
    assert main(["run", "study=calving", "-m", "profile=smoke", *again, *joblib]) == 0
    assert sorted(path.parent.name for path in out.glob("*/run.json")) == ["0", "1"]
    assert [record(out / n)["timings"]["jobs"] for n in "01"] == [1, 1]
    assert f"out={out / '1'}" in shlex.split(record(out / "1")["command"])
    fair = pd.read_csv(out / "rankings.csv").query("protocol == 'leak_free'")
    assert sorted(fair["label"]) == ["mine", "never"]
    assert list(tmp_path.iterdir()) == [out]

    # Neither a sweep that fails whole, nor one over someone's file, costs earlier results.
    before = contents(out)
    assert "Unknown method" in refused("run", "-m", *SMOKE, "only=hm,mm", f"out={out}")
    assert contents(out) == before
    (out / "1" / "notes.txt").write_text("mine")
    assert "1/notes.txt in it is not herdbench's" in refused("run", "-m", *SMOKE, f"out={out}")


def test_a_launcher_without_a_sweep_is_explained(refused):
    assert "add -m" in refused("run", *SMOKE, "hydra/launcher=joblib")
    with pytest.raises(UserError, match="would run nothing"):
        Launcher(["hydra/launcher=joblib", "hydra.launcher.n_jobs=0"])

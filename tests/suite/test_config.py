import subprocess
import sys
from pathlib import Path

import pytest

from replications.suite.catalogue import load_study
from replications.suite.cli import main
from replications.suite.config import compose
from replications.suite.departures import default_folder, departures

CALVING, PIGLETS = "study=calving", "study=piglet_temperature"


def test_the_profile_sets_the_engine_unless_the_user_does():
    assert compose([PIGLETS]).engine == "fast"
    assert compose([PIGLETS, "profile=paper"]).engine == "original"
    assert compose(["engine=fast", PIGLETS, "profile=paper"]).engine == "fast"


@pytest.mark.parametrize("path", ["2024_01", "Køge (2)/a,b [x]=#1", "~/${HOME}", "it's", "null"])
def test_any_path_works_unquoted(path):
    config = compose([CALVING, f"data.path={path}", f"out={path}", f"data.columns.cow={path}"])
    assert config.data.name == "file"
    assert config.data.path == config.out == config.data.columns["cow"] == path


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a study"),
        (["calving"], "Expected key=value"),
        (["study=calvng"], "Did you mean calving?"),
        (["stduy=calving"], "Did you mean study?"),
        ([CALVING, "sead=1"], "Did you mean seed?"),
        ([CALVING, "study.split=9"], "Did you mean study.splits?"),
        ([CALVING, "+study.extra=9"], "study.extra"),
        ([CALVING, "study.splits=many"], "study.splits='many'"),
        ([CALVING, "seed=-1"], "seed=-1"),
        ([CALVING, "seed=[1"], "Cannot use the settings"),
        ([CALVING, "parallel.jobs=0"], "parallel.jobs=0"),
        ([CALVING, "profile=full"], "paper, quick, smoke"),
        ([CALVING, "only=[hm]"], "Did you mean hmm?"),
        ([CALVING, "+methods.mine._target_=no.Such"], "Cannot build the method mine"),
        ([CALVING, "+methods.mine._target_=builtins.dict"], "needs fit(records)"),
        ([CALVING, "data.generator.cows=0"], "data.generator.cows=0"),
        ([CALVING, "data=gorczyca2018"], "not data for calving"),
        ([CALVING, "data=borchers2017", "data.path=x"], "not both"),
        ([CALVING, "data.path=x", "data.effect=1"], "applies to generated data"),
        ([CALVING, "data.path=nowhere"], "does not exist"),
        ([CALVING, "data.path=.", "data.columns.cwo=ID"], "Did you mean cow?"),
        ([PIGLETS, "+methods.dnn.rho=0.5"], "The search draws"),
    ],
)
def test_a_mistake_gets_its_remedy_and_writes_nothing(
    words, message, refused, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert message in refused("run", "profile=smoke", "parallel.jobs=1", *words)
    assert list(tmp_path.iterdir()) == []


def test_the_original_engine_without_java_names_the_remedy(refused, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "engine=fast" in refused("run", PIGLETS, "engine=original", f"out={tmp_path / 'out'}")


def test_runs_that_differ_get_folders_that_differ():
    variants = [
        [],
        ["seed=1"],
        ["engine=original"],
        ["data.effect=0"],
        ["only=[rf]"],
        ["study.candidates.rf=3"],
        ["study.fair_test.candidates.rf=3"],
        ["data.path=a/piglets.csv"],
        ["data.path=../a/piglets.csv"],
    ]
    folders = [default_folder(compose([PIGLETS, *words])) for words in variants]
    assert len(set(folders)) == len(variants)
    assert {folder.parent for folder in folders} == {Path("reports/quick/piglet_temperature")}
    assert folders[0].name == "synthetic"
    assert default_folder(compose([PIGLETS, "seed=0", "parallel.jobs=1"])) == folders[0]


def test_departures_follow_the_config():
    words = [PIGLETS, "profile=paper", "engine=fast", "study.candidates.dnn=7", "seed=4"]
    found = departures(load_study("piglet_temperature"), compose(words))
    assert [(d.key, d.paper) for d in found] == [
        ("engine", "H2O"),
        ("study.candidates.dnn", "2000"),
    ]


def test_help_loads_no_heavy_library():
    script = "import sys, replications.suite.cli; print({'numpy', 'hydra'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_list_names_studies_methods_and_data(capsys):
    assert main(["list"]) == 0
    listing = capsys.readouterr().out
    assert all(word in listing for word in ["calving", "poisson_hmm", "data=gorczyca2018"])
    assert "task=alarm" in listing and "may hold units.csv: unit, [group], any other" in listing

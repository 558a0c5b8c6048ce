"""A user's own method, and the challenger, in every study."""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.text import Text

from replications.common.errors import UserError
from replications.suite.catalogue import build_methods
from replications.suite.config import compose, options

MODULE = """
import numpy as np

WEIGHT = 1


class Regressor:
    def fit(self, X, y):
        self.offset = np.mean(y - X[:, -1])

    def predict(self, X):
        return WEIGHT * X[:, -1] + self.offset


class Classifier:
    def fit(self, X, y):
        X = np.asarray(X)
        self.centre, self.scale = X.mean(axis=0), X.std(axis=0) + 1
        self.lean = (X[y == 1].mean(axis=0) - self.centre) / self.scale**2

    def predict_proba(self, X):
        p = 1 / (1 + np.exp(-WEIGHT * (np.asarray(X) - self.centre) @ self.lean))
        return np.column_stack([1 - p, p])


def broken(kind, fault):
    method = {"Regressor": Regressor, "Classifier": Classifier}[kind]()
    part = "predict" if kind == "Regressor" else "predict_proba"
    good = getattr(type(method), part)
    answer = {
        "shape": lambda self, X: good(self, X)[1:],
        "nan": lambda self, X: good(self, X) * np.nan,
        "exception": lambda self, X: 1 / 0,
        "next_row": lambda self, X: np.roll(good(self, X), -1, axis=0),
    }
    parts = {"fit": type(method).fit} | ({part: answer[fault]} if fault in answer else {})
    return type("Broken", (), parts)()
"""

# Like the command, a script in another folder does not have the working folder on its path.
DRIVER = """
import pickle
import sys

from replications.common.errors import UserError
from replications.benchmark.run import Run
from replications.suite.catalogue import build_methods, load_study
from replications.suite.config import compose
from replications.suite.sources import load_data
from replications.suite.config import start_runner


def replicate(words, runner):
    config = compose(words)
    study = load_study(config.study_name)
    settings = study.settings(**{k: v for k, v in config.study.items() if k != "name"})
    run = Run(load_data(study, config), settings, build_methods(config), "fast", 0, runner)
    runner.stages, runner.failures = [], []
    try:
        article = study.replicate(run)
    except UserError as error:
        return None, runner.stages, [str(error)]
    return article, runner.stages, [f"{f.task}: {f.cause}" for f in runner.failures]


if __name__ == "__main__":
    jobs, runs = pickle.load(sys.stdin.buffer)
    parallel = compose(["study=calving", f"parallel.jobs={jobs}"]).parallel
    with start_runner(parallel, False) as runner:
        found = {name: replicate(words, runner) for name, words in runs.items()}
    with open(sys.argv[1], "wb") as file:
        pickle.dump(found, file)
"""

STOCK = {
    "Regressor": "sklearn.linear_model.Ridge",
    "Classifier": "sklearn.linear_model.RidgeClassifier",
}
# The kind of task, a figure of each protocol, and what keeps the run small.
STUDIES = {
    "calving": ("Classifier", ("published_scores", "alarms"), ["data.generator.cows=10"]),
    "herd_productivity": ("Regressor", ("in_sample_errors", "relative_errors"), []),
    "pig_activity": ("Regressor", ("figure6", "fair_errors"), ["study.diagnostic=false"]),
    "piglet_temperature": ("Regressor", ("figure4", "held_out_errors"), []),
    "tail_biting": ("Classifier", ("both_protocols", "both_protocols"), []),
}
FAULTS = {
    "shape": r"Broken\.predict\w* gave the shape \(\d+,.*where \(\d+,.* is needed",
    "nan": r"Broken\.predict\w* gave NaN",
    "exception": r"Broken\.predict\w* raised ZeroDivisionError \(my_methods\.py, line \d+\)",
    "missing": r"needs fit\(.*, but Broken has ",
}
every_study = pytest.mark.parametrize("study", options("study"))


def words(study, only, *more):
    kind, _, small = STUDIES[study]
    added = [f"+methods.mine._target_=my_methods.{kind}", f"+methods.stock._target_={STOCK[kind]}"]
    return [f"study={study}", "profile=smoke", f"only=[{only}]", *small, *added, *more]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("working")
    (folder / "my_methods.py").write_text(MODULE)
    return folder


@pytest.fixture(scope="module")
def runs(folder, tmp_path_factory):
    """By study and step: the article, the stages and the complaints."""
    driver = tmp_path_factory.mktemp("elsewhere") / "driver.py"
    driver.write_text(DRIVER)

    def drive(jobs, runs):
        command, given = [sys.executable, driver, driver.with_suffix(".out")], (jobs, runs)
        subprocess.run(command, input=pickle.dumps(given), cwd=folder, check=True)
        return pickle.loads(command[-1].read_bytes())

    first = {(s, "first"): words(s, "mine,stock,challenger") for s in STUDIES}
    found = drive(2, first)
    (folder / "my_methods.py").write_text(MODULE.replace("WEIGHT = 1", "WEIGHT = -0.5"))
    later = {}
    for study, (kind, *_) in STUDIES.items():
        later[study, "edited"] = words(study, "mine,stock")
        leak = f"+methods.bad={{_target_: my_methods.broken, kind: {kind}, fault: next_row}}"
        later[study, "look-ahead"] = words(study, "mine,stock,bad", leak)
        for fault in FAULTS:
            spec = f"+methods.bad={{_target_: my_methods.broken, kind: {kind}, fault: '{fault}'}}"
            later[study, fault] = words(study, "bad", spec)
    return found | drive(1, later)


def rows_of(table, method):
    return table[table["method"] == method].reset_index(drop=True)


@every_study
def test_a_users_method_is_scored_and_drawn_under_both_protocols(study, runs):
    article, _, complaints = runs[study, "first"]
    assert complaints == []
    for name in ("mine", "stock"):
        assert {"paper", "leak_free"} <= set(rows_of(article.scores, name)["protocol"])
    for name in set(STUDIES[study][1]):
        figure = next(item for item in article.items if getattr(item, "name", "") == name).draw()
        ticks = [tick for ax in figure.axes for tick in ax.get_yticklabels() + ax.get_xticklabels()]
        assert {"mine", "stock"} <= {text.get_text() for text in [*figure.findobj(Text), *ticks]}


@every_study
def test_editing_its_source_renews_its_results_and_no_others(study, runs):
    (before, *_), (after, stages, complaints) = runs[study, "first"], runs[study, "edited"]
    assert complaints == []
    old, new = (rows_of(a.predictions, "mine")["prediction"] for a in (before, after))
    assert len(old) == len(new) > 0
    assert (old != new).mean() > 0.3
    assert rows_of(before.scores, "stock").equals(rows_of(after.scores, "stock"))
    assert sum(stage.cached for stage in stages) >= sum(stage.tasks for stage in stages) / 3


@every_study
@pytest.mark.parametrize("fault", FAULTS)
def test_a_method_that_breaks_the_contract_is_told_how(study, fault, runs):
    article, _, complaints = runs[study, fault]
    assert complaints
    assert all("bad" in text and re.search(FAULTS[fault], text) for text in complaints), complaints
    assert article is None or rows_of(article.scores, "bad").empty


@every_study
def test_a_method_that_looks_ahead_gets_no_result_and_changes_no_other(study, runs):
    (article, _, complaints), (without, *_) = runs[study, "look-ahead"], runs[study, "edited"]
    (complaint,) = complaints
    assert re.match(r"bad: .*answer changed with the other rows.*usual causes", complaint)
    assert article.scores.equals(without.scores) and article.predictions.equals(without.predictions)
    assert article.finding[-1].startswith("Left out of every result: bad.")


@every_study
def test_the_challenger_adds_to_the_report_and_changes_nothing(study, runs):
    (article, *_), (without, *_) = runs[study, "first"], runs[study, "edited"]
    protocols = set(rows_of(article.scores, "challenger")["protocol"])
    assert {"leak_free"} <= protocols <= {"leak_free", "leak_free_days", "shuffled"}
    assert [s.title for s in article.further[1:]] == [s.title for s in without.further]
    assert ["challenger" in sentence for sentence in article.finding].count(True) == 1
    others = [s.items for s in article.sections if s.title != "The challenger"]
    assert b"hallenger" not in pickle.dumps([others, article.claims])
    table = next(i for i in article.further[0].items if getattr(i, "name", "") == "challenger")
    rows = table.frame.query("Rival == 'mine'")
    gaps = rows["Challenger's score"] - rows["Rival's score"]
    assert [e.value for e in rows["Challenger − rival"]] == pytest.approx(list(gaps))
    scored = rows_of(article.scores, "challenger").query("protocol == 'leak_free'")["value"]
    assert (scored - rows["Challenger's score"].iloc[0]).abs().min() < 1e-9


def test_the_command_finds_the_module_in_the_working_folder(folder):
    script = Path(sys.executable).with_name("herdbench")
    command = [script, "run", *words("calving", "mine"), "parallel.jobs=1", "out=report"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    assert len(rows_of(pd.read_csv(folder / "report" / "scores.csv"), "mine"))


@pytest.mark.parametrize(
    ("file", "source", "target", "message"),
    [
        ("other.py", "", "absent.Mine", "there is no absent.py in"),
        ("dotted.py", "", "dotted.py", "write its _target_ as module.Class"),
        ("lacking.py", "", "lacking.Mine", "lacking has no Mine"),
        ("typo.py", "class Mine\n", "typo.Mine", r"SyntaxError.*typo.py, line 1"),
        ("needy.py", "import not_there\n", "needy.Mine", "No module named 'not_there'"),
        ("random.py", "class Mine: ...\n", "random.Mine", "Rename your file"),
    ],
)
def test_a_module_that_cannot_be_used_is_explained(
    file, source, target, message, tmp_path, monkeypatch
):
    (tmp_path / file).write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    config = compose(["study=calving", "only=[mine]", f"+methods.mine._target_={target}"])
    with pytest.raises(UserError, match=message):
        build_methods(config)

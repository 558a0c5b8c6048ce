import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

import herdbench as hb
from replications.suite.compare import compare
from replications.suite.predict import predict
from replications.suite.run import run
from replications.suite.words import Word, spell

SMALL = {"study": "calving", "profile": "smoke", "parallel": {"jobs": 1}}
WORDS = ["study=calving", "profile=smoke", "parallel.jobs=1"]
SCRIPT = """
import herdbench as hb
print("started")

class Mine:
    def fit(self, X, y):
        return self
    def decision_function(self, X):
        return X[:, -1]

result = hb.run(study="calving", profile="smoke", methods={"mine": Mine()}, only=["mine"],
                parallel={"jobs": 2}, cache=True)
print(len(result.failures), "mine" in set(result.scores["method"]))
"""


@pytest.fixture(scope="module")
def tables():
    return hb.generate(study="calving", generator={"cows": 10})


@pytest.fixture(scope="module")
def files(tables, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def from_files(files):
    return hb.run(data=files, only=["hmm"], **SMALL)


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_frames_give_what_files_give_and_nothing_is_written_or_changed(
    tables, from_files, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HERDBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Figure, "__init__", None)
    frames = {name: t.rename(columns={"cow": "Ko (nr)"}) for name, t in tables.items()}
    before, mine = {name: t.copy() for name, t in frames.items()}, LogisticRegression()
    keys = {"columns": {"cow": "Ko (nr)"}, "only": ["hmm", "<b>my own"], **SMALL}
    result = hb.run(data=frames, methods={"<b>my own": mine}, **keys)
    assert "&lt;b&gt;my own" in result._repr_html_() and "<b>my own" in repr(result)
    assert "figure3" in result.figures and len(result.tables["table1"]) and len(result.claims)
    assert list(tmp_path.iterdir()) == []
    assert vars(mine) == vars(LogisticRegression())
    assert all(frames[name].equals(before[name]) for name in frames)
    for part in ("scores", "predictions"):
        ours, theirs = (
            getattr(r, part).query("method == 'hmm'").reset_index(drop=True)
            for r in (result, from_files)
        )
        assert len(ours)
        pd.testing.assert_frame_equal(ours, theirs)
    assert result.record["data"]["origin"] == "synthetic"
    assert "data={'postures': <data frame>" in result.record["command"]


def test_save_writes_the_commands_folder_and_both_compare_alike(tmp_path):
    theirs = run("task=regression", *WORDS[1:], "only=[ols]", f"out={tmp_path / 'a'}").folder
    result = hb.run(task="regression", only=["ols"], profile="smoke", parallel={"jobs": 1})
    result.scores.loc[0, "value"] = -1.0
    ours = result.save(tmp_path / "b")
    a, b = contents(theirs), contents(ours)
    assert a.keys() == b.keys()
    assert {name for name in a if a[name] != b[name]} == {"index.html", "run.json"}
    first, second = json.loads(a["run.json"]), json.loads(b["run.json"])
    assert first["config"] == second["config"] | {"out": str(theirs)}
    assert second["command"].startswith("herdbench run task=regression")

    held, stored = hb.compare({"mine": result}), compare(theirs, out=tmp_path / "c", jobs=1)
    assert len(held.differences) and "ols" in repr(held)
    pd.testing.assert_frame_equal(held.differences, stored.differences)
    assert len(hb.compare(result, theirs).tables["runs"]) == 2
    (ours / "notes.txt").write_text("mine")
    with pytest.raises(hb.UserError, match="is not herdbench's"):
        result.save(ours)


def test_a_figure_names_its_data_and_shows_in_a_notebook(from_files):
    figure = from_files.figures["figure3"]
    assert figure is from_files.figures["figure3"]
    assert figure.texts and figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(KeyError, match="figure2, figure3"):
        from_files.figures["figure"]


def test_predict_gives_the_commands_rows(tables, files, tmp_path):
    new = tables["postures"].query("cow == cow.iloc[0]")
    new.to_csv(tmp_path / "new.csv", index=False)
    words = [f"data.path={files}", f"input={tmp_path / 'new.csv'}", "only=[trailing_sum]"]
    theirs = predict(*WORDS, *words, f"out={tmp_path / 'a.csv'}")
    ours = hb.predict(data=tables, input=new, method="trailing_sum", **SMALL)
    assert "do not act on these" in ours.summary[0]
    assert ours.save(tmp_path / "b.csv").read_bytes() == theirs.file.read_bytes()
    assert (tmp_path / "b_page" / "index.html").exists()


def test_a_class_in_a_script_without_a_main_guard_runs_in_several_jobs(tmp_path):
    path = f"import sys; sys.path.insert(0, {str(Path(hb.__file__).parents[1])!r})"
    (tmp_path / "script.py").write_text(path + SCRIPT)
    said = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert said.split() == ["started", "0", "True"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"out": "x"}, r"use \.save"),
        ({"sede": 1}, "Did you mean seed"),
        ({"settings": {"split": 3}}, "Did you mean study.splits"),
        ({"methods": {"mine": LogisticRegression}}, r"LogisticRegression\(\)"),
        ({"methods": [LogisticRegression()]}, "takes a dict"),
        ({"data": pd.DataFrame()}, "each of postures and calvings"),
        ({"data": {"postures": pd.DataFrame()}}, "has no 'calvings'"),
        ({"data": {"postures": "a.csv", "calvings": "b.csv"}}, "must be a pandas data frame"),
        ({"data": [1]}, "data frames or a path"),
    ],
)
def test_a_mistake_gets_its_remedy(keys, message):
    with pytest.raises(hb.UserError, match=message):
        hb.run(**SMALL, **keys)


NAMES = st.text("a1 ,[]()'\"°ø=$#{}\\", min_size=1, max_size=8).filter(
    lambda name: name == name.strip() and not ("'" in name and '"' in name)
)


@given(st.lists(NAMES, max_size=4), NAMES | st.just("null"))
def test_any_column_name_gets_through_as_it_is(sensors, target):
    words = spell("task", {"sensors": sensors, "target": target})
    assert [Word.of(word).setting for word in words] == [sensors, target]


def test_the_import_alone_loads_no_heavy_library():
    script = "import sys, herdbench; herdbench.UserError; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"

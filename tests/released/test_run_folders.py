"""Run folders of release 0.1.0 open whole in `compare` and the index."""

import json
import shlex
import shutil
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

from replications.suite.compare import compare
from replications.suite.pages import update_index
from replications.suite.run import run

RUNS = Path(__file__).parent / "runs"
FAIR_METRICS = {
    "calving": "auc",
    "herd_productivity": "rmse",
    "pig_activity": "mae",
    "piglet_temperature": "rmse",
    "tail_biting": "auc",
}


def record_of(study):
    return json.loads((RUNS / study / "released" / "run.json").read_text(encoding="utf-8"))


def fair_scores(study):
    scores = pd.read_csv(RUNS / study / "released" / "scores.csv", dtype={"unit": str})
    scores = scores[scores["horizon"].isna() & (scores["metric"] == FAIR_METRICS[study])]
    fair = scores.query("protocol == 'leak_free' and unit == 'all'")
    return fair.set_index(["task", "method"])["value"].dropna()


def index_of(root):
    update_index(root)
    return unescape((root / "index.html").read_text(encoding="utf-8")).replace("\xa0", " ")


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(RUNS, tmp_path / "runs")


def test_alone_every_score_is_read_and_every_fair_test_is_ranked_in_pairs(root, tmp_path):
    found = compare(root, out=tmp_path / "out", jobs=1)
    assert not found.failures
    assert set(pd.read_csv(found.folder / "tables" / "runs.csv")["Written by"]) == {"release 0.1.0"}
    read = pd.read_csv(found.folder / "scores.csv", usecols=["study", "value"])
    for study in FAIR_METRICS:
        stored = pd.read_csv(root / study / "released" / "scores.csv")["value"]
        assert list(read["value"][read["study"] == study]) == pytest.approx(stored, nan_ok=True)
        fair = "study == @study and protocol == 'leak_free'"
        ranked = found.rankings.query(fair).set_index(["task", "method"])["reported"]
        assert ranked.to_dict() == pytest.approx(fair_scores(study).to_dict())
        assert found.differences.query(fair)["difference"].notna().any()


def test_alone_each_has_its_row_of_the_index(root):
    page = index_of(root)
    for study in FAIR_METRICS:
        assert f'href="{study}/released/index.html"' in page
        assert all(sentence in page for sentence in record_of(study)["headline"].values())
    assert page.count("Written by release 0.1.0") >= len(FAIR_METRICS)


@pytest.mark.parametrize(("study", "data_sets"), [("piglet_temperature", 1), ("calving", 2)])
def test_beside_a_new_run_of_the_same_command(study, data_sets, root, tmp_path):
    """The calving generator has changed since, and other data are ranked apart."""
    _, _, *words, _ = shlex.split(record_of(study)["command"])
    run(*words, f"out={root / study / 'new'}")
    page = index_of(root)
    assert all(f'href="{study}/{name}/index.html"' in page for name in ("released", "new"))

    found = compare(root / study, out=tmp_path / "out", jobs=1)
    assert set(pd.read_csv(found.folder / "scores.csv")["run"]) == {"released", "new"}
    ranked = found.rankings.query("protocol == 'leak_free'")
    for (task, method), value in fair_scores(study).items():
        own = ranked[(ranked["task"] == task) & (ranked["method"] == method)]
        assert pytest.approx(value) in list(own["reported"])
    assert ranked["ranking"].nunique() == data_sets * ranked["task"].nunique()
    paired = found.differences.query("protocol == 'leak_free'")
    assert set(paired["ranking"]) == set(ranked["ranking"])

import json

import pytest
from omegaconf import OmegaConf

from replications.common.errors import UserError
from replications.suite import catalogue, publish
from replications.suite.cli import main
from replications.suite.config import compose, options

SMALL = ["study.splits=10", "study.fair_test.shuffles=2"]
PLAN = {
    "runs": {
        "calving/first": SMALL,
        "calving/second": [*SMALL, "seed=1"],
        "piglet_temperature/real": ["data=gorczyca2018"],
    },
    "calibration": ["study=calving", "calibration.repeats=2"],
}


@pytest.fixture
def small_plan(monkeypatch, tmp_path):
    monkeypatch.setattr(publish, "_plan", lambda: OmegaConf.create(PLAN))
    monkeypatch.setenv("HERDBENCH_DATA", str(tmp_path / "no downloads"))


def test_the_plan_covers_every_study_and_public_set_with_valid_settings():
    configs = [compose(words) for words in publish.planned_runs().values()]
    for config in configs:
        catalogue.build_settings(catalogue.load_study(config.study_name), config)
        catalogue.build_methods(config)
    assert {config.study_name for config in configs} == set(options("study"))
    public = {data.name for study in catalogue.studies() for data in study.public_data}
    assert {config.data.name for config in configs} == {"synthetic", *public}


def test_the_two_long_runs_have_the_published_budget():
    runs = {name: compose(words) for name, words in publish.planned_runs().items()}
    search, lstm = runs["piglet_temperature/gorczyca2018_h2o"], runs["pig_activity/synthetic_lstm"]
    assert (search.engine, search.data.name) == ("original", "gorczyca2018")
    assert 3 * sum(search.flat()[key] for key in search.flat() if "study.cand" in key) == 15_000
    keys = ["methods.lstm.epochs", "study.windows", "data.generator.pigs"]
    assert [lstm.flat()[key] for key in keys] == [1000, [168], 20]


def test_runs_comparison_and_calibration_are_written_and_linked(small_plan, tmp_path):
    assert main(["publish", "calving", "calibration", "parallel.jobs=1", f"out={tmp_path}"]) == 0
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    for folder in ("calving/first", "calving/second", "comparisons/calving", "calibration"):
        assert f'href="{folder}/index.html"' in index
    record = json.loads((tmp_path / "calving/second/run.json").read_text(encoding="utf-8"))
    assert (record["config"]["profile"], record["seed"]) == ("paper", 1)


def test_a_missing_download_or_unknown_part_stops_it_before_any_run(small_plan, tmp_path):
    with pytest.raises(UserError, match="herdbench fetch gorczyca2018"):
        publish.publish(out=tmp_path / "out")
    with pytest.raises(UserError, match="calving/first"):
        publish.publish("calving/frist", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()

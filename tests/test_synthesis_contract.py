"""What every study's generator, twin and calibration must do."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from replications.common.tables import parsing
from replications.suite.calibrate import calibrate
from replications.suite.catalogue import load_study
from replications.suite.config import compose, options
from replications.suite.sources import load_data
from replications.suite.synth import synth
from replications.suite.synthesis.assessment import as_data, check_published
from synthetic.fidelity.parameters import flatten, source_of

SECRET = "Hemmelig"


@pytest.fixture(scope="module", params=options("study"))
def study(request):
    return load_study(request.param)


@pytest.fixture(scope="module")
def private(study, tmp_path_factory):
    """Generated data as a user's files, with names and a path that must not get out."""
    folder = tmp_path_factory.mktemp(SECRET)
    config = compose([f"study={study.name}", "profile=smoke", "seed=7"])
    tables = load_data(study, config).tables
    for schema in study.schemas:
        table = tables[schema.name]
        names = [c.name for c in schema.columns if c.parse is parsing.text and c.name in table]
        table = table.assign(**{name: SECRET + table[name] for name in names})
        for name in table.select_dtypes("datetime"):
            table[name] = table[name] - pd.Timedelta(weeks=52 * 28)
        table.to_csv(folder / schema.file, index=False)
    return folder


@pytest.fixture(scope="module")
def twin(study, private, tmp_path_factory):
    return synth(f"study={study.name}", f"like={private}", f"out={tmp_path_factory.mktemp('twin')}")


def test_every_parameter_has_its_source(study):
    fidelity = study.fidelity
    kinds = {source_of(name, fidelity.sources).kind for name, _ in flatten(fidelity.parameters)}
    assert "published" in kinds
    assert kinds <= {"published", "estimated", "another herd", "assumed"}


def test_the_published_statistics_hold_over_10_seeds(study):
    fidelity = study.fidelity
    held = pd.DataFrame(
        {a.name: a.holds for a in check_published(fidelity, as_data(study.generate(seed=seed)))}
        for seed in range(10)
    )
    # Each may miss one time in a hundred; two misses in 10 would happen once in 230.
    assert (~held).sum().loc[lambda misses: misses >= 2].to_dict() == {}


def test_the_same_seed_gives_the_same_files(study, tmp_path):
    words = [f"study={study.name}", "profile=smoke", "seed=3"]
    first, second = (synth(*words, f"out={tmp_path / name / 'herd'}") for name in "ab")
    manifests = [json.loads((folder / "synthetic.json").read_text()) for folder in (first, second)]
    assert manifests[0] == manifests[1]
    wanted = {"DATA_CARD.md", "index.html", *(schema.file for schema in study.schemas)}
    assert wanted <= manifests[0]["files"].keys()


def test_a_twin_is_valid_input_with_a_page_on_its_fidelity(study, twin):
    data = load_data(study, compose([f"study={study.name}", f"data.path={twin}"]))
    assert study.fidelity.view(data).records.size
    statistics = pd.read_csv(twin / "tables" / "real_statistics.csv")
    assert statistics["Within"].dropna().mean() >= 0.85
    assert len(pd.read_csv(twin / "tables" / "nearest_real_record.csv")) == 2
    assert "No formal privacy" in (twin / "index.html").read_text(encoding="utf-8")


def test_a_twins_page_works_in_a_browser(twin, page_faults):
    assert page_faults(twin) == []


def test_no_name_path_date_or_row_reaches_the_twin(study, private, twin):
    for path in twin.rglob("*"):
        assert path.is_dir() or SECRET.encode() not in path.read_bytes(), path
    real, made = (
        load_data(study, compose([f"study={study.name}", f"data.path={folder}"])).tables
        for folder in (private, twin)
    )
    for name, table in real.items():
        for column in table.select_dtypes("datetime"):
            assert not made[name][column].isin(table[column]).any()
        measured = [c for c in table.select_dtypes("number") if table[c].nunique() > 50]
        if len(measured) >= 3:
            copies = made[name][measured].dropna().merge(table[measured].drop_duplicates())
            assert len(copies) <= 0.001 * len(table)


def test_a_trial_gives_every_measure(study):
    calibration = study.calibration
    shared = [calibration.reference(1, 0.0)] if calibration.reference else []
    trials = calibration.trial(0, 0.0, calibration.size, *shared)
    assert trials.keys() == calibration.measures.keys()
    assert any(measure.chance is not None for measure in calibration.measures.values())
    for trial in trials.values():
        assert np.isfinite(
            [trial.paper, trial.paper_truth, trial.fair.value, trial.fair_truth]
        ).all()
        assert math.isnan(trial.fair.low) or trial.fair.low <= trial.fair.value <= trial.fair.high


def test_the_calibration_page(tmp_path, monkeypatch, page_faults):
    monkeypatch.chdir(tmp_path)
    folder, failures = calibrate("study=calving", "profile=smoke", "parallel.jobs=1")
    assert failures == []
    every_size = pd.read_csv(folder / "trials.csv").query("effect == 0 and measure == 'auc'")
    trials = every_size.query("size == 25")
    overview = pd.read_csv(folder / "tables" / "zero_effect.csv").set_index("Score").loc["AUC"]
    assert overview["Fair protocol"] == pytest.approx(trials["fair"].mean())
    covered = every_size["fair_truth"].between(every_size["low"], every_size["high"])
    by_size = 100 * covered.groupby(every_size["size"]).mean()
    assert overview["Coverage (%)"] == pytest.approx(by_size[25])
    shown = pd.read_csv(folder / "tables" / "calving_coverage.csv").query("Score == 'AUC'")
    assert shown.set_index("Cows")["Nothing to predict"].to_dict() == by_size.to_dict()
    assert folder.name in (folder.parent / "index.html").read_text(encoding="utf-8")
    assert page_faults(folder, folder.parent) == []

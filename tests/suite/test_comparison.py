"""Comparisons of small made-up run folders, and of each study's real ones."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from replications.benchmark.contests import Unpaired
from replications.benchmark.scores import Score, score_table
from replications.common import intervals
from replications.common.intervals import Estimate
from replications.pig_activity.baselines import BASELINES
from replications.suite.cli import main
from replications.suite.compare import compare, gather
from replications.suite.comparison.boards import boards, contests_of
from replications.suite.comparison.pairing import pair
from replications.suite.comparison.ranking import rank
from replications.suite.comparison.runs import find_runs, read_runs
from replications.suite.config import compose, options
from replications.suite.output import folders
from replications.suite.output.run_files import write_csv
from replications.suite.run import run

CONFIG = compose(["study=piglet_temperature", "profile=smoke"]).model_dump()
NOISE = {"rf": 0.3, "glm": 0.6, "mean": 1.0}


@pytest.fixture
def write(tmp_path):
    """A piglet run of eight pens. Errors follow from the data, the method and its noise."""

    def write(name, seed=0, data=None, noise=NOISE, pens=8, drop=None, seconds=1.0, **settings):
        config = json.loads(json.dumps(CONFIG)) | {"seed": seed}
        config["data"]["name"] = "file" if data else "synthetic"
        for key, value in settings.items():
            branch, _, leaf = key.rpartition("__")
            (config[branch] if branch else config)[leaf] = value
        draw = data or seed
        truth = np.random.default_rng(draw).normal(38, 1, pens * 6)
        cases = {"protocol": "leak_free", "task": "skin_temp", "time": 5.0, "truth": truth}
        cases["unit"] = np.repeat([f"pen {n}" for n in range(pens)], 6)
        parts = []
        for method, sd in noise.items():
            errors = np.random.default_rng([draw, *method.encode()]).normal(0, sd, len(truth))
            rows = pd.DataFrame(cases).assign(method=method, prediction=truth + errors)
            parts.append(rows[(drop or {}).get(method, 0) :])
        scores = score_table(
            Score("leak_free", "skin_temp", rows["method"].iloc[0], "rmse", Estimate(rmse(rows)))
            for rows in parts
        )
        record = {
            "study": "piglet_temperature",
            "command": f"herdbench run out={name}",
            "seed": seed,
            "config": config,
            "data": {"name": "d", "origin": "real", "label": "D", "checksums": {name: f"{draw}"}},
            "versions": {},
            "hardware": {},
            "timings": {"stages": [{"title": "Search", "work_seconds": seconds}]},
            "failed_tasks": [],
        }
        with folders.replacing(tmp_path / "runs" / name, "run.json", record) as draft:
            write_csv(scores, draft / "scores.csv")
            pd.concat(parts).to_parquet(draft / "predictions.parquet")
        return pd.concat(parts)

    return write


@pytest.fixture
def rankings(tmp_path):
    return lambda: [rank(board) for board in boards(read_runs(find_runs([tmp_path / "runs"])))]


def rmse(rows):
    return np.sqrt(np.mean((rows["truth"] - rows["prediction"]) ** 2))


def by_method(rows):
    return rows.groupby("method").apply(rmse)


def values(ranking):
    return {label: score.value for label, score in ranking.table["score"].items()}


def test_a_ranking_has_the_jackknife_differences_skill_and_holms_correction(write, rankings):
    rows = write("a")
    (ranking,) = rankings()
    scores = by_method(rows)
    assert list(ranking.table.index) == ["rf", "glm", "mean"]
    assert ranking.table.loc["rf", "skill"].value == pytest.approx(
        1 - (scores["rf"] / scores["mean"]) ** 2
    )
    left_out = pd.DataFrame([by_method(rows[rows["unit"] != pen]) for pen in set(rows["unit"])])
    for first, second, difference, p, *_ in ranking.tests.itertuples(index=False):
        # About the jackknife's variance, doubled because pens train each other's models.
        error = np.sqrt(2 * 7 * np.var(left_out[first] - left_out[second]))
        assert difference.value == pytest.approx(scores[first] - scores[second])
        assert stats.t.isf(p / 2, 7) == pytest.approx(-difference.value / error, rel=0.1)
    tests = ranking.tests.query("second == 'mean'").sort_values("p")
    assert list(tests["holm"]) == pytest.approx(np.maximum.accumulate(tests["p"] * [2, 1]))


def test_methods_are_tested_against_the_baseline_and_the_papers_method(write, tmp_path):
    write("a", data=7, pens=30, noise=NOISE | {"selected": 0.6, "challenger": 0.1, "gbm": 1.0})
    compared = gather([tmp_path / "runs"])
    tests = compared.differences.set_index(["first", "second"])
    assert tests["family"].value_counts().to_dict() == {"all pairs": 6, "baseline": 5, "paper": 4}
    assert tests.loc[("selected", "mean"), "holm"] == tests.loc[("selected", "mean"), "p"]
    best, baseline, paper = re.split(r"(?<=\.) ", compared.finding)
    assert "“Challenger” has the best RMSE" in best
    assert re.search("paper's method.* clearly beats the baseline, “Training mean”", baseline)
    assert re.fullmatch("“Challenger” and .* clearly beat the paper's method.", paper)
    drawn = [label.get_text() for label in compared.figures["scores_1"].axes[0].get_yticklabels()]
    assert drawn[0] == "Challenger"
    assert sum("paper's" in label for label in drawn) == 1


@pytest.mark.parametrize(
    "other",
    [{"data": 8}, {"data": None}, {"study__fair_test": {"folds": 9}}, {"data__date_order": "x"}],
)
def test_other_data_or_another_protocol_is_ranked_apart(other, write, rankings):
    write("a", data=7)
    write("b", **{"data": 7, "engine": "original"} | other)
    assert [[run.name for run in r.board.runs] for r in rankings()] == [["a"], ["b"]]


def test_a_run_from_before_a_key_existed_is_ranked_with_the_others(write, rankings, monkeypatch):
    write("a", data=7)
    monkeypatch.delitem(CONFIG["data"], "encoding")
    write("b", data=7, engine="original")
    assert [[run.name for run in r.board.runs] for r in rankings()] == [["a", "b"]]


def test_another_generator_or_another_seeds_data_is_ranked_apart(write, rankings):
    write("a")
    write("b", data__effect=0.0)
    write("c", seed=1, engine="original")
    assert sorted([run.name for run in r.board.runs] for r in rankings()) == [["a"], ["b"], ["c"]]


def test_a_method_is_listed_again_only_where_a_setting_changes_it(write, rankings):
    write("a", data=7, seconds=5)
    write("b", data=7, noise=NOISE | {"rf": 0.2}, engine="original", study__folds=7, seconds=2)
    (ranking,) = rankings()
    expected = {"rf (engine=original)": 2, "rf (engine=fast)": 5, "glm": 2, "mean": 2}
    assert list(ranking.table["seconds"].items()) == list(expected.items())


def test_edited_code_under_the_same_settings_is_not_averaged(write, rankings):
    write("after", noise=NOISE | {"rf": 0.2})
    write("before")
    write("copy")
    (ranking,) = rankings()
    assert list(ranking.table.index[:2]) == ["rf (runs=after)", "rf (runs=before or copy)"]
    assert set(ranking.table["seeds"]) == {1}


@pytest.mark.parametrize(
    ("seeds", "data", "units"), [(3, 7, "8 pens"), (3, None, "24 pens"), (5, None, "5 data sets")]
)
def test_seeds_add_units_only_where_they_add_data(seeds, data, units, write, rankings):
    each = pd.DataFrame(
        by_method(write(str(seed), seed, data, NOISE | {"rf": 0.1 + seed / 20}))
        for seed in range(seeds)
    )
    (ranking,) = rankings()
    assert f"{ranking.units} {ranking.noun}" == units
    assert values(ranking) == pytest.approx(each.mean().to_dict())
    assert ranking.table.loc["rf", "sd"] == pytest.approx(each["rf"].std())
    if seeds == 5:
        assert ranking.tests["difference"][0] == pytest.approx(intervals.mean(each.rf - each.glm))


def test_seeds_within_a_run_count_as_those_of_several_runs(write, rankings, tmp_path):
    each = [write(str(n), n, 7, NOISE | {"rf": sd}) for n, sd in enumerate([0.1, 0.3, 0.55])]
    (several,) = rankings()
    shutil.rmtree(tmp_path / "runs")
    write("a", data=7)
    (lucky,) = rankings()
    folder = tmp_path / "runs" / "a"
    record, scores = folders.read_manifest(folder / "run.json"), (folder / "scores.csv").read_text()
    with folders.replacing(folder, "run.json", record) as draft:
        (draft / "scores.csv").write_text(scores)
        rows = pd.concat(rows.assign(seed_number=n) for n, rows in enumerate(each, 1))
        rows.to_parquet(draft / "predictions.parquet")
    (within,) = rankings()
    assert list(within.tests["p"]) == pytest.approx(list(several.tests["p"]))
    assert within.table.loc["rf", "sd"] == pytest.approx(
        np.std([by_method(r).rf for r in each], ddof=1)
    )
    assert lucky.rivals["best"].gains["glm"].p < 0.05 < within.rivals["best"].gains["glm"].p


def test_a_missing_job_leaves_a_ranking_on_the_seeds_that_all_share(write, rankings):
    first = by_method(write("0"))
    write("1", seed=1)
    write("2", noise=NOISE | {"rf": 0.2}, engine="original")
    both_seeds, shared = rankings()
    assert list(both_seeds.table["seeds"]) == [2, 2, 2]
    assert list(shared.table["seeds"]) == [1, 1, 1, 1]
    assert values(shared)["rf (engine=fast)"] == pytest.approx(first["rf"])


def test_methods_are_ranked_on_the_cases_that_they_share(write, rankings):
    rows = write("a", noise=NOISE | {"gbm": 0.01}, drop={"rf": 6, "gbm": 40})
    (ranking,) = rankings()
    shared = rows[(rows["unit"] != "pen 0") & (rows["method"] != "gbm")]
    assert values(ranking) == pytest.approx(by_method(shared).to_dict())
    assert re.search("Not ranked.*gbm.*42 of 48", " ".join(ranking.notes))


def test_four_pens_get_values_and_no_tests(write, rankings):
    write("a", pens=4)
    (ranking,) = rankings()
    assert len(ranking.tests) == 3
    assert not ranking.is_tested
    assert np.isnan([skill.low for skill in ranking.table["skill"]]).all()


def test_without_predictions_there_is_a_ranking_and_the_reason_for_no_tests(write, tmp_path):
    scores = by_method(write("a"))
    (tmp_path / "runs" / "a" / "predictions.parquet").unlink()
    result = compare(tmp_path / "runs" / "a", out=tmp_path / "out", jobs=1)
    assert list(result.rankings["value"]) == pytest.approx(sorted(scores))
    assert result.differences.empty
    assert "predictions.parquet, which is absent" in (result.folder / "index.html").read_text()


@pytest.mark.parametrize("splits", [CONFIG["study"]["splits"], 77])
def test_a_budget_that_the_labels_leave_out_is_named(splits, write, tmp_path):
    write("a")
    write("b", noise=NOISE | {"rf": 0.2}, engine="original", study__splits=splits)
    html = (
        compare(tmp_path / "runs", out=tmp_path / "out", jobs=1).folder / "index.html"
    ).read_text()
    assert " (engine=original)" in html
    assert ("also differ in study.splits." in html) == (splits == 77)


def test_times_that_hardly_differ_are_not_drawn(write, tmp_path):
    write("a")
    write("b", noise={"gbm": 0.4}, seconds=1.5)
    figures = compare(tmp_path / "runs", out=tmp_path / "out", jobs=1).folder / "figures"
    assert [path.stem for path in figures.glob("*.svg")] == ["scores_1"]


def test_the_page_is_whole_and_a_users_text_stays_text(write, tmp_path, page_faults):
    write("=<script>", noise=NOISE | {"<script>$x^${0}": 0.5, "_hidden": 0.7, "NA": 0.8})
    write("slow", noise={"gbm": 0.4}, seconds=9.0)
    out = tmp_path / "Køge, #2"
    for _ in range(2):
        assert main(["compare", str(tmp_path / "runs"), f"out={out}", "parallel.jobs=1"]) == 0
    html = (out / "index.html").read_text(encoding="utf-8")
    assert not re.search(r"\bnan\b|np\.float|<NA>|<script>", html)
    assert page_faults(out) == []
    for name in ("scores_1", "accuracy_against_time_1"):
        svg = (out / "figures" / f"{name}.svg").read_text(encoding="utf-8")
        assert "&lt;script&gt;$x^${0}" in svg
        assert "_hidden" in svg
    assert len(pd.read_csv(out / "differences.csv")) == 21
    assert set(pd.read_csv(out / "scores.csv")["run"]) == {"'=<script>", "slow"}


def test_bad_folders_are_named_and_no_run_is_touched(write, tmp_path, refused):
    write("a")
    runs, out = tmp_path / "runs", f"out={tmp_path / 'out'}"
    (tmp_path / "empty").mkdir()
    assert "Name the run folders" in refused("compare", out)
    assert "is not a folder" in refused("compare", tmp_path / "absent", out)
    assert "holds no run" in refused("compare", tmp_path / "empty", out)
    assert "Did you mean out?" in refused("compare", runs, "outt=x")
    for inside_or_around in (runs, runs / "a", runs / "a" / "page"):
        assert "overlaps" in refused("compare", runs, f"out={inside_or_around}")
    later = shutil.copytree(runs / "a", tmp_path / "later") / "run.json"
    later.write_text(json.dumps(json.loads(later.read_text()) | {"format_version": 99}))
    assert "later herdbench" in refused("compare", later.parent, out)
    with (runs / "a" / "scores.csv").open("a") as file:
        file.write("leak_free,skin_temp,mine,all,,rmse,0.01,,,\n")
    assert "was changed" in refused("compare", runs, out)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("section", "study"), [(s, name) for s in ("study", "task") for name in options(s)]
)
def test_contests_rebuild_the_scores_of_a_runs_own_report(section, study, tmp_path):
    """The fits are those of the contract's tests, and come from the same cache."""
    outcome = run(f"{section}={study}", "profile=smoke", "parallel.jobs=1", f"out={tmp_path}")
    (folder,) = read_runs([outcome.folder])
    found = boards([folder])
    assert {board.contest for board in found} == set(contests_of(study))
    assert any(board.contest.protocol == "leak_free" for board in found)
    for board in found:
        contest, is_paired = board.contest, not isinstance(board.contest.kind, Unpaired)
        assert is_paired or contest.protocol != "leak_free"
        for name in contest.method_settings:
            assert any(f"{key}.".startswith(f"{section}.{name}.") for key in folder.settings)
        ranking = rank(board)
        assert (ranking.baseline, bool(ranking.units)) == (contest.kind.baseline, is_paired)
        for entry in board.entries if is_paired else []:
            (alone,) = pair(board._replace(entries=[entry])).by_cases
            assert alone.values.item() == pytest.approx(entry.results[0].score.value)
        own = folder.totals.query("protocol == @contest.protocol and task == @board.task")
        if contest.protocol == "leak_free":
            for row in own[own["metric"] == "skill"].itertuples():
                assert ranking.table.loc[row.method, "skill"].value == pytest.approx(row.value)
            if study == "pig_activity":
                naive = own[own["method"].isin(BASELINES) & (own["metric"] == "mae")]
                assert ranking.rivals["baseline"].label == naive["method"][naive["value"].idxmin()]
            lead = ranking.rivals["paper"].gains["challenger"] if section == "study" else None
            if lead and lead.estimate.value > 0 and ranking.is_tested:
                reported = pd.read_csv(outcome.folder / "tables" / "challenger.csv")["Corrected p"]
                assert pytest.approx(lead.p) in [*reported]


def test_runs_that_disagree_on_the_truth_are_not_ranked(write, tmp_path):
    write("a", data=7, noise={"rf": 0.3})
    rows = write("b", data=7, noise={"glm": 0.6})
    folder = tmp_path / "runs" / "b"
    record, scores = folders.read_manifest(folder / "run.json"), (folder / "scores.csv").read_text()
    with folders.replacing(folder, "run.json", record) as draft:
        (draft / "scores.csv").write_text(scores)
        rows.assign(truth=rows["truth"] + 1).to_parquet(draft / "predictions.parquet")
    result = compare(tmp_path / "runs", out=tmp_path / "out", jobs=1)
    assert result.rankings.empty
    assert "share too few cases" in (result.folder / "index.html").read_text(encoding="utf-8")

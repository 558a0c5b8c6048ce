"""What every study must do. A new study is picked up from conf/study/."""

import json
import re
import shlex
import shutil
from html import escape

import numpy as np
import pandas as pd
import pytest

from replications.benchmark.leaderboard.results import published
from replications.benchmark.scores import PREDICTION_COLUMNS, SCORE_COLUMNS, SCORE_KEY
from replications.common.article import Figure, Table
from replications.common.report.published import printed_table
from replications.common.tables import parsing
from replications.suite.catalogue import load_study
from replications.suite.config import compose, options
from replications.suite.departures import departures
from replications.suite.output.drawing import render
from replications.suite.pages import update_index
from replications.suite.run import run
from replications.suite.sources import load_data
from replications.suite.synth import synth

AWKWARD = "=<script>$x^$ø"
OWN_VERDICTS = {"reproduced", "differs"}


@pytest.fixture(scope="module", params=options("study"))
def study(request):
    return load_study(request.param)


@pytest.fixture(scope="module")
def smoke(study):
    return f"study={study.name}", "profile=smoke"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    return tmp_path_factory.mktemp("reports")


@pytest.fixture(scope="module")
def outcome(study, smoke, reports):
    return run(*smoke, "parallel.jobs=2", f"out={reports / study.name / 'synthetic'}")


@pytest.fixture(scope="module")
def standard_files(smoke, tmp_path_factory):
    return synth(*smoke, f"out={tmp_path_factory.mktemp('synth')}")


@pytest.fixture(scope="module")
def from_files(study, smoke, standard_files, tmp_path_factory):
    """The same data as a user's files with awkward names, in one job, from an empty cache."""
    folder = tmp_path_factory.mktemp("user") / "Køge, [trial] #2"
    folder.mkdir()
    for schema in study.schemas:
        table = read_text(standard_files / schema.file)
        for column in schema.columns:
            if column.parse is parsing.text and column.name in table:
                table[column.name] = AWKWARD + table[column.name]
        table.sample(frac=1, random_state=0).to_csv(folder / schema.file, index=False, sep=";")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HERDBENCH_CACHE", str(folder.parent / "cache"))
        return run(*smoke, f"data.path={folder}", "parallel.jobs=1", f"out={folder.parent / 'out'}")


def read_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def page(outcome):
    return (outcome.folder / "index.html").read_text(encoding="utf-8")


def record(outcome):
    return json.loads((outcome.folder / "run.json").read_text(encoding="utf-8"))


def test_no_task_fails(outcome):
    assert outcome.failures == []


def test_the_papers_exhibits_appear_in_its_order(study, outcome):
    names = [item.name for item in outcome.article.items if not isinstance(item, str)]
    assert len(names) == len(set(names))
    assert [name for name in names if name in study.exhibits] == list(study.exhibits)


def test_every_exhibit_has_its_files_and_names_its_data(outcome):
    for item in outcome.article.items:
        if isinstance(item, Table):
            assert len(pd.read_csv(outcome.folder / "tables" / f"{item.name}.csv"))
        if isinstance(item, Figure):
            svg = (outcome.folder / "figures" / f"{item.name}.svg").read_text(encoding="utf-8")
            assert escape(item.source or "Synthetic data", quote=False) in svg
            assert (outcome.folder / "figures" / f"{item.name}.pdf").read_bytes()[:4] == b"%PDF"


def test_the_methods_paragraph_cites_the_study_and_every_table_has_its_latex(study, outcome):
    methods, works = (
        (outcome.folder / name).read_text("utf-8") for name in ("methods.md", "references.bib")
    )
    assert outcome.article.design.split in methods.replace("\\", "")
    assert re.findall(r"\[@([\w-]+)", methods) == re.findall(r"^@\w+\{(.*),", works, re.M)
    title = re.sub("[{}]", "", re.search("title = (.*),", works)[1])
    assert title in study.citation
    tables = outcome.folder / "tables"
    assert {p.stem for p in tables.glob("*.csv")} == {p.stem for p in tables.glob("*.tex")}


def test_the_page_names_its_data_first_and_shows_no_raw_value(outcome):
    html = page(outcome)
    assert html.index("Synthetic data") < html.index("<figure")
    assert not re.search(r"\bnan\b|np\.float|<NA>", html)


def test_the_pages_work_in_a_browser(outcome, standard_files, reports, page_faults):
    update_index(reports)  # of this study and those before it
    assert page_faults(outcome.folder, standard_files, reports) == []


def test_the_report_and_the_index_tell_of_the_leaderboard(outcome, reports):
    update_index(reports)
    index = (reports / "index.html").read_text(encoding="utf-8")
    assert re.search(r"It is number \d+ of \d+ methods", record(outcome)["elsewhere"])[0] in index
    assert f"From leaderboard {published().fingerprint}" in page(outcome)


def test_the_headline_is_short_and_never_passes_synthetic_results_off(outcome, from_files):
    headline = outcome.article.headline
    assert record(outcome)["headline"] == headline._asdict()
    assert headline.claimed == from_files.article.headline.claimed
    for ours, theirs in zip(headline, from_files.article.headline, strict=True):
        assert len(ours) < 220
        assert not re.search(r"\bnan\b|None", ours)
        assert ours.replace("synthetic data", "other real data") == theirs
    assert all("On synthetic data" in text for text in headline[2:])


def test_the_report_answers_first_and_explains_each_claim_that_differs(outcome):
    article = outcome.article
    assert "no evidence about the" in article.answer
    assert article.key_figure in [item.name for item in article.items if isinstance(item, Figure)]
    for verdict in (article.summary.replication, article.summary.fair_test):
        assert len(verdict.split()) <= 10
    errata = [erratum.where for erratum in article.errata]
    for claim in article.claims:
        assert claim.verdict != "differs" or claim.cause or claim.erratum in errata


def test_scores_have_the_standard_form(outcome):
    scores = pd.read_csv(outcome.folder / "scores.csv")
    assert list(scores) == SCORE_COLUMNS
    assert {"paper", "leak_free"} <= set(scores["protocol"])
    assert not scores.duplicated(SCORE_KEY).any()
    bounded = scores.dropna(subset="low")
    assert len(bounded)
    assert bounded["value"].between(bounded["low"] - 1e-9, bounded["high"] + 1e-9).all()


def test_every_held_out_prediction_belongs_to_a_scored_method(outcome):
    predictions = pd.read_parquet(outcome.folder / "predictions.parquet")
    assert list(predictions)[: len(PREDICTION_COLUMNS)] == PREDICTION_COLUMNS
    assert "leak_free" in set(predictions["protocol"])
    assert np.isfinite(predictions[["truth", "prediction"]]).all(axis=None)
    key = ["protocol", "task", "method"]
    predicted, scored = (
        set(map(tuple, t[key].values)) for t in (predictions, outcome.article.scores)
    )
    assert predicted <= scored


def test_claims_quote_the_paper_and_give_reasons(study, outcome):
    claims = read_text(outcome.folder / "claims.csv")
    assert list(claims) == ["id", "published", "replicated", "low", "high", "verdict", "note"]
    assert claims["id"].is_unique
    assert (claims["note"] != "").all()
    printed = printed_table(study.name, "claims").set_index("id")["value"]
    quoted = [claim for claim in outcome.article.claims if claim.id in printed]
    assert quoted
    for claim in quoted:
        assert claim.published == type(claim.published)(printed[claim.id])


def test_a_users_files_in_one_job_give_the_same_scores(outcome, from_files):
    ours, theirs = outcome.article.scores, from_files.article.scores
    assert record(from_files)["data"]["origin"] == "real"
    columns = [name for name in SCORE_COLUMNS if name != "unit"]
    pd.testing.assert_frame_equal(ours[columns], theirs[columns], rtol=1e-9)


def test_a_figure_that_is_drawn_again_has_the_same_bytes(outcome):
    figures = [item for item in outcome.article.items if isinstance(item, Figure)]
    for figure in figures[-2:]:
        again = render(figure.draw, figure.source or record(outcome)["data"]["label"])
        for kind, content in again._asdict().items():
            assert content == (outcome.folder / "figures" / f"{figure.name}.{kind}").read_bytes()


def test_verdicts_on_the_paper_do_not_depend_on_whose_data_ran(outcome, from_files):
    ours, theirs = (
        [(c.id, c.verdict, c.replicated) for c in o.article.claims if c.verdict in OWN_VERDICTS]
        for o in (outcome, from_files)
    )
    assert ours == theirs


def test_a_users_text_stays_text(from_files):
    assert "<script>" not in page(from_files)
    for svg in from_files.folder.glob("figures/*.svg"):
        assert "<script>" not in svg.read_text(encoding="utf-8")
    for path in from_files.folder.rglob("*.csv"):
        cells = pd.read_csv(path, dtype=str, header=None).stack()
        assert not cells.str.startswith("=").any(), path


def test_the_recorded_command_repeats_the_run_from_the_cache(outcome):
    before = record(outcome)
    after = record(run(*shlex.split(before["command"])[2:]))
    assert all(stage["cached"] == stage["tasks"] for stage in after["timings"]["stages"])
    del before["files"]["index.html"], after["files"]["index.html"]
    assert after["files"] == before["files"]


def test_only_a_cut_budget_is_a_departure(study, smoke):
    assert departures(study, compose([f"study={study.name}", "profile=paper"])) == []
    for words in (smoke, smoke[:1]):
        assert all(departure.meaning for departure in departures(study, compose(words)))


def test_generated_data_follow_the_seed_and_the_effect(study, smoke):
    def checksums(*overrides):
        return load_data(study, compose([*smoke, *overrides])).checksums

    assert checksums("seed=1") == checksums("seed=1")
    assert checksums("seed=1") != checksums("seed=2")
    assert checksums("seed=1") != checksums("seed=1", "data.effect=0")


@pytest.mark.parametrize("fault", ["missing column", "text", "impossible", "duplicate", "one row"])
def test_bad_input_is_named_and_earlier_results_stay(
    fault, study, smoke, standard_files, outcome, tmp_path, refused
):
    schema = study.schemas[0]
    column = next(c.name for c in schema.columns if c.required and np.isfinite(c.high))
    table = read_text(standard_files / schema.file)
    other = next(value for value in table[column] if value and value != table[column][0])
    spoiled, expected = {
        "missing column": (table.drop(columns=column), column),
        "text": (table.assign(**{column: table[column].mask(table.index == 3, "oops")}), "row 5"),
        "impossible": (
            table.assign(**{column: table[column].mask(table.index == 3, "1e12")}),
            "row 5",
        ),
        "duplicate": (
            pd.concat([table, table[:1].assign(**{column: other})]),
            f"row {len(table) + 2}",
        ),
        "one row": (table[:1], "too few rows"),
    }[fault]
    folder = shutil.copytree(standard_files, tmp_path / "data")
    spoiled.to_csv(folder / schema.file, index=False)
    before = record(outcome)

    message = refused("run", *smoke, f"data.path={folder}", f"out={outcome.folder}")

    assert schema.file in message
    assert expected in message
    assert record(outcome) == before

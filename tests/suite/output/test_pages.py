"""Sorting, the index's choice of runs, and the committed reports."""

import json
import re
import socket
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest

from replications.common.article import Figure, Headline, Section, Summary, Table
from replications.common.intervals import Estimate
from replications.common.report import plotting
from replications.common.running.tasks import Runner
from replications.suite.catalogue import load_study
from replications.suite.config import compose
from replications.suite.departures import departures, in_brief
from replications.suite.output.documents import Document, write_document
from replications.suite.output.drawing import render
from replications.suite.output.svg import compact
from replications.suite.pages import update_index
from tests.browser import new_tab

PUBLISHED = Path(__file__).parents[3] / "reports" / "paper"
STUDY = "piglet_temperature"
TENTH = [f"study.candidates.{m}={200 if m == 'dnn' else 100}" for m in ("glm", "rf", "gbm", "dnn")]
FAIR_TENTH = [word.replace("study.", "study.fair_test.") for word in TENTH]


def test_every_published_page_works(page_faults):
    """Release 0.1.0's pages, which have no bar of links, were checked when they were written."""
    pages = [*PUBLISHED.rglob("index.html"), *PUBLISHED.parent.glob("leaderboard/index.html")]
    folders = [page.parent for page in sorted(pages) if 'class="site"' in page.read_text("utf-8")]
    assert bool(folders) == PUBLISHED.exists()
    assert page_faults(*folders) == []


def test_the_published_reports_stay_small():
    ignored = {*PUBLISHED.rglob("*.parquet"), *PUBLISHED.glob("comparisons/*/scores.csv")}
    files = set(PUBLISHED.rglob("*.*")) - ignored
    assert sum(path.stat().st_size for path in files) < 25e6


@pytest.mark.usefixtures("page_faults")
def test_a_click_or_a_key_sorts_numbers_as_numbers(tmp_path):
    values = [Estimate(10, 9, 11), Estimate(float("nan")), Estimate(-2.5), Estimate(9, -20, 30)]
    frame = pd.DataFrame({"Pen": ["p10", "p9", "q", "P2"], "n": ["1,200", "1e-05", "x", "< 3"]})
    frame["Layers"] = ["128", "42, 25", "9, 200", "250"]
    table = Table("pens", "", frame.assign(Gap=pd.Series(values, dtype=object)))
    write_document(tmp_path, Document("", "", "", [Section("All", [table])]), Runner())
    with new_tab() as tab:
        tab.goto((tmp_path / "index.html").as_uri())

        def after(heading, key=None):
            button = tab.get_by_role("button", name=heading, exact=True)
            button.press(key) if key else button.click()
            return " ".join(tab.locator("td:first-child").all_inner_texts())

        assert after("Gap") == "q P2 p10 p9"
        assert after("Gap", "Enter") == "p10 P2 q p9"
        assert tab.locator("[aria-sort=descending]").inner_text() == "Gap"
        assert after("Gap", "Space") == "p10 p9 q P2"
        assert after("Pen") == "P2 p9 p10 q"
        assert after("n") == "p9 P2 p10 q"
        assert after("Layers") == "q p9 p10 P2"


def test_the_checks_notice_a_bad_page(tmp_path, page_faults):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        (tmp_path / "index.html").write_text(
            f"""<img src="http://127.0.0.1:{ours.getsockname()[1]}/a.svg"><a href="gone.csv">a</a>
            <a href="#gone">b</a><table style="width: 800px"><tr><td>1</table>
            <nav class="site"><a href="index.html">c</a></nav><script>missing()</script>
            <div class="scroll" style="width: 9px"><table class="stack"><tr><td>{"a" * 99}"""
        )
        found = "\n".join(page_faults(tmp_path))
    expected = ["request", "broken link", "broken anchor", "script error", "does not show"]
    expected += ["no text alternative", "no downloads", "do not sort", "pixels wide"]
    expected += ["no answer", "no key figure", "hides columns", "small to tap", "out of sight"]
    assert [fault for fault in expected if fault not in found] == []


def write(folder, manifest, **record):
    folder.mkdir(parents=True)
    (folder / "index.html").write_text('<nav class="site"></nav><p id="departures">')
    content = {"format_version": 1, "files": {}, "command": "", **record}
    (folder / manifest).write_text(json.dumps(content))


def index_of(root, **runs):
    """Each run is its data's origin, then its overrides."""
    for name, (origin, *words) in runs.items():
        config = compose([f"study={STUDY}", "profile=paper", *words])
        write(
            root / STUDY / name,
            "run.json",
            study=STUDY,
            title="Piglets",
            config=config.model_dump(),
            data={"origin": origin, "label": f"Data of {name}"},
            departures=[d._asdict() for d in departures(load_study(STUDY), config)],
            headline=Headline(*[f"<b>Said by {name}."] * 4)._asdict(),
            failed_tasks=[],
            versions={"herdbench": metadata.version("herdbench")},
            answer="",
            summary=Summary("Doe 2018", f"Again in {name}", False, f"Fair in {name}")._asdict(),
        )
    update_index(root)
    return (root / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        (["own", "profile=quick"], ["real"]),
        (["real", "profile=quick"], ["synthetic"]),
        (["own", *FAIR_TENTH], ["own", "engine=fast", *FAIR_TENTH]),
        (["own", "engine=fast", *FAIR_TENTH], ["own", *FAIR_TENTH, *TENTH]),
        (["own", "engine=fast", *FAIR_TENTH], ["own", TENTH[0]]),
        (["own", *TENTH], ["own", "only=[glm]"]),
        (["synthetic", *TENTH], ["synthetic", "data.effect=0"]),
    ],
)
def test_the_strongest_evidence_leads_and_the_rest_is_linked(stronger, weaker, tmp_path):
    html = index_of(tmp_path, a=weaker, longer=stronger)
    assert re.findall(r"Fair in (\w+)", html) == ["longer", "a"]
    assert re.findall(r"&lt;b&gt;Said by (\w+)", html)[2:] == ["longer"] * 2
    assert f'href="{STUDY}/a/index.html"' in html


def test_each_verdict_comes_from_the_run_that_answers_its_question_most_fully(tmp_path):
    token = [f"study.fair_test.candidates.{m}=1" for m in ("glm", "rf", "gbm", "dnn")]
    html = index_of(tmp_path, h2o=["own", *token], fast=["own", "engine=fast", *FAIR_TENTH])
    assert re.findall(r"(?:Again|Fair) in \w+", html)[:2] == ["Again in h2o", "Fair in fast"]


def test_a_text_links_what_it_mentions_and_nothing_else(tmp_path):
    text = "<b>Table 3b, Table 4, “Pen means”, “All”, a.csv, b.csv and doi:10.1016/j.x.2018.06."
    frame = pd.DataFrame({"Pen": ["Table 3", "a.csv"]})
    items = [text, Table("table3", "Table 3", frame), Table("pen_means", "", frame)]
    document = Document("", "", "", [Section("All", items)], files=["a.csv"])
    write_document(tmp_path, document, Runner())
    html = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert re.findall(r'<a href="(.*?)">(.*?)</a>', html) == [
        ("#table3", "Table 3b"),
        ("#pen_means", "“Pen means”"),
        ("#section-all", "“All”"),
        ("a.csv", "a.csv"),
        ("https://doi.org/10.1016/j.x.2018.06", "doi:10.1016/j.x.2018.06"),
    ]
    assert "&lt;b&gt;" in html


def test_the_index_states_cuts_and_links_the_other_pages(tmp_path, page_faults):
    write(tmp_path / "calibration", "calibration.json")
    write(tmp_path / "comparisons" / "engines #1", "comparison.json")
    write(tmp_path / "comparisons" / "seeds", "sweep.json")
    html = index_of(tmp_path, a=["own", "engine=fast", *FAIR_TENTH])
    assert "fair test (glm, rf, gbm, dnn): 10 % of the full number." in html
    assert "faster code than the study" in html
    for link in ("calibration", "comparisons/engines%20%231", "comparisons/seeds"):
        assert f'href="{link}/index.html"' in html
    assert page_faults(tmp_path) == []


def test_the_index_links_a_leaderboard_that_lies_beside_it(tmp_path):
    assert "leaderboard/" not in index_of(tmp_path / "quick", a=["own"])
    write(tmp_path / "leaderboard", "leaderboard.json")
    assert 'href="../leaderboard/index.html"' in index_of(tmp_path / "quick")


def test_a_cut_under_the_paper_profile_is_told_in_plain_words():
    cuts = ["methods.lstm.epochs=100", "study.fair_windows=1"]
    config = compose(["study=pig_activity", "profile=paper", *cuts])
    assert in_brief(departures(load_study("pig_activity"), config)) == [
        "the fair test was run only for the longest window of history",
        "the method lstm has its epochs set to 100 instead of 1,000",
    ]


def test_compacting_a_figure_leaves_its_words_alone():
    words = 'pen id="1.23456" x="0.98765" url(#a)'
    svg = f'<g id="text_1">\n <text x="1.23456">{words}</text>\n</g>'
    assert compact(svg) == f'<text x="1.23">{words}</text>'


@pytest.mark.parametrize("scale", ["log", "symlog"])
def test_a_logarithmic_axis_shows_numbers(scale):
    def draw():
        figure, (ax,) = plotting.panels()
        ax.plot([0.01, 1000])
        ax.set_yscale(scale)
        return figure

    svg = render(Figure("log", "", draw).draw, "Test").svg.decode()
    assert ">100<" in svg
    assert "$" not in svg

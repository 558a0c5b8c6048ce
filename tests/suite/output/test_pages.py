"""Sorting, the index's choice of runs, and the committed reports."""

import json
import re
import socket
from pathlib import Path

import pandas as pd
import pytest

from replications.common.article import Figure, Headline, Section, Table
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
    folders = [page.parent for page in sorted(PUBLISHED.rglob("index.html"))]
    assert bool(folders) == PUBLISHED.exists()
    assert page_faults(*folders) == []


def test_the_published_reports_stay_small():
    ignored = {*PUBLISHED.rglob("*.parquet"), *PUBLISHED.glob("comparisons/*/scores.csv")}
    files = set(PUBLISHED.rglob("*.*")) - ignored
    assert sum(path.stat().st_size for path in files) < 20e6


@pytest.mark.usefixtures("page_faults")
def test_a_click_or_a_key_sorts_numbers_as_numbers(tmp_path):
    values = [Estimate(10, 9, 11), Estimate(float("nan")), Estimate(-2.5), Estimate(9, -20, 30)]
    frame = pd.DataFrame({"Pen": ["p10", "p9", "q", "P2"], "n": ["1,200", "1e-05", "x", "< 3"]})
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


def test_the_checks_notice_a_bad_page(tmp_path, page_faults):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        (tmp_path / "index.html").write_text(
            f"""<img src="http://127.0.0.1:{ours.getsockname()[1]}/a.svg"><a href="gone.csv">a</a>
            <a href="#gone">b</a><table style="width: 800px"><tr><td>1</table>
            <script>missing()</script>"""
        )
        found = "\n".join(page_faults(tmp_path))
    expected = ["request", "broken link", "broken anchor", "script error", "does not show"]
    expected += ["no text alternative", "no downloads", "do not sort", "phone: 8", "print: 8"]
    assert [fault for fault in expected if fault not in found] == []


def write(folder, manifest, **record):
    folder.mkdir(parents=True)
    (folder / "index.html").write_text('<p id="departures">')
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
    assert re.findall(r"&lt;b&gt;Said by (\w+)", html) == ["longer"] * 4
    assert "Data of longer" in html
    assert f'href="{STUDY}/a/index.html"' in html


def test_the_index_states_cuts_and_links_the_other_pages(tmp_path, page_faults):
    write(tmp_path / "calibration", "calibration.json")
    write(tmp_path / "comparisons" / "engines #1", "comparison.json")
    write(tmp_path / "comparisons" / "seeds", "sweep.json")
    html = index_of(tmp_path, a=["own", "engine=fast", *FAIR_TENTH])
    assert "Budget cut</a>: fair test candidates cut to 10 %." in html
    assert "Fast engine." in html
    for link in ("calibration", "comparisons/engines%20%231", "comparisons/seeds"):
        assert f'href="{link}/index.html"' in html
    assert page_faults(tmp_path) == []


def test_the_index_links_a_leaderboard_that_lies_beside_it(tmp_path):
    assert "leaderboard" not in index_of(tmp_path / "quick", a=["own"])
    write(tmp_path / "leaderboard", "leaderboard.json")
    assert 'href="../leaderboard/index.html"' in index_of(tmp_path / "quick")


def test_a_cut_under_the_paper_profile_is_told_in_plain_words():
    cuts = ["methods.lstm.epochs=100", "study.fair_windows=1"]
    config = compose(["study=pig_activity", "profile=paper", *cuts])
    assert in_brief(departures(load_study("pig_activity"), config)) == [
        "windows in the fair test and diagnostic, longest first: 1",
        "lstm epochs 100 instead of 1000",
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

"""Links between pages, which later runs renew without spoiling a folder's checksums."""

import re
import shutil
from pathlib import Path

import pytest

from replications.common.errors import UserError
from replications.suite.compare import compare
from replications.suite.output import folders
from replications.suite.pages import update_index
from replications.suite.run import run
from tests.browser import PHONE, new_tab

ROOT = Path("reports", "smoke")
WORDS = ["task=regression", "profile=smoke", "only=[ols]", "parallel.jobs=1"]


def bar(folder):
    html = (folder / "index.html").read_text(encoding="utf-8")
    return re.findall(r'href="(.*?)"', re.search(r'<nav class="site".*?</nav>', html)[0])


@pytest.fixture(scope="module")
def lone(tmp_path_factory):
    return run(*WORDS, f"out={tmp_path_factory.mktemp('lone') / 'out'}").folder


@pytest.fixture
def runs(lone, tmp_path, monkeypatch):
    """Two under an index, and their comparison in its default place."""
    monkeypatch.chdir(tmp_path)
    made = [shutil.copytree(lone, ROOT / "regression" / name) for name in ("a", "b #2")]
    update_index(ROOT)
    return *made, compare(ROOT / "regression", jobs=1).folder


def test_a_lone_folder_links_to_no_other_page(lone):
    assert bar(lone) == []


def test_a_reader_on_a_phone_gets_from_any_page_to_the_others(runs, lone, page_faults):
    first, _, comparison = runs
    assert page_faults(ROOT, first, comparison) == []
    with new_tab() as tab:
        tab.set_viewport_size(PHONE)
        tab.goto((first / "index.html").resolve().as_uri())
        titles = [tab.title()]
        for words in ("b #2", comparison.name, "All reports"):
            tab.locator("nav.site").get_by_role("link", name=words).click()
            tab.wait_for_load_state()
            titles.append(tab.title())
        assert tab.url == (ROOT / "index.html").resolve().as_uri()
        assert titles[1].startswith(f"{lone.name} · ")
        assert len(set(titles[1:])) == 3


def test_renewed_links_are_no_edit_and_never_hide_one(runs):
    first, second, _ = runs
    assert "../b%20%232/index.html" in bar(first)
    shutil.rmtree(second)
    update_index(ROOT)
    assert "../b%20%232/index.html" not in bar(first)
    folders.check_replaceable(first, "run.json")

    with (first / "index.html").open("a") as page:
        page.write("My note")
    shutil.copytree(first, second)
    update_index(ROOT)
    assert (first / "index.html").read_text(encoding="utf-8").endswith("My note")
    with pytest.raises(UserError, match="was changed"):
        folders.check_replaceable(first, "run.json")

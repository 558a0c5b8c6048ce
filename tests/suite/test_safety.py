"""Mistakes, full disks, kills and rival runs, through `predict` on the cheapest study."""

import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from replications.common.reading import locating, sheets
from replications.suite.catalogue import load_study
from replications.suite.cli import main
from replications.suite.config import compose
from replications.suite.sources import load_data

WORDS = [
    "predict",
    "study=calving",
    "parallel.jobs=1",
    "data.path=herd",
    "input=new.csv",
    "out=a.csv",
]
KILLED_AT_A_RENAME = """
import os, pathlib, signal, sys
from replications.suite.cli import main
def killing(move):
    def move_or_die(path, target):
        if path.name == sys.argv[1]:
            os.kill(os.getpid(), signal.SIGKILL)
        return move(path, target)
    return move_or_die
pathlib.Path.rename = killing(pathlib.Path.rename)
pathlib.Path.replace = killing(pathlib.Path.replace)
main(sys.argv[2:])
"""


@pytest.fixture(autouse=True)
def farm(tmp_path, monkeypatch):
    monkeypatch.setenv("HERDBENCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "farm" / "herd").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "farm")
    tables = load_data(load_study("calving"), compose(["study=calving", "profile=smoke"])).tables
    for name, table in tables.items():
        table.to_csv(f"herd/{name}.csv", index=False)
    tables["postures"][:40].to_csv("new.csv", index=False)


def files(hidden=True):
    paths = (path for path in Path().rglob("*") if path.is_file())
    return {str(p): p.read_bytes() for p in paths if hidden or not str(p).startswith(".")}


def without(key):
    return [word for word in WORDS if not word.startswith(f"{key}=")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (without("data.path"), "never falls back on synthetic"),
        ([*without("data.path"), "data=synthetic"], "never falls back on synthetic"),
        (without("input"), "input=PATH"),
        (without("out"), "out=FILE.csv"),
        ([*WORDS, "only=[hmm,poisson_hmm]"], "one method"),
        ([*WORDS, "input=nowhere"], "input: nowhere does not exist"),
        ([*WORDS, "out=new.csv"], "left as it is"),
        ([*WORDS, "out=herd/postures.csv"], "left as it is"),
        ([*WORDS, "data.columns.cow=Tag"], "the column Tag is missing"),
        ([*WORDS, "study.fair_test.trailing_hours=48"], "no cow's counts span that long"),
        ([*WORDS, "methods.trailing_sum.hours=x", "only=[trailing_sum]"], "trailing_sum failed"),
    ],
)
def test_a_mistake_gets_its_remedy_and_writes_nothing(words, message, refused):
    before = files()
    assert message in refused(*words)
    assert files() == before


@pytest.mark.parametrize(
    ("module", "limit"), [(sheets, "MAX_ROWS"), (sheets, "MAX_COLUMNS"), (locating, "MAX_FILES")]
)
def test_input_past_a_limit_is_refused(module, limit, monkeypatch, refused):
    monkeypatch.setattr(module, limit, 1)
    assert "than the limit of 1" in refused(*WORDS)


def test_a_full_disk_at_any_write_leaves_the_previous_results(monkeypatch, refused):
    assert main(WORDS) == 0
    before, really_open = files(), open
    for name in [
        ".a.csv.herdbench-new",
        "measured_error.csv",
        "figure1.pdf",
        "index.html",
        "predict.json",
    ]:

        def open_on_a_full_disk(file, mode="r", *more, name=name, **options):
            if str(file).endswith(name) and "w" in mode:
                really_open(file, "w").close()
                raise OSError(errno.ENOSPC, "No space left on device")
            return really_open(file, mode, *more, **options)

        with monkeypatch.context() as patch:
            patch.setattr("builtins.open", open_on_a_full_disk)
            patch.setattr("io.open", open_on_a_full_disk)
            assert "No space left" in refused(*WORDS, "only=[trailing_sum]")
        assert files() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("moved", [".a_page.herdbench-new", ".a.csv.herdbench-new"])
def test_a_kill_between_the_renames_loses_nothing(moved):
    assert main(WORDS) == 0
    before, other = files(), [*WORDS, "only=[trailing_sum]"]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, moved, *other], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert files()["a.csv"] == before["a.csv"]
    assert main(other) == 0
    assert files().keys() == before.keys()
    assert files()["a.csv"] != before["a.csv"]


def test_two_runs_share_the_cache_and_a_damaged_entry_is_recomputed(tmp_path):
    command = [sys.executable, "-m", "replications.suite", *WORDS]
    rivals = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [rival.wait() for rival in rivals] == [0, 0]
    shared = files()
    assert shared == files(hidden=False)
    entries = list((tmp_path / "cache" / "tasks").glob("*/*"))
    assert entries
    for number, entry in enumerate(entries):
        content = entry.read_bytes()
        entry.write_bytes(content[:-9] if number % 2 else content[:20] + b"oops" + content[24:])
    assert main(WORDS) == 0
    assert files()["a.csv"] == shared["a.csv"]


def test_an_edited_result_is_kept(refused):
    assert main(WORDS) == 0
    Path("a.csv").write_text("my remarks")
    assert "left as it is" in refused(*WORDS)
    assert Path("a.csv").read_text() == "my remarks"

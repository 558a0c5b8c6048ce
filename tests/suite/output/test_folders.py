import errno
from pathlib import Path

import pytest

from replications.common.errors import UserError
from replications.common.running.cache import Cache
from replications.common.running.tasks import Runner
from replications.suite.cli import main
from replications.suite.output import folders


def write(folder, **files):
    with folders.replacing(folder, "run.json", {"command": "herdbench run"}) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_new_run_replaces_the_old_one_whole(tmp_path):
    write(tmp_path / "out", old="1")
    write(tmp_path / "out", new="2")
    assert names(tmp_path / "out") == ["new", "run.json"]
    assert names(tmp_path) == ["out"]


def test_a_failure_while_writing_leaves_the_old_run(tmp_path):
    write(tmp_path / "out", result="old")
    with pytest.raises(FileNotFoundError):
        write(tmp_path / "out", result="new", **{"no/such/folder": ""})
    assert (tmp_path / "out" / "result").read_text() == "old"
    assert names(tmp_path) == ["out"]


def test_a_kill_in_the_middle_of_the_swap_loses_nothing(tmp_path):
    write(tmp_path / "out", result="old")
    (tmp_path / "out").rename(tmp_path / ".out.herdbench-old")
    with pytest.raises(FileNotFoundError):
        write(tmp_path / "out", **{"no/such/folder": ""})
    assert (tmp_path / "out" / "result").read_text() == "old"


@pytest.mark.parametrize("name", ["notes.txt", "result", "run.json"])
def test_a_file_that_someone_added_or_edited_is_kept(tmp_path, name):
    write(tmp_path / "out", result="old")
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(UserError, match="left as it is"):
        write(tmp_path / "out", result="new")
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_default_runs_share_an_index_and_write_nowhere_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (0, 1):
        words = ["study=calving", "profile=smoke", "parallel.jobs=1", f"seed={seed}"]
        assert main(["run", *words]) == 0
    assert names(tmp_path) == ["reports"]
    assert names(tmp_path / "reports/smoke/calving") == ["synthetic", "synthetic-seed-1"]
    index = (tmp_path / "reports/smoke/index.html").read_text(encoding="utf-8")
    assert 'href="calving/synthetic/index.html"' in index
    assert 'href="calving/synthetic-seed-1/index.html"' in index


@pytest.mark.parametrize(
    "words",
    [
        ["run", "study=calving"],
        ["run", "-m", "study=calving", "seed=0,1"],
        ["synth", "study=calving"],
        ["calibrate"],
        ["predict", "study=calving", "data.path=old", "input=new"],
        ["publish", "calibration"],
    ],
)
@pytest.mark.parametrize("place", ["file/inside", "x" * 300])
def test_an_out_that_cannot_be_written_is_refused_before_any_work(
    tmp_path, monkeypatch, refused, words, place
):
    monkeypatch.setattr(Runner, "run", lambda *_, **__: pytest.fail("The work began."))
    (tmp_path / "file").touch()
    assert f"out: cannot write {tmp_path}" in refused(*words, f"out={tmp_path / place}/a.csv")
    assert names(tmp_path) == ["file"]


def test_the_check_of_out_leaves_nothing_behind(tmp_path):
    folders.check_replaceable(tmp_path / "new" / "out", "run.json")
    assert names(tmp_path) == []


def test_a_full_disk_is_named_and_the_old_run_stays(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    write(tmp_path / "out", result="old")
    monkeypatch.setattr(Path, "write_text", full)
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(UserError, match=f"no room to write {tmp_path / 'out'}.*out="):
        write(tmp_path / "out", result="new")
    assert (tmp_path / "out" / "result").read_text() == "old"
    with pytest.raises(UserError, match=f"no room to write {tmp_path / 'cache'}.*HERDBENCH_CACHE"):
        Cache(tmp_path / "cache").store("key", 1)

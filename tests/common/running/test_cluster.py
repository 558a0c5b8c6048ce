"""A real scheduler and workers on loopback. Each has its own folder and copy of the code."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from replications.common.errors import UserError
from replications.common.running import cluster as cluster_module
from replications.common.running import fingerprint
from replications.common.running.cache import Cache
from replications.common.running.cluster import Cluster
from replications.common.running.tasks import Runner, Task
from replications.common.tables.schema import refuse
from replications.learners import original
from replications.learners.h2o import server
from replications.learners.validation import Problem
from replications.suite.run import run

distributed = pytest.importorskip("distributed", reason="needs the dask extra")

ROOT = Path(__file__).parents[3]
LONG_AGO = (10**9, 10**9)
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
ANSWER = "def answer():\n    return {}\n"
MODULES = {
    "fatal_alarm": """
import os, signal
from replications.calving.alarms import TrailingSum

class Fatal(TrailingSum):
    def fit(self, *arguments):
        if os.environ.get("DOOMED"):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(*arguments)
""",
    "turns": """
import time

def interval(number):
    start = time.monotonic()
    time.sleep(0.1)
    return start, time.monotonic()
""",
    "edited_later": ANSWER.format(1),
    "two_versions": ANSWER.format(1),
}


def write_modules(folder, modules):
    for name, source in modules.items():
        (folder / f"{name}.py").write_text(source)
        os.utime(folder / f"{name}.py", LONG_AGO)


class Machines:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.start("scheduler", "scheduler", "--port", "0", "--scheduler-file", "address.json")
        file, deadline = folder / "scheduler" / "address.json", time.monotonic() + 120
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        self.address = json.loads(file.read_text())["address"]

    def start(self, name, *words, **variables):
        home = self.folder / name
        for package in ("replications", "synthetic", "conf"):
            shutil.copytree(ROOT / package, home / package)
        write_modules(home, MODULES)
        own = dict.fromkeys(["PYTHONPATH", "TMPDIR", "HOME"], str(home))
        environment = os.environ | own | {"HERDBENCH_CACHE": str(home / "cache")} | variables
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        with (home / "log.txt").open("w") as log:
            process = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def add_worker(self, name, threads, **variables):
        options = ["--no-nanny", "--nthreads", str(threads), "--memory-limit", "0"]
        worker = self.start(name, "worker", self.address, *options, **variables)
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(p.poll() is None for p in self.processes) - 1, timeout=120)
        return worker


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    mine = tmp_path_factory.mktemp("client")
    write_modules(mine, MODULES | {"two_versions": ANSWER.format(2), "only_here": ANSWER.format(3)})
    machines = Machines(tmp_path_factory.mktemp("cluster"))
    try:
        machines.add_worker("steady", threads=2)
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(mine)
            yield machines
    finally:
        for process in machines.processes:
            process.kill()
            process.wait()


@pytest.fixture
def runner(machines, tmp_path):
    with Runner(cache=Cache(tmp_path), cluster=Cluster(machines.address)) as runner:
        yield runner


def answer_of(module):
    return {module: Task(partial(import_module(module).answer))}


def test_a_run_outlives_a_killed_worker_and_equals_the_local_run(machines, tmp_path, monkeypatch):
    words = ["study=calving", "profile=smoke", "study.fair_test.shuffles=12", "parallel.jobs=1"]
    words += ["+methods.mine._target_=fatal_alarm.Fatal", "only=[hmm,mine]"]

    def record(name, cache, *more):
        monkeypatch.setenv("HERDBENCH_CACHE", str(tmp_path / cache))
        folder = run(*words, *more, f"out={tmp_path / name}").folder
        found = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        del found["files"]["index.html"]
        return found

    local = record("local", "local cache")
    doomed = machines.add_worker("doomed", threads=1, DOOMED="1")
    monkeypatch.setattr(Runner, "_execute_here", lambda *_: pytest.fail("ran on the client"))
    remote = record("remote", "cache", f"parallel.scheduler={machines.address}")

    assert doomed.wait(timeout=1) == -signal.SIGKILL
    assert remote["failed_tasks"] == []
    assert remote["files"] == local["files"]
    assert all(stage["cached"] == 0 for stage in remote["timings"]["stages"])
    again = record("again", "cache")
    assert all(stage["cached"] == stage["tasks"] for stage in again["timings"]["stages"])
    assert not list(machines.folder.glob("*/cache"))


def test_h2o_gives_the_same_predictions_on_a_worker(machines, runner):
    try:
        server.require_java()
    except UserError as error:
        pytest.skip(str(error))
    X = np.random.default_rng(0).normal(size=(60, 3))
    problems = [Problem(X, X[:, 0] + X[:, 1] ** 2, np.arange(60) % 2)]
    tasks = {1: Task(partial(original.GBM(n_trees=3, min_leaf=3).cross_validate, problems))}
    remote = runner.run("H2O", tasks)
    assert list((machines.folder / "steady").glob("herdbench-h2o-*"))
    try:
        np.testing.assert_equal(remote, Runner().run("H2O", tasks))
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("module", "cause"),
    [("two_versions", "two_versions has other source"), ("only_here", "only_here is missing")],
)
def test_a_worker_with_other_code_gives_nothing(module, cause, runner, tmp_path):
    with pytest.raises(UserError, match=cause):
        runner.run("Work", answer_of(module), optional=True)
    assert list(tmp_path.iterdir()) == []


def test_a_worker_with_another_library_gives_nothing(runner, tmp_path, monkeypatch):
    versions = fingerprint.library_versions() | {"numpy": "1.0"}
    monkeypatch.setattr(fingerprint, "library_versions", lambda: versions)
    monkeypatch.setattr(fingerprint, "code_of", fingerprint.code_of.__wrapped__)
    with pytest.raises(UserError, match=f"numpy is {np.__version__} there, and 1.0 here"):
        runner.run("Work", {1: Task(partial(pow, 2, 3))})
    assert list(tmp_path.iterdir()) == []


def test_new_code_copied_under_a_running_worker_is_not_taken_for_loaded(
    machines, runner, monkeypatch
):
    assert runner.run("Work", answer_of("edited_later")) == {"edited_later": 1}
    mine = Path(import_module("edited_later").__file__).parent
    for folder in (mine, machines.folder / "steady"):
        write_modules(folder, {"edited_later": ANSWER.format(2)})
    for name in ("code_of", "_read"):  # as in a new client
        monkeypatch.setattr(fingerprint, name, getattr(fingerprint, name).__wrapped__)
    with pytest.raises(UserError, match="edited_later was changed after the worker started"):
        runner.run("Work", answer_of("edited_later"))


def test_the_threads_of_one_worker_take_turns(runner):
    tasks = {n: Task(partial(import_module("turns").interval, n)) for n in range(4)}
    times = np.ravel(sorted(runner.run("Work", tasks).values()))
    assert (np.diff(times) > 0).all()


def test_failures_and_mistakes_come_back_as_they_do_locally(runner):
    tasks = {n: Task(partial(divmod, 1, n)) for n in (0, 1)} | {"unfiled": Task(lambda: 7)}
    assert runner.run("Work", tasks, optional=True) == {1: (1, 0), "unfiled": 7}
    assert runner.failures[0].cause.startswith("ZeroDivisionError")
    with pytest.raises(UserError, match="too few rows"):
        runner.run("Work", {1: Task(partial(refuse, ["too few rows"]))})


def test_an_address_without_a_scheduler_is_named(refused, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        message = refused(
            "run", "study=calving", f"parallel.scheduler={address}", f"out={tmp_path}"
        )
    assert f"No Dask scheduler answers at parallel.scheduler={address}" in message


def test_a_lost_scheduler_ends_the_run_with_advice(machines, runner):
    """Last, since it ends the cluster."""
    tasks = ((n, partial(time.sleep, 0.2), fingerprint.code_of(frozenset())) for n in range(50))
    outcomes = runner.cluster.execute(tasks)
    next(outcomes)
    machines.processes[0].kill()
    with pytest.raises(UserError, match="was lost"):
        list(outcomes)

import http.client
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from replications.common.errors import UserError
from replications.learners import original
from replications.learners.h2o import server
from replications.learners.h2o.server import H2OError, require_java
from replications.learners.h2o.workspace import workspace

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX scripts and signals")


@pytest.fixture
def fake_java(tmp_path, monkeypatch):
    def install(script):
        path = tmp_path / "bin" / "java"
        path.parent.mkdir()
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("JAVA_HOME", str(tmp_path))
        return str(path)

    return install


@posix
@pytest.mark.parametrize("version", ["1.8.0_392", "11.0.2", "17"])
def test_a_supported_java_is_found_in_java_home(fake_java, version):
    path = fake_java(f"echo 'openjdk version \"{version}\"' >&2")
    assert require_java() == path


@posix
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'java version \"1.7.0_80\"' >&2", "is Java 7"),
        ("echo 'openjdk version \"21.0.1\"' >&2", "is Java 21"),
        ("echo hello", "does not tell its version"),
        ("exit 1", "does not run"),
    ],
)
def test_an_unusable_java_gets_the_cause_and_remedy(fake_java, script, cause):
    fake_java(script)
    with pytest.raises(UserError, match=f"{cause}.*default-jre-headless"):
        require_java()


@pytest.mark.parametrize("variable", ["JAVA_HOME", "PATH"])
def test_a_missing_java_names_the_place_searched(monkeypatch, tmp_path, variable):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(UserError, match=f"no Java .*{variable}"):
        require_java()


@posix
def test_a_failed_start_shows_the_output_and_leaves_nothing(fake_java, tmp_path, monkeypatch):
    fake_java('[ "$1" = -version ] && echo \'version "17"\' || echo no room for the heap')
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(H2OError, match="no room for the heap"):
        server.Server()
    assert [path.name for path in tmp_path.iterdir()] == ["bin"]


def test_the_server_is_private(java):
    running = server.server()
    sockets = psutil.Process(running.process.pid).net_connections()
    assert {(s.laddr.ip, s.laddr.port) for s in sockets} == {("127.0.0.1", running.port)}
    assert running.request("GET /3/Cloud")["cloud_size"] == 1
    stranger = http.client.HTTPConnection("127.0.0.1", running.port)
    stranger.request("GET", "/3/Cloud")
    assert stranger.getresponse().status == 401
    stranger.close()


def test_nothing_stays_on_the_server(java, problem):
    forest = original.RF(n_trees=3).fit(problem.X, problem.y)
    forest.predict(problem.X)
    forest.cross_validate([problem])
    request = server.server().request
    assert request("GET /3/Frames")["frames"] == []
    assert request("GET /3/Models")["models"] == []
    assert request("GET /3/Jobs")["jobs"] == []


def test_refused_and_failed_jobs_give_the_servers_reason(java, problem):
    with pytest.raises(H2OError, match="learn_rate must be between"):
        original.GBM(learning_rate=7).fit(problem.X, problem.y)
    with pytest.raises(H2OError, match=r"(?s)job failed.*unstable"):
        original.DNN((100, 100), (0.0, 0.0), epsilon=1e30).fit(problem.X, problem.y)


def test_categories_become_classes(java, problem):
    warm = pd.Categorical((problem.y > problem.y.mean()).astype(int))
    with workspace() as h2o:
        frame = h2o.upload(pd.DataFrame({"hour": problem.X[:, 0], "warm": warm}))
        model = h2o.train("glm", training_frame=frame, response_column="warm")
        predictions = h2o.predict(model, frame)
    assert (predictions.p0 + predictions.p1).to_numpy() == pytest.approx(1)
    assert predictions.p1[warm == 1].mean() > predictions.p1[warm == 0].mean()


def test_a_model_outlives_a_stopped_server(java, problem):
    model = original.GLM().fit(problem.X, problem.y)
    before = model.predict(problem.X)
    running = server.server()
    server.stop()
    assert running.process.poll() is not None
    assert not running.folder.exists()
    assert model.predict(problem.X) == pytest.approx(before)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@posix
@pytest.mark.parametrize("with_children", [False, True])
def test_the_server_ends_when_its_owner_is_killed(java, with_children):
    script = (
        "from replications.learners.h2o.server import server;"
        "print(server().process.pid, server().folder, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as owner:
        pid, folder = owner.stdout.readline().strip().split(maxsplit=1)
        process = psutil.Process(int(pid))
        assert Path(folder).is_dir()
        if with_children:
            for child in psutil.Process(owner.pid).children(recursive=True):
                child.kill()
        owner.kill()
    deadline = time.monotonic() + 30
    while Path(folder).exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not Path(folder).exists()
    assert not is_alive(process)

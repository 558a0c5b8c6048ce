import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import psutil
import pytest

from replications.common.errors import UserError
from replications.common.running import fingerprint, worker_check
from replications.common.running.cache import Cache
from replications.common.running.tasks import Runner, Task, TaskError, start_pool
from replications.common.seeds import derive_seed
from replications.common.tables.schema import refuse

SCRIPT = """
import sys
from functools import partial
from pathlib import Path
from replications.common.running.cache import Cache
from replications.common.running.tasks import Runner, Task
import work
{before}
with Runner({jobs}, Cache(Path("cache"))) as runner:
    results = runner.run("Work", {{n: Task(partial({call})) for n in range({tasks})}})
print(list(results.values()), runner.stages[0].cached)
"""


@pytest.fixture
def project(tmp_path):
    """A user's modules, and a way to run tasks from them in a new process."""
    (tmp_path / "work.py").write_text(
        "def compute(n):\n    from helper import FACTOR\n    return FACTOR * n\n"
        "def apply(method, n):\n    return method.score(n)\n"
    )
    (tmp_path / "helper.py").write_text("FACTOR = 2\n")

    def command(call="work.compute, n", before="", jobs=1, tasks=2):
        script = SCRIPT.format(call=call, before=before, jobs=jobs, tasks=tasks)
        return [sys.executable, "-B", "-c", script]

    def run(**options):
        return subprocess.check_output(command(**options), cwd=tmp_path, text=True).strip()

    run.command = command
    return run


def test_only_an_edit_to_code_that_a_task_can_reach_reruns_it(project, tmp_path):
    assert project() == "[0, 2] 0"
    (tmp_path / "figures.py").write_text("import work\n")
    assert project(before="import figures") == "[0, 2] 2"
    (tmp_path / "helper.py").write_text("FACTOR = 3\n")
    assert project() == "[0, 3] 0"


def test_the_code_of_a_method_in_the_arguments_counts(project, tmp_path):
    options = {"call": "work.apply, mine.Method(), n", "before": "import mine"}
    for value in (5, 6):
        (tmp_path / "mine.py").write_text(f"class Method:\n def score(self, n): return {value}\n")
        assert project(**options) == f"[{value}, {value}] 0"


@pytest.mark.parametrize("other_files", [0, 300])
@pytest.mark.parametrize("edited", ["farm/method.py", "farm/rule.py"])
def test_an_edit_to_an_installed_method_reruns_it(project, tmp_path, edited, other_files):
    (package := tmp_path / "site-packages" / "farm").mkdir(parents=True)
    for number in range(other_files):
        (package / f"other{number}.py").touch()
    (package / "__init__.py").write_text("__version__ = '1'\n")
    (package / "rule.py").write_text("LIMIT = 1\n")
    (package / "method.py").write_text(
        "from .rule import LIMIT\nclass Method:\n def score(self, n): return LIMIT + 1\n"
    )
    before = "sys.path.append('site-packages'); import farm.method"
    options = {"call": "work.apply, farm.method.Method(), n", "before": before}
    assert project(**options) == "[2, 2] 0"
    assert project(**options) == "[2, 2] 2"
    file = package.parent / edited
    file.write_text(file.read_text().replace("1", "4"))
    assert project(**options) == "[5, 5] 0"


def test_an_installed_module_counts_when_another_imports_it(project, tmp_path):
    (installed := tmp_path / "site-packages").mkdir()
    (tmp_path / "helper.py").rename(installed / "inner.py")
    (installed / "helper.py").write_text("import os, inner as i\nFACTOR = i.FACTOR\n")
    before = "sys.path.append('site-packages')"
    edit = "import helper, time; time.sleep(0.05); "
    edit += "Path('site-packages/inner.py').write_text('FACTOR = 7')"
    assert project(before=before) == "[0, 2] 0"
    assert project(before=f"{before}; {edit}") == "[0, 2] 0"
    assert project(before=before) == "[0, 7] 0"


def test_a_cluster_worker_with_other_installed_files_says_so():
    code = fingerprint.code_of(frozenset(["pluggy", "numpy"]))
    assert list(code.installed) == ["pluggy"]
    assert list(worker_check.differences(code)) == []
    assert worker_check.differences(code._replace(installed={"pluggy": "other"})) == [
        "pluggy is not installed there with the same files"
    ]


def test_a_killed_worker_is_explained_and_the_run_resumes(tmp_path):
    tasks = {"fine": Task(partial(pow, 2, 3))}
    with Runner(2, Cache(tmp_path)) as runner:
        runner.run("Work", tasks)
        killed = {"killed": Task(partial(signal.raise_signal, signal.SIGKILL))}
        with pytest.raises(UserError, match=r"memory.*parallel.jobs=1.*same command resumes"):
            runner.run("Work", tasks | killed)
        assert runner.run("Work", tasks) == {"fine": 8}
        assert runner.stages[-1].cached == 1


def test_an_edit_during_a_run_does_not_poison_the_cache(project):
    edit = "import helper, time; time.sleep(0.05); Path('helper.py').write_text('FACTOR = 7')"
    assert project(before=edit) == "[0, 2] 0"
    assert project() == "[0, 7] 0"


def test_a_killed_run_leaves_no_worker_and_resumes(project, tmp_path):
    (tmp_path / "work.py").write_text(
        "import os, time\n"
        "def compute(n):\n"
        "    while n > 1 and not os.path.exists('go'): time.sleep(0.05)\n"
        "    return n\n"
    )
    owner = psutil.Popen(project.command(jobs=2, tasks=4), cwd=tmp_path, stderr=subprocess.DEVNULL)
    deadline = time.monotonic() + 120
    while len([p for p in tmp_path.glob("cache/tasks/*/*") if not p.suffix]) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    workers = owner.children(recursive=True)
    os.kill(owner.pid, signal.SIGKILL)
    owner.wait()
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
    (tmp_path / "go").touch()
    assert project(tasks=4) == "[0, 1, 2, 3] 2"


def test_the_key_follows_data_settings_and_library_versions(monkeypatch):
    def key(*arguments):
        return fingerprint.fingerprint(partial(derive_seed, *arguments)).key

    first = key(0, np.arange(3))
    assert key(0, np.arange(3)) == first
    assert len({first, key(1, np.arange(3)), key(0, np.arange(1, 4))}) == 3
    monkeypatch.setattr(fingerprint, "library_versions", lambda: {"numpy": "0"})
    monkeypatch.setattr(fingerprint, "code_of", fingerprint.code_of.__wrapped__)
    assert key(0, np.arange(3)) != first


def test_code_without_a_source_file_runs_but_is_not_cached(tmp_path):
    assert Runner(cache=Cache(tmp_path)).run("Work", {1: Task(lambda: 4)}) == {1: 4}
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_entry_is_recomputed(tmp_path):
    tasks = {1: Task(partial(pow, 3, 200))}
    runner = Runner(cache=Cache(tmp_path))
    runner.run("Work", tasks)
    (entry,) = tmp_path.glob("tasks/*/*")
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 1
    entry.write_bytes(content)
    assert runner.run("Work", tasks) == runner.run("Work", tasks) == {1: 3**200}
    assert [stage.cached for stage in runner.stages] == [0, 0, 1]


def test_results_keep_their_order_whatever_runs_first():
    tasks = {n: Task(partial(pow, n, 2), cost=n) for n in range(20)}
    with Runner(jobs=2) as runner:
        assert list(runner.run("Work", tasks).items()) == [(n, n * n) for n in range(20)]


def test_a_failure_loses_no_other_task(tmp_path):
    tasks = {("one over", n): Task(partial(divmod, 1, n)) for n in (0, 1)}
    runner = Runner(cache=Cache(tmp_path))
    with pytest.raises(TaskError, match="one over, 0"):
        runner.run("Work", tasks)
    assert runner.run("Work", tasks, optional=True) == {("one over", 1): (1, 0)}
    assert runner.stages[-1].cached == 1
    assert runner.failures[-1].cause.startswith("ZeroDivisionError")


def test_a_users_mistake_inside_a_task_stays_one():
    with pytest.raises(UserError, match="too few"):
        Runner().run("Work", {1: Task(partial(refuse, ["too few rows"]))}, optional=True)


def test_a_cached_task_counts_for_the_time_that_it_once_took(tmp_path):
    runner = Runner(cache=Cache(tmp_path))
    for _ in range(2):
        runner.run("Work", {1: Task(partial(time.sleep, 0.05))})
    cold, warm = runner.stages
    assert warm.cached == 1
    assert warm.work_seconds == cold.work_seconds >= 0.05


def test_a_worker_that_has_grown_is_replaced_quietly_and_loses_nothing(recwarn):
    load = "import sys, time; sys.ballast = b'1' * 400_000_000; time.sleep(1.1)"
    with start_pool(1) as pool:
        work = [pool.submit(os.getpid), pool.submit(exec, load, {}), pool.submit(os.getpid)]
        first, _, last = (future.result() for future in work)
    assert first != last
    assert not recwarn

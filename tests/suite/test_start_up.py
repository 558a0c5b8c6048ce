"""What the quick commands load. `nox -s bench` times them."""

import pickle
import subprocess
import sys
from dataclasses import fields
from functools import partial

import pytest

from replications.common.running.fingerprint import fingerprint
from replications.suite.catalogue import method_names, studies, tasks
from replications.suite.config import compose
from replications.suite.output.run_files import write_csv
from replications.suite.sources import load_data

ALL = [*studies(), *tasks()]
SLOW = {
    *("h2o", "hmmlearn", "joblib", "lightgbm", "matplotlib", "numba", "pooch", "rich", "sklearn"),
    *("statsmodels", "tensorflow", "scipy.linalg", "scipy.sparse", "scipy.special", "scipy.stats"),
    "pyarrow.acero",  # for the minimum of text by group
}
# Names the module of ours that first asks for one of them.
SCRIPT = """
import shlex, sys, traceback

class Watch:
    def find_spec(self, name, path, target=None):
        if name in {slow}:
            ours = [f for f in traceback.extract_stack() if "replications" in f.filename]
            print(name, "is loaded by", ours[-1], file=sys.stderr)

sys.meta_path.insert(0, Watch())
from replications.suite.cli import main
sys.exit(sum(main(shlex.split(command)) for command in sys.argv[1:]))
"""


def test_list_and_check_load_no_slow_library(tmp_path):
    commands = ["list"]
    for study in ALL:
        tables = load_data(study, compose([study.subject, "profile=smoke"])).tables
        for name, table in tables.items():
            write_csv(table, tmp_path / study.name / f"{name}.csv")
        target = {"forecast": "intake", "regression": "body_temp"}.get(study.name)
        words = f"{study.subject} profile=smoke data.path={study.name}"
        commands.append(f"check {words}" + f" task.target={target}" * bool(target))
    script = [sys.executable, "-c", SCRIPT.format(slow=SLOW), *commands]
    done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.returncode) == ("", 0)
    assert done.stdout.count("Enough for") == len(ALL)


@pytest.mark.parametrize("study", ALL, ids=lambda study: study.name)
def test_the_listed_methods_are_those_that_run(study):
    assert method_names(study) == list(compose([study.subject]).methods)


@pytest.mark.parametrize("study", ALL, ids=lambda study: study.name)
def test_every_part_that_a_study_names_is_there(study):
    texts = {one.name for one in fields(study) if isinstance(getattr(study, one.name), str)}
    assert texts == {"name", "title", "citation"}


def test_the_cache_key_of_work_on_a_study_covers_its_parts():
    calving = next(study for study in ALL if study.name == "calving")
    assert "replications.calving.hmm" in fingerprint(partial(repr, calving)).code.sources
    assert pickle.loads(pickle.dumps(calving)).compute is calving.compute

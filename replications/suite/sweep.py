"""`herdbench run -m`: a run for each combination of values, and a page that compares them."""

import hashlib
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib

from replications.common.errors import UserError
from replications.suite.compare import SWEEP_MANIFEST
from replications.suite.comparison.page import Comparison, FailedJob, write_comparison
from replications.suite.comparison.runs import read_runs
from replications.suite.config import Config, Parallel, compose
from replications.suite.launchers import Fault, Job, Launcher
from replications.suite.output import folders
from replications.suite.sweep_words import Plan, plan
from replications.suite.workers import start_runner


class SweepError(Exception):
    """Every job failed, and not only through mistakes of the user's."""


def sweep(*words: str, show_progress: bool = False) -> Comparison:
    """What `herdbench run -m` does, with the same words. The folder is replaced whole."""
    planned = plan(words)
    launcher = Launcher(planned.launcher)
    folder = Path(planned.out).expanduser() if planned.out else _default_folder(words)
    configs, faults = _composed(planned)
    if not configs:
        raise _all_failed(faults)
    folders.check_replaceable(folder, SWEEP_MANIFEST)
    paths = (Path(c.data.path).expanduser() for c in configs.values() if c.data.path)
    folders.check_apart(folder, paths)
    cores = max(config.parallel.jobs or joblib.cpu_count() for config in configs.values())

    record: dict[str, Any] = {"command": shlex.join(["herdbench", "run", "-m", *words])}
    with folders.replacing(folder, SWEEP_MANIFEST, record) as draft:
        jobs = {
            n: Job(
                f"Job {n} of 0–{len(planned.jobs) - 1}: {planned.varied[n]}",
                [*planned.jobs[n], f"out={folder / str(n)}"],
                draft / str(n),
            )
            for n in configs
        }
        outcomes = launcher.launch(list(jobs.values()), cores, show_progress)
        faults |= {n: fault for n, fault in zip(jobs, outcomes, strict=True) if fault}
        if len(faults) == len(planned.jobs):
            raise _all_failed(faults)
        for remains in draft.glob(".*"):  # of a job that died while it wrote
            shutil.rmtree(remains)
        failed = [
            FailedJob(str(n), planned.varied[n], fault.cause, fault.traceback)
            for n, fault in sorted(faults.items())
        ]
        record["failed_jobs"] = [job._asdict() for job in failed]
        runs = read_runs([job.draft for n, job in jobs.items() if n not in faults])
        with start_runner(Parallel(jobs=cores, scheduler=None), show_progress) as runner:
            return write_comparison(draft, runs, failed, runner)._replace(folder=folder)


def _composed(planned: Plan) -> tuple[dict[int, Config], dict[int, Fault]]:
    configs, faults = {}, {}
    for number, words in enumerate(planned.jobs):
        try:
            configs[number] = compose(words)
        except UserError as error:
            faults[number] = Fault(str(error), is_users=True)
    return configs, faults


def _all_failed(faults: dict[int, Fault]) -> Exception:
    """With nothing to compare, earlier results stay."""
    causes = "\n".join(dict.fromkeys(fault.cause for fault in faults.values()))
    if all(fault.is_users for fault in faults.values()):
        return UserError(causes)
    trace = next(fault.traceback for fault in faults.values() if not fault.is_users)
    return SweepError(f"{trace}Every job failed, so nothing was written.\n{causes}")


def _default_folder(words: Sequence[str]) -> Path:
    """`reports/sweeps/NAME` for a shipped sweep; any other words are added as a checksum."""
    telling = sorted(w for w in words if not w.startswith(("hydra", "parallel.")))
    keys = dict(word.partition("=")[::2] for word in telling)
    name = re.sub(r"\W+", "-", keys.get("sweep") or keys.get("study") or keys.get("task", ""))[:60]
    if keys.keys() != {"sweep"}:
        name += "-" + hashlib.sha256(repr(telling).encode()).hexdigest()[:8]
    return Path("reports", "sweeps", name)

"""`herdbench run -m`: a run for each combination of values, and a page that compares them."""

import hashlib
import math
import re
import shlex
import shutil
from collections.abc import Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

import joblib
from omegaconf import OmegaConf

from replications.common.errors import UserError
from replications.suite.compare import SWEEP_MANIFEST
from replications.suite.comparison.page import Comparison, FailedJob, comparison_page
from replications.suite.comparison.runs import read_runs
from replications.suite.config import CONF, Config, Parallel, compose, options, start_runner
from replications.suite.launchers import Fault, Job, Launcher
from replications.suite.output import folders, site
from replications.suite.words import Word, choices, unknown

MOST_JOBS = 1000


class Plan(NamedTuple):
    jobs: list[list[str]]
    """The words of each job, with the last key changing fastest."""
    varied: list[str]
    """For each job, the words that set it apart."""
    launcher: list[str]
    out: str | None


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
            page = comparison_page(runs, failed)
            written = page.write(draft, runner)._replace(folder=folder)
        record |= {"title": page.document.title, "folders": {run.name: run.name for run in runs}}
    site.link_sweep(folder, [run.name for run in runs])
    return written


def plan(typed: Sequence[str]) -> Plan:
    given = {word.sign + word.key: word for word in map(Word.of, typed)}
    if "sweep" in given:
        given = _shipped(given.pop("sweep").text) | given
    out = given.pop("out", None) or given.pop("+out", None)
    launcher = [str(given.pop(key)) for key in list(given) if re.match(r"\+*hydra[./]", key)]
    each = [list(map(str, islice(choices(w, options), MOST_JOBS + 1))) for w in given.values()]
    for word, values in zip(given.values(), each, strict=True):
        if not values:
            raise UserError(f"{word} gives no value to sweep over.")
    if math.prod(map(len, each)) > MOST_JOBS:
        raise UserError(f"A sweep holds at most {MOST_JOBS:,} jobs. Split it, then compare.")
    jobs = [list(job) for job in product(*each)]
    swept = [len(values) > 1 for values in each]
    varied = [" ".join(w for w, s in zip(job, swept, strict=True) if s) for job in jobs]
    return Plan(jobs, varied, launcher, out.text if out else None)


def _shipped(name: str) -> dict[str, Word]:
    if name not in options("sweep"):
        raise unknown("sweep", name, options("sweep"))
    keys: Any = OmegaConf.load(CONF / "sweep" / f"{name}.yaml")
    return {key: Word.of(f"{key}={keys[key]}") for key in keys}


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
    keys = {word.key: word.value for word in map(Word.of, telling)}
    name = re.sub(r"\W+", "-", keys.get("sweep") or keys.get("study") or keys.get("task") or "")[
        :60
    ]
    if keys.keys() != {"sweep"}:
        name += "-" + hashlib.sha256(repr(telling).encode()).hexdigest()[:8]
    return Path("reports", "sweeps", name)

"""Runs a sweep's jobs one after another, or side by side through Hydra's joblib launcher.

Jobs never run in the sweep's own process, so one that crashes takes no other with it.
"""

import os
import sys
import tempfile
import traceback
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from joblib.externals.loky import get_reusable_executor
from omegaconf import DictConfig

from replications.common.errors import UserError
from replications.common.running.cache import cache_folder
from replications.common.running.tasks import TaskError, become_worker, start_pool
from replications.suite.run import MANIFEST, run
from replications.suite.words import Word, first_line, unknown

_LAUNCHERS = ("basic", "joblib")
_NO_FILES = ["hydra.output_subdir=null", "hydra/job_logging=none", "hydra/hydra_logging=none"]


class Job(NamedTuple):
    title: str
    words: list[str]
    draft: Path


class Fault(NamedTuple):
    cause: str
    traceback: str = ""
    is_users: bool = False


class Launcher:
    """`words` are a sweep's `hydra/launcher` and `hydra.launcher.*`."""

    def __init__(self, words: Sequence[str]) -> None:
        for _, key, value in map(Word.of, words):
            if key == "hydra/launcher" and value not in _LAUNCHERS:
                raise unknown("launcher", value or "", _LAUNCHERS)
            if key != "hydra/launcher" and not key.startswith("hydra.launcher."):
                raise UserError(
                    f"Of Hydra's own keys a sweep takes hydra/launcher and hydra.launcher.*, "
                    f"not {key}. Its folder is out=DIR."
                )
        # Left again at once, since each job composes its own configuration.
        with hydra.initialize(version_base="1.3", config_path=None):
            try:
                self._config = hydra.compose(None, [*words, *_NO_FILES], return_hydra_config=True)
            except HydraException as error:
                raise UserError(f"Cannot use {' '.join(words)}: {first_line(error)}") from error
            self._loader = GlobalHydra.instance().config_loader()
        self._wanted = self._config.hydra.launcher.get("n_jobs", 1)
        if self._wanted == 0:
            raise UserError("hydra.launcher.n_jobs=0 would run nothing. -1 uses all cores.")

    def at_once(self, jobs: int, cores: int) -> int:
        """A negative `n_jobs` counts back from all cores, as in joblib."""
        wanted = self._wanted if self._wanted > 0 else cores + 1 + self._wanted
        return max(min(wanted, jobs, cores), 1)

    def launch(self, jobs: Sequence[Job], cores: int, show_progress: bool) -> list[Fault | None]:
        if (at_once := self.at_once(len(jobs), cores)) > 1:
            share = f"parallel.jobs={cores // at_once}"
            own = ([w for w in job.words if Word.of(w).key != "parallel.jobs"] for job in jobs)
            shared = [job._replace(words=[*w, share]) for job, w in zip(jobs, own, strict=True)]
            # joblib cannot tell which job crashed, so those left are then run in turn.
            with suppress(BrokenExecutor):
                return self._side_by_side(shared, at_once, show_progress)
        return _in_turn(jobs, show_progress)

    def _side_by_side(
        self, jobs: Sequence[Job], at_once: int, announce: bool
    ) -> list[Fault | None]:
        config, work = self._config, partial(_numbered, jobs, announce, os.getpid())
        # Hydra makes a folder for every job, which stays empty.
        with tempfile.TemporaryDirectory(prefix="launcher-", dir=cache_folder()) as scratch:
            config.hydra.sweep.dir, config.hydra.launcher.n_jobs = scratch, at_once
            place = scratch.replace("\\", "\\\\").replace("'", "\\'")
            config.hydra.overrides.hydra.append(f"hydra.sweep.dir='{place}'")
            # A callback that does nothing: the launcher only tells it of each job's start and end.
            context = HydraContext(self._loader, cast(Any, Callback()))
            launcher = Plugins.instance().instantiate_launcher(context, work, config)
            try:
                returns = launcher.launch([[f"+job={n}"] for n in range(len(jobs))], 0)
            finally:
                get_reusable_executor(reuse=True).shutdown(kill_workers=True)
        return [each.return_value for each in returns]


def _in_turn(jobs: Sequence[Job], show_progress: bool) -> list[Fault | None]:
    faults: list[Fault | None] = []
    pool = start_pool(1)
    try:
        for job in jobs:
            if (job.draft / MANIFEST).exists():
                faults.append(None)
                continue
            try:
                faults.append(pool.submit(_attempt, job, show_progress, show_progress).result())
            except BrokenExecutor:
                faults.append(Fault("Its process died. It may have run out of memory."))
                pool = start_pool(1)
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()
    return faults


def _numbered(jobs: Sequence[Job], announce: bool, owner: int, config: DictConfig) -> Fault | None:
    become_worker(owner)
    return _attempt(jobs[config.job], announce, show_progress=False)


def _attempt(job: Job, announce: bool, show_progress: bool) -> Fault | None:
    if announce:
        print(job.title, file=sys.stderr)
    try:
        run(*job.words, show_progress=show_progress, draft=job.draft)
    except (UserError, OSError) as error:
        return Fault(str(error), is_users=True)
    except TaskError as error:
        failure = error.failure
        return Fault(f"{failure.stage}, {failure.task}: {failure.cause}", failure.traceback)
    except Exception as error:
        return Fault(f"{type(error).__name__}: {error}", traceback.format_exc())
    return None

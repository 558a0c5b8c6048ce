"""Runs independent pieces of work on all cores, and keeps each result as it finishes."""

import os
import pickle
import sys
import tempfile
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Self

from threadpoolctl import threadpool_limits

from replications.common.errors import UserError
from replications.common.running.attempts import Crash, Done, attempt
from replications.common.running.cache import CACHE_KEY, Cache
from replications.common.running.disk import writing
from replications.common.running.fingerprint import Fingerprint, fingerprint

if TYPE_CHECKING:
    from joblib.externals.loky import ProcessPoolExecutor
    from rich.progress import Progress

    from replications.common.running.cluster import Cluster
    from replications.common.running.large_arrays import Handover

# One thread a task: no core is oversubscribed, and sums round alike for any number of jobs.
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# By default glibc gives each large array's memory back, and the next must fault it in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**24), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
_KEPT_HERE = "{} tasks run here, not on the cluster: their code has no file, or was just edited."


@dataclass(frozen=True)
class Task[T]:
    call: Callable[[], T]
    """A `functools.partial` of a module-level function.

    Its result must follow from its arguments alone: pass in seeds and data, and read no file.
    """
    cost: float = 1.0
    """Rough relative duration: long tasks start first, and the time left is weighted by it."""
    method: str | None = None
    """Whose work it is, and whose fault if it fails."""


class Failure(NamedTuple):
    stage: str
    task: str
    cause: str
    traceback: str
    method: str | None = None


class Stage(NamedTuple):
    title: str
    tasks: int
    cached: int
    seconds: float
    work_seconds: float
    """The tasks' own durations, summed. A cached task counts for what it once took."""


class TaskError(Exception):
    """A task failed that the study cannot do without."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure

    def __str__(self) -> str:
        stage, task, cause, traceback, _ = self.failure
        return f"{stage}: {task} failed.\n{traceback or cause}"


def _totals() -> defaultdict[str, float]:
    return defaultdict(float)


@dataclass
class Runner:
    """`Runner()` works in this process, silently and without a cache.

    >>> from functools import partial
    >>> Runner().run("Powers", {n: Task(partial(pow, 2, n)) for n in (3, 4)})
    {3: 8, 4: 16}
    """

    jobs: int = 1
    cache: Cache | None = None
    show_progress: bool = False
    cluster: Cluster | None = None
    stages: list[Stage] = field(default_factory=list, init=False)
    failures: list[Failure] = field(default_factory=list, init=False)
    seconds: defaultdict[str, float] = field(default_factory=_totals, init=False)
    cpu_seconds: defaultdict[str, float] = field(default_factory=_totals, init=False)
    """Both by method. A cached task counts for what it once took."""
    _pool: ProcessPoolExecutor | None = field(default=None, init=False, repr=False)
    _handover: Handover | None = field(default=None, init=False, repr=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.stop_workers(kill=error_type is not None)
        if self.cluster:
            self.cluster.close()

    def stop_workers(self, kill: bool = False) -> None:
        """Frees their memory. The next stage starts new ones."""
        if self._pool:
            self._pool.shutdown(kill_workers=kill)
            self._pool = None
        if self._handover:
            self._handover.clear()

    def run[K: Hashable, T](
        self, title: str, tasks: Mapping[K, Task[T]], *, optional: bool = False
    ) -> dict[K, T]:
        """Results under the tasks' names, in their order.

        A failure stops no other task. If `optional`, its name is then missing from the results
        and the report lists it; otherwise TaskError is raised once the others are done.
        """
        if not tasks:
            return {}
        started, known_failures = time.perf_counter(), len(self.failures)
        marked = tasks if self.cache or self.cluster else {}
        hashed: dict = {}
        marks = {name: fingerprint(task.call, hashed) for name, task in marked.items()}
        results = dict(self._recall(marks))
        cached = len(results)
        waiting = {name: task for name, task in tasks.items() if name not in results}
        with self._progress() as bar:
            total = sum(task.cost for task in waiting.values())
            row = bar.add_task(title, total=total or 1, completed=not total, count="")
            for done, (name, outcome) in enumerate(self._execute(waiting, marks), cached + 1):
                if isinstance(outcome, Crash):
                    label, method = _task_label(name), tasks[name].method
                    self.failures.append(Failure(title, label, *outcome, method))
                else:
                    results[name] = outcome
                    self._keep(marks.get(name), outcome)
                bar.update(row, advance=tasks[name].cost, count=f"{done}/{len(tasks)} tasks")
            bar.update(row, completed=total or 1, count=f"{len(tasks)} tasks, {cached} cached")
        for name, finished in results.items():
            if method := tasks[name].method:
                self.seconds[method] += finished.seconds
                self.cpu_seconds[method] += finished.cpu_seconds
        work = sum(done.seconds for done in results.values())
        self.stages.append(Stage(title, len(tasks), cached, time.perf_counter() - started, work))
        if not optional and (failed := self.failures[known_failures:]):
            raise TaskError(failed[0])
        return {name: results[name].result for name in tasks if name in results}

    @contextmanager
    def set_aside[T](self, value: T) -> Iterator[Callable[[], T]]:
        """Gives a call that fetches the value, which waits beside the cache if there is one."""
        if not self.cache:
            yield partial(next, iter([value]))
            return
        with writing(self.cache.folder, CACHE_KEY):
            self.cache.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.cache.folder) as file:
                pickle.dump(value, file, protocol=5)
                del value
                file.seek(0)
                yield partial(pickle.load, file)

    def forget(self) -> None:
        """Clears the record of what has run, for a fresh start."""
        for record in (self.stages, self.failures, self.seconds, self.cpu_seconds):
            record.clear()

    def run_method[K: Hashable, T](self, title: str, tasks: Mapping[K, Task[T]]) -> dict[K, T]:
        """All the results, or else a `UserError` with a failure's cause and no traceback."""
        done = self.run(title, tasks, optional=True)
        if len(done) < len(tasks):
            failure = self.failures[-1]
            raise UserError(f"{title}: the method failed ({failure.task}): {failure.cause}")
        return done

    def _recall[K: Hashable](
        self, marks: Mapping[K, Fingerprint | None]
    ) -> Iterator[tuple[K, Done]]:
        for name, mark in marks.items():
            if self.cache and mark and mark.is_current():
                try:
                    yield name, self.cache.load(mark.key)
                except KeyError:
                    continue

    def _keep(self, mark: Fingerprint | None, result: Done) -> None:
        if self.cache and mark and mark.is_current():
            self.cache.store(mark.key, result)

    def _execute[K: Hashable, T](
        self, tasks: Mapping[K, Task[T]], marks: Mapping[K, Fingerprint | None]
    ) -> Iterator[tuple[K, Done | Crash]]:
        longest_first = sorted(tasks, key=lambda name: -tasks[name].cost)
        calls = {name: tasks[name].call for name in longest_first}
        if self.cluster:
            # No worker can be shown to hold code that has no file, or whose file has changed.
            known = {n: mark.code for n in calls if (mark := marks[n]) and mark.is_current()}
            yield from self.cluster.execute([(n, calls.pop(n), code) for n, code in known.items()])
            if calls:
                print(_KEPT_HERE.format(len(calls)), file=sys.stderr)
        if calls:
            yield from self._execute_here(calls)

    def _execute_here[K: Hashable, T](
        self, calls: Mapping[K, Callable[[], T]]
    ) -> Iterator[tuple[K, Done | Crash]]:
        if self.jobs == 1:
            with threadpool_limits(1):
                yield from ((name, attempt(call)) for name, call in calls.items())
            return
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        try:
            yield from self._execute_in_pool(calls)
        except TerminatedWorkerError as error:
            self._pool = None
            raise UserError(
                f"One of the {self.jobs} worker processes was killed, most likely because memory "
                f"ran out. Fewer workers need less: add parallel.jobs={self.jobs // 2}, close "
                "other programs, or ask your cluster for more memory. Finished tasks are kept, "
                "and the same command resumes from them."
            ) from error

    def _execute_in_pool[K: Hashable, T](
        self, calls: Mapping[K, Callable[[], T]]
    ) -> Iterator[tuple[K, Done | Crash]]:
        from replications.common.running.large_arrays import Handover, release_freed_memory

        if self.cache and not self._handover:
            self._handover = Handover(self.cache.folder / "arrays")
        self._pool = self._pool or start_pool(self.jobs, self._handover)
        release_freed_memory()
        queue = iter(calls)
        running: dict[Future, K] = {}
        while True:
            # A short queue keeps the workers fed without copying every task's data at once.
            for name in islice(queue, 4 * self.jobs - len(running)):
                running[self._pool.submit(attempt, calls[name])] = name
            if not running:
                break
            done = wait(running, return_when=FIRST_COMPLETED).done
            # Results come before errors, so that they are kept.
            for future in sorted(done, key=lambda future: future.exception() is not None):
                yield running.pop(future), future.result()
        if self._handover:
            self._handover.clear()

    def _progress(self) -> Progress:
        from rich import progress
        from rich.console import Console

        return progress.Progress(
            progress.TextColumn("{task.description:<28}", markup=False),
            progress.BarColumn(bar_width=18),
            progress.TextColumn("{task.fields[count]}"),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True, force_jupyter=False),  # which would need ipywidgets
            disable=not self.show_progress,
        )


def _task_label(name: Hashable) -> str:
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def start_pool(size: int, handover: Handover | None = None) -> ProcessPoolExecutor:
    """Single-threaded processes that end with this one."""
    import numpy as np
    from joblib.externals.loky import ProcessPoolExecutor

    # Between tasks, loky replaces a worker that has grown by 300 MB, as TensorFlow makes it do.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    return ProcessPoolExecutor(
        size,
        job_reducers={np.ndarray: handover.reduce} if handover else None,
        result_reducers={},
        env=_ONE_THREAD | _KEEP_MEMORY,
        initializer=become_worker,
        initargs=(os.getpid(),),
    )


@cache
def become_worker(owner: int) -> None:
    """Ends this worker, and so any server that it started, even if its owner is killed."""
    import psutil

    def watch() -> None:
        try:
            process = psutil.Process(owner)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

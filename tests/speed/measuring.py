"""Times one side of a comparison in a process of its own, on two cores and with nothing cached."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import psutil
from joblib.externals.loky import get_reusable_executor

from replications.common.running.cache import Cache
from replications.common.running.tasks import Runner, Task

CORES = 2
SEED = 2027
"""Of all data and samples. No test, report or tuning uses it."""


class Measured(NamedTuple):
    result: Any
    seconds: float
    cpu_seconds: float
    peak_mb: float


class Clock:
    """Adds up the sections of a side. `with clock(times=10)` is a tenth of the work."""

    seconds = cpu_seconds = 0.0

    @contextmanager
    def __call__(self, times=1.0):
        cpu, started = _cpu_seconds(), time.perf_counter()
        yield
        self.add(times * (time.perf_counter() - started), times * (_cpu_seconds() - cpu))

    def add(self, seconds, cpu_seconds):
        self.seconds += seconds
        self.cpu_seconds += cpu_seconds


def _over_family(quantity, process):
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += quantity(member)
    return total


def _cpu_seconds():
    return _over_family(lambda member: sum(member.cpu_times()[:4]), psutil.Process())


def megabytes(pid):
    """Resident in a process and all that it started."""
    return _over_family(lambda member: member.memory_info().rss, psutil.Process(pid)) / 1e6


def _in_child(side, arguments):
    clock = Clock()
    try:
        return side(clock, *arguments), clock.seconds, clock.cpu_seconds
    finally:
        get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def measure(side, *arguments):
    """Calls `side(clock, *arguments)`."""
    with tempfile.TemporaryDirectory() as compiled:
        os.environ["NUMBA_CACHE_DIR"] = compiled
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pid, peak = pool.submit(os.getpid).result(), 0
            done = pool.submit(_in_child, side, arguments)
            while wait([done], timeout=0.25).not_done:
                peak = max(peak, megabytes(pid))
            return Measured(*done.result(), max(peak, megabytes(pid)))


def _load(modules):
    for module in modules:
        import_module(module)
    time.sleep(1)  # so that the other worker takes the other copy of this task


@contextmanager
def our_workers(*modules, jobs=CORES):
    """A runner with an empty cache, whose workers have imported these modules."""
    with tempfile.TemporaryDirectory() as folder, Runner(jobs) as runner:
        runner.run("Imports", {job: Task(partial(_load, modules)) for job in range(jobs)})
        runner.cache = Cache(Path(folder))
        yield runner


def plain_workers(*modules):
    """`spread(function, argument tuples)` through joblib, as a researcher would use both cores."""

    def spread(function, arguments):
        return joblib.Parallel(CORES)(joblib.delayed(function)(*each) for each in arguments)

    spread(_load, [[modules]] * CORES)
    return spread


def ratio(work, side, baseline, ours, *, target, agrees, method):
    """One row of the results. `agrees` is a verdict and what it rests on."""
    times = baseline.seconds / ours.seconds
    return {
        "work": work,
        "side": side,
        "ratio": times,
        "target": target,
        "met": None if target is None else times >= target,
        "cpu_ratio": baseline.cpu_seconds / ours.cpu_seconds,
        "seconds": ours.seconds,
        "baseline_seconds": baseline.seconds,
        "peak_mb": ours.peak_mb,
        "baseline_peak_mb": baseline.peak_mb,
        "agrees": bool(agrees[0]),
        "agreement": agrees[1],
        "method": method,
    }


def two_jobs(work, one, two, same):
    method = "One job against two, on the same tasks with engine=fast."
    agrees = same, "equal results"
    return ratio(work, "two jobs", one, two, target=1.7, agrees=agrees, method=method)


def within(difference, tolerance, of):
    return difference <= tolerance, f"{of} differ by {difference:.1e} (allowed: {tolerance:g})"


def largest_gap(ours, theirs):
    """Over pairs of arrays. It is NaN if either holds one, and then within no tolerance."""
    return np.max([np.max(np.abs(np.subtract(a, b))) for a, b in zip(ours, theirs, strict=True)])


def alike(ours, theirs, percent, of):
    """Errors by method and case, where the two sides have other random draws.

    A method's mean change may be `percent`, plus two standard errors of no more than that.
    """
    changes = 100 * np.log(ours / theirs)
    summary = changes.groupby(level=0).agg(["mean", "sem"])
    close = summary["mean"].abs() <= percent + 2 * summary["sem"].clip(upper=percent)
    told = (f"{name} {c['mean']:+z.1f} % (se {c['sem']:.1f})" for name, c in summary.iterrows())
    return np.isfinite(changes).all() and close.all(), f"{of}: {', '.join(told)}"

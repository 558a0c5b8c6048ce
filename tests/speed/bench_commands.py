"""Every command as typed, imports and figures included, at the published size and ten times it.

Runs have the quick profile's searches, and start with nothing cached or compiled.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import SEED, megabytes

from replications.suite.config import compose, options

SCALED = {
    "calving": "cows",
    "herd_productivity": "herds",
    "pig_activity": "pigs",
    "piglet_temperature": "pens",
    "tail_biting": "batches",
}
# For run and for predict. The other methods' fits have benchmarks of their own, and would take
# half an hour here.
ONLY = {
    "pig_activity": ("only=[lr,challenger]", "only=[lr]"),
    "piglet_temperature": ("only=[glm,gbm,challenger]", "only=[gbm]"),
}


def scaled(study, factor):
    size = compose([f"study={study}", "profile=paper"]).data.generator[key := SCALED[study]]
    size = [n * factor for n in size] if isinstance(size, list) else size * factor
    return f"data.generator.{key}={size}"


def herdbench(folder, *words):
    """Seconds, and the peak of all its processes in MB."""
    caches = {name: str(Path(folder, name)) for name in ("HERDBENCH_CACHE", "NUMBA_CACHE_DIR")}
    started, peak = time.perf_counter(), 0
    with Path(folder, "output.txt").open("w+") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "replications.suite", *words],
            cwd=folder,
            env=os.environ | caches,
            stdout=output,
            stderr=output,
        )
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(0.1)
        if process.returncode:
            sys.exit(f"{words} failed:\n{Path(output.name).read_text()[-2000:]}")
    return time.perf_counter() - started, peak


def commands(study, factor):
    ours = [f"study={study}", f"seed={SEED}"]
    fitted = [*ours, "data.path=data"]
    several, one = ([words] for words in ONLY[study]) if study in ONLY else ([], [])
    with tempfile.TemporaryDirectory() as folder:
        return {
            name: herdbench(folder, *words)
            for name, words in {
                "synth": ["synth", *ours, scaled(study, factor), "out=data"],
                "check": ["check", ours[0], "data.path=data"],
                "run": ["run", *fitted, *several, "out=run"],
                "predict, after run": ["predict", *fitted, *one, "input=data", "out=x.csv"],
                "compare": ["compare", "run", "out=compared"],
            }.items()
        }


def run():
    rows = []
    for study in options("study"):
        print(study, file=sys.stderr)
        small, large = (commands(study, factor) for factor in (1, 10))
        rows += [
            {
                "study": study,
                "command": name,
                "seconds": small[name][0],
                "seconds_tenfold": large[name][0],
                "growth": large[name][0] / small[name][0],
                "peak_mb": small[name][1],
                "peak_mb_tenfold": large[name][1],
            }
            for name in small
        ]
    return rows

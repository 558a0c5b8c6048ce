"""`herdbench run` with the challenger, from CSV to page, on a year of hours from four sensors.

At 1,000 animals and at a tenth of them, as typed, with imports and with nothing cached.
"""

import os
import tempfile
from pathlib import Path

import pyarrow as pa
from bench_commands import herdbench
from measuring import SEED
from pyarrow import csv

from synthetic.alarm import generate

ANIMALS = 1000
TASKS = {"alarm": [], "forecast": ["task.target=activity"]}
MOST_SECONDS, MOST_MB, MOST_GROWTH = 300, 4000, 12


def write(folder, animals):
    folder.mkdir()
    tables = generate(seed=SEED, units=animals, days=365, step_hours=1, events_per_unit=4)
    for name, table in tables.items():
        table = table.astype({"time": "datetime64[s]"} if "time" in table else {})
        plain = csv.WriteOptions(quoting_style="none")
        csv.write_csv(pa.Table.from_pandas(table), folder / f"{name}.csv", plain)


def measure(task, data):
    words = [f"task={task}", *TASKS[task], f"data.path={data}", "only=[challenger]", "out=run"]
    with tempfile.TemporaryDirectory() as folder:
        before = sum(os.times()[2:4])
        return *herdbench(folder, "run", *words), sum(os.times()[2:4]) - before


def run():
    with tempfile.TemporaryDirectory() as folder:
        sizes = {Path(folder, "tenth"): ANIMALS // 10, Path(folder, "whole"): ANIMALS}
        for data, animals in sizes.items():
            write(data, animals)
        found = {task: [measure(task, data) for data in sizes] for task in TASKS}
    rows = []
    for task, ((small_seconds, small_peak, _), (seconds, peak, cpu_seconds)) in found.items():
        growth = max(seconds / small_seconds, peak / small_peak)
        rows.append(
            {
                "work": f"{ANIMALS:,} animals for a year of hours",
                "side": task,
                "seconds": seconds,
                "cpu_seconds": cpu_seconds,
                "peak_mb": peak,
                "seconds_tenth": small_seconds,
                "peak_mb_tenth": small_peak,
                "growth": growth,
                "met": seconds < MOST_SECONDS and peak < MOST_MB and growth <= MOST_GROWTH,
            }
        )
    return rows

"""`list`, and `check` on a small file, as typed and beside Python's own start with pandas."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import SEED, Clock, Measured, ratio

from replications.suite.catalogue import studies, tasks
from replications.suite.config import compose
from replications.suite.output.run_files import write_csv
from replications.suite.sources import load_data

GOAL_SECONDS, REPEATS = 0.8, 5
TARGETS = {"forecast": "task.target=intake", "regression": "task.target=body_temp"}


def typed(folder, *words):
    """The median of several calls, after one that leaves Python's bytecode, as installing does."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command, clocks = [sys.executable, *words], [Clock() for _ in range(1 + REPEATS)]
    for clock in clocks:
        with clock():
            said = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    seconds = statistics.median(clock.seconds for clock in clocks[1:])
    return Measured(said, seconds, statistics.median(c.cpu_seconds for c in clocks[1:]), None)


def row(folder, floor, side, words, expected):
    ours = typed(folder, "-m", "replications.suite", *words)
    method = f"The baseline only imports pandas. The goal is {GOAL_SECONDS:g} s."
    agrees = all(text in ours.result for text in expected), "names all that it was given"
    found = ratio(words[0], side, floor, ours, target=None, agrees=agrees, method=method)
    return found | {"met": ours.seconds < GOAL_SECONDS}


def run():
    everything = [*studies(), *tasks()]
    with tempfile.TemporaryDirectory() as folder:
        floor = typed(folder, "-c", "import pandas")
        rows = [row(folder, floor, "all", ["list"], [study.title for study in everything])]
        for study in everything:
            words = [study.subject, "profile=smoke"]
            tables = load_data(study, compose([*words, f"seed={SEED}"])).tables
            for name, table in tables.items():
                write_csv(table, Path(folder, study.name, f"{name}.csv"))
            words += [f"data.path={study.name}", *filter(None, [TARGETS.get(study.name)])]
            counts = [f"{name}: {len(table):,} rows" for name, table in tables.items()]
            side = f"{study.name}, {sum(map(len, tables.values())):,} rows"
            rows.append(row(folder, floor, side, ["check", *words], counts))
    return rows

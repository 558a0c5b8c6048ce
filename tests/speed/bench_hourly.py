"""One new hour for 1,000 animals, from a saved model, against scoring their recent rows again.

Without a state, a user would keep the last weeks' rows and give them all to `predict` each hour.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import SEED, measure, ratio, within

import herdbench as hb
from synthetic.alarm import generate

ANIMALS, HOURS = 1000, {"Python": 5, "command": 2}
TASKS = {  # settings, the days to train on, to fill a state and for a batch, and the result
    "alarm": ({"folds": 3}, 10, 11, 4, "score"),
    "forecast": ({"target": "activity"}, 28, 22, 15, "prediction"),
}
GOAL_SECONDS = {"Python": 0.2, "command": 2}
# Without a state the command draws 200 plots, which nobody wants every hour.
SCRIPT = """
import sys, herdbench
herdbench.load(sys.argv[1]).predict(sys.argv[2]).to_csv(sys.argv[3], index=False)
"""


def in_python(model, rows, state, folder):
    return model.predict(rows, state=state)


def as_command(model, rows, state, folder):
    words = [f"model={folder / 'model'}", f"input={rows}", f"out={folder / 'rows.csv'}"]
    ours = ["-m", "replications.suite", "predict", *words, f"state={state}"]
    theirs = ["-c", SCRIPT, folder / "model", rows, folder / "rows.csv"]
    subprocess.run([sys.executable, *(ours if state else theirs)], check=True, capture_output=True)


def hourly(clock, how, folder, inputs, state):
    """The mean of the last calls. One before them loads what a running program has loaded."""
    model, call = hb.load(folder / "model"), in_python if how == "Python" else as_command
    timed = inputs[1:] or inputs
    if len(inputs) > 1:
        call(model, inputs[0], state, folder)
    for rows in timed:
        with clock(times=1 / len(timed)):
            found = call(model, rows, state, folder)
    if how == "Python":
        return found
    return pd.read_csv(folder / "rows.csv", parse_dates=["time", "known_at"])


def as_files(tables, folder):
    folder.mkdir()
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


def compare(task, folder):
    settings, trained, filled, needed, result = TASKS[task]
    training = generate(seed=SEED, units=20, days=trained, step_hours=1, events_per_unit=2)
    keys = {"method": "challenger", "parallel": {"jobs": 1}}
    model = hb.fit(task=task, data=training, settings=settings, **keys)
    model.save(folder / "model")
    tables = generate(seed=SEED + 1, units=ANIMALS, days=filled + 1, step_hours=1)
    series, units = tables["series"], {"units": tables["units"]}
    times = series["time"].unique()[-(max(HOURS.values()) + 1) :]
    recent = series[series["time"] > times[-1] - pd.Timedelta(days=needed)]
    model.predict({"series": series[series["time"] < times[0]], **units}, state=folder / "filled")
    for how, goal in GOAL_SECONDS.items():
        shutil.copy(folder / "filled", folder / how)
        pieces = [times[: -HOURS[how]], *([time] for time in times[-HOURS[how] :])]
        hours = [{"series": series[series["time"].isin(piece)]} for piece in pieces]
        batch = {"series": recent, **units}
        if how == "command":
            hours = [as_files(hour, folder / str(number)) for number, hour in enumerate(hours)]
            batch = as_files(batch, folder / "batch")
        ours = measure(hourly, how, folder, hours, folder / how)
        theirs = measure(hourly, how, folder, [batch] * (1 + (how == "Python")), None)
        latest = theirs.result[theirs.result["known_at"] > times[-1]]
        both = latest.merge(ours.result, "left", ["unit", "time", "known_at"], suffixes=("", "_"))
        gap = np.abs(both[result].fillna(0) - both[f"{result}_"].fillna(0)).max()
        agrees = within(gap / both[result].abs().max(), 1e-5, f"the last hour's {len(both):,} rows")
        method = (
            f"The mean of {HOURS[how]} hours, after {filled} days. The baseline is one call "
            f"without a state, on the last {needed} days; as a command, it writes no page. "
            f"The goal: {goal:g} s."
        )
        work = f"One hour, {ANIMALS:,} animals, {task}"
        row = ratio(work, how, theirs, ours, target=None, agrees=agrees, method=method)
        yield row | {"met": ours.seconds < goal}


def run():
    rows = []
    for task in TASKS:
        with tempfile.TemporaryDirectory() as folder:
            rows += compare(task, Path(folder))
    return rows

"""Reading and checking ten times the published accelerometer data, against plain pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from measuring import SEED, measure, plain_workers, ratio

from replications.suite.catalogue import load_study
from replications.suite.config import compose
from replications.suite.sources import load_data

ROWS_EACH = 35_000  # twelve days, every 30 s
ANIMALS = 200


def write(folder):
    """A standard table, and the same rows as one HOBOware export for each animal."""
    rng, tables = np.random.default_rng(SEED), []
    (folder / "hoboware").mkdir()
    times = pd.date_range("2024-05-06", periods=ROWS_EACH + 7 * ANIMALS, freq="30s", unit="s")
    stamps = pa.array(times.strftime("%m/%d/%y %I:%M:%S %p"))
    bare = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    names = ["#", "Date Time, GMT+01:00", *(f"{axis} Accel, g (LGR S/N: 1)" for axis in "XYZ")]
    for animal in range(ANIMALS):
        own = slice(7 * animal, 7 * animal + ROWS_EACH)
        axes = {axis: rng.normal(0, 0.6, ROWS_EACH).round(3) for axis in "xyz"}
        tables.append(pa.table({"animal": [animal] * ROWS_EACH, "time": times[own], **axes}))
        with (folder / "hoboware" / f"{animal}.csv").open("wb") as file:
            file.write(('"Plot Title: 1"\n"' + '","'.join(names) + '"\n').encode("utf-8-sig"))
            rows = pa.table({"#": np.arange(ROWS_EACH), "time": stamps[own], **axes})
            pyarrow.csv.write_csv(rows, file, bare)
    pyarrow.csv.write_csv(pa.concat_tables(tables), folder / "whole.csv")


def digest(table):
    table["time"] = table["time"].dt.as_unit("s")
    return int(pd.util.hash_pandas_object(table, index=False).sum())


def plain_export(path):
    table = pd.read_csv(path, skiprows=2, names=["number", "time", *"xyz"]).drop(columns="number")
    table["time"] = pd.to_datetime(table["time"], format="%m/%d/%y %I:%M:%S %p")
    table.insert(0, "animal", path.stem)
    return table


def stock(clock, path):
    spread = plain_workers(__name__) if path.is_dir() else None
    with clock():
        if spread:
            table = pd.concat(spread(plain_export, zip(path.iterdir())))
        else:
            table = pd.read_csv(path, dtype={"animal": "str"}, parse_dates=["time"])
    return digest(table)


def ours(clock, path):
    study, config = load_study("pig_activity"), compose(["study=pig_activity", f"data.path={path}"])
    with clock():
        table = load_data(study, config).tables["acceleration"]
    return digest(table)


def run():
    rows, work = [], f"Reading {ANIMALS * ROWS_EACH:,} rows"
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        for form, name in (("one CSV", "whole.csv"), ("HOBOware exports", "hoboware")):
            theirs, found = (measure(side, Path(folder, name)) for side in (stock, ours))
            agrees = found.result == theirs.result, "equal rows"
            method = "The baseline is told the format, and checks nothing."
            rows.append(ratio(work, form, theirs, found, target=None, agrees=agrees, method=method))
    return rows

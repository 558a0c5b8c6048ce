"""Reading and checking ten times the published accelerometer data, against plain pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from measuring import SEED, measure, plain_workers, ratio

from replications.suite.catalogue import load_study
from replications.suite.config import compose
from replications.suite.sources import load_data

ROWS_EACH = 35_000  # twelve days, every 30 s
ANIMALS = 200
HOBOWARE_TIME, EUROPEAN_TIME = "%m/%d/%y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S"
STUDY, TASK = "study=pig_activity", "task=forecast"
# The path, what it is read for, the target, and what the baseline is told of the format.
FORMS = {
    "one CSV": ("whole.csv", STUDY, 2, {}),
    "a task's series.csv": ("task", TASK, 2, {}),
    "HOBOware exports": ("hoboware", STUDY, 2, {}),
    "semicolons, decimal commas, NA and day-first dates": (
        *("european.csv", STUDY, None),
        {"sep": ";", "decimal": ",", "date_format": EUROPEAN_TIME},
    ),
    "no time or reading twice": ("distinct.csv", STUDY, None, {}),
}


def save(table, path, header=None, separator=","):
    path.parent.mkdir(exist_ok=True)
    bare = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    with path.open("wb") as file:
        file.write(header or f"{separator.join(table.column_names)}\n".encode())
        pyarrow.csv.write_csv(table, file, bare)


def write(folder, animals):
    """The same rows in each of the `FORMS`; the last has more digits."""
    rng, rows = np.random.default_rng(SEED), animals * ROWS_EACH
    times = pd.date_range("2024-05-06", periods=ROWS_EACH + 7 * animals, freq="30s", unit="s")
    animal, step = np.divmod(np.arange(rows), ROWS_EACH)
    when, exact = step + 7 * animal, {axis: rng.normal(0, 0.6, rows) for axis in "xyz"}
    axes = {axis: values.round(3) + 0.0 for axis, values in exact.items()}
    table = pa.table({"animal": animal, "time": times[when], **axes})
    save(table, folder / "whole.csv")
    save(table.rename_columns({"animal": "unit"}), folder / "task" / "series.csv")

    european = {"animal": animal, "time": pa.array(times.strftime(EUROPEAN_TIME)).take(when)}
    for axis in axes:
        commas = pc.replace_substring(table[axis].cast("string"), ".", ",")
        european[axis] = pc.if_else(rng.random(rows) < 0.001, "NA", commas)
    save(pa.table(european), folder / "european.csv", separator=";")

    apart = times[0] + pd.to_timedelta(np.arange(rows), "s").as_unit("s")
    digits = {axis: values.round(9) + 0.0 for axis, values in exact.items()}
    save(pa.table({"animal": animal, "time": apart, **digits}), folder / "distinct.csv")

    names = ["#", "Date Time, GMT+01:00", *(f"{axis} Accel, g (LGR S/N: 1)" for axis in "XYZ")]
    header = ('"Plot Title: 1"\n"' + '","'.join(names) + '"\n').encode("utf-8-sig")
    logged = pa.table(
        {"#": step, "time": pa.array(times.strftime(HOBOWARE_TIME)).take(when), **axes}
    )
    for one in range(animals):
        save(logged.slice(one * ROWS_EACH, ROWS_EACH), folder / "hoboware" / f"{one}.csv", header)


def digest(table):
    table["time"] = table["time"].dt.as_unit("s")
    return int(pd.util.hash_pandas_object(table, index=False).sum())


def plain_export(path):
    table = pd.read_csv(path, skiprows=2, names=["number", "time", *"xyz"]).drop(columns="number")
    table["time"] = pd.to_datetime(table["time"], format=HOBOWARE_TIME)
    table.insert(0, "animal", path.stem)
    return table


def stock(clock, path, told):
    spread = plain_workers(__name__) if path.name == "hoboware" else None
    with clock():
        if spread:
            table = pd.concat(spread(plain_export, zip(path.iterdir())))
        else:
            file = path / "series.csv" if path.is_dir() else path
            table = pd.read_csv(file, dtype={0: "str"}, parse_dates=["time"], **told)
    return digest(table)


def ours(clock, path, subject):
    config = compose([subject, f"data.path={path}"])
    study = load_study(config.study_name)
    with clock():
        (table,) = load_data(study, config).tables.values()
    return digest(table)


def arrow(clock, path):
    names = pyarrow.csv.ConvertOptions(column_types={"animal": "string"})
    with clock():
        table = pyarrow.csv.read_csv(path, convert_options=names).to_pandas()
    return digest(table)


def row(side, theirs, found, target):
    agrees = found.result == theirs.result, "equal rows"
    method = "The baseline is told the format, and checks nothing."
    work = f"Reading {ANIMALS * ROWS_EACH:,} rows"
    return ratio(work, side, theirs, found, target=target, agrees=agrees, method=method)


def run():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), ANIMALS)
        for form, (name, subject, target, told) in FORMS.items():
            theirs = measure(stock, path := Path(folder, name), told)
            rows.append(row(form, theirs, measure(ours, path, subject), target))
            if name == "whole.csv":
                rows.append(row("for scale: Arrow, unchecked", theirs, measure(arrow, path), None))
    return rows

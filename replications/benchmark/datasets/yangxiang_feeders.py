from pathlib import Path

import pandas as pd

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import daily_feeding, r_table, standard
from replications.common.data import Tables

_FILE = "nedap_data.rda"


def _load(folder: Path) -> Tables:
    rows = r_table(folder / _FILE).dropna(subset="animal_number")
    grams = rows[["feed_intake", "weight"]].astype(float)
    visits = {
        # R keeps a 64-bit integer in the bits of a double.
        "unit": rows["responder"].to_numpy().view("int64"),
        "time": pd.to_datetime(rows["visit_time"], unit="s").dt.normalize(),
        "group": "pen " + rows["location"].astype("str"),
        "intake": grams["feed_intake"] / 1000,
        "minutes": rows["duration"] / 60,
        "weight": grams["weight"].where(grams["weight"] > 0) / 1000,
    }
    days = daily_feeding(pd.DataFrame(visits))
    return standard(series=days.astype({"unit": "str"}))


DATA = DataSet(
    name="yangxiang_feeders",
    task="forecast",
    unseen=True,
    title="Pigs' feed intake, a day ahead",
    description="51 growing pigs at three Nedap feeders; visits, summed to days",
    credit="Guo Meng, in the R package pptos; Guangxi Yangxiang.",
    terms="MIT licence.",
    base_url=on_github("tony2015116/pptos", "ddde79684ff43d3b01266a9cf87c3b0f40f168f7", "data/"),
    checksums={_FILE: "2870cb11098ee144ffa1f31c9cae1e4da40dcdea5f2b8ee5d948f050af8331de"},
    load=_load,
    can_show="how well tomorrow's intake, in kg, is forecast from uncleaned feeder records.",
    cannot_show="how a method does in another batch or season: all pigs share the same 88 days.",
    notes=(
        "A pig is named by its responder. The 83 visits without an animal are left out, as are "
        "each pig's first and last day, which may be only parts of days. Weights of 0 are missing.",
    ),
)

from pathlib import Path

import pandas as pd

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import standard
from replications.common.data import Tables

_COLUMNS = {
    "Hour": "hour",
    "Heat_source_power": "heat",
    "Ta_brooder": "air_temp",
    "Tg_brooder": "globe_temp",
    "Tr": "rectal_temp",
    "Ts": "skin_temp",
    "Th_IR": "hair_temp",
    "RH_brooder": "humidity",
    "Brooder": "pen",
    "Piglet": "piglet",
    "Day": "day",
}
_TARGETS = ("rectal_temp", "skin_temp", "hair_temp")


def readings(folder: Path) -> pd.DataFrame:
    labels = dict.fromkeys(["Brooder", "Piglet", "Day"], "str")
    rows = pd.read_csv(folder / "data_piglets.csv", dtype=labels)
    return rows[list(_COLUMNS)].rename(columns=_COLUMNS)


def _load(folder: Path) -> Tables:
    rows = readings(folder).dropna(subset=[*_TARGETS, "globe_temp"])
    rows["pen"] = "pen " + rows["pen"]
    return standard(
        table=rows.drop(columns="day").rename(columns={"piglet": "unit", "pen": "group"})
    )


DATA = DataSet(
    name="gorczyca2018",
    task="regression",
    targets=_TARGETS,
    title="Piglets' temperatures, from their surroundings",
    description="173 readings of ten piglets in five pens: the piglet study's own data",
    credit="Gorczyca, Milan, Maia and Gebremedhin 2018; Milan, Maia and Gebremedhin 2019.",
    terms="Copyright Cornell University; for education, research and non-profit use only.",
    base_url=on_github("hugomilan/anabht", "e8ea63d9db7362702e1b5d2f919b804c9e6a06e2", "datasets/"),
    checksums={
        "data_piglets.csv": "095323f8d5a7eb824f86c6bd998ca222b91c29e0f05ca7771b088071929cd5ee",
        "testingPosition.mat": "6aa34e0c8a911490f9450cb3dd8bf3300b9fd45e1162f3ba128451236b685311",
    },
    load=_load,
    can_show="how well rectal, skin and hair-coat temperature are predicted in a new pen.",
    cannot_show=(
        "how a method does on another farm, or small differences between methods. The three "
        "temperatures are of the same ten piglets, so they are not three independent tests."
    ),
    notes=("As in the paper, the 27 rows that lack a temperature are left out.",),
)

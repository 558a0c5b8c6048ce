from pathlib import Path

import numpy as np
import pandas as pd

from replications.benchmark.datasets.dataset import NO_TERMS, DataSet, on_github
from replications.benchmark.datasets.shaping import standard
from replications.common.data import Tables

_CHECKSUMS = {
    "603.csv": "31883e44ed8027d48f6ba6df10db4b3967b41ad6500fea90cb0eb75d8ce4e5a6",
    "625.csv": "8b2e27fdeed1cc7dad0f1c1fb34afe213222f292806798da27b495ae340a5e77",
    "737.csv": "0253bd12256ad797ddcad6717110aec16e2328e55119e0a7fd3474ed22041068",
}
_LARGEST_SOUND_READING = 100  # outside the damaged stretch, none is above 61


def _animal(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, sep=";")
    axes = rows[["move_x", "move_y", "move_z"]].set_axis(["x", "y", "z"], axis=1)
    if len(damaged := axes.index[axes["y"].abs() > _LARGEST_SOUND_READING]):
        axes.loc[damaged[0] : damaged[-1], "y"] = np.nan
    time = pd.to_datetime(rows["Date"].str.strip() + " " + rows["Time"], format="ISO8601")
    return pd.DataFrame({"animal": path.stem, "time": time, **axes})


def acceleration(folder: Path) -> pd.DataFrame:
    return pd.concat([_animal(folder / file) for file in _CHECKSUMS], ignore_index=True)


def _load(folder: Path) -> Tables:
    rows = acceleration(folder).rename(columns={"animal": "unit"})
    rows["activity"] = np.linalg.norm(rows[["x", "y", "z"]], axis=1)
    return standard(series=rows[["unit", "time", "activity"]].dropna())


DATA = DataSet(
    name="agroscope_cattle",
    task="forecast",
    title="Cattle activity, four hours ahead",
    description="three cattle, 28 days of one-minute accelerometer rows",
    credit="Agroscope; Nasser, Schneider, Stachowicz and Umstätter.",
    terms=NO_TERMS,
    base_url=on_github(
        "nasserdr/digiRhythm_sample_datasets", "4b4bf5877c1c165c9b221ff64be5128cd55e1d8a"
    ),
    checksums=_CHECKSUMS,
    load=_load,
    can_show="how well the length of the sum vector is forecast for animals that a model knows.",
    cannot_show="how a method does on new animals, or small differences: there are three animals.",
    notes=(
        "The units of move_x, move_y and move_z are not documented; the sum vector is about 55. "
        "Gaps last up to 38 hours.",
        "In 524 consecutive rows of animal 625, on 15 September 2020, move_y seems to have lost "
        "its decimal point (523533 where about 52 is usual). They are treated as missing.",
    ),
)

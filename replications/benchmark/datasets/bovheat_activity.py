from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import standard
from replications.common.data import Tables

_FILE = "data_zipped.zip"


def _load(folder: Path) -> Tables:
    with ZipFile(folder / _FILE) as archive:
        weeks = [archive.read(n) for n in archive.namelist() if n.startswith("schema_weekly/")]
    rows = pd.concat(pd.read_excel(BytesIO(week), engine="calamine") for week in weeks)
    rows = rows.rename(columns={"Cow Number": "unit", "Raw Activity Data": "activity"})
    stamp = rows["Date"].dt.strftime("%Y-%m-%d ") + rows["Time"]
    rows["time"] = pd.to_datetime(stamp, format="%Y-%m-%d %I:%M %p")
    # Where two weeks overlap, only one of them has the reading.
    return standard(series=rows[["unit", "time", "activity"]].dropna())


DATA = DataSet(
    name="bovheat_activity",
    task="forecast",
    unseen=True,
    title="Cows' neck activity, two hours ahead",
    description="91 dairy cows and heifers, four weeks of activity in two-hour bins",
    credit="Plenio et al. 2021, doi:10.1016/j.compag.2021.106323.",
    terms="MIT licence.",
    base_url=on_github(
        "bovheat/bovheat", "bdd1dc9ac452c3d1236556a4b5b9afedfdbcbf53", "example/data/"
    ),
    checksums={_FILE: "ed8674f48e9644fb450b135a14873c35674c39db59cf7374faf211673fb721ba"},
    load=_load,
    can_show="how well a series with a strong daily rhythm is forecast.",
    cannot_show="anything about heat detection: there are no oestrus labels.",
    notes=(
        "The four weekly files are joined, and the 252 rows in which they overlap count once. "
        "Only the raw activity is read: the other columns are derived from it, some from the "
        "whole day.",
    ),
)

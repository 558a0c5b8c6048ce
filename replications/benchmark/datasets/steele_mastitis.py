from pathlib import Path

import pandas as pd

from replications.benchmark.datasets.dataset import NO_TERMS, DataSet, on_github
from replications.benchmark.datasets.shaping import DAY, standard
from replications.common.data import Tables

_FILE = "SteeleMastitisFULL-paired.csv"
_SENSORS = {
    "dailyyield": "milk",
    "Cond": "conductivity",
    "lactose": "lactose",
    "fat": "fat",
    "protein": "protein",
    "Activity": "activity",
    "Weight": "weight",
    "TotalRestTime": "rest",
}
_ILL_DAYS = 14


def _load(folder: Path) -> Tables:
    rows = pd.read_csv(folder / _FILE).rename(columns={"Cow": "unit", **_SENSORS})
    rows["time"] = pd.to_datetime(rows["Date"], format="%d%b%Y:%H:%M:%S")
    rows["rest"] = rows["rest"].where(rows["rest"] > 0)
    cases = rows[rows["Control"] == "no"]
    diagnosed = pd.to_datetime(cases["Clinicaldate"], format="%m/%d/%Y")
    events = pd.DataFrame({"unit": cases["unit"], "time": diagnosed}).drop_duplicates()
    ill = pd.concat(events.assign(time=events["time"] + n * DAY) for n in range(_ILL_DAYS + 1))
    days = rows.drop_duplicates(["unit", "time"]).set_index(["unit", "time"])
    days = days.loc[~days.index.isin(pd.MultiIndex.from_frame(ill)), list(_SENSORS.values())]
    events = events[events["unit"].isin(days.index.unique("unit"))]
    return standard(series=days.reset_index(), events=events.assign(kind="mastitis"))


DATA = DataSet(
    name="steele_mastitis",
    task="alarm",
    title="Clinical mastitis, from daily milk and activity",
    description="267 mastitis and 265 control periods of 444 dairy cows on two farms; daily",
    credit="The repository of D. Liebe; probably the data of doi:10.3168/jds.2021-20306.",
    terms=NO_TERMS,
    base_url=on_github(
        "dougliebe/mastitis-006", "45842e014feeea1e87c742b1945bf9aa034f24f0", "data/"
    ),
    checksums={_FILE: "92f90058cef123cf01e072a26380cb934747e61cc04305d39aacae808f1171cf"},
    load=_load,
    can_show="whether the day before a diagnosis of mastitis differs from other days.",
    cannot_show=(
        "a farm's false-alarm rate or predictive value, since cases and controls were chosen in "
        "equal numbers. Each case's record starts 14 days before diagnosis, so a row's position "
        "hints at the answer."
    ),
    notes=(
        "A cow's periods are joined into one unit, and a day that is listed twice counts once. "
        "The day of diagnosis and the 14 days after it are left out, and with them 12 cases that "
        "have no earlier day. About a third of the other days are missing in the source.",
        "Only one farm recorded rest, so it is not among the default sensors. The cell count, "
        "whose origin is not documented, and the bacteria and quarter columns are not read.",
    ),
)

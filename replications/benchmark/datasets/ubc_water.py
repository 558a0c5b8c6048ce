from pathlib import Path

import pandas as pd

from replications.benchmark.datasets.dataset import NO_TERMS, DataSet, on_github
from replications.benchmark.datasets.shaping import r_dates, r_table, standard
from replications.common.data import Tables

_DAYS, _WARNINGS = "Feeding and drinking analysis.rdata", "warning_days.rdata"
_SENSORS = {
    "Drinking_Intake(kg)": "water",
    "Drinking_Visits": "drinking_visits",
    "Feeding_Intake(kg)": "feed",
    "Feeding_Visits": "feeding_visits",
}


def _load(folder: Path) -> Tables:
    rows = r_table(folder / _DAYS).rename(columns={"Cow": "unit", **_SENSORS})
    rows["time"] = r_dates(rows["date"])
    log = r_table(folder / _WARNINGS)
    faulty = pd.to_datetime(log.loc[log["Red_warning"] != "", "date"])
    sound = rows[~rows["time"].isin(faulty)]
    return standard(series=sound[["unit", "time", *_SENSORS.values()]])


DATA = DataSet(
    name="ubc_water",
    task="forecast",
    unseen=True,
    title="Cows' water intake, a week ahead",
    description="159 dairy cows that passed through one pen in ten months; daily water and feed",
    credit="Sheng, Foris, Krahn, Weary and von Keyserlingk, doi:10.3168/jds.2023-24587.",
    terms=NO_TERMS,
    base_url=on_github(
        "skysheng7/competition_dominance_analysis",
        "d7c6263c733185405ad42b520ca40e710b3559b9",
        "data/",
    ),
    checksums={
        _DAYS: "7d9167b8d124c56b3f5068c5d009984278da8aea07d18e4e5e99f045401e7df3",
        _WARNINGS: "6db86857e2e32cbe6b51a208ef183c4b71a2a3f8e3b770a24b7b62b5b3e70514",
    },
    folders={_DAYS: "results/"},
    load=_load,
    can_show="how well a cow's daily water intake, in kg, is forecast in a changing group.",
    cannot_show="how a method does in another barn: all cows share one pen and its weather.",
    notes=("Days with a red warning in the barn's fault log are left out.",),
)

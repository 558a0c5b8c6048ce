from pathlib import Path

import pandas as pd

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import standard
from replications.common.data import Tables

_SENSORS = {
    "lyingbouts": "lying_bouts",
    "hourslying": "lying_hours",
    "totalsteps": "steps",
    "rumination": "rumination",
    "Activity": "neck_activity",
}
LAST_BIN = (
    "The bin at hoursbefore = 0 is taken to end at calving. If it holds the calving itself, "
    "the hours of warning are up to two hours too long."
)


def bins(folder: Path) -> pd.DataFrame:
    """The file's rows, each with the `time` at which it starts and its `calving_time`."""
    rows = pd.read_csv(folder / "hour.csv", dtype={"cow": "str"}).dropna(how="all")
    rows.index += 2
    day = pd.to_datetime(rows["date"], format="%d%b%y:%H:%M:%S")
    end = day + pd.to_timedelta(rows["TIME"], unit="h")
    calving_time = end - pd.to_timedelta(rows["hoursbefore"], unit="h")
    return rows.assign(time=end - pd.Timedelta(hours=2), calving_time=calving_time)


def _load(folder: Path) -> Tables:
    rows = bins(folder).rename(columns={"cow": "unit", **_SENSORS})
    rows.loc[rows["neck_activity"] == 0, ["rumination", "neck_activity"]] = float("nan")
    events = rows[["unit", "calving_time"]].drop_duplicates().set_axis(["unit", "time"], axis=1)
    return standard(
        series=rows[["unit", "time", *_SENSORS.values()]], events=events.assign(kind="calving")
    )


DATA = DataSet(
    name="borchers2017",
    task="alarm",
    title="Calving, from leg and neck sensors",
    description="42 calvings of 37 dairy cows; five sensors in two-hour bins",
    credit="Borchers et al. 2017, Journal of Dairy Science; University of Kentucky.",
    terms="None are stated, so no right to pass the file on is granted.",
    base_url=on_github(
        "Mrborchers/"
        "Machine-learning-based-calving-prediction-from-activity-lying-and-rumination-behaviors",
        "2a89e5cb6018fe8274125f603cd88ce1d7448f36",
    ),
    checksums={"hour.csv": "5be52e17bde5a21cf87dc30490b7d50db7436dea4b8fabe6369567ef079358d8"},
    load=_load,
    can_show="whether a cow's last 12 hours before calving differ from her two days before them.",
    cannot_show=(
        "a farm's false-alarm rate or predictive value, since every record is the last three "
        "days before a calving. For the same reason a row's position gives the calving away."
    ),
    notes=(
        LAST_BIN,
        "Where neck activity is exactly 0 the collar is taken to have sent nothing, so it and "
        "rumination are missing. Six calvings have no collar at all.",
    ),
)

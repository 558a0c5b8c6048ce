from pathlib import Path

import pandas as pd

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import DAY, INVENTED_DATES, invented_day_zero, standard
from replications.common.data import Tables

_SENSORS = {
    "EstFeeding": "feeding",
    "EstRum": "rumination",
    "EstIdle": "idle",
    "EstActive": "active",
}


def _load(folder: Path) -> Tables:
    rows = pd.read_csv(folder / "dataset.csv").rename(columns={"ID": "unit", **_SENSORS})
    rows = rows[rows["DIM"] < 0]
    calved = invented_day_zero(rows["unit"], rows["DIM"])
    series = rows.assign(time=calved + rows["DIM"] * DAY)[["unit", "time", *_SENSORS.values()]]
    events = pd.DataFrame({"unit": rows["unit"], "time": calved, "kind": "calving"})
    return standard(series=series, events=events.drop_duplicates())


DATA = DataSet(
    name="ruiz_calving",
    task="alarm",
    unseen=True,
    title="Calving, from daily collar minutes",
    description="548 calvings on two dairy farms; daily minutes of four behaviours",
    credit="The repository of JoseFRuiz, which names no paper or owner of the data.",
    terms="MIT licence.",
    base_url=on_github(
        "JoseFRuiz/metritis-risk-classification",
        "ce207b0118fc5c84a9346a170d95c8b1556c9d0d",
        "data/",
    ),
    checksums={"dataset.csv": "631d70421de5a90c0c8a28b4e35401944c35df9b170a851d40fbae566dabe424"},
    load=_load,
    can_show="whether the day before the recorded calving date differs from the week before it.",
    cannot_show=(
        "how early a warning comes: that day may overlap the calving itself, so a high score may "
        "be detection and not warning. Every record is the last two weeks before a calving, so it "
        "gives no farm's false-alarm rate, and a row's position gives the calving away."
    ),
    notes=(
        "The day of calving and the day after it are left out, and with them three cows that have "
        "no earlier day. The days from calving, the days since the collar was fitted and the "
        "calving and health records give the answer away, and are not read.",
        INVENTED_DATES,
    ),
)

from pathlib import Path

import pandas as pd

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import (
    INVENTED_DATES,
    invented_day_zero,
    r_table,
    standard,
)
from replications.common.data import Tables

_DAY = "days.from.calving"


def _load(folder: Path) -> Tables:
    hours = r_table(folder / "reprocows.RData").dropna(subset="activity")
    calved = invented_day_zero(hours["id"], hours[_DAY]).groupby(hours["id"]).first()

    def dated(rows: pd.DataFrame) -> pd.DataFrame:
        since = pd.to_timedelta((24 * rows[_DAY]).round().astype(int), unit="h")
        return pd.DataFrame({"unit": rows["id"], "time": rows["id"].map(calved) + since})

    return standard(
        series=dated(hours).assign(activity=hours["activity"]),
        events=dated(r_table(folder / "reproai.RData")).assign(kind="insemination"),
    )


DATA = DataSet(
    name="mhsmm_oestrus",
    task="alarm",
    title="Insemination, from a pedometer",
    description="12 inseminations of 7 dairy cows; an hourly activity index over months",
    credit="Danish Cattle Research Centre, in the R package mhsmm.",
    terms="GNU General Public License, version 2 or later.",
    base_url=on_github("jaredo/mhsmm", "aa8cacb6e97be656807cbecca71f7a8a99186fe5", "data/"),
    checksums={
        "reprocows.RData": "bd8844ee34e925c659a0b456d8f04e2403967c57696237352c8a66f94751e27b",
        "reproai.RData": "9bad3c14dfed86330a8b91fd2cb5bd9b6b6d61841dcf0a1f3d72cca51511412c",
    },
    load=_load,
    can_show="whether the day before an insemination stands out in months of unbroken records.",
    cannot_show=(
        "how well heat is detected. Heats without an insemination are not labelled and count as "
        "false alarms, and the pedometer may itself have prompted the inseminations. Seven cows "
        "give only a rough score."
    ),
    notes=(
        "Every insemination is recorded at midday. The horizon is therefore a whole day, so that "
        "the time of day cannot give it away.",
        "Progesterone was measured at the manager's discretion, and is not read.",
        INVENTED_DATES,
    ),
)

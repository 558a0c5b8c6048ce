from pathlib import Path

import pandas as pd

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import DAY, standard
from replications.common.data import Tables

_POSTURES = ("posture_components.csv", "control_posture_components.csv")
_BATCHES = "rearing_batch_info.json"


def _batches(folder: Path) -> pd.DataFrame:
    """When each pen's batch moved in, and when its first biter was removed."""
    rows = pd.read_json(folder / _BATCHES, dtype=False)
    removals = pd.to_datetime(rows["culpritremoval"].explode())
    return pd.DataFrame(
        {
            "pen": rows["camera"].str.replace("Kamera", "Pen "),
            "datespan": rows["datespan"],
            "moved_in": pd.to_datetime(rows["datespan_gt"].str[:6], format="%y%m%d"),
            "removal": removals.groupby(level=0).min(),
        }
    )


def _load(folder: Path) -> Tables:
    rows = pd.concat(pd.read_csv(folder / file, parse_dates=["date"]) for file in _POSTURES)
    rows = rows.drop_duplicates(["pen", "date"]).merge(_batches(folder), validate="many_to_one")
    rows["unit"] = rows["pen"] + rows["moved_in"].dt.strftime(" from %Y-%m-%d")
    rows["time"] = rows["date"] + DAY  # the last of the three days in the mean
    rows["age"] = (rows["time"] - rows["moved_in"]).dt.days
    rows = rows[~(rows["time"] >= rows["removal"])].assign(group=rows["pen"])
    events = rows[["unit", "removal"]].dropna().drop_duplicates()
    return standard(
        series=rows[["unit", "time", "group", "age", "hanging_tails"]],
        events=events.rename(columns={"removal": "time"}).assign(kind="tail biting"),
    )


DATA = DataSet(
    name="digischwein_tails",
    task="alarm",
    unseen=True,
    title="Tail biting, from hanging tails on camera",
    description="20 batches of weaned pigs with tail biting and 20 without, in six pens; daily",
    credit="The DigiSchwein project, University of Oldenburg.",
    terms="CC BY-NC-SA 4.0: give credit, no commercial use, share alike.",
    base_url=on_github(
        "jahewite/PigMonitoringResearch", "ca697d3ca3084ed3675125ce61245ff2d30fe717"
    ),
    checksums={
        _POSTURES[0]: "20d251272ab6b76f7e1c961a73ebc77f723cb72555eb7489111d5181ab886788",
        _POSTURES[1]: "ad72790c1ca1aeb8154e8148dc203856ddbdd66a19bfa254609c58d1c1421c08",
        _BATCHES: "f121bf822ac592eb0ca967cee11b8b569ca1aa0acbf79ab8d57585437714ce75",
    },
    folders={
        **dict.fromkeys(_POSTURES, "evaluation/results/results_tail_posture_evaluation/"),
        _BATCHES: "assets/",
    },
    load=_load,
    can_show=(
        "whether more tails hang in the two days before a biter is removed than in other pens "
        "of the same age."
    ),
    cannot_show=(
        "a farm's false-alarm rate or predictive value, since outbreaks and controls were chosen "
        "in equal numbers. Nor can they show a warning before biting starts: the event is the "
        "biter's removal, and staff may have seen the same tails."
    ),
    notes=(
        "The source gives centred three-day means, so each value is dated a day later, when its "
        "last day was measured. Values that include the day of removal are left out.",
        "Outbreaks come late in a batch, so days are compared at equal age, counted from moving "
        "in. Overlapping control periods are joined, and a pen's batches are held out together.",
    ),
)

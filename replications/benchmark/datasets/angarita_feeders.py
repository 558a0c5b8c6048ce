from pathlib import Path

from replications.benchmark.datasets.dataset import NO_TERMS, DataSet, on_github
from replications.benchmark.datasets.shaping import daily_feeding, r_dates, r_table, standard
from replications.common.data import Tables

_FILE = "trialsdata.Rdata"
_COLUMNS = {
    "Eartag_trial": "unit",
    "Loc_trial": "group",
    "Consumed": "intake",
    "visit.length": "minutes",
    "Weight": "weight",
}


def _load(folder: Path) -> Tables:
    visits = r_table(folder / _FILE).rename(columns=_COLUMNS)
    visits["group"] = "pen " + visits["group"].astype("str")
    return standard(series=daily_feeding(visits.assign(time=r_dates(visits["Date"]))))


DATA = DataSet(
    name="angarita_feeders",
    task="forecast",
    title="Pigs' feed intake, a week ahead",
    description="135 growing pigs in 14 pens; feeder visits, summed to days",
    credit="The repository of Belcy Angarita.",
    terms=NO_TERMS,
    base_url=on_github(
        "belcyangarita/Github_Visit_Duration", "01d3057d307ea57a34ac220e97de00850ff95386"
    ),
    checksums={_FILE: "bf9c8f069c82edd46aca4d14c8d9dd316603dfbb07ea8c04ea30da8d89df0d3a"},
    load=_load,
    can_show="how well a growing pig's daily intake, in kg, is forecast in a new pen.",
    cannot_show=(
        "whether a fall in intake is illness or a fault of the feeder: neither is recorded. "
        "Pen-mates share such days, so they are not independent."
    ),
    notes=(
        "Each pig's first and last day are left out: every trial ends partway through a day. "
        "Weight is the median of that day's own visits. The source's wt_median may look ahead, "
        "and is not read.",
    ),
)

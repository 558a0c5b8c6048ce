from pathlib import Path

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import r_dates, r_table, standard
from replications.common.data import Tables


def _load(folder: Path) -> Tables:
    rows = r_table(folder / "rec.rda").rename(columns={"herd_id": "unit", "prot": "protein"})
    quarter = r_dates(rows["ctrl_date"]).dt.to_period("Q").dt.start_time.rename("time")
    readings = rows[["milk", "fat", "protein"]]
    means = readings.where(readings > 0).groupby([rows["unit"], quarter]).mean()
    return standard(series=means.reset_index())


DATA = DataSet(
    name="madouasse_herds",
    task="forecast",
    title="Dairy herds' milk yield, a quarter ahead",
    description="100 dairy herds, 20 quarters of mean milk yield, fat and protein",
    credit="Aurélien Madouasse, in the R package DairyHerdData.",
    terms="MIT licence.",
    base_url=on_github("AurMad/DairyHerdData", "8e39a0f4dd6188facbccc92f48039171dcda1e1d", "data/"),
    checksums={"rec.rda": "34408ea99028c8c04668bc3a1c79ebec0a050c22ad505d98c3bdf738107f0aa4"},
    load=_load,
    can_show="how well short, strongly seasonal herd series are forecast.",
    cannot_show=(
        "how a method does on pig herds, or where there is no season. All herds share the same "
        "five years, so a confidence interval over herds says nothing of other years. Nor do "
        "they suit a method that must find the season in one herd's own short record."
    ),
    notes=(
        "A quarter's value is the mean over the herd's test-day records, in kg for each cow and "
        "day. Fat and protein of exactly 0 are missing.",
    ),
)

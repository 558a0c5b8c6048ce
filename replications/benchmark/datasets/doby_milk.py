from pathlib import Path

from replications.benchmark.datasets.dataset import DataSet, on_github
from replications.benchmark.datasets.shaping import (
    DAY,
    INVENTED_DATES,
    invented_day_zero,
    r_table,
    standard,
)
from replications.common.data import Tables


def _load(folder: Path) -> Tables:
    milkings = r_table(folder / "milkman.rda").astype({"cowno": int, "lactno": int, "dfc": int})
    both = milkings.groupby(["cowno", "lactno", "dfc"])["my"].sum(min_count=2)
    days = both.dropna().rename("milk").reset_index().rename(columns={"cowno": "unit"})
    lactation = days.groupby(["unit", "lactno"]).ngroup()
    days["time"] = invented_day_zero(lactation, days["dfc"]) + days["dfc"] * DAY
    return standard(series=days[["unit", "time", "milk"]])


DATA = DataSet(
    name="doby_milk",
    task="forecast",
    unseen=True,
    title="Cows' milk yield, a week ahead",
    description="288 lactations of 222 dairy cows; milkings, summed to days",
    credit="Friggens, Ridder and Løvendahl 2007, in the R package doBy.",
    terms="GNU General Public License, version 2 or later.",
    base_url=on_github("hojsgaard/doBy", "09622808cf1e441345898179fd45e2162dadbd63", "data/"),
    checksums={"milkman.rda": "131e5e86ff41855009268ebb7a9953c62ff21cadd136784296fe0f114c97a672"},
    load=_load,
    can_show="how well a new cow's daily yield, in kg, is forecast along her lactation.",
    cannot_show=(
        "what herd-mates or the season add. Without dates, a model may also have learned from "
        "cows that in truth were milked later."
    ),
    notes=(
        "A day with only one recorded milking is missing, not half a yield. A cow's lactations "
        "are one unit, so that they are held out together.",
        INVENTED_DATES,
    ),
)

"""The printed statistics of the piglet data, and the form in which data sets are compared."""

from itertools import combinations

import numpy as np
import pandas as pd

from replications.benchmark.simulation import Fidelity, View
from replications.common.data import Data
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import INPUTS, TARGETS
from replications.piglet_temperature.description import Description, describe
from replications.piglet_temperature.report.labels import VARIABLES
from replications.piglet_temperature.simulation.twin import estimate, labelled_rows
from synthetic import piglet_temperature as generator
from synthetic.fidelity.statistics import Published, Statistic, jackknife


def _table2(description: Description) -> pd.Series:
    summary, correlations = description
    symbol = {name: VARIABLES[name].symbol for name in summary.index}
    return pd.Series(
        {f"Mean of {symbol[n]}": x for n, x in summary["mean"].items()}
        | {f"SD of {symbol[n]}": x for n, x in summary["sd"].items()}
        | {
            f"Correlation of {symbol[a]} and {symbol[b]}": correlations.loc[a, b]
            for a, b in combinations(summary.index, 2)
        }
    )


def statistics(data: Data) -> dict[str, Statistic]:
    rows = labelled_rows(data)
    mornings = rows.groupby(["pen", "day"]).ngroup()
    summary = describe(rows).summary
    # A count of rare rows is about Poisson; the half keeps a count of none from being certain.
    outliers = {
        f"Outliers of {VARIABLES[name].symbol}": Statistic(n, np.sqrt(n + 0.5), len(rows))
        for name, n in summary["outliers"].items()
    }
    return {
        "Rows": Statistic(len(rows)),
        "Rows with humidity": Statistic(summary["n"].get("humidity", 0)),
        "Strata": Statistic(rows["stratum"].nunique()),
        "Piglets": Statistic(rows.groupby(["pen", "piglet"]).ngroups),
        **jackknife(lambda part: _table2(describe(part)), rows, mornings),
        **outliers,
    }


def view(data: Data) -> View:
    rows = labelled_rows(data).sort_values("lamp", kind="stable")
    names = [name for name in VARIABLES if name in rows and rows[name].count()]
    hours = np.arange(rows["whole_hour"].min(), rows["whole_hour"].max() + 1)
    by_hour = rows.groupby(["pen", "piglet", "day", "whole_hour"])[names[2:]].mean()
    series = {
        VARIABLES[name].axis: by_hour[name].unstack().reindex(columns=hours).to_numpy()
        for name in names[2:]
    }
    # With one or two pens, days are the only groups that can be held out.
    by_group = rows.set_index("pen" if rows["pen"].nunique() >= 3 else "day")
    return View(
        series=series,
        hours=np.broadcast_to(hours, next(iter(series.values())).shape),
        step="1 h",
        lags=len(hours) - 1,
        records=by_group[names].rename(columns=lambda name: VARIABLES[name].symbol),
        record="one reading of one piglet",
        problems={VARIABLES[t].axis: by_group[[*INPUTS, t]] for t in TARGETS},
    )


_PRINTED = Description(printed.summary(), printed.correlations())

FIDELITY = Fidelity(
    parameters=generator.from_moments(*_PRINTED),
    sources=generator.SOURCES,
    published={
        "Rows": Published(printed.count("n_rows"), 0),
        "Rows with humidity": Published(printed.count("n_rh"), 0),
        "Strata": Published(printed.count("n_strata"), 0),
        "Piglets": Published(printed.count("n_piglets"), 0),
        **{name: Published(value, 3) for name, value in _table2(_PRINTED).items()},
        **{
            f"Outliers of {VARIABLES[name].symbol}": Published(n, 0, units=printed.count("n_rows"))
            for name, n in _PRINTED.summary["outliers"].items()
        },
    },
    statistics=statistics,
    view=view,
    estimate=estimate,
    limits=(
        "The check fails if the effect of the environment on the piglets is three times too large "
        "or too small. Table 2 says nothing on curvature, or on what days and pen-mates share, so "
        "those are judged only beside the study's own data."
    ),
)

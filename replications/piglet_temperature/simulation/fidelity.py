"""Ties the generator to readings: its parameters estimated from them, and how both compare."""

from dataclasses import replace
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import optimize
from statsmodels.stats.correlation_tools import corr_clipped

from replications.benchmark.simulation import Fidelity, Twin, View
from replications.common.data import Data
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import (
    INPUTS,
    TARGETS,
    VARIABLES,
    Description,
    complete_rows,
    describe,
)
from synthetic import piglet_temperature as generator
from synthetic.fidelity.statistics import Published, Statistic, jackknife
from synthetic.piglet_temperature import DRAWN, GROUPINGS, from_moments, squares, unexplained

_FEWEST_HUMIDITIES = 10
_NOTES = (
    "The twin has a regular design: whole hours, one lamp power for each pen, pens of one size, "
    "and rows lost at random. Its means, spreads and correlations are the real ones, as far as "
    "that design allows.",
)


def labelled_rows(data: Data) -> pd.DataFrame:
    """Complete rows with a pen, a piglet and a day; stand-ins where the data name none."""
    rows = complete_rows(data)[0]
    if "pen" not in rows:
        rows["pen"] = rows["lamp"]
    if "day" not in rows:
        animal = ["piglet"] if "piglet" in rows else []
        shuffled = rows.sample(frac=1, random_state=0)  # sorted, alike rows would share a day
        rows["day"] = shuffled.groupby(["pen", "whole_hour", *animal]).cumcount()
    if "piglet" not in rows:
        shuffled = rows.sample(frac=1, random_state=0)
        rows["piglet"] = shuffled.groupby(["pen", "day", "whole_hour"]).cumcount()
    return rows


def estimate(data: Data) -> Twin:
    """By the method of moments."""
    rows = labelled_rows(data)
    has_humidity = "humidity" in rows and rows["humidity"].count() >= _FEWEST_HUMIDITIES
    drawn = [name for name in DRAWN if has_humidity or name != "humidity"]
    names = ["hour", "heat", *drawn]
    summary, correlations = describe(rows[names])
    # Pairwise correlations need not fit together, and a constant has none.
    filled = np.where(np.eye(len(names)), 1, correlations.fillna(0))
    correlations = pd.DataFrame(corr_clipped(filled, threshold=1e-4), names, names)
    remainders = {
        name: _remainder(rows, name, [n for n in names[: names.index(name)] if n != "humidity"])
        for name in drawn
    }

    pens, days = (
        max(rows["pen"].nunique(), 3),
        max(int(rows.groupby("pen")["day"].nunique().max()), 2),
    )
    middles = (np.arange(min(pens, 10)) + 0.5) / min(pens, 10)
    parameters = replace(
        from_moments(summary, correlations, remainders),
        hours=tuple(np.unique(rows["whole_hour"]).tolist()),
        lamps=tuple(rows["lamp"].round().quantile(middles, "nearest").tolist()),
        pen_size=int(rows.groupby(["pen", "day", "whole_hour"]).size().quantile(0.9, "higher")),
        humidity_lost=float(rows["humidity"].isna().mean()) if has_humidity else 0.0,
    )
    planned = pens * days * len(parameters.hours) * parameters.pen_size
    missing = round(float(np.clip(1 - len(rows) / planned, 0, 0.9)), 3)
    return Twin(parameters, {"pens": pens, "days": days, "missing": missing}, _NOTES)


def _remainder(
    rows: pd.DataFrame, name: str, earlier: list[str]
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    rows = rows.dropna(subset=name)
    remainder = unexplained(rows[name].to_numpy(), list(rows[earlier].to_numpy(dtype=float).T))
    curves = np.linalg.lstsq(squares(rows), remainder)[0]
    curves /= max(np.linalg.norm(curves) / 0.95, 1)
    rest = unexplained(remainder, list(squares(rows).T))
    shares = _shares(rows.assign(hour=rows["whole_hour"], rest=rest, everyone=0)).round(2)
    if name not in TARGETS:  # pen-mates share their environment
        shares[2], shares[3] = max(1 - shares[:2].sum(), 0), 0
    return tuple(curves.round(2).tolist()), tuple(shares.round(2).tolist())


def _shares(rows: pd.DataFrame) -> np.ndarray:
    """Regresses the product of every two rows' remainders on the groups that they share.

    The pairs are never listed: their counts and sums follow from the groups' totals. A term for
    all pairs takes up what removing the overall mean costs.
    """
    groupings = [["everyone"], *GROUPINGS]

    def pairs(columns: list[str]) -> float:
        sizes = rows.groupby(sorted(set(columns))).size()
        return float((sizes * (sizes - 1)).sum())

    gram = np.reshape([pairs(a + b) for a, b in product(groupings, repeat=2)], (len(groupings), -1))
    sums = [
        (rows.groupby(g)["rest"].sum() ** 2).sum() - (rows["rest"] ** 2).sum() for g in groupings
    ]
    root = np.linalg.cholesky(gram + 1e-6 * np.diag(np.diag(gram) + 1))
    lowest = [-np.inf] + [0] * len(GROUPINGS)
    overall, *shares = optimize.lsq_linear(root.T, np.linalg.solve(root, sums), (lowest, np.inf)).x
    return np.array(shares) / max(1 - overall, sum(shares))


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

_PARAMETERS = from_moments(*_PRINTED)
generate = partial(generator.generate, parameters=_PARAMETERS)

FIDELITY = Fidelity(
    parameters=_PARAMETERS,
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

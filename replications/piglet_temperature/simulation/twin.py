"""The generator's parameters, estimated from a set of readings by the method of moments."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import optimize
from statsmodels.stats.correlation_tools import corr_clipped

from replications.benchmark.simulation import Twin
from replications.common.data import Data
from replications.piglet_temperature.data import TARGETS, complete_rows
from replications.piglet_temperature.description import describe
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

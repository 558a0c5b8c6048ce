"""Table 2: means, spreads, outliers and correlations."""

from typing import NamedTuple

import pandas as pd

from replications.piglet_temperature.report.labels import VARIABLES

OUTLIER_Z = 2.5


class Description(NamedTuple):
    summary: pd.DataFrame
    correlations: pd.DataFrame
    """Pearson's, each on the rows that have both values."""


def describe(rows: pd.DataFrame, outlier_z: float = OUTLIER_Z) -> Description:
    values = rows[[name for name in VARIABLES if name in rows]]
    mean, sd = values.mean(), values.std()
    outliers = ((values - mean).abs() > outlier_z * sd).sum()
    summary = {
        "n": values.count(),
        "mean": mean,
        "sd": sd,
        "sem": values.sem(),
        "outliers": outliers,
    }
    return Description(pd.DataFrame(summary), values.corr())

"""The paper's worked example, recomputed from the one record that it prints (Table 3)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.calving import hmm
from replications.calving.levels import (
    LEVELS,
    TABLE5_CUTS,
    co_occurrence,
    moments,
    normalise,
    stationary,
    to_levels,
)
from replications.calving.records import Records
from replications.common.report.published import printed_table


class WorkedExample(NamedTuple):
    record: Records
    levels: np.ndarray
    statistics: pd.Series
    """Table 4."""
    matrices: pd.DataFrame
    """`printed` and `recomputed`, by matrix, row and column."""
    model: hmm.Model
    printed_model: hmm.Model
    sums: np.ndarray
    sum_levels: np.ndarray
    decoded: hmm.Paths
    """Viterbi with the printed parameters on the printed levels of Table 5."""
    printed_path: hmm.Paths
    filtered: np.ndarray
    """P(calving) by forward filtering, with each of those levels held for its three hours."""
    filtered_hourly: np.ndarray
    """The same from Table 3's hourly levels, started in NC, as each three hours end."""


def printed(name: str) -> pd.DataFrame:
    return printed_table("calving", name)


def printed_counts() -> np.ndarray:
    return printed("table3")["posture_changes"].to_numpy()


def printed_schedule() -> pd.DataFrame:
    table = printed("table1")
    start, end = (
        pd.to_datetime(table[f"{event}_date"] + " " + table[f"{event}_time"])
        for event in ("start", "calving")
    )
    return pd.DataFrame({"heifer": table["heifer"], "start": start, "calving_time": end})


def worked_example() -> WorkedExample:
    record = Records.from_counts(printed_counts())
    levels = to_levels(record.counts)
    mean, sd = (moment.item() for moment in moments(record.counts))
    statistics = {"mean": mean, "sd": sd, "mean_plus_sd": mean + sd, "mean_plus_2sd": mean + 2 * sd}
    model = hmm.estimate(record, levels)
    matrices = _matrices(record, levels, model)

    a, b = (matrices["printed"].xs(name).to_numpy().reshape(2, -1) for name in "AB")
    printed_model = hmm.Model(a, normalise(b))  # the printed row for C sums to 1.001
    table5 = printed("table5")
    table5_levels = table5["level"].map(LEVELS.index).to_numpy()
    path = (table5["state"] == "C").to_numpy()
    decoded = hmm.viterbi(printed_model, table5_levels)
    sums = record.summed(3).counts[0]
    return WorkedExample(
        record,
        levels[0],
        pd.Series(statistics),
        matrices,
        model,
        printed_model,
        sums,
        to_levels(sums, TABLE5_CUTS),
        hmm.Paths(decoded.calving[0], decoded.log_probability),
        hmm.Paths(path, hmm.path_log_probability(printed_model, table5_levels, path)),
        hmm.filtered(printed_model, table5_levels, held=3)[0],
        hmm.filtered(printed_model._replace(start=np.array([1.0, 0])), levels)[0, 2::3],
    )


def _matrices(record: Records, levels: np.ndarray, model: hmm.Model) -> pd.DataFrame:
    nc, c = co_occurrence(levels, ~record.calving), co_occurrence(levels, record.calving)
    recomputed = {
        "NC": nc,
        "C": c,
        "P": normalise(nc),
        "Q": normalise(c),
        "stationary_P": stationary(normalise(nc)),
        "stationary_Q": stationary(normalise(c)),
        "A": model.transitions,
        "B": model.emissions,
        "Pi": model.start,
    }
    table = printed("matrices").rename(columns={"value": "printed"})
    values = [recomputed[name].ravel() for name in table["matrix"].unique()]
    return table.assign(recomputed=np.concatenate(values)).set_index(["matrix", "row", "column"])


def printed_accuracy(mean_plus_sd: float) -> dict[str, float]:
    """The arithmetic that ends section 3, rounded at each step as the paper does."""
    error_term = abs(3 - mean_plus_sd)
    error_fraction = round(error_term, 3) / 3
    squared_error = round(error_fraction, 3) ** 2
    return {
        "error_term": error_term,
        "error_fraction": error_fraction,
        "squared_error": squared_error,
        "overall_accuracy": 100 * (1 - squared_error),
    }

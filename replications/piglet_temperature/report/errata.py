"""The paper's errors, and remarks on what is no error. All are computed from printed numbers."""

import math

import numpy as np

from replications.common.article import Erratum
from replications.common.report.words import listed
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import INPUTS, TARGETS


def errata() -> list[Erratum]:
    summary, rows = printed.summary(), printed.count("n_rows")
    lamps = [0, *(printed.count(f"heat_{n}") for n in range(1, 5))]
    hour = summary.loc["hour", "mean"]
    return [
        Erratum(
            "Table 2",
            f"Spreads are standard errors, such as {summary.loc['heat', 'sd']} W for heat",
            f"The five lamps' standard deviation is {np.std(lamps):.1f} W. The standard error "
            f"would be {summary.loc['heat', 'sd'] / math.sqrt(rows):.1f} W",
            "Standard deviations under the wrong name.",
        ),
        Erratum(
            "Table 2",
            f"Mean hour {hour:.3f}",
            f"{rows} whole hours can average {math.floor(hour * rows) / rows:.3f} or "
            f"{math.ceil(hour * rows) / rows:.3f}",
            f"Rounded to {hour:.2f}, and then given a third decimal. Nothing depends on it.",
        ),
    ]


def remarks() -> list[str]:
    row_errors = listed(f"{linear_row_error(target):.2f}" for target in TARGETS)
    return [
        f"As the paper says, its three errors are those of {printed.count('n_strata')} means, one "
        f"for each hour and lamp. About {printed.count('train_pct')} % of the rows behind the "
        "means trained the model, and averaging removes most of what differs between animals. The "
        "error for one piglet is larger: Table 2 implies that least squares errs by "
        f"{row_errors} % on a single reading. A comparison with other studies needs the same "
        "measure on both sides.",
        "The paper calls a model robust if its predictions stay near the measured temperatures "
        "when the inputs go far outside their range. There is no truth to compare with there, so "
        "that shows stability and not accuracy.",
    ]


def linear_row_error(target: str) -> float:
    """The mean absolute percentage error of least squares, if its errors are Gaussian."""
    mean, sd = printed.summary().loc[target, ["mean", "sd"]]
    explained = printed.explained_share(target, INPUTS)
    return 100 * sd * math.sqrt((1 - explained) * 2 / math.pi) / mean

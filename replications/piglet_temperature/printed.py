"""The paper's three tables, under our names."""

from typing import Any

import numpy as np
import pandas as pd

from replications.common.report.published import printed_table, printed_value
from replications.piglet_temperature.data import VARIABLES

STUDY = "piglet_temperature"
ARGUMENT_OF = {"lambda": "penalty"}
PER_LAYER = ("neurons", "dropout")
_COLUMN_OF = {variable.symbol: column for column, variable in VARIABLES.items()}


def count(id: str) -> int:
    return int(printed_value(STUDY, id))


def search_space() -> pd.DataFrame:
    """Table 1."""
    return printed_table(STUDY, "table1")


def summary() -> pd.DataFrame:
    """The diagonal and last column of Table 2. Its "SEM" is a standard deviation."""
    table = printed_table(STUDY, "table2_summary").set_index("variable").rename(_COLUMN_OF)
    return table.rename(columns={"printed_sem": "sd", "n_outliers": "outliers"}).drop(
        columns="unit"
    )


def correlations() -> pd.DataFrame:
    table = printed_table(STUDY, "table2_correlations").pivot(index="row", columns="column")
    table = table["correlation"].rename(index=_COLUMN_OF, columns=_COLUMN_OF).fillna(1.0)
    return table.loc[list(VARIABLES), list(VARIABLES)]


def table3(algorithm: str, target: str) -> dict[str, Any]:
    """The printed winner, as arguments of its learner."""
    table = printed_table(STUDY, "table3")
    rows = table[(table["model"] == algorithm) & (table["target"] == VARIABLES[target].symbol)]
    settings: dict[str, Any] = {}
    for name, values in rows.groupby("hyperparameter", sort=False)["value"]:
        numbers = [int(value) if value.is_integer() else value for value in values]
        settings[ARGUMENT_OF.get(name, name)] = tuple(numbers) if name in PER_LAYER else numbers[0]
    settings.pop("hidden_layers", None)
    return settings


def best_algorithm(target: str) -> str:
    return printed_value(STUDY, claim_id("best_model", target))


def headline_error(target: str) -> float:
    return float(printed_value(STUDY, claim_id("mape", target)))


def claim_id(prefix: str, target: str) -> str:
    return f"{prefix}_{VARIABLES[target].symbol.lower()}"


def explained_share(target: str, inputs: list[str]) -> float:
    """The R² of least squares, from Table 2 alone."""
    r = correlations()
    with_target = r.loc[inputs, target]
    return float(np.linalg.solve(r.loc[inputs, inputs], with_target) @ with_target)

"""The numbers that a paper prints, kept in its study's `report/published/` folder."""

from importlib.resources import files

import pandas as pd


def printed_table(study: str, name: str) -> pd.DataFrame:
    with (files(f"replications.{study}") / "report" / "published" / f"{name}.csv").open(
        "rb"
    ) as file:
        return pd.read_csv(file)


def printed_value(study: str, id: str) -> str:
    """One entry of `published/claims.csv`, as text."""
    return str(printed_table(study, "claims").set_index("id").loc[id, "value"])

"""Calendar quarters, such as 2024Q3, as running numbers."""

import numpy as np
import pandas as pd

QUARTERS_PER_YEAR = 4


def to_numbers(names: pd.Series) -> np.ndarray:
    """Quarters since the year 0."""
    return (4 * names.str[:4].astype(int) + names.str[5].astype(int) - 1).to_numpy()


def to_names(numbers: np.ndarray) -> np.ndarray:
    distinct, position = np.unique(numbers, return_inverse=True)
    return np.array([f"{n // 4}Q{n % 4 + 1}" for n in distinct], dtype=object)[position]


def first_days(numbers: np.ndarray) -> np.ndarray:
    return (3 * numbers - 12 * 1970).astype("datetime64[M]").astype("datetime64[us]")

"""Rankings and Wilcoxon tests, all paired by animal."""

import math
from collections.abc import Sequence
from itertools import combinations, product

import pandas as pd
from scipy import stats

from replications.common import intervals
from replications.common.intervals import MIN_UNITS
from replications.common.paired import holm
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.protocol import METRICS
from replications.pig_activity.results import Evaluation

LEVEL = 0.05
WILD = 2
"""An error of more than this many times the training mean's."""
_COLUMNS = ["first", "second", "difference", "p", "holm"]


def ranking(table: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Mean errors, lowest first, of the methods that have a result for every animal."""
    return table[list(names)].dropna(axis=1).mean().sort_values(kind="stable")


def wilcoxon(differences: pd.Series) -> float:
    """The two-sided p value, or NaN with too few animals."""
    values = differences.dropna().to_numpy()
    if len(values) < MIN_UNITS:
        return math.nan
    return float(stats.wilcoxon(values).pvalue) if values.any() else 1.0


def paired_tests(table: pd.DataFrame, pairs: Sequence[tuple]) -> pd.DataFrame:
    """First column minus second, for one family of pairs, with Holm's correction over it."""
    differences = {(a, b): table[a] - table[b] for a, b in pairs}
    rows = [(*pair, intervals.mean(d), wilcoxon(d), math.nan) for pair, d in differences.items()]
    tests = pd.DataFrame(rows, columns=_COLUMNS)
    tests["holm"] = holm(tests["p"])
    return tests


def between_methods(evaluation: Evaluation) -> pd.DataFrame:
    pairs = list(combinations(evaluation.methods, 2))
    return pd.concat(
        paired_tests(evaluation.table("paper", "mre", window), pairs).assign(window=window)
        for window in evaluation.settings.windows
    )


def by_window(evaluation: Evaluation, protocol: str, metric: str, method: str) -> pd.DataFrame:
    windows = evaluation.settings.windows
    return pd.DataFrame({w: evaluation.table(protocol, metric, w)[method] for w in windows})


def between_windows(evaluation: Evaluation) -> pd.DataFrame:
    pairs = list(combinations(evaluation.settings.windows, 2))
    return pd.concat(
        paired_tests(by_window(evaluation, "paper", "mre", method), pairs).assign(method=method)
        for method in evaluation.methods
    )


def in_transfer(evaluation: Evaluation) -> pd.DataFrame:
    pairs = list(combinations(evaluation.methods, 2))
    return pd.concat(
        paired_tests(evaluation.table("transfer", metric), pairs).assign(metric=metric)
        for metric in METRICS
    )


def against_baselines(evaluation: Evaluation, window: int) -> pd.DataFrame:
    """The fair test's MAE. A family is all methods against one baseline."""
    table = evaluation.table("leak_free", "mae", window)
    return pd.concat(
        paired_tests(table, list(product(evaluation.methods, [baseline]))).assign(window=window)
        for baseline in BASELINES
    )

"""Looks inside methods: for training rows, and for H2O, whose models live in its server."""

from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

_KEPT_IN = ("_fit_X", "support_vectors_", "X_train_", "X_fit_", "X_", "component_indices_")
"""Where scikit-learn's estimators keep some or all of their rows."""
_FEWEST_TOLD_APART = 10


def within(value: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """It, and every object that it holds."""
    seen = set() if seen is None else seen
    if id(value) in seen or isinstance(value, str | float | int | type | FunctionType | ModuleType):
        return
    seen.add(id(value))
    yield value
    if isinstance(value, np.ndarray):
        parts: Any = value.flat if value.dtype == object else ()
    elif isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        parts = ()
    elif isinstance(value, Mapping):
        parts = value.values()
    elif isinstance(value, list | tuple | set):
        parts = value
    else:
        parts = getattr(value, "__dict__", {}).values()
    for part in parts:
        yield from within(part, seen)


def keeping_rows(fitted: Any, taught: Mapping[int, int]) -> list[str]:
    """The classes in a fitted model that hold training rows.

    One may say so in `keeps_rows`. Any other gives itself away by an array as long as the rows that
    it was `taught`, which are by its `id`.
    """
    found = [
        type(part).__name__
        for part in within(fitted)
        if getattr(part, "keeps_rows", False) is True
        or (hasattr(part, "get_params") and getattr(part, "__dict__", {}).keys() & _KEPT_IN)
        or (hasattr(part, "fit") and _has_each_of(part, taught.get(id(part), 0)))
    ]
    return list(dict.fromkeys(found))


def _has_each_of(method: Any, rows: int) -> bool:
    def is_per_row(part: Any) -> bool:
        if isinstance(part, np.ndarray | pd.DataFrame | pd.Series):
            return part.shape[:1] == (rows,)
        if isinstance(part, list | tuple) and len(part) == rows:  # but not a forest's trees
            return isinstance(part[0], list | tuple | np.ndarray | float)
        return False

    return rows >= _FEWEST_TOLD_APART and any(map(is_per_row, within(method)))


def is_on_h2o(methods: Mapping[str, Any]) -> bool:
    """Whatever the engine, since a user's method may be built on H2O."""
    modules = (f"{type(part).__module__}." for part in within(methods))
    return any(name.startswith(("h2o.", "replications.learners.original.")) for name in modules)

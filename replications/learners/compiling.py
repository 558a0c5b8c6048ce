"""Numba's compiler, with its results kept in the task cache's folder."""

from collections.abc import Callable
from typing import Any

import numba

from replications.common.running.cache import cache_folder

# Numba's own choice is beside the source, which a shared installation may not allow.
_config: Any = numba.config
_config.CACHE_DIR = _config.CACHE_DIR or str(cache_folder() / "numba")

inlined = numba.njit(inline="always")


def compiled(*liberties: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`liberties` are LLVM's fast-math flags. Division by zero gives what NumPy gives."""
    return numba.njit(cache=True, error_model="numpy", fastmath={"contract", "nsz", *liberties})

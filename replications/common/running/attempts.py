"""One go at a task, in whichever process it lands."""

import time
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from replications.common.errors import UserError


class Done(NamedTuple):
    result: Any
    seconds: float
    cpu_seconds: float
    """Of this process alone, so without those of an H2O server."""


class Crash(NamedTuple):
    cause: str
    traceback: str


def attempt(call: Callable[[], Any]) -> Done | Crash:
    started, used = time.perf_counter(), time.process_time()
    try:
        return Done(call(), time.perf_counter() - started, time.process_time() - used)
    except UserError:
        raise
    except Exception as error:
        return Crash(f"{type(error).__name__}: {error}", traceback.format_exc())

"""Replications of livestock studies, and the same fair tests on any species, sensor and event.

>>> import herdbench as hb
>>> list(hb.generate(study="calving", generator={"cows": 3}))
['postures', 'calvings']

Each name is loaded when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from replications.common.errors import UserError
    from replications.suite.api import check, compare, fit, generate, predict, run
    from replications.suite.audit import audit
    from replications.suite.saved.model import load

__all__ = ["UserError", "audit", "check", "compare", "fit", "generate", "load", "predict", "run"]
_HOMES = dict.fromkeys(__all__, "replications.suite.api") | {
    "UserError": "replications.common.errors",
    "audit": "replications.suite.audit",
    "load": "replications.suite.saved.model",
}

if not TYPE_CHECKING:  # or editors would accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'herdbench' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__

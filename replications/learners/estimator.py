"""scikit-learn's way of copying a method, without the second that it takes to import."""

from inspect import signature
from typing import Any, Self


class Estimator:
    """For methods whose saved models must load quickly. The parameters are those of `__init__`.

    >>> from sklearn.base import clone
    >>> from sklearn.linear_model import Ridge
    >>> class Mine(Estimator):
    ...     def __init__(self, inner, seed=0):
    ...         self.inner, self.seed = inner, seed
    >>> clone(Mine(Ridge())).set_params(seed=1, inner__alpha=2)
    Mine(inner=Ridge(alpha=2), seed=1)
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        parameters = signature(type(self)).parameters.values()
        names = (p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
        own = {name: getattr(self, name) for name in names}
        return own | {
            f"{name}__{key}": value
            for name, part in own.items()
            if deep and hasattr(part, "get_params") and not isinstance(part, type)
            for key, value in part.get_params().items()
        }

    def set_params(self, **given: Any) -> Self:
        for key, value in given.items():
            name, _, inner = key.partition("__")
            if name not in self.get_params(deep=False):
                raise ValueError(f"{type(self).__name__} has no parameter {name}.")
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import BaseEstimator

        return BaseEstimator().__sklearn_tags__()

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self.get_params(deep=False).items())
        return f"{type(self).__name__}({', '.join(shown)})"

"""The user's own code, which a model may call on only where they name it."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from replications.common.errors import UserError
from replications.suite.saved.names import path_of


class Trust:
    """Of classes and functions, or their names as `module.Class`."""

    def __init__(self, trusted: Any = ()) -> None:
        self._given: dict[str, Any] = {}
        for one in trusted if isinstance(trusted, list | tuple | set) else [trusted]:
            if not isinstance(one, str) and not hasattr(one, "__qualname__"):
                raise UserError(
                    f'trusted takes classes or their names, as in trusted=["module.Class"], and '
                    f"was given {one!r}."
                )
            self._given[one if isinstance(one, str) else path_of(one)] = one

    def require(self, paths: Iterable[str]) -> None:
        if lacking := sorted(set(paths) - self._given.keys()):
            every = sorted({*lacking, *self._given})
            raise UserError(
                f"The model needs code that is not herdbench's: {', '.join(lacking)}. Loading "
                "would import and run it. If you know that code and trust it, add "
                f"trusted=[{','.join(every)}] to the command, or trusted={every} in Python."
            )

    def prepare(self, path: str) -> None:
        """Lets a module in the working folder be found."""
        from replications.suite.catalogue import make_importable

        if isinstance(self._given[path], str) and not path.startswith("__main__."):
            make_importable(f"Cannot load {path}", path)

    def find(self, path: str) -> type:
        self.require([path])
        if not isinstance(found := self._given[path], str):
            return found
        self.prepare(path)
        try:
            return resolve_name(path)
        except (ImportError, AttributeError) as error:
            raise UserError(
                f"Cannot load {path} ({error}). The model holds only what that class learned, so "
                "its code must be installed, or lie in the working folder. For a class from a "
                "script or notebook, define it again and pass the class itself in trusted=[…]."
            ) from error

"""What every study asks of a method, and how one that falls short is told."""

import inspect
import traceback
import weakref
from collections.abc import Collection, Iterator, Mapping, Sized
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from replications.common.errors import UserError

CHALLENGER = "challenger"
"""The method that runs in the fair test only, apart from the replication."""
SELECTED = "selected"
"""What a paper's own search chooses on the training data."""
_TAUGHT = ContextVar[dict[int, int] | None]("taught", default=None)


class MethodError(Exception):
    """A method raised an error, or gave an answer that its contract rules out."""


def set_apart[T](methods: Mapping[str, T]) -> tuple[dict[str, T], T | None]:
    """The methods of the replication, and the challenger if there is one."""
    others = dict(methods)
    return others, others.pop(CHALLENGER, None)


def refuse_taken(names: Collection[str], taken: Collection[str]) -> None:
    for name in names:
        if name in taken:
            raise UserError(
                f"The name {name} is taken by a baseline or a result of the study. Give your "
                "method another name."
            )


def accepts(method: Any, signature: str) -> bool:
    """
    >>> accepts("text", "removeprefix(start)"), accepts("text", "removeprefix(start, end)")
    (True, False)
    """
    name, _, arguments = signature.partition("(")
    try:
        inspect.signature(getattr(method, name)).bind(*arguments.split(","))
    except AttributeError, TypeError:
        return False
    return True


def require(name: str, method: Any, *signatures: str, otherwise: str = "") -> None:
    """`signatures` look like "fit(X, y)". `otherwise` names another way to meet the contract."""
    for signature in signatures:
        if not accepts(method, signature):
            part = signature.partition("(")[0]
            found = getattr(method, part, None)
            has = f"has {part}{inspect.signature(found)}" if callable(found) else f"has no {part}"
            raise UserError(
                f"The method {name} needs {' and '.join(signatures)}{otherwise}, but "
                f"{type(method).__name__} {has}."
            )


def is_classifier(method: Any) -> bool:
    return hasattr(method, "predict_proba") or hasattr(method, "decision_function")


def seeded(method: Any, seed: int) -> Any:
    """An unfitted copy. A scikit-learn estimator gets this seed in every place that takes one."""
    from sklearn.base import clone

    copy = clone(method, safe=False)
    names = copy.get_params() if hasattr(copy, "get_params") else []
    if seeds := [name for name in names if name.split("__")[-1] in ("seed", "random_state")]:
        copy.set_params(**dict.fromkeys(seeds, seed))
    return copy


@contextmanager
def lessons() -> Iterator[dict[int, int]]:
    """Notes how many rows each method that is fitted in this process was given, by its `id`."""
    with _TAUGHT.set(taught := dict[int, int]()):
        yield taught


def note_lesson(method: Any, rows: int) -> None:
    """Also for a method that was fitted by a worker, or has come from the cache."""
    if (taught := _TAUGHT.get()) is not None:
        taught[id(method)] = rows
        with suppress(TypeError):  # a later object may get the same id
            weakref.finalize(method, taught.pop, id(method), None)


def call(method: Any, part: str, *arguments: Any) -> Any:
    """Calls the method's `fit`, say, on copies of any arrays, which it may change at will."""
    if part == "fit" and isinstance(arguments[0], Sized):
        note_lesson(method, len(arguments[0]))
    copies = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
    try:
        return getattr(method, part)(*copies)
    except MethodError, UserError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = frames[min(1, len(frames) - 1)].filename
        line = [frame.lineno for frame in frames if frame.filename == own][-1]
        where = "" if own == __file__ else f" ({Path(own).name}, line {line})"
        raise MethodError(
            f"{type(method).__name__}.{part} raised {type(error).__name__}{where}: {error}"
        ) from error


def numbers(answer: Any, shape: tuple[int, ...], source: str) -> np.ndarray:
    """`answer` as finite floats of that shape. One column counts as a vector.

    >>> numbers([1, 2, 3], (2,), "Mine.predict")
    Traceback (most recent call last):
    replications.common.methods.MethodError: Mine.predict gave the shape (3,), where (2,) is needed.
    """
    try:
        values = np.asarray(answer, dtype=float)
    except TypeError, ValueError:
        values = None
    if values is None or answer is None:
        raise MethodError(f"{source} gave {type(answer).__name__}, where numbers are needed.")
    if values.shape not in (shape, (*shape, 1)):
        raise MethodError(f"{source} gave the shape {values.shape}, where {shape} is needed.")
    if bad := np.count_nonzero(~np.isfinite(values)):
        raise MethodError(
            f"{source} gave NaN or infinity in {bad:,} of {values.size:,} values, and all must be "
            "finite."
        )
    return values.reshape(shape)


def answer(method: Any, part: str, rows: Any, *columns: int) -> np.ndarray:
    """What the method's `predict`, say, gives for `rows`: a number for each, or `columns`."""
    source = f"{type(method).__name__}.{part}"
    return numbers(call(method, part, rows), (len(rows), *columns), source)


def probabilities(classifier: Any, rows: Any) -> np.ndarray:
    """Of the second of two classes. A decision function stands in through the logistic curve."""
    if not hasattr(classifier, "predict_proba"):
        return scipy.special.expit(answer(classifier, "decision_function", rows))
    values = answer(classifier, "predict_proba", rows, 2)[:, 1]
    if ((values < 0) | (values > 1 + 1e-9)).any():
        raise MethodError(f"{type(classifier).__name__}.predict_proba gave values outside 0 to 1.")
    return values

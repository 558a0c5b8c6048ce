"""Fitted objects as a zip of JSON, plain arrays and LightGBM's text, and back.

scikit-learn's estimators go through skops, which is imported only where there are any.
Reading imports only the classes in `names`, and those that the user trusts. It never unpickles.
"""

import copyreg
import io
import json
import sys
from collections.abc import Callable, Mapping
from datetime import timedelta, timezone
from enum import Enum
from functools import cached_property
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pydantic import BaseModel

from replications.suite.saved import names
from replications.suite.saved.trust import Trust

_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_THROUGH_SKOPS = ("sklearn", "lightgbm", "scipy", "numpy")
_LONGEST_IN_TEXT = 100


class Unsavable(Exception):
    """Names the part that is not data."""


def pack(
    parts: Mapping[str, Any], contents: Callable[[set[str]], Any] = sorted
) -> tuple[bytes, set[str]]:
    """The zip, in which each part can be read alone, and what its reader must trust.

    `contents` makes one more part of that.
    """
    with ZipFile(file := io.BytesIO(), "w") as archive:
        writer = _Writer(archive)
        for name, part in parts.items():
            writer.part(name, part)
        writer.part("contents", contents(writer.foreign))
    return file.getvalue(), writer.foreign


def unpack(packed: bytes, name: str, trust: Trust) -> Any:
    """
    >>> packed, _ = pack({"a": {(1, "x"): np.arange(2)}})
    >>> unpack(packed, "a", Trust())
    {(1, 'x'): array([0, 1])}
    """
    with ZipFile(io.BytesIO(packed)) as archive:
        return _Reader(archive, name, trust).value(json.loads(archive.read(f"{name}.json")))


class _Writer:
    def __init__(self, archive: ZipFile) -> None:
        self.archive, self.foreign = archive, set[str]()
        self._estimators: list[Any] = []

    def part(self, name: str, value: Any) -> None:
        try:
            self._add(f"{name}.json", json.dumps(self.node(value)).encode())
        except RecursionError as error:
            raise Unsavable("parts that refer to each other in a circle") from error
        if estimators := self._estimators:
            import skops.io

            self._estimators = []
            try:
                content = bytes(skops.io.dumps(estimators))
                self.foreign |= set(skops.io.get_untrusted_types(data=content)) - names.LIBRARIES
            except Exception as error:  # an object's own way of saving itself may raise anything
                kinds = sorted({names.path_of(type(one)) for one in estimators})
                raise Unsavable(f"{', '.join(kinds)} ({error})") from error
            self._add(f"{name}.skops", content)

    def _add(self, name: str, content: bytes) -> str:
        self.archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)  # with no date
        return name

    def _file(self, ending: str, content: bytes) -> str:
        return self._add(f"{len(self.archive.filelist)}.{ending}", content)

    def node(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is list:
            return [self.node(part) for part in value]
        name, content = self._common(value) or self._pandas(value) or self._object(value)
        return {name: content}

    def _nodes(self, *values: Any) -> list[Any]:
        return [self.node(value) for value in values]

    def _common(self, value: Any) -> tuple[str, Any] | None:
        kind = type(value)
        if kind in _COLLECTIONS.values():
            return kind.__name__, self._nodes(*value)
        if kind is dict:
            return "dict", [self._nodes(*pair) for pair in value.items()]
        if kind is np.ndarray and value.dtype == object:
            return "objects", self._nodes(list(value.shape), list(value.flat))
        is_short = kind is np.ndarray and value.ndim == 1 and len(value) <= _LONGEST_IN_TEXT
        if is_short and value.dtype.kind in "biuf" and value.itemsize <= 8:
            return "numbers", [value.tolist(), value.dtype.str]
        if kind is np.ndarray and not value.dtype.hasobject:
            np.save(file := io.BytesIO(), value, allow_pickle=False)
            return "array", self._file("npy", file.getvalue())
        if isinstance(value, np.generic) and value.dtype.kind in "biufUmM":
            is_time = value.dtype.kind in "mM"
            return "scalar", [value.dtype.str, (value.view("i8") if is_time else value).item()]
        if kind is timezone:
            return "offset", value.utcoffset(None).total_seconds()
        if kind is ZoneInfo:
            return "zone", value.key
        if "lightgbm" in sys.modules and kind is sys.modules["lightgbm"].Booster:
            return "lightgbm", self._file("txt", value.model_to_string().encode())
        return None

    def _pandas(self, value: Any) -> tuple[str, Any] | None:
        kind = type(value)
        if kind is pd.DataFrame:
            columns = [_cells(column) for _, column in value.items()]
            return "frame", self._nodes(value.columns, value.index, columns)
        if kind is pd.Series:
            return "series", self._nodes(_cells(value), value.index, value.name)
        if kind is pd.MultiIndex:
            return "levels", self._nodes(*map(value.get_level_values, range(value.nlevels)))
        if isinstance(value, pd.Index):
            return "index", self._nodes(_cells(value), value.name)
        if kind is pd.Categorical:
            return "categories", self._nodes(value.codes, value.categories, value.ordered)
        if isinstance(value, pd.api.extensions.ExtensionArray):
            return "cells", self._nodes(
                list(value.to_numpy(object, na_value=None)), str(value.dtype)
            )
        if kind is pd.Timestamp:
            return "timestamp", self._nodes(value.asm8, value.tz)
        if kind is pd.Timedelta:
            return "timedelta", self.node(value.asm8)
        if value is pd.NaT or value is pd.NA:
            return "missing", str(value)
        return None

    def _object(self, value: Any) -> tuple[str, Any]:
        kind = type(value)
        path = names.path_of(kind)
        if name := names.NAMES.get(path):
            self.foreign |= names.fetched(value)
            return "ours", [name, self._fields(value)]
        if path.startswith("replications."):
            raise Unsavable(f"{path}, which has no name in the model format")
        if path.partition(".")[0] not in _THROUGH_SKOPS and _is_plain(value):
            self.foreign.add(path)
            return "theirs", [path, self._fields(value)]
        self._estimators.append(value)
        return "skops", len(self._estimators) - 1

    def _fields(self, value: Any) -> dict[str, Any]:
        if isinstance(value, Enum):
            fields = {"value": value.value}
        elif isinstance(value, tuple):
            fields = value._asdict()  # type: ignore[attr-defined]
        else:
            fields = vars(value)
        return {name: self.node(part) for name, part in fields.items()}


def _cells(column: pd.Series | pd.Index) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _is_plain(value: Any) -> bool:
    """Whether its attributes are all there is to it."""
    if isinstance(value, Enum) or (isinstance(value, tuple) and hasattr(value, "_asdict")):
        return True
    try:
        make, arguments, state, *items = value.__reduce_ex__(2)
    except Exception:
        return False
    return (
        make is copyreg.__newobj__  # type: ignore[attr-defined]
        and len(arguments) == 1
        and not any(items)
        and isinstance(state, dict | None)
        and hasattr(value, "__dict__")
        and {n: id(part) for n, part in (state or {}).items()}
        == {n: id(part) for n, part in vars(value).items()}
    )


class _Reader:
    def __init__(self, archive: ZipFile, part: str, trust: Trust) -> None:
        self.archive, self.part, self.trust = archive, part, trust
        self.readers: dict[str, Callable[[Any], Any]] = {
            "array": lambda name: np.load(io.BytesIO(archive.read(name)), allow_pickle=False),
            "lightgbm": self._booster,
            "skops": lambda place: self._estimators[place],
            "ours": lambda own: self._ours(*own),
            "theirs": lambda own: self._instance(trust.find(own[0]), own[1]),
        }

    def value(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.value(part) for part in node]
        if not isinstance(node, dict):
            return node
        ((name, content),) = node.items()
        if name in self.readers:
            return self.readers[name](content)
        return _MAKERS[name](self.value(content))

    def _ours(self, name: str, fields: dict[str, Any]) -> Any:
        found = self._instance(names.class_named(name), fields)
        self.trust.require(names.fetched(found))
        return found

    def _instance(self, kind: type, fields: dict[str, Any]) -> Any:
        values = {name: self.value(part) for name, part in fields.items()}
        if issubclass(kind, Enum | tuple):
            return kind(**values)
        if issubclass(kind, BaseModel):
            return kind.model_construct(**values)
        vars(made := object.__new__(kind)).update(values)
        return made

    def _booster(self, name: str) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.archive.read(name).decode())

    @cached_property
    def _estimators(self) -> list[Any]:
        import skops.io

        content = self.archive.read(f"{self.part}.skops")
        asked = skops.io.get_untrusted_types(data=content)
        self.trust.require(foreign := set(asked) - names.LIBRARIES)
        for path in foreign:
            self.trust.prepare(path)
        return skops.io.loads(content, trusted=asked)


def _objects(shape: list[int], cells: list[Any]) -> np.ndarray:
    return np.fromiter(cells, object, len(cells)).reshape(shape)


def _scalar(dtype: str, value: Any) -> np.generic:
    is_time = np.dtype(dtype).kind in "mM"
    return np.int64(value).view(dtype) if is_time else np.dtype(dtype).type(value)


def _frame(names: pd.Index, index: pd.Index, columns: list[Any]) -> pd.DataFrame:
    # With each dtype stated, since pandas would make text of objects.
    each = {n: pd.Series(cells, dtype=cells.dtype) for n, cells in enumerate(columns)}
    return pd.DataFrame(each, range(len(index))).set_axis(index).set_axis(names, axis=1)


def _timestamp(moment: np.datetime64, zone: Any) -> pd.Timestamp:
    return pd.Timestamp(moment, tz="UTC").tz_convert(zone)


_MAKERS: dict[str, Callable[[Any], Any]] = {
    **_COLLECTIONS,
    "dict": dict,
    "numbers": lambda parts: np.array(*parts),
    "objects": lambda parts: _objects(*parts),
    "scalar": lambda parts: _scalar(*parts),
    "offset": lambda seconds: timezone(timedelta(seconds=seconds)),
    "zone": ZoneInfo,
    "frame": lambda parts: _frame(*parts),
    "series": lambda parts: pd.Series(parts[0], parts[1], parts[0].dtype, parts[2]),
    "levels": pd.MultiIndex.from_arrays,
    "index": lambda parts: pd.Index(parts[0], parts[0].dtype, name=parts[1], tupleize_cols=False),
    "categories": lambda parts: pd.Categorical.from_codes(*parts),
    "cells": lambda parts: pd.array(*parts),
    "timestamp": lambda parts: _timestamp(*parts),
    "timedelta": pd.Timedelta,
    "missing": {"NaT": pd.NaT, "<NA>": pd.NA}.__getitem__,
}

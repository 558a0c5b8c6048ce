"""The cache key of a call: its arguments, the code that it can reach and the library versions."""

import ast
import hashlib
import io
import pickle
import re
import sys
import sysconfig
import time
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

from replications.common.running import installed

_LOADED_AT = time.time()
_OUR_PACKAGES = {"replications", "synthetic"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_ENTRY_FORMAT = "result and seconds"
_IMPORTED_AS = {"scikit_learn": "sklearn", "hydra_core": "hydra"}


class Code(NamedTuple):
    """What a call can reach, in terms that hold on any machine."""

    libraries: dict[str, str]
    """Versions of Python and of herdbench's dependencies."""
    packages: dict[str, str]
    """The `__version__` of any other package that the call names."""
    sources: dict[str, str]
    """SHA-256 of each module that is ours or the user's."""
    installed: dict[str, str]
    """SHA-256 of each installed package that the call names, other than the dependencies."""


@dataclass(frozen=True)
class Fingerprint:
    key: str
    code: Code
    watched: tuple[Path, ...]

    def is_current(self) -> bool:
        """False once a source was edited under this process, whose code may then be the old one."""
        now = time.time()
        paths = [*map(_editable_source, self.code.sources), *self.watched]
        return all(p and p.exists() and not _LOADED_AT < p.stat().st_mtime <= now for p in paths)


def fingerprint(call: Callable[[], Any], hashed: dict | None = None) -> Fingerprint | None:
    """None where the call holds code without a source file, as in a notebook.

    Calls that share `hashed` have each of their large arrays read once.
    """
    from replications.common.running.large_arrays import Hasher

    finder = _ModuleFinder()
    try:
        finder.dump(call)
    except pickle.PicklingError, AttributeError:  # a lambda or a local class
        return None
    if "__main__" in finder.modules:
        return None
    modules = frozenset(finder.modules)
    code, (reached, watched) = code_of(modules), _installed_in_reach(modules)
    digest = hashlib.sha256(repr((code, reached, _ENTRY_FORMAT)).encode()).hexdigest()
    return Fingerprint(Hasher({} if hashed is None else hashed).hash((call, digest)), code, watched)


@cache
def library_versions() -> dict[str, str]:
    required = [line for line in metadata.requires("herdbench") or [] if "extra ==" not in line]
    names = [re.split(r"[^\w.-]", line)[0] for line in required]
    return {"python": sys.version.split()[0]} | {name: metadata.version(name) for name in names}


class _ModuleFinder(pickle.Pickler):
    """Notes the module of every class and function inside an object."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO(), protocol=5, buffer_callback=lambda buffer: None)
        self.modules: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, type | types.FunctionType):
            self.modules.add(obj.__module__)
        return NotImplemented


@cache
def code_of(modules: frozenset[str]) -> Code:
    """Follows imports through our code and the user's; a dependency counts by its version."""
    packages = {
        package: str(getattr(sys.modules.get(package), "__version__", None))
        for package in sorted({name.partition(".")[0] for name in modules} - _OUR_PACKAGES)
    }
    sources, seen, waiting = {}, set(), list(modules)
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        if "." in name:
            waiting.append(name.rpartition(".")[0])
        if path := _editable_source(name):
            sources[name], imported = _read(name, path)
            waiting.extend(imported)
    named = {name: found.digest for name in packages if (found := _other_package(name))}
    return Code(library_versions(), packages, dict(sorted(sources.items())), named)


@cache
def _installed_in_reach(modules: frozenset[str]) -> tuple[dict[str, str], tuple[Path, ...]]:
    """The digests of the installed packages that the user's code imports, and files to watch."""
    code = code_of(modules)
    users = (name for name in code.sources if name.partition(".")[0] not in _OUR_PACKAGES)
    waiting = {*code.installed, *installed.imported_by(filter(None, map(_editable_source, users)))}
    found: dict[str, installed.Package] = {}
    while waiting:
        if (name := waiting.pop()) not in found and (package := _other_package(name)):
            found[name] = package
            waiting |= installed.imported_by(package.files) if package.is_small else set()
    named = (source_file(name) for name in modules if name.partition(".")[0] in found)
    small = (file for package in found.values() if package.is_small for file in package.files)
    digests = {name: found[name].digest for name in sorted(found)}
    return digests, (*filter(None, named), *small)


def _other_package(name: str) -> installed.Package | None:
    dependencies = (library.lower().replace("-", "_") for library in library_versions())
    known = {_IMPORTED_AS.get(library, library) for library in dependencies} | _OUR_PACKAGES
    return None if name in known or name in sys.stdlib_module_names else installed.package(name)


def source_file(name: str) -> Path | None:
    """A module's Python file, found without importing it."""
    package, *inner = name.split(".")
    spec = None if package == "__main__" else find_spec(package)
    for part in inner:
        # Nothing is found where `from module import name` named an attribute.
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


@cache
def _editable_source(name: str) -> Path | None:
    """The file of a module that is ours or the user's."""
    path = source_file(name)
    if path is None or name.partition(".")[0] in _OUR_PACKAGES:
        return path
    return None if installed.is_installed(path) or path.is_relative_to(_STANDARD_LIBRARY) else path


@cache
def _read(name: str, path: Path) -> tuple[str, tuple[str, ...]]:
    source = path.read_bytes()
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    return hashlib.sha256(source).hexdigest(), tuple(_imports(ast.parse(source), package))


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)

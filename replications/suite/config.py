"""From `key=value` words to a checked configuration, through Hydra."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import hydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from replications.benchmark.run import Engine
from replications.calving.exports.keys import PostureKeys
from replications.common.errors import UserError
from replications.common.tables.cells import DateOrder

_PACKAGE = Path(__file__).parents[1]
# A wheel carries conf/ inside the package; a checkout has it alongside.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_GROUPS = ("study", "profile", "engine", "data")
FREE_TEXT = re.compile(
    r"out|like|input|parallel\.scheduler|data\.(?:path|timezone|lying|encoding|columns\..+)"
)
_FILE_KEYS = (
    *("data.columns", "data.date_order", "data.timezone", "data.encoding"),
    *(f"data.{name}" for name in PostureKeys.model_fields),
)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataConfig(PostureKeys, _Strict):
    name: str
    path: str | None
    columns: dict[str, str]
    date_order: DateOrder | None
    timezone: str | None
    encoding: str | None
    effect: float = Field(ge=0, le=10)
    generator: dict[str, Any]


class Parallel(_Strict):
    jobs: int | None = Field(ge=1, le=1024)
    scheduler: str | None


class Calibration(_Strict):
    repeats: int = Field(ge=2)


class Config(_Strict):
    study: dict[str, Any]
    profile: str
    engine: Engine
    data: DataConfig
    methods: dict[str, dict[str, Any]]
    only: list[str] | None = Field(min_length=1)
    seed: int = Field(ge=0)
    parallel: Parallel
    out: str | None
    like: str | None
    input: str | None
    calibration: Calibration

    @property
    def study_name(self) -> str:
        return self.study["name"]

    def flat(self) -> dict[str, Any]:
        """Every setting under its dotted key."""
        return dict(_flatten(self.model_dump()))


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def unknown(kind: str, name: str, known: Iterable[str], listed: bool = True) -> UserError:
    known = sorted(known)
    near = difflib.get_close_matches(name, known, n=1, cutoff=0.6 if listed else 0)
    hint = f" Did you mean {near[0]}?" if near else ""
    choices = f" Choose from: {', '.join(known)}." if listed else ""
    return UserError(f"Unknown {kind} {name!r}.{hint}{choices}")


@contextmanager
def checking(prefix: str = "") -> Iterator[None]:
    """Turns pydantic's complaints about settings into a message that names each key."""
    try:
        yield
    except ValidationError as error:
        lines = [
            f"{prefix}{'.'.join(map(str, problem['loc']))}={problem['input']!r}: {problem['msg']}."
            for problem in error.errors()
        ]
        raise UserError("\n".join(lines)) from error


def compose(overrides: Sequence[str]) -> Config:
    words = dict(map(_split, overrides))
    groups = _choose_groups(words)
    # Paths and headers never meet Hydra's grammar, which rejects `ø ( [ , = #` and reads numbers.
    texts = {key: value for key, value in words.items() if FREE_TEXT.fullmatch(key)}
    others = {key: value for key, value in words.items() if key not in texts | groups}
    tree = _compose(groups)
    known = {key for key, _ in _flatten(tree, branches=True)}
    for key in others:
        if not key.startswith(("+", "~")) and key not in known:
            if key.startswith("methods.") and key.count(".") > 1:
                raise UserError(f"To add the key {key}, write +{key}={others[key]}")
            raise unknown("key", key, known - {"study.name", "data.name"}, listed=False)
    tree = _compose(groups | others) if others else tree
    for key, value in texts.items():
        if not value:
            raise UserError(f"{key}= needs a value.")
        *branches, leaf = key.split(".", 2)
        reduce(getitem, branches, tree)[leaf] = value
    if isinstance(tree.get("only"), str):
        tree["only"] = [tree["only"]]
    with checking():
        return Config(**tree)


def _split(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"Expected key=value, such as study=calving, but got {word!r}.")
    if key.lstrip("+") in ("study.name", "data.name"):
        raise UserError(f"Write {key.lstrip('+').removesuffix('.name')}={value}")
    if FREE_TEXT.fullmatch(key.lstrip("+")):
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        return key.lstrip("+"), value[1:-1] if quoted else value
    return key, value


def _choose_groups(words: Mapping[str, str]) -> dict[str, str]:
    groups = {group: words[group] for group in _GROUPS if group in words}
    for group, choice in groups.items():
        if choice not in options(group):
            raise unknown(group, choice, options(group))
    if "study" not in groups:
        if near := difflib.get_close_matches("study", list(words), n=1, cutoff=0.75):
            raise unknown("key", near[0], ["study"], listed=False)
        raise UserError(f"Name a study: study={' | '.join(options('study'))}")
    if "data.path" in words and groups.setdefault("data", "file") != "file":
        raise UserError(f"Give either data={groups['data']} or data.path, not both.")
    source = groups.get("data", "synthetic")
    if source == "file" and "data.path" not in words:
        raise UserError("data=file needs data.path=PATH, your file or folder.")
    for key in (word.lstrip("+") for word in words):
        if key.startswith(("data.effect", "data.generator")) and source != "synthetic":
            given = "data.path" if source == "file" else f"data={source}"
            raise UserError(f"{key} applies to generated data, so it cannot go with {given}.")
        reads_files = source == "file" or bool(words.keys() & {"like", "input"})
        if key.startswith(_FILE_KEYS) and not reads_files:
            raise UserError(f"{key} applies to your own files, so it needs data.path=PATH.")
    return groups


def _compose(words: Mapping[str, str]) -> Any:
    overrides = [key if key[0] == "~" else f"{key}={value}" for key, value in words.items()]
    try:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            return OmegaConf.to_container(hydra.compose("config", overrides), resolve=True)
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"Cannot use the settings {' '.join(overrides)}: {cause}") from error


def _flatten(
    tree: Mapping[str, Any], prefix: str = "", branches: bool = False
) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if branches or not isinstance(value, Mapping):
            yield f"{prefix}{key}", value
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.", branches)

"""From `key=value` words to a checked configuration, through Hydra."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import getitem, not_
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
SUBJECTS = ("study", "task")
_GROUPS = (*SUBJECTS, "profile", "engine", "data")
FREE_TEXT = re.compile(
    r"out|like|input|parallel\.scheduler|data\.(?:path|timezone|lying|encoding|columns\..+)"
    r"|task\.(?:target|event|group|sensors|inputs|sum)"
)
NAME_LISTS = ("task.sensors", "task.inputs", "task.sum")
_NAMES = ("study.name", "task.name", "data.name")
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
    study: dict[str, Any] = Field(default={}, exclude_if=not_)
    task: dict[str, Any] = Field(default={}, exclude_if=not_)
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
    def section(self) -> str:
        """Where the settings stand: under `study` or `task`."""
        return "task" if self.task else "study"

    @property
    def study_name(self) -> str:
        """Or the task's."""
        return (self.task or self.study)["name"]

    @property
    def subject(self) -> str:
        """The word that names the study or task."""
        return f"{self.section}={self.study_name}"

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
    name = groups.get("study") or groups["task"]
    groups["budget"] = f"{groups.get('profile', 'quick')}/{name}"
    tree = _compose(groups)
    known = {key for key, _ in _flatten(tree, branches=True)}
    for key in [*others, *(key for key in texts if key.startswith("task."))]:
        if not key.startswith(("+", "~")) and key not in known:
            if key.startswith("methods.") and key.count(".") > 1:
                raise UserError(f"To add the key {key}, write +{key}={others[key]}")
            raise unknown("key", key, known - {*_NAMES}, listed=False)
    tree = _compose(groups | others) if others else tree
    for key, value in texts.items():
        *branches, leaf = key.split(".", 2)
        reduce(getitem, branches, tree)[leaf] = _text(key, value)
    if isinstance(tree.get("only"), str):
        tree["only"] = [tree["only"]]
    with checking():
        return Config(**tree)


def _split(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"Expected key=value, such as study=calving, but got {word!r}.")
    if key.lstrip("+") in _NAMES:
        raise UserError(f"Write {key.lstrip('+').removesuffix('.name')}={value}")
    if FREE_TEXT.fullmatch(key.lstrip("+")):
        return key.lstrip("+"), value
    return key, value


def _text(key: str, value: str) -> str | list[str] | None:
    if key.startswith("task.") and value == "null":
        return None
    if not unquoted(value):
        raise UserError(f"{key}= needs a value.")
    if key not in NAME_LISTS:
        return unquoted(value)
    if value[0] + value[-1] != "[]":
        return [unquoted(value)]
    return [unquoted(name.strip()) for name in pieces(value[1:-1]) if name.strip()]


def unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def pieces(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets.

    >>> pieces("Temp [°C],Lying (min, daily),'X Accel, g',cow's steps")
    ['Temp [°C]', 'Lying (min, daily)', "'X Accel, g'", "cow's steps"]
    """
    found, depth = [""], 0
    for token in re.findall(r"""(?<![^,\[]) *(?:'[^']*'|"[^"]*") *(?![^,\]])|.""", text, re.S):
        depth = max(depth + (token in "([") - (token in ")]"), 0)
        if token == "," and not depth:
            found.append("")
        else:
            found[-1] += token
    return found


def _choose_groups(words: Mapping[str, str]) -> dict[str, str]:
    groups = {group: words[group] for group in _GROUPS if group in words}
    for group, choice in groups.items():
        if choice not in options(group):
            for other in SUBJECTS if group in SUBJECTS else ():
                if choice in options(other):
                    raise UserError(f"{choice} is a {other}. Write {other}={choice}")
            raise unknown(group, choice, options(group))
    if groups.keys() >= {*SUBJECTS}:
        raise UserError(f"Give either study={groups['study']} or task={groups['task']}, not both.")
    if not groups.keys() & SUBJECTS:
        for subject in SUBJECTS:
            if near := difflib.get_close_matches(subject, list(words), n=1, cutoff=0.75):
                raise unknown("key", near[0], [subject], listed=False)
        studies, tasks = (" | ".join(options(subject)) for subject in SUBJECTS)
        raise UserError(f"Name a study: study={studies}\nOr a general task: task={tasks}")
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
            tree: Any = OmegaConf.to_container(hydra.compose("config", overrides), resolve=True)
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error).strip().partition("\n")[0]
        typed = " ".join(word for word in overrides if not word.startswith("budget="))
        raise UserError(f"Cannot use the settings {typed}: {cause}") from error
    # A public data set may bring settings for its task, which a study has no use for.
    return {key: part for key, part in tree.items() if key in words or key not in SUBJECTS}


def _flatten(
    tree: Mapping[str, Any], prefix: str = "", branches: bool = False
) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if branches or not isinstance(value, Mapping):
            yield f"{prefix}{key}", value
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.", branches)

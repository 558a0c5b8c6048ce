"""From `key=value` words to a checked configuration, through Hydra."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from itertools import islice
from operator import getitem, not_
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.run import Engine
from replications.calving.exports.keys import PostureKeys
from replications.common.errors import UserError
from replications.common.running.cache import Cache, cache_folder
from replications.common.running.tasks import Runner
from replications.common.tables.cells import DateOrder
from replications.suite.words import (
    NAME_LISTS,
    SWEEP_FLAGS,
    Word,
    choices,
    first_line,
    parse,
    positive,
    unknown,
)

_PACKAGE = Path(__file__).parents[1]
# A wheel carries conf/ inside the package; a checkout has it alongside.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
SUBJECTS = ("study", "task")
_GROUPS = (*SUBJECTS, "profile", "engine", "data")
# They serve only an application that Hydra launches, and take a third of the time to compose.
_WITHOUT_HYDRAS_OWN = [
    f"~hydra/{group}"
    for group in ("help", "hydra_help", "hydra_logging", "job_logging", "launcher", "sweeper")
]
_NAMES = ("study.name", "task.name", "data.name")
_UNSAID: dict[str, Any] = {"columns": {}, "date_order": None, "timezone": None, "encoding": None}
READING_KEYS = (*_UNSAID, *PostureKeys.model_fields)
"""Those under `data` that say how files are read."""
_FILE_KEYS = tuple(f"data.{name}" for name in READING_KEYS)
_RATE, _ALARM_STUDIES = "study.false_alarms", ("calving", "tail_biting")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class DataConfig(PostureKeys, _Strict):
    name: str
    path: str | None
    columns: dict[str, str]
    date_order: DateOrder | None
    timezone: str | None
    encoding: str | None
    effect: float = Field(ge=0, le=10)
    generator: dict[str, Any]

    @classmethod
    def of_files(cls, keys: Mapping[str, Any]) -> DataConfig:
        return cls(name="file", path=None, effect=1, generator={}, **{**_UNSAID, **keys})

    def reading_keys(self) -> dict[str, Any]:
        """Those that the user has set."""
        plain = self.of_files({})
        return {k: v for k in READING_KEYS if (v := getattr(self, k)) != getattr(plain, k)}


class Parallel(_Strict):
    jobs: int | None = Field(ge=1, le=1024)
    scheduler: str | None


class Calibration(_Strict):
    repeats: int = Field(ge=2)


class _Typed(NamedTuple):
    words: Sequence[str]
    objects: Mapping[str, Any]
    call: str | None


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
    false_alarms: float | None = Field(default=None, exclude_if=not_)
    """`study.false_alarms`, which sets a fitted model's threshold and is no part of a run."""
    _typed: _Typed = PrivateAttr(_Typed((), {}, None))

    @property
    def words(self) -> Sequence[str]:
        return self._typed.words

    @property
    def objects(self) -> Mapping[str, Any]:
        """Data frames and estimators from Python, under the keys that they stand for."""
        return self._typed.objects

    @property
    def call(self) -> str | None:
        """The Python call, where there are objects and so no command gives this config."""
        return self._typed.call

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


def start_runner(parallel: Parallel, show_progress: bool, cache: bool = True) -> Runner:
    import joblib

    from replications.common.running.cluster import Cluster

    cluster = Cluster(parallel.scheduler) if parallel.scheduler else None
    jobs = parallel.jobs or joblib.cpu_count()
    return Runner(jobs, Cache(cache_folder()) if cache else None, show_progress, cluster)


def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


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


def compose(
    overrides: Sequence[str],
    objects: Mapping[str, Any] | None = None,
    call: str | None = None,
    fits: bool = False,
) -> Config:
    """`fits` is for the commands that fit one model."""
    words = parse(overrides)
    rate = words.pop(_RATE, None)
    for word in words.values():
        if word.key in ("model", "trusted", "state"):
            raise UserError(f"{word} is for a saved model: herdbench predict model=MODEL …")
        if word.key == "false_alarms":
            raise UserError(
                f"Write task.{word} for a task, or study.{word} for a study. In Python, that is "
                f'settings={{"false_alarms": {word.value}}}.'
            )
        if word.key in _NAMES and word.sign != "~":
            raise UserError(f"Write {word.key.removesuffix('.name')}={word.value}")
        if word.key in ("sweep", "hydra/launcher"):
            raise UserError(f"{word} belongs to a sweep: add -m.")
    groups = _choose_groups(words)
    if rate and not (fits and groups.get("study") in _ALARM_STUDIES):
        raise UserError(
            f"{_RATE} is for `fit` and `predict`, with study={' or '.join(_ALARM_STUDIES)}. "
            "The alarm task has task.false_alarms."
        )
    texts = [word for word in words.values() if word.is_free_text]
    others = [word for key, word in words.items() if key not in groups and word not in texts]
    named = [*others, *(w._replace(sign="") for w in texts if w.key.startswith("task."))]
    try:
        tree = _compose(groups, others)
    except UserError:
        _require_known(named, _compose(groups, []))
        raise
    _require_known(named, tree)
    for word in texts:
        *branches, leaf = word.key.split(".", 2)
        reduce(getitem, branches, tree)[leaf] = word.setting
    if rate and rate.value != "null":
        tree["false_alarms"] = positive(rate.value, _RATE)
    if isinstance(tree.get("only"), str):
        tree["only"] = [tree["only"]]
    for key, given in (objects or {}).items():
        if key.startswith("methods."):
            tree["methods"][key.removeprefix("methods.")] = {"object": described(given)}
    with checking():
        config = Config(**tree)
    config._typed = _Typed(tuple(overrides), objects or {}, call)
    return config


def _require_known(words: Sequence[Word], tree: Mapping[str, Any]) -> None:
    known = {key for key, _ in _flatten(tree, branches=True)}
    for word in words:
        if not word.sign and word.key not in known:
            if word.key.startswith("methods.") and word.key.count(".") > 1:
                raise UserError(f"To add the key {word.key}, write +{word}")
            raise unknown("key", word.key, known - {*_NAMES}, listed=False)


def described(given: Any) -> str:
    """On one line, and the same in every session.

    >>> class Mine: ...
    >>> described(Mine()), described([1, 2])
    ('Mine()', '[1, 2]')
    """
    if type(given).__repr__ is object.__repr__:
        plain = (int, float, str)
        own = {k: v for k, v in getattr(given, "__dict__", {}).items() if isinstance(v, plain)}
        return f"{type(given).__name__}({', '.join(f'{k}={v!r}' for k, v in own.items())})"
    return re.sub(r"\n *", " ", re.sub(r" at 0x[0-9a-fA-F]+", "", repr(given)))


def sweep_hint(typed: Sequence[str], complaint: str, can_sweep: bool) -> str:
    """For a complaint about a word that a sweep would have split."""
    for word in [] if {*SWEEP_FLAGS} & {*typed} else map(Word.of, typed):
        commas_are_usual = word.key.startswith(("data.columns.", "data.lying", "out"))
        if commas_are_usual or (word.value or "") not in complaint:
            continue
        with suppress(UserError):
            if len(list(islice(choices(word, options), 2))) > 1:
                sweep = "To run each, add -m" if can_sweep else "Only `herdbench run -m` runs each"
                together = f" To use them together, write {word.key}=[{word.value}]."
                is_list = word.key in ("only", *NAME_LISTS)
                return f"\n{word} gives several values. {sweep}.{together * is_list}"
    return ""


def _choose_groups(words: Mapping[str, Word]) -> dict[str, str]:
    groups = {group: words[group].value or "" for group in _GROUPS if group in words}
    for group, choice in groups.items():
        if choice not in options(group):
            for other in SUBJECTS if group in SUBJECTS else ():
                if choice in options(other):
                    raise UserError(f"{choice} is a {other}. Write {other}={choice}")
            raise unknown(group, choice, options(group))
    if groups.keys() >= {*SUBJECTS}:
        raise UserError(f"Give either study={groups['study']} or task={groups['task']}, not both.")
    public = DATA_SETS.get(groups.get("data", ""))
    if public and groups.get("task", public.task) != public.task:
        raise UserError(f"{public.name} is data for task={public.task}, not {groups['task']}.")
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
    for key in (word.key for word in words.values() if word.sign != "~"):
        if key.startswith(("data.effect", "data.generator")) and source != "synthetic":
            given = "data.path" if source == "file" else f"data={source}"
            raise UserError(f"{key} applies to generated data, so it cannot go with {given}.")
        reads_files = source == "file" or bool(words.keys() & {"like", "input"})
        if key.startswith(_FILE_KEYS) and not reads_files:
            raise UserError(f"{key} applies to your own files, so it needs data.path=PATH.")
    return groups


def _compose(groups: Mapping[str, str], others: Sequence[Word]) -> Any:
    # Here, since a saved model has no need of Hydra.
    import hydra
    from hydra.errors import HydraException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    typed = [*(f"{group}={choice}" for group, choice in groups.items()), *map(str, others)]
    budget = f"budget={groups.get('profile', 'quick')}/{groups.get('study') or groups['task']}"
    try:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            composed = hydra.compose("config", [budget, *_WITHOUT_HYDRAS_OWN, *typed])
            tree: Any = OmegaConf.to_container(composed, resolve=True)
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(
            f"Cannot use the settings {' '.join(typed)}: {first_line(error)}"
        ) from error
    # A public data set may bring settings for its task, which a study has no use for.
    return {key: part for key, part in tree.items() if key in groups or key not in SUBJECTS}


def _flatten(
    tree: Mapping[str, Any], prefix: str = "", branches: bool = False
) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if branches or not isinstance(value, Mapping):
            yield f"{prefix}{key}", value
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.", branches)

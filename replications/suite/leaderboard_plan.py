"""From the words of `herdbench leaderboard` to the data sets and methods that it runs."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NamedTuple, cast

from omegaconf import OmegaConf
from pydantic import BaseModel

from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.datasets.dataset import DataSet
from replications.benchmark.leaderboard.results import Role
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER
from replications.suite.catalogue import build_methods
from replications.suite.config import CONF, Config, Parallel, checking, compose
from replications.suite.downloads import require_fetched
from replications.suite.words import Word, parse, unknown

_KEYS = ("task", "data", "only", "peers", "publish", "profile", "out")
_PARALLEL = ("parallel.jobs", "parallel.scheduler")


class _Switches(BaseModel):
    peers: bool = True
    publish: bool = False


class Test(NamedTuple):
    data: DataSet
    target: str
    """Only where the set has several."""
    config: Config


class Field(NamedTuple):
    """One task's data sets and methods."""

    task: str
    tests: list[Test]
    methods: dict[str, Any]
    roles: dict[str, Role]
    absent: dict[str, Any]
    """Peers whose library is not installed."""

    def named(self, role: Role) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]


class Plan(NamedTuple):
    fields: list[Field]
    parallel: Parallel
    out: str | None
    publish: bool
    is_standard: bool
    """Whether it is the whole leaderboard, as it is cited."""
    copies: bool
    """Whether a user's methods are all that is new, so that the others need not run again."""


def standard() -> Any:
    return OmegaConf.to_container(OmegaConf.load(CONF / "leaderboard.yaml"))


def task_module(task: str) -> ModuleType:
    return import_module(f"replications.benchmark.tasks.{task}.task")


def plan(typed: Sequence[str]) -> Plan:
    words = parse(typed)
    of_methods = [word for word in words.values() if word.key.startswith("methods.")]
    keys = {word.key: word for word in words.values() if word not in of_methods}
    for key in keys.keys() - {*_KEYS, *_PARALLEL}:
        raise unknown("key", key, [*_KEYS, *_PARALLEL, "+methods.NAME._target_"])
    with checking():
        switches = _Switches.model_validate({key: word.text for key, word in keys.items()})
    sets = _chosen_sets(_names(keys.get("task")), _names(keys.get("data")))
    passed = [str(keys[key]) for key in ("profile", *_PARALLEL) if key in keys]
    only = _names(keys.get("only"))
    fields = [
        _field(task, own, passed, of_methods, only, switches.peers)
        for task in standard()["tasks"]
        if (own := [data for data in sets if data.task == task])
    ]
    fields = _with_something_to_run(fields, {*only, *map(_method_of, of_methods)})
    is_standard = not of_methods and not keys.keys() & {"task", "data", "only", "profile"}
    if switches.publish and not (is_standard and switches.peers):
        raise UserError("publish=true needs the whole leaderboard, with its peers.")
    require_fetched(test.data for field in fields for test in field.tests)
    added = {name for field in fields for name in field.named("yours")}
    copies = bool(added) and not only and {*map(_method_of, of_methods)} <= added
    out = keys["out"].text if "out" in keys else None
    return Plan(
        fields, fields[0].tests[0].config.parallel, out, switches.publish, is_standard, copies
    )


def _names(word: Word | None) -> list[str]:
    return [name.strip() for name in word.text.strip("[]").split(",")] if word else []


def _method_of(word: Word) -> str:
    return word.key.split(".")[1]


def _chosen_sets(tasks: list[str], names: list[str]) -> list[DataSet]:
    known = standard()["tasks"]
    for task in {*tasks} - {*known}:
        raise unknown("task", task, known)
    for name in names:
        if name not in DATA_SETS:
            raise unknown("data set", name, DATA_SETS)
        if tasks and (own := DATA_SETS[name].task) not in tasks:
            raise UserError(f"{name} is data for task={own}, not for task={tasks[0]}.")
    chosen = (data for name, data in DATA_SETS.items() if not names or name in names)
    return [data for data in chosen if not tasks or data.task in tasks]


def _field(
    task: str,
    sets: Sequence[DataSet],
    passed: Sequence[str],
    of_methods: Sequence[Word],
    only: Sequence[str],
    with_peers: bool,
) -> Field:
    listed = standard()["tasks"][task]
    common = [f"task={task}", *standard()["words"], *passed]
    tests = list(_tests(sets, common))
    peers = listed.get("peers", {}) if with_peers else {}
    further = listed.get("methods", {}) | peers
    ours = [*tests[0].config.methods, *further]
    added = [_method_of(word) for word in of_methods if word.key.endswith("._target_")]
    own_words = [str(word) for word in of_methods if _method_of(word) in (*ours, *added)]
    config = compose([*common, *own_words])
    # The keys of these are added ones, since no task's own config holds them.
    specs = config.methods | {n: spec | config.methods.get(n, {}) for n, spec in further.items()}
    tree: Any = OmegaConf.create({"task": config.task, "methods": specs})
    specs = cast(dict, OmegaConf.to_container(tree.methods, resolve=True))
    naive = listed.get("naive", [])
    specs = {n: spec for n, spec in specs.items() if not only or n in (*only, *added, *naive)}
    built = build_methods(config.model_copy(update={"methods": specs}))
    methods = {n: m for n, m in built.items() if n in ours or task_module(task).suits(m)}
    absent = {n: m for n, m in methods.items() if n in peers and not find_spec(m.library)}
    roles: dict[str, Role] = {name: "usual" if name in ours else "yours" for name in methods}
    special: dict[Role, Any] = {
        "naive": naive,
        "paper": listed["papers"],
        "peer": peers,
        "challenger": [CHALLENGER],
    }
    roles |= {name: role for role, names in special.items() for name in names if name in roles}
    return Field(task, tests, {n: m for n, m in methods.items() if n not in absent}, roles, absent)


def _tests(sets: Sequence[DataSet], words: Sequence[str]) -> Iterator[Test]:
    for data in sets:
        for target in data.targets or [""]:
            chosen = [f"task.target={target}"] if target else []
            yield Test(data, target, compose([*words, f"data={data.name}", *chosen]))


def _with_something_to_run(fields: list[Field], asked: set[str]) -> list[Field]:
    """Where methods are asked for by name, the tasks that have one of them."""
    for name in asked - {name for field in fields for name in (*field.methods, *field.absent)}:
        tasks = " or ".join(f"task={field.task}" for field in fields)
        raise UserError(
            f"{name} is no method for {tasks}. Alarms need a classifier, and the other tasks a "
            "regressor or a forecaster. `herdbench list` names the methods that herdbench has."
        )
    return [field for field in fields if not asked or asked & {*field.methods, *field.absent}]

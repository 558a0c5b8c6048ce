"""How a run's configuration differs from the paper's, and from the defaults."""

import hashlib
import re
from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from replications.benchmark.study import Study
from replications.suite.config import SUBJECTS, Config, compose

_LONGEST_NAME = 60
_SETTINGS = ("study.", "task.")
_PLAIN = {"seed", "engine", "data.effect"}
_TOPIC = ("data.path", "task.target", "task.event")
_QUESTION = re.compile(
    r"task\.(target|event|sensors|inputs|step|sum|history|horizon|group|hold_out|match|unit_name)"
)
_NOT_SET = "not set"
_UNLIMITED = {
    "only": "all",
    "study.fair_windows": "all",
    "study.networks.folds": "one for each pair",
}


class Departure(NamedTuple):
    key: str
    meaning: str
    here: str
    paper: str

    def applies_to(self, methods: Collection[str] | None) -> bool:
        """Settings of a method that is not run are no departure. None stands for all methods."""
        section, *path = self.key.split(".")
        return section != "methods" or methods is None or path[0] in methods

    @property
    def is_choice(self) -> bool:
        """Whether it describes a task's data or question, or fills in what has no default."""
        return self.paper == _NOT_SET or bool(_QUESTION.fullmatch(self.key))

    @property
    def cells(self) -> tuple[str, ...]:
        """Its row of a report's table."""
        full = _UNLIMITED.get(self.key, _NOT_SET) if self.paper == _NOT_SET else self.paper
        return self.meaning, _grouped(self.here), _grouped(full), self.key

    @property
    def share(self) -> float | None:
        """Of the paper's value, where both are numbers."""
        try:
            return float(self.here) / float(self.paper)
        except ValueError, ZeroDivisionError:
            return None


def departures(study: Study, config: Config) -> list[Departure]:
    """Every setting that differs from `profile=paper`, which holds the published ones."""
    full = [config.subject, *_public_set(config), "profile=paper"]
    paper = compose(full)
    found = []
    if study.engines and config.engine != paper.engine:
        here, there = study.engines[config.engine], study.engines[paper.engine]
        found.append(Departure("engine", "Libraries that fit the models", here, there))
    # On the same engine, so that its choice is not listed again for each method.
    paper = compose([*full, f"engine={config.engine}"])
    for key, (here, there) in _differences(config, paper).items():
        if key.startswith((*_SETTINGS, "methods.", "only", "data.effect")) or (
            key.startswith("data.generator.") and config.data.name == "synthetic"
        ):
            found.append(Departure(key, _meaning(study, key), _shown(here), _shown(there)))
    if not study.is_task:
        return found
    # A method's setting that only repeats the task's is not listed again.
    own = {(d.key.removeprefix("task."), d.here) for d in found if d.key.startswith("task.")}
    repeats = [d for d in found if (re.sub(r"^methods\.[^.]+\.", "", d.key), d.here) in own]
    return [d for d in found if d.applies_to(config.only) and d not in repeats]


def in_brief(found: Sequence[Departure]) -> list[str]:
    """A plain clause on each. Settings of one kind that are cut alike share theirs.

    >>> in_brief([Departure("methods.lstm.epochs", "", "100", "1000")])
    ['the method lstm has its epochs set to 100 instead of 1,000']
    >>> in_brief([Departure(f"study.tries.{x}", f"Tries ({x})", "2", "20") for x in "ab"])
    ['tries (a, b): 10 % of the full number']
    """
    phrases = []
    for (meaning, share), alike in groupby(found, lambda d: (d.meaning.split(" (")[0], d.share)):
        group = list(alike)
        if len(group) > 1 and share and share < 1 and group[0].key.startswith(_SETTINGS):
            parts = ", ".join(departure.key.rpartition(".")[2] for departure in group)
            phrases.append(f"{_lower(meaning)} ({parts}): {100 * share:.3g} % of the full number")
        else:
            phrases += [_phrase(departure) for departure in group]
    return phrases


def _phrase(departure: Departure) -> str:
    key, meaning, here, _ = departure
    _, shown, full, _ = departure.cells
    values = shown if full == _NOT_SET else f"{shown} instead of {full}"
    match key.split("."):
        case ["engine"]:
            return "the models were fitted with faster code than the study's own libraries"
        case ["only"]:
            return f"of the methods, only {here} ran beside the baselines"
        case ["study", "diagnostic"]:
            return "our added check on shuffled rows was left out"
        case ["study", "fair_windows"]:
            windows = "longest window" if here == "1" else f"{here} longest windows"
            return f"the fair test was run only for the {windows} of history"
        case ["methods", name, "_target_"]:
            return f"the method {name} is {values}"
        case ["methods", name, *path]:
            return f"the method {name} has its {_words('.'.join(path))} set to {values}"
        case ["data", *_, name]:
            return f"the generator has its {_words(name)} set to {values}"
    return f"{_lower(meaning or _words(key))}: {values}"


def _lower(text: str) -> str:
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]


def _grouped(value: str) -> str:
    return f"{int(value):,}" if value.isdecimal() else value


def _words(key: str) -> str:
    return " ".join(re.split(r"[._]+", re.sub(r"^(study|task|methods|data)\.", "", key))).strip()


def default_folder(config: Config) -> Path:
    """`reports/<profile>/<study>/<data>`, with any other difference added to the last name."""
    groups = [config.subject, *_public_set(config), f"profile={config.profile}"]
    differences = _differences(config, compose([*groups, f"engine={config.engine}"]))
    changed = {
        key: here
        for key, (here, _) in differences.items()
        if not key.startswith(("parallel.", "data.name"))
    }
    if config.engine != compose(groups).engine:
        changed["engine"] = config.engine
    shown = dict(changed)
    if config.data.path:
        path = Path(config.data.path).expanduser().resolve()
        changed["data.path"], shown["data.path"] = str(path), path.stem
    words = "".join(f"-{key.rpartition('.')[2]}-{_shown(value)}" for key, value in shown.items())
    if config.task and changed.keys() - _PLAIN:  # it has many keys, and a few say what it is about
        words = "".join(f"-{shown[key]}" for key in _TOPIC if shown.get(key))
    name = re.sub(r"[^\w.-]+", "_", config.data.name + words).rstrip("._")
    if changed.keys() - _PLAIN or len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME] + "-" + hashlib.sha256(repr(changed).encode()).hexdigest()[:8]
    return Path("reports", config.profile, config.study_name, name)


def _public_set(config: Config) -> list[str]:
    """A set brings settings for its task, which are no difference."""
    return [f"data={config.data.name}"] * bool(config.task and not config.data.path)


def _differences(config: Config, other: Config) -> dict[str, tuple[Any, Any]]:
    ours, theirs = config.flat(), other.flat()
    pairs = {key: (ours.get(key), theirs.get(key)) for key in ours | theirs}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return _NOT_SET if value is None else str(value)


def _meaning(study: Study, key: str) -> str:
    """The description of the innermost settings field on the key's path."""
    section, *path = key.split(".")
    if section == "methods":
        return f"The method {path[0]}: its {_words('.'.join(path[1:]))}"
    meaning = {
        "only": "Methods that were run",
        "data": f"The generator: its {_words(path[-1] if path else '')}",
    }.get(section, "")
    model: Any = study.settings if section in SUBJECTS else None
    for name in path:
        if field := getattr(model, "model_fields", {}).get(name):
            within = f"{meaning} ({name})" if meaning else ""
            meaning, model = field.description or within, field.annotation
    return meaning

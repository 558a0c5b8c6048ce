"""The words of `herdbench predict model=…`. They need no config, since the model has its own."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple, Self

from replications.common.errors import UserError
from replications.suite.config import READING_KEYS, SUBJECTS, Parallel, checking
from replications.suite.words import Word, parse, positive, unknown

_RATES = ("task.false_alarms", "study.false_alarms")
_READING = [f"data.{key}" for key in READING_KEYS if key != "columns"]
_OWN = ("model", "input", "out", "state", "trusted", "parallel.jobs", *SUBJECTS, *_RATES, *_READING)
_OF_FITTING = (*SUBJECTS, "methods", "only", "seed", "profile", "engine", "data", "parallel")


def names_model(typed: Sequence[str]) -> bool:
    return any(Word.of(word).key == "model" for word in typed)


class Request(NamedTuple):
    model: str
    input: str
    out: str | None
    state: str | None
    trusted: list[str]
    rate: float | None
    keys: dict[str, Any]
    """Of reading, without their `data.`."""
    parallel: Parallel
    subjects: list[str]
    """Any `study=` or `task=`."""

    @classmethod
    def of(cls, typed: Sequence[str]) -> Self:
        words = list(parse(typed).values())
        for word in words:
            _check(word)
        given = {word.key: word.text for word in words}
        if "input" not in given:
            raise UserError("Name the new data: input=PATH")
        keys: dict[str, Any] = {
            key.removeprefix("data."): None if given[key] == "null" else given[key]
            for key in given.keys() & _READING
        }
        keys["columns"] = {
            key.removeprefix("data.columns."): name
            for key, name in given.items()
            if key.startswith("data.columns.")
        }
        with checking("parallel."):
            jobs = {"jobs": given.get("parallel.jobs"), "scheduler": None}
            parallel = Parallel.model_validate(jobs)
        return cls(
            given["model"],
            given["input"],
            given.get("out"),
            None if given.get("state") == "null" else given.get("state"),
            [name for word in words if word.key == "trusted" for name in word.setting or []],
            next((positive(given[key], key) for key in _RATES if key in given), None),
            keys,
            parallel,
            [f"{key}={given[key]}" for key in SUBJECTS if key in given],
        )

    def check_subject(self, subject: str) -> None:
        for other in {*self.subjects} - {subject}:
            raise UserError(f"The model {self.model} is for {subject}, not {other}.")


def _check(word: Word) -> None:
    if word.sign != "~" and (word.key in _OWN or word.key.startswith("data.columns.")):
        return
    if get_close_matches(word.key.rpartition(".")[2], ["false_alarms"], cutoff=0.8):
        rate = f"false_alarms={word.value or 'N'}"
        raise UserError(f"Write task.{rate} for a task's model, or study.{rate} for a study's.")
    if word.key.partition(".")[0] not in _OF_FITTING:
        raise unknown("key", word.key, _OWN, listed=False)
    raise UserError(
        f"{word} cannot go with model=, since a saved model is already fitted. Leave it out, or "
        "give it to `herdbench fit` for a new model. What can still be changed is the rate of "
        "false alarms (task.false_alarms or study.false_alarms), and how the input is read "
        "(data.columns.NAME, data.timezone, data.date_order, data.encoding)."
    )

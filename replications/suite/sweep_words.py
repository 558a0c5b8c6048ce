"""From the words of `herdbench run -m` to the words of each job."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob
from hydra.errors import HydraException
from omegaconf import OmegaConf

from replications.common.errors import UserError
from replications.suite.config import CONF, FREE_TEXT, options, pieces, unknown, unquoted

MOST_JOBS = 1000
# A piece in quotes is taken whole.
_PIECE = re.compile(r"""(?:^|,)('[^']*'(?=,|$)|"[^"]*"(?=,|$)|[^,]*)""")


class Plan(NamedTuple):
    jobs: list[list[str]]
    """The words of each job, with the last key changing fastest."""
    varied: list[str]
    """For each job, the words that set it apart."""
    launcher: list[str]
    out: str | None


def plan(words: Sequence[str]) -> Plan:
    given = {word.partition("=")[0]: word for word in words}
    if "sweep" in given:
        given = _shipped(given.pop("sweep").partition("=")[2]) | given
    out = given.pop("out", None) or given.pop("+out", None)
    launcher = [given.pop(key) for key in list(given) if re.match(r"\+*hydra[./]", key)]
    choices = [list(islice(_choices(word), MOST_JOBS + 1)) for word in given.values()]
    for word, values in zip(given.values(), choices, strict=True):
        if not values:
            raise UserError(f"{word} gives no value to sweep over.")
    if math.prod(map(len, choices)) > MOST_JOBS:
        raise UserError(f"A sweep holds at most {MOST_JOBS:,} jobs. Split it, then compare.")
    jobs = [list(job) for job in product(*choices)]
    swept = [len(values) > 1 for values in choices]
    varied = [" ".join(w for w, s in zip(job, swept, strict=True) if s) for job in jobs]
    return Plan(jobs, varied, launcher, None if out is None else _folder(out))


def with_several_values(words: Sequence[str]) -> Iterator[str]:
    """The words that a sweep would split.

    >>> list(with_several_values(["seed=0,1", "only=[a,b]", "engine=fast"]))
    ['seed=0,1']
    """
    for word in words:
        if word.startswith(("data.columns.", "data.lying=", "out=")):  # where commas are usual
            continue
        with suppress(UserError):
            if len(list(islice(_choices(word), 2))) > 1:
                yield word


def _shipped(name: str) -> dict[str, str]:
    if name not in options("sweep"):
        raise unknown("sweep", name, options("sweep"))
    keys = OmegaConf.load(CONF / "sweep" / f"{name}.yaml")
    return {str(key): f"{key!s}={keys[key]}" for key in keys}  # type: ignore[index]


def _folder(word: str) -> str:
    if not (value := unquoted(word.partition("=")[2])):
        raise UserError("out= needs a value.")
    return value


def _choices(word: str) -> Iterator[str]:
    key, equals, value = word.partition("=")
    if not equals or key.startswith("~"):
        yield word
    elif not FREE_TEXT.fullmatch(key.lstrip("+")):
        yield from (f"{key}={choice}" for choice in _hydra_choices(word))
    elif key.lstrip("+").startswith("data.columns.") and ", " in value:
        yield word  # a logger's heading, such as `X Accel, g`
    elif key.lstrip("+").startswith("task."):
        whole = ", " in value and not value.startswith(("[", "'", '"'))
        yield from [word] if whole else (f"{key}={choice}" for choice in pieces(value))
    elif key.lstrip("+") == "data.lying" and value.startswith("["):
        yield from (f"{key}={choice}" for choice in re.split(r"(?<=\]),(?=\[)", value))
    else:
        yield from (f"{key}={choice}" for choice in _text_choices(value))


def _hydra_choices(word: str) -> Iterator[str]:
    try:
        (override,) = OverridesParser.create().parse_overrides([word])
        if not override.is_sweep_override():
            yield word.partition("=")[2]
        elif isinstance(pattern := override.value(), Glob):
            yield from pattern.filter(options(override.key_or_group))
        else:
            yield from override.sweep_string_iterator()
    except HydraException as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"Cannot sweep over {word}: {cause}") from error


def _text_choices(value: str) -> Iterator[str]:
    """A comma sweeps, unless it is in quotes or in a path that exists."""
    left = _PIECE.findall(value)
    while left:
        joined = (n for n in range(len(left), 1, -1) if _exists(",".join(left[:n])))
        length = next(joined, 1)
        yield ",".join(left[:length])
        left = left[length:]


def _exists(path: str) -> bool:
    try:
        return Path(path).expanduser().exists()
    except (OSError, RuntimeError):  # too long for a name, or nobody's home folder
        return False

"""The grammar of a command's words. Nothing else takes a word apart.

Paths and column names are free text, and never meet Hydra's grammar, which rejects `ø ( [ , = #`
and reads `2024_01` as a number.
"""

import difflib
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from replications.common.errors import UserError

SWEEP_FLAGS = ("-m", "--multirun")
NAME_LISTS = ("task.sensors", "task.inputs", "task.sum", "trusted")
_FREE_TEXT = re.compile(
    r"out|like|input|model|state|trusted|parallel\.scheduler"
    r"|data\.(?:path|timezone|lying|encoding|columns\..+)"
    r"|task\.(?:target|event|group|match|unit_name|sensors|inputs|sum)"
)
# In both, a piece in quotes is taken whole.
_PATH_PIECE = re.compile(r"""(?:^|,)('[^']*'(?=,|$)|"[^"]*"(?=,|$)|[^,]*)""")
_NAME_TOKEN = re.compile(r"""(?<![^,\[]) *(?:'.*?'|".*?") *(?![^,\]])|.""", re.S)


class Word(NamedTuple):
    """
    >>> Word.of("+methods.mine.depth=3"), Word.of("-m")
    (Word(sign='+', key='methods.mine.depth', value='3'), Word(sign='', key='-m', value=None))
    """

    sign: str
    """Hydra's: `+` adds a key, and `~` removes one."""
    key: str
    value: str | None

    @classmethod
    def of(cls, typed: str) -> Word:
        signed, equals, value = typed.partition("=")
        key = signed.lstrip("+~")
        return cls(signed.removesuffix(key), key, value if equals else None)

    def __str__(self) -> str:
        return self.sign + self.key + ("" if self.value is None else f"={self.value}")

    @property
    def is_free_text(self) -> bool:
        return self.sign != "~" and bool(_FREE_TEXT.fullmatch(self.key))

    @property
    def text(self) -> str:
        if not (text := _unquoted(self.value or "")):
            raise UserError(f"{self.key}= needs a value.")
        return text

    @property
    def setting(self) -> str | list[str] | None:
        """What a word of free text sets.

        >>> Word.of("task.sensors=[Temp [°C], Lying (min, daily),'X, g',cow's steps,1]").setting
        ['Temp [°C]', 'Lying (min, daily)', 'X, g', "cow's steps", '1']
        """
        text, value = self.text, self.value or ""
        if self.key.startswith("task.") and value == "null":
            return None
        if self.key not in NAME_LISTS:
            return text
        if value[0] + value[-1] != "[]":
            return [text]
        return [_unquoted(name.strip()) for name in _names(value[1:-1]) if name.strip()]


def parse(typed: Iterable[str]) -> dict[str, Word]:
    """`key=value` words by key. Of two with the same key and sign, the last counts."""
    words = {}
    for word in map(Word.of, typed):
        if word.value is None and word.sign != "~":
            raise UserError(f"Expected key=value, such as study=calving, but got {str(word)!r}.")
        words[word.key if word.is_free_text else word.sign + word.key] = word
    return words


def names_and_keys(typed: Iterable[str], keys: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Of a command that takes files or names, and a few keys."""
    names, values = [], {}
    for word in map(Word.of, typed):
        if word.value is not None and word.key in keys:
            values[word.key] = word.text
        elif word.value is not None and "/" not in word.key and not _exists(str(word)):
            raise unknown("key", word.key, keys)
        else:
            names.append(str(word))
    return names, values


def unknown(kind: str, name: str, known: Iterable[str], listed: bool = True) -> UserError:
    known = sorted(known)
    near = difflib.get_close_matches(name, known, n=1, cutoff=0.6 if listed else 0)
    hint = f" Did you mean {near[0]}?" if near else ""
    choices = f" Choose from: {', '.join(known)}." if listed else ""
    return UserError(f"Unknown {kind} {name!r}.{hint}{choices}")


def positive(value: Any, key: str) -> float:
    with suppress(TypeError, ValueError):
        if not isinstance(value, bool) and 0 < float(value) < math.inf:
            return float(value)
    raise UserError(f"{key}={value}: give a number above 0.")


def first_line(error: BaseException) -> str:
    """Of Hydra's complaint, whose other lines are for programmers."""
    return str(error).strip().partition("\n")[0]


def choices(word: Word, options: Callable[[str], list[str]]) -> Iterator[Word]:
    """What a sweep makes of a word. `options` gives those of a config group, for `glob(*)`."""
    values: Iterable[str | None]
    value = word.value or ""
    if word.value is None or word.sign == "~":
        values = [word.value]
    elif not word.is_free_text:
        values = _hydra_choices(word, options)
    elif word.key.startswith("data.columns.") and ", " in value:
        values = [value]  # a logger's heading, such as `X Accel, g`
    elif word.key.startswith("task."):
        values = [value] if ", " in value and value[0] not in "['\"" else _names(value)
    elif word.key == "data.lying" and value.startswith("["):
        values = re.split(r"(?<=\]),(?=\[)", value)
    else:
        values = _path_choices(value)
    return (word._replace(value=choice) for choice in values)


def spell(key: str, value: Any, sign: str = "") -> Iterator[str]:
    """The words that set a key, or a whole branch, to a Python value.

    >>> list(spell("task", {"horizon": "12h", "sensors": ["steps", "X, g"], "group": None}))
    ['task.horizon=12h', "task.sensors=[steps,'X, g']", 'task.group=null']
    """
    word = Word(sign, key, None)
    if isinstance(value, Mapping):
        for name, part in value.items():
            yield from spell(f"{key}.{name}", part, sign)
    elif value is None and word.is_free_text and not key.startswith("task."):
        return
    elif value is None or not word.is_free_text:
        yield str(word._replace(value=_hydra_value(value)))
    elif _is_list(value):
        yield str(word._replace(value=f"[{','.join(_quoted(str(name)) for name in value)}]"))
    else:
        is_plain = _unquoted(text := str(value)) == text and not re.match(r"null$|\[", text)
        yield str(word._replace(value=text if is_plain else f"'{text}'"))


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _hydra_value(value: Any) -> str:
    from hydra.core.override_parser.types import Quote, QuotedString

    if isinstance(value, timedelta):
        return (
            f"{value.total_seconds() / 3600:g}h"
            if value.seconds % 3600 == 0
            else f"{value.total_seconds() / 60:g}min"
        )
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return f"{{{','.join(f'{key}:{_hydra_value(part)}' for key, part in value.items())}}}"
    if _is_list(value):
        return f"[{','.join(map(_hydra_value, value))}]"
    if value is None or isinstance(value, int | float):
        return "null" if value is None else str(value).lower()
    text = str(value)
    is_plain = re.fullmatch(r"[\w.]+", text, re.A) and _hydra(f"key={text}").value() == text
    return text if is_plain else QuotedString(text, Quote.single).with_quotes()


def _quoted(name: str) -> str:
    quote = '"' if "'" in name else "'"
    return name if re.fullmatch(r"[\w.-]+", name) else f"{quote}{name}{quote}"


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def _names(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    found, depth = [""], 0
    for token in _NAME_TOKEN.findall(text):
        depth = max(depth + (token in ("(", "[")) - (token in (")", "]")), 0)
        if token == "," and not depth:
            found.append("")
        else:
            found[-1] += token
    return found


def _hydra(word: str) -> Any:
    """Hydra is imported where it is used, since a saved model has no need of it."""
    from hydra.core.override_parser.overrides_parser import OverridesParser

    return OverridesParser.create().parse_override(word)


def _hydra_choices(word: Word, options: Callable[[str], list[str]]) -> Iterator[str | None]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import Glob
    from hydra.errors import HydraException

    try:
        (override,) = OverridesParser.create().parse_overrides([str(word)])
        if not override.is_sweep_override():
            yield word.value
        elif isinstance(pattern := override.value(), Glob):
            yield from pattern.filter(options(word.key))
        else:
            yield from override.sweep_string_iterator()
    except HydraException as error:
        raise UserError(f"Cannot sweep over {word}: {first_line(error)}") from error


def _path_choices(value: str) -> Iterator[str]:
    """A comma sweeps, unless it is in quotes or in a path that exists."""
    pieces = _PATH_PIECE.findall(value)
    while pieces:
        joined = (n for n in range(len(pieces), 1, -1) if _exists(",".join(pieces[:n])))
        length = next(joined, 1)
        yield ",".join(pieces[:length])
        pieces = pieces[length:]


def _exists(path: str) -> bool:
    try:
        return Path(path).expanduser().exists()
    except OSError, RuntimeError:  # too long for a name, or nobody's home folder
        return False

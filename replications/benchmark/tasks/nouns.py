"""The user's word for a unit, such as cow or pen."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_KNOWN = "animal|bird|calf|cow|ewe|farm|flock|goat|heifer|hen|herd|lamb|pen|piglet|pig|sheep|sow"
_PLURALS = {"calf": "calves", "goose": "geese", "mouse": "mice"}
_UNCHANGED = ("cattle", "deer", "fish", "salmon", "sheep")


class Noun(NamedTuple):
    one: str
    many: str


def noun(stated: str | None, names: Iterable[str] = ()) -> Noun:
    """`stated` is `task.unit_name`. Without it, the units' own names may say what they are.

    >>> noun("calf").many, noun(None, ["Cow 1", "cow2"]).many, noun(None, ["7", "pen8"]).many
    ('calves', 'cows', 'units')
    """
    starts = (re.match(rf"({_KNOWN})(?![a-z])", str(name).lower()) for name in names)
    found = {start[1] if start else "unit" for start in starts}
    one = stated or (found.pop() if len(found) == 1 else "unit")
    ending = "" if one in _UNCHANGED else "es" if one.endswith(("s", "x", "ch", "sh")) else "s"
    return Noun(one, _PLURALS.get(one, one + ending))

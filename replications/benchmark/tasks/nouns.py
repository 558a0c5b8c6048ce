"""What the user calls the units, such as cows or pens."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_IRREGULAR = {"calf": "calves", "goose": "geese", "mouse": "mice"}
_IRREGULAR |= {name: name for name in ("cattle", "deer", "fish", "salmon", "sheep")}
_KNOWN = re.compile(
    r"(?<![a-z])(animal|cow|calf|heifer|bull|steer|piglet|pig|sow|gilt|boar|ewe|lamb|sheep|goat|hen"
    r"|broiler|bird|horse|mare|pen|herd|farm|flock|litter|batch|barn|room|house|tank|cage)"
    r"(?:s|id|no)?(?![a-z])"
)


class Noun(NamedTuple):
    one: str
    many: str


def noun(
    stated: str | None,
    names: Iterable[str] = (),
    header: str | None = None,
    otherwise: str = "unit",
) -> Noun:
    """From `task.unit_name`, or else from the header of the units' column or from their names.

    >>> noun(None, ["Calf 1", "calf 2"]), noun(None, ["7"], "CowID").many, noun("batch", []).many
    (Noun(one='calf', many='calves'), 'cows', 'batches')
    """
    one = stated or _shared_word([header or ""]) or _shared_word(names) or otherwise
    return Noun(one, _IRREGULAR.get(one, one + "e" * one.endswith(("s", "ch", "sh", "x")) + "s"))


def _shared_word(names: Iterable[str]) -> str | None:
    """The last in each name, since pen3_pig12 is a pig."""
    words = {(_KNOWN.findall(str(name).lower()) or [None])[-1] for name in names}
    return words.pop() if len(words) == 1 else None

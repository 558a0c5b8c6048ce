"""Pieces of sentences."""

from collections.abc import Iterable, Mapping


def listed(words: Iterable[str]) -> str:
    """
    >>> listed("abc"), listed("a")
    ('a, b and c', 'a')
    """
    words = list(words)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def some_of(names: Iterable[object], most: int = 12) -> str:
    """
    >>> some_of("abc", most=2)
    'a, b and 1 more'
    """
    names = [str(name) for name in names]
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def by_reason(reasons: Mapping[str, str]) -> dict[str, str]:
    """
    >>> by_reason({"a": "stuck", "b": "short", "c": "stuck"})
    {'stuck': 'a, c', 'short': 'b'}
    """
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return {reason: some_of(own) for reason, own in names.items()}

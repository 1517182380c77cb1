"""Reads what a prompt asks of a reply's form, as far as plain English and examples tell."""

import re
from collections.abc import Iterator

_DENIAL = re.compile(
    r"(?:(?<!\bis )(?<!\bare )(?<!\bhas )\b(?:no|not)|\b(?:without|never|omit|drop|strip|remove|avoid|instead of"
    r"|rather than|leave out)|n['\u2019]t)\b(?:(?![.!?;:]\s|\n|\b(?:but|just|only|then)\b).){0,50}\Z",
    re.IGNORECASE,
)
"""Ends where a denial still holds. "If there is no date" denies nothing."""
_REACH = 80


def asked_at(prompt: str, pattern: str) -> int:
    """Where the prompt last has the pattern with no denial before it, or else -1."""
    return max((at for at, is_denied in _mentions(prompt, pattern) if not is_denied), default=-1)


def asks_for(prompt: str, pattern: str) -> bool:
    return asked_at(prompt, pattern) >= 0


def forbids(prompt: str, pattern: str) -> bool:
    return any(is_denied for _, is_denied in _mentions(prompt, pattern))


def _mentions(prompt: str, pattern: str) -> Iterator[tuple[int, bool]]:
    for found in re.finditer(pattern, prompt):
        at = found.start()
        yield at, _DENIAL.search(prompt, max(0, at - _REACH), at) is not None

"""Reads what a prompt asks of a reply's form, as far as plain English and examples tell."""

import re
from collections.abc import Collection, Iterator

_DENIAL = re.compile(
    r"(?:(?<!\bis )(?<!\bare )(?<!\bhas )\b(?:no|not)|\b(?:without|never|omit|drop|strip|remove|avoid|instead of"
    r"|rather than|leave out)|n['\u2019]t)\b(?:(?![.!?;:]\s|\n|\b(?:but|just|only|then)\b).){0,50}\Z",
    re.IGNORECASE,
)
"""Ends where a denial still holds. "If there is no date" denies nothing."""
BARE = (
    r"(?i)\b(reply|answer|respond|output|return|give|print)\b[^.\n]*\b(only|alone|just)\b"
    r"|nothing else|\b(one|single) word"
)
"""Asks for the answer and nothing beside it."""
_REACH = 80
_STOP = r"[.!?]\s|\n"
_CONDITION = r"(?i)\b(if|when|unless|only|where|otherwise|optional(ly)?)\b"


def asked_at(prompt: str, pattern: str) -> int:
    """Where the prompt last has the pattern with no denial before it, or else -1."""
    return max((at for at, is_denied in _mentions(prompt, pattern) if not is_denied), default=-1)


def asks_for(prompt: str, pattern: str) -> bool:
    return asked_at(prompt, pattern) >= 0


def forbids(prompt: str, pattern: str) -> bool:
    return any(is_denied for _, is_denied in _mentions(prompt, pattern))


def always_wants(prompt: str, pattern: str) -> bool:
    """Whether the prompt has the pattern, and never with a denial or in a sentence with a condition."""
    found = list(re.finditer(pattern, prompt))
    for each in found:
        before = re.split(_STOP, prompt[: each.start()])[-1]
        after = re.split(_STOP, prompt[each.end() - 1 :])[0]
        if re.search(_CONDITION, f"{before} {after}"):
            return False
    return bool(found) and not forbids(prompt, pattern)


def names_key(prompt: str, key: str) -> bool:
    """Whether the word stands in the prompt as a key does: demanded, quoted, before a colon, or in a list."""
    word = re.escape(key)
    return always_wants(prompt, rf"(?i)\b(always|must)( \w+)( an?| the)? {word}\b") or asks_for(
        prompt,
        rf"""(?m)["'`*]{word}["'`*]|(?<!\w){word}\??:(?!\s*(\$?\{{|\Z))|(?<!\w){word} (key|field)\b"""
        rf"|(?:(?:\b(?:keys?|fields?|with|and|be|are)|[,:]) (?:an? )?|^\W+){word}(?=[,.;]| and\b| [(-]|$)",
    )


def said_of(prompt: str, key: str, keys: Collection[str]) -> str:
    """What the prompt says of one of the keys: from each mention to that of another, or the end of the sentence."""
    if not key:
        return ""
    ends = [_STOP, r"\Z", *(rf"(?<!\w){re.escape(each)}(?!\w)" for each in keys if each and each != key)]
    return "\n".join(re.findall(rf"(?i)(?<!\w){re.escape(key)}(?!\w).*?(?={'|'.join(ends)})", prompt))


def _mentions(prompt: str, pattern: str) -> Iterator[tuple[int, bool]]:
    for found in re.finditer(pattern, prompt):
        at = found.start()
        yield at, _DENIAL.search(prompt, max(0, at - _REACH), at) is not None

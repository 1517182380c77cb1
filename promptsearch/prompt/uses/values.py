"""What is known of a value without running the code: texts with holes, and lists and dicts of such values."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

PROMPT, UNKNOWN = "\0", "{}"
"""In a text, these stand for the prompt and for what only running the code can tell."""
_MOST_PARTS, _LONGEST_TEXT = 2000, 200_000
_STAND_IN = re.compile(
    r"(?i)\W*(?:\w+ ){0,2}(?:no|not|nothing) (?:\w+ ){0,4}(?:found|available|provided|given)[\w ]{0,25}\W*"
)
"""What takes the place of a case's missing part, such as `No documents were found.`"""


class Addition(NamedTuple):
    """Stands for a text or request in which the prompt has got fixed text that is not measured."""

    path: str
    line: int
    is_message: bool
    """The text is in another message, and not joined to the prompt."""
    is_conditional: bool


class Reply(str):
    """A model's reply to the prompt, or a part of it. As a text it is UNKNOWN."""

    handling: dict[Any, str]
    """That of its request."""
    is_folded: bool
    """It has been put in one letter case."""

    def __new__(cls, handling: dict[Any, str], *, is_folded: bool = False) -> Self:
        reply = super().__new__(cls, UNKNOWN)
        reply.handling, reply.is_folded = handling, is_folded
        return reply


def members(data: Any) -> dict[str, Any]:
    pairs = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    return {str(key): value for key, value in pairs}


def leaves(data: Any) -> Iterator[Any]:
    if isinstance(data, dict | list):
        for each in members(data).values():
            yield from leaves(each)
    else:
        yield data


def texts(data: Any) -> list[str]:
    return [each for each in leaves(data) if isinstance(each, str)]


def additions(data: Any) -> list[Addition]:
    return [each for each in leaves(data) if isinstance(each, Addition)]


def has_prompt(data: Any) -> bool:
    return any(PROMPT in each for each in texts(data))


def bounded(data: Any) -> Any:
    """The data, cut to a size that no request has. Code that feeds a value into itself would grow it without end."""
    room = iter(range(_MOST_PARTS))

    def cut(part: Any) -> Any:
        if not isinstance(part, dict | list):
            return part[:_LONGEST_TEXT] if type(part) is str else part
        kept = {key: cut(each) for (key, each), _ in zip(members(part).items(), room, strict=False)}
        return kept if isinstance(part, dict) else list(kept.values())

    return cut(data)


def fullest(values: Iterable[Any]) -> Any:
    """Of the values that something may have, the one that sends the most with the prompt."""

    def rank(value: Any) -> tuple[int, ...]:
        reply = isinstance(value, Reply) and 1 + value.is_folded
        return bool(additions(value)), has_prompt(value), reply, value != UNKNOWN, len("".join(texts(value)))

    values = (UNKNOWN if isinstance(each, str) and _STAND_IN.fullmatch(each) else each for each in values)
    return max(values, key=rank, default=UNKNOWN)


def joined(parts: list[Any]) -> Any:
    """The parts as one list if any is a list, and else as one text."""
    if any(isinstance(part, list) for part in parts):
        return [item for part in parts for item in (part if isinstance(part, list) else [part])]
    return next(iter(additions(parts)), "".join(part if isinstance(part, str) else UNKNOWN for part in parts))


def member_of(owner: Any, key: Any) -> Any:
    """Any part of a file that is the prompt as a whole counts as the prompt."""
    if owner == PROMPT or isinstance(owner, Addition | Reply):
        return owner
    return fullest(members(owner).values()) if key == UNKNOWN else members(owner).get(str(key), UNKNOWN)


def with_member(owner: Any, key: str, value: Any) -> Any:
    changed = members(owner) | {key: value}
    return list(changed.values()) if isinstance(owner, list) else changed


def with_mark(data: Any, names: list[str]) -> Any:
    """The data of a JSON or YAML file, with PROMPT at the key of these names."""
    return with_member(data, names[0], with_mark(members(data).get(names[0]), names[1:])) if names else PROMPT

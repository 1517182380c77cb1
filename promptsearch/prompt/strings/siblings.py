"""Finds the other messages of the request that a string belongs to, in the data or code around it."""

import re
from collections.abc import Iterator
from typing import Any

from promptsearch.prompt.sentences import VARIABLE, is_sentence

PROMPT, UNKNOWN = "\0", "{}"
"""In the data around a string, these stand for the string itself and for what only running the code can tell."""
_INSTRUCTING = {"system", "developer", "instruction", "instructions", "preamble", "goal", "backstory"}
_ROLES = _INSTRUCTING | {"user", "human", "assistant", "ai", "messages", "examples", "rules"}
_FILLERS = {"prompt", "template", "message", "msg", "text"}
_SAYS_NOTHING = re.compile(
    r"(?i)\W*(?:you are an? helpful (?:\w+ )?assistant|(?:\w+ ){1,4}(?:the following|this)(?: \w+){1,2}"
    r"|(?:\w+ ){1,4}the(?: \w+){1,2} below)\W*"
)
"""A stock opening or a lead-in to the case. A prompt gains nothing by restating it."""


def has_unsent_sibling(data: Any, sent: str, *, is_code: bool) -> bool:
    """Whether the request in which PROMPT stands has another part with a fixed sentence that is not in `sent`."""
    sent = " ".join(sent.split())
    return any(
        is_sentence(piece) and not _SAYS_NOTHING.fullmatch(piece) and " ".join(piece.split()) not in sent
        for sibling in _siblings(data, is_code)
        for text in _texts(sibling)
        for piece in VARIABLE.split(text)
    )


def _siblings(data: Any, is_code: bool) -> Iterator[Any]:
    """The other messages of each list that holds PROMPT, and the other parts of each object that does."""
    members = _members(data)
    own = next((key for key, value in members.items() if PROMPT in "".join(_texts(value))), None)
    if own is None:
        return
    yield from _siblings(members[own], is_code)
    if isinstance(data, list):
        yield from _fixed_turns(data) if _turn(members[own]) else ()
    elif ours := _part(own):
        for key, value in members.items():
            theirs = _part(key)
            # `summary_system` is another task's, and `system_v2` takes the place of `system`.
            if (
                theirs
                and theirs[0] != ours[0]
                and theirs[1] == ours[1]
                and _INSTRUCTING & {theirs[0], ours[0]}
            ):
                if theirs[0] == "messages":
                    yield from _fixed_turns(list(_members(value).values()))
                elif isinstance(value, str | list) and not (is_code and _is_sample(theirs[0], value)):
                    yield value


def _fixed_turns(items: list[Any]) -> list[Any]:
    """The contents of the messages, less that of PROMPT and a sample case at the end."""
    turns = [turn for item in items if (turn := _turn(item))]
    if turns and _turn(items[-1]) and _is_sample(*turns[-1]):
        turns.pop()
    return [content for _, content in turns if PROMPT not in "".join(_texts(content))]


def _is_sample(role: str, content: Any) -> bool:
    """Whether it is a user's turn with no place for a case, as in a script that tries the prompt out."""
    return role in ("user", "human", "") and not any(map(VARIABLE.search, _texts(content)))


def _turn(item: Any) -> tuple[str, Any] | None:
    """The role and content of `{role, content}` or of `(role, content)`."""
    fields = _members(item)
    role = str(fields.get("role", fields.get("0"))).lower()
    return (role, fields.get("content", fields.get("1"))) if role in _ROLES else None


def _part(key: str) -> tuple[str, list[str]] | None:
    """For a key such as `triage_system_prompt`: its role, and the words that name its task."""
    said = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", key)]
    role = next((word for word in reversed(said) if word in _ROLES), "")
    is_part = role or _FILLERS.intersection(said)
    return (role, [word for word in said if word != role and word not in _FILLERS]) if is_part else None


def _members(data: Any) -> dict[str, Any]:
    pairs = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    return {str(key): value for key, value in pairs}


def _texts(data: Any) -> list[str]:
    return (
        [data]
        if isinstance(data, str)
        else [text for each in _members(data).values() for text in _texts(each)]
    )


def with_mark(data: Any, names: list[str]) -> Any:
    """The data of a JSON or YAML file, with PROMPT at the key of these names."""
    if not names:
        return PROMPT
    members = _members(data)
    members[names[0]] = with_mark(members.get(names[0]), names[1:])
    return list(members.values()) if isinstance(data, list) else members

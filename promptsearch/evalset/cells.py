"""What the cells with a special part mean. No message here quotes a cell: it may be holdout text."""

from __future__ import annotations

import json
from typing import Any

from promptsearch.errors import InputError
from promptsearch.evalset.case import Split
from promptsearch.evalset.names import SPLIT_NAMES, plain
from promptsearch.prompt.message import ROLES, Chat
from promptsearch.prompt.prompt import as_text

_YES = ("true", "yes", "y", "x", "1", "1.0")
_NO = ("false", "no", "n", "0", "0.0")


def is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_word(value: object) -> str | None:
    return None if is_empty(value) else as_text(value).strip()


def as_answers(value: object) -> list[str]:
    """A list of texts or numbers is several accepted answers. Any other structure is one answer, in JSON."""
    is_several = isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)
    items: Any = value if is_several else [value]
    return [word for word in map(as_word, items) if word]


def as_split(value: object, place: str) -> Split | None:
    if (word := as_word(value)) is None:
        return None
    if plain(word) not in SPLIT_NAMES:
        raise InputError(f"{place}: unknown split. Use one of: {', '.join(SPLIT_NAMES)}.")
    return SPLIT_NAMES[plain(word)]


def as_flag(value: object, place: str) -> bool:
    word = (as_word(value) or "no").casefold()
    if word not in (*_YES, *_NO):
        raise InputError(
            f"{place}: `must_not_regress` is neither true nor false. Write one, or leave it empty."
        )
    return word in _YES


def as_chat(value: object, place: str) -> Chat | None:
    """The messages, if `value` is a list of them. A table holds that list as JSON text."""
    if isinstance(value, str) and value.startswith("[") and '"role"' in value:
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    if not (isinstance(value, list) and any(isinstance(item, dict) and "role" in item for item in value)):
        return None
    return Chat(_turn(item, place) for item in value)


def _turn(item: Any, place: str) -> dict[str, str]:
    fields = item if isinstance(item, dict) else {}
    role, content = str(fields.get("role")).lower(), fields.get("content")
    if isinstance(content, list) and all(
        isinstance(p, dict) and isinstance(p.get("text"), str) for p in content
    ):
        content = "\n".join(part["text"] for part in content)
    if role not in ROLES or not isinstance(content, str | int | float) or fields.get("tool_calls"):
        raise InputError(
            f"{place}: each message needs a `role` ({', '.join(ROLES)}) and a text `content`. "
            "Images and tool calls cannot be sent: leave them out, or measure through an application."
        )
    return {"role": role, "content": as_text(content)}

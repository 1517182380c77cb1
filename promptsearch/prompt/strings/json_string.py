"""Reads and rewrites one string in a JSON file: `triage.system`, or `prompts.0` for the first item of a list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from promptsearch.errors import InputError, suggest
from promptsearch.prompt.strings.interface import Held

_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def read(source: str, key: str, path: str) -> Held:
    start, end = _find(source, key, path)
    return Held(json.loads(source[start:end]))


def replace(source: str, key: str, path: str, value: str) -> str:
    start, end = _find(source, key, path)
    old = source[start:end]
    if json.loads(old) == value:
        return source
    return source[:start] + json.dumps(value, ensure_ascii=old.isascii() and "\\u" in old) + source[end:]


def load(text: str, path: str) -> Any:
    try:
        return json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        problem = getattr(error, "msg", "it is nested too deeply")
        raise InputError(f"{path}:{getattr(error, 'lineno', 1)}: not valid JSON: {problem}.") from None


def values(text: str, bracket: int) -> Iterator[tuple[object, int, int]]:
    """A list's items, or an object's keys and values in turn, each with where it starts and ends."""
    end = bracket + 1
    while (gap := _GAP.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield value, gap.end(), end


def members(text: str, start: int) -> dict[str, tuple[int, int]]:
    """Where each value starts and ends in the object or list at `start`, by its key or position."""
    inside = list(values(text, start)) if text[start] in "[{" else []
    if text[start] == "[":
        return {str(position): item[1:] for position, item in enumerate(inside)}
    return {str(key[0]): value[1:] for key, value in zip(inside[::2], inside[1::2], strict=True)}


def _find(source: str, key: str, path: str) -> tuple[int, int]:
    load(source, path)
    start, end = len(source) - len(source.lstrip()), len(source)

    def place() -> str:
        return f"{path}:{source.count(chr(10), 0, start) + 1}"

    for name in key.split("."):
        inside = members(source, start)
        if name not in inside:
            raise InputError(
                f"{place()}: there is no `{name}` here. {suggest(name, inside) if inside else 'Leave it out.'}"
            )
        start, end = inside[name]
    if source[start] != '"':
        raise InputError(f"{place()}: `{key}` is not a string. Name the key that holds the text.")
    return start, end

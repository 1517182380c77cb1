"""JSON as a program that receives the output would read it."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn
from unicodedata import normalize

MOST_STARTS = 1000
"""Each failed attempt may read to the end of the text, so their number is bounded."""


class NotJson(Exception):
    """The text is not the JSON asked for. The message is the reason for the grade."""


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse)


def parse(text: str) -> Any:
    """Reads the whole text as strict JSON, or raises NotJson."""
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("```"):
            raise NotJson("malformed: a code fence around the JSON") from None
        if not text.lstrip().startswith(("{", "[")) and any(embedded(text)):
            raise NotJson("malformed: text around the JSON") from None
        raise NotJson(f"malformed: not JSON ({getattr(error, 'msg', error)})") from None


def embedded(text: str, *, lists: bool = True) -> Iterator[Any]:
    """The outermost objects and lists that stand anywhere in the text. Without `lists`, its outermost objects."""
    end = 0
    for start in itertools.islice(re.finditer(r"[{\[]" if lists else r"\{", text), MOST_STARTS):
        if start.start() >= end:
            try:
                value, end = _DECODER.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            yield value


def same(left: Any, right: Any) -> bool:
    """Like `==`, but true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, str) and isinstance(right, str):
        return normalize("NFC", left) == normalize("NFC", right)
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def whole_characters(text: str) -> str:
    """The text with a `?` for each half of a character. JSON can escape half an emoji, and no file can hold it."""
    return text.encode(errors="replace").decode()

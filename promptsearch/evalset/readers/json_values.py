"""JSON and JSON Lines: objects one after another, a list of them, or one object around that list."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from promptsearch.errors import InputError
from promptsearch.evalset.readers.interface import Number, Options, Row
from promptsearch.evalset.readers.shapes import case_rows, document_rows
from promptsearch.evalset.readers.sizes import too_deep
from promptsearch.evalset.readers.text import as_unix_text

_GAP = re.compile(r"[\s,\ufeff]*")


def read_json(data: bytes, path: str, options: Options) -> Iterator[Row]:
    text = as_unix_text(data, path, options.encoding).rstrip()
    start = _after_gap(text, 0)
    is_list = text.startswith("[", start)
    if is_list and not text.endswith("]"):
        raise InputError(
            f"{path}:{text.count(chr(10)) + 1}: not valid JSON: the list is not closed with `]`."
        )
    end, line, counted = len(text) - is_list, 1, 0
    at = _after_gap(text, start + is_list)
    while at < end:
        line, counted = line + text.count("\n", counted, at), at
        value, at = _decode(text, at, path, line)
        at = _after_gap(text, at)
        if counted == start and at == end:
            yield from document_rows(value, path, line)
        else:
            yield from case_rows(value, f"{path}:{line}")


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {sys.intern(key): value for key, value in pairs}
    if len(members) < len(pairs):
        raise ValueError("a key is given twice")
    return members


# pandas writes an empty cell as NaN.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=Number, parse_constant=lambda _: None)


def _decode(text: str, at: int, path: str, line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, at)
    except RecursionError:
        raise too_deep(f"{path}:{line}") from None
    except ValueError as error:
        problem = getattr(error, "msg", str(error)).removesuffix(" at")
        # In JSON Lines, a line that is cut short is noticed only on the next.
        is_laid_out = re.compile(r".*[{\[] *\n").match(text, at)
        place = f"{path}:{getattr(error, 'lineno', line) if is_laid_out else line}"
        raise InputError(f"{place}: not valid JSON: {problem}. Write each case as one object.") from None

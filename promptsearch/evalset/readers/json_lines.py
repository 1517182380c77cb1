"""One JSON object per line."""

from __future__ import annotations

import json
from collections.abc import Iterator

from promptsearch.errors import InputError
from promptsearch.evalset.readers.interface import Row
from promptsearch.files import decode


def read_json_lines(data: bytes, path: str) -> Iterator[Row]:
    for number, line in enumerate(decode(data, path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}:{number}: not valid JSON: {error.msg}. Put one object on each line."
            ) from None
        if not isinstance(cells, dict):
            raise InputError(
                f'{path}:{number}: expected an object such as {{"input": ..., "expected": ...}}.'
            )
        yield Row(f"{path}:{number}", cells)

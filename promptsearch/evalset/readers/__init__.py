"""Turns an evalset file into rows, by its suffix."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.evalset.readers.delimited import read_delimited
from promptsearch.evalset.readers.interface import Reader, Row
from promptsearch.evalset.readers.json_lines import read_json_lines
from promptsearch.files import Tree, read_bytes

_BY_SUFFIX: dict[str, Reader] = {".jsonl": read_json_lines, ".csv": read_delimited}


def read_rows(tree: Tree, path: str) -> Iterator[Row]:
    data = read_bytes(tree, path, limits.EVALSET_BYTES)
    reader = _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
    if reader is None:
        raise InputError(f"{path}: unknown kind of evalset. Save it as one of: {', '.join(_BY_SUFFIX)}.")
    return reader(data, path)

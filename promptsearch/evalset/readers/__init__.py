"""Turns an evalset file into rows, by its suffix."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.evalset.readers.delimited import read_delimited
from promptsearch.evalset.readers.documents import read_json, read_yaml
from promptsearch.evalset.readers.interface import FileRow, Reader, ReadOptions, within_limits
from promptsearch.evalset.readers.workbook import read_workbook
from promptsearch.files import Tree, read_bytes

_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_delimited),
    **dict.fromkeys((".yaml", ".yml"), read_yaml),
    ".xlsx": read_workbook,
}


def read_rows(tree: Tree, path: str, options: ReadOptions | None = None) -> Iterator[FileRow]:
    """The rows of a file in any of the known formats, held to the size limits."""
    data = read_bytes(tree, path, limits.EVALSET_BYTES)
    reader = _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
    if reader is None:
        raise InputError(f"{path}: unknown kind of evalset. Save it as one of: {', '.join(_BY_SUFFIX)}.")
    return within_limits(reader(data, path, options or ReadOptions()))


def is_in_table(place: str) -> bool:
    """Whether the row at this place is a table's, whose cells are all text."""
    found = re.search(r"(\.\w+)(?:\[.*\])?:\d+$", place)
    return found is not None and _BY_SUFFIX.get(found[1].lower()) in (read_delimited, read_workbook)

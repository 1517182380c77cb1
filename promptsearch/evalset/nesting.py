"""Makes columns such as `inputs.question` of the fields inside a row's objects, as exports nest them."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from promptsearch.config.evalset import Columns
from promptsearch.evalset.cells import as_structure
from promptsearch.evalset.names import INPUT_HOLDERS, plain
from promptsearch.evalset.readers.interface import FileRow


def with_fields(rows: Sequence[FileRow], columns: Columns, used: Collection[str]) -> Sequence[FileRow]:
    """The rows, with a column for each field that `columns` names or the variables `used` may need."""
    written = {plain(name): name for row in rows for name in row.cells}
    stated = [name for name in columns.named.values() if "." in name and plain(name) not in written]
    paths = {plain(path): path for path in stated}
    wanted = {plain(name) for name in used} - written.keys() - {"input"}
    taken_whole = {plain(name) for name in (*used, *columns.named.values())}
    if columns.input and "." in columns.input:
        taken_whole.discard("input")  # `{{input}}` is then that field
    for holder in sorted(INPUT_HOLDERS & written.keys() - taken_whole):
        fields = fields_of(rows, written[holder])
        is_named = any(plain(path).startswith(f"{holder}.") for path in stated)
        if is_named or wanted & set(map(plain, fields)) or (holder == "inputs" and len(fields) == 1):
            paths = {plain(path): path for path in (f"{written[holder]}.{name}" for name in fields)} | paths
    if not paths:
        return rows
    return [row._replace(cells=row.cells | _found(row.cells, paths.values())) for row in rows]


def fields_of(rows: Sequence[FileRow], column: str) -> list[str]:
    """The names of the fields that the objects in a column have."""
    cells = (as_structure(row.cells.get(column)) for row in rows)
    return list(dict.fromkeys(name for cell in cells if isinstance(cell, dict) for name in cell))


def _found(cells: dict[str, Any], paths: Collection[str]) -> dict[str, Any]:
    found = {}
    for path in paths:
        try:
            found[path] = _follow(cells, path)
        except LookupError:
            continue
    return found


def _follow(value: Any, path: str) -> Any:
    """The value at a path of names and list positions. Raises LookupError when there is none."""
    for step in path.split("."):
        value = as_structure(value)
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
            value = value[int(step)]
        elif isinstance(value, dict):
            value = {plain(name): field for name, field in value.items()}[plain(step)]
        else:
            raise LookupError(step)
    return value

"""Finds the cases in a JSON or YAML document, and marks those that are promptfoo's tests."""

from collections.abc import Iterator
from typing import Any

from promptsearch.config.evals import FILE
from promptsearch.config.section import as_list
from promptsearch.errors import InputError
from promptsearch.evalset.names import CASE_NAMES, KNOWN_NAMES, SPLIT_NAMES, plain
from promptsearch.evalset.readers.interface import FileRow

# The keys under which a document usually keeps its cases.
_LISTS = ("tests", "cases", "examples", "data", "rows", "samples", "items", "records", "testdata")


class MappingWithLine(dict[str, Any]):
    """A mapping that knows where it stands in its file."""

    line: int


def document_rows(document: Any, path: str, line: int = 1) -> Iterator[FileRow]:
    """The rows of a whole document that starts on `line`: one case, a list, or a list for each split."""
    if isinstance(document, list):
        return _list_rows(document, path, "case")
    if not isinstance(document, dict) or _is_one_case(document, path):
        return iter([case_row(document, f"{path}:{line}")])
    if _is_promptfoo_config(document):
        if "scenarios" in document and not document.get("tests"):
            raise InputError(f"{path}: promptfoo's `scenarios` are not supported. Write them out as `tests`.")
        return _list_rows(as_list(document.get("tests") or []), path, "case", document)
    lists = {name: value for name, value in document.items() if isinstance(value, list)}
    lists = {name: items for name, items in lists.items() if all(isinstance(item, dict) for item in items)}
    if by_split := {name: items for name, items in lists.items() if plain(name) in SPLIT_NAMES}:
        return (
            row._replace(cells={"split": split} | row.cells)
            for split, items in by_split.items()
            for row in _list_rows(items, path, split)
        )
    named = [items for name, items in lists.items() if plain(name) in _LISTS]
    if len(document) == 1 and not named and plain(next(iter(document))) not in KNOWN_NAMES:
        named = list(lists.values())
    if len(named) > 1:
        raise InputError(f"{path}: expected one list of cases, and there are {len(named)}. Keep one.")
    return _list_rows(named[0], path, "case") if named else iter([case_row(document, f"{path}:{line}")])


def case_row(item: Any, place: str, config: dict[str, Any] | None = None) -> FileRow:
    """The row of one item of a list. `config` is the promptfoo config around the list, if there is one."""
    if config is not None and isinstance(item, str):
        return FileRow(place, {FILE: item}, config)
    if not isinstance(item, dict):
        raise InputError(f'{place}: expected a case, such as {{"input": ..., "expected": ...}}.')
    if config is not None and item.keys() in ({"path"}, {"path", "config"}):
        return FileRow(place, {FILE: str(item["path"])}, config)
    if isinstance(item.get("vars"), dict) or config is not None:
        return FileRow(place, item, config or {})
    return FileRow(place, item)


def _list_rows(items: Any, path: str, noun: str, config: dict[str, Any] | None = None) -> Iterator[FileRow]:
    for number, item in enumerate(items, 1):
        place = f"{path}:{item.line}" if isinstance(item, MappingWithLine) else f"{path}: {noun} {number}"
        yield case_row(item, place, config)


def _is_one_case(document: dict[str, Any], path: str) -> bool:
    """Whether an object is itself a case, though a column of it may be a list named such as `examples`."""
    is_a_line = path.lower().endswith((".jsonl", ".ndjson")) and len(document) > 1
    return is_a_line or any(plain(name) in CASE_NAMES for name in document)


def _is_promptfoo_config(document: dict[str, Any]) -> bool:
    if document.keys() & {"defaultTest", "scenarios"} and document.keys() & {"tests", "prompts"}:
        return True
    tests = as_list(document.get("tests") or [])
    return any(not isinstance(test, dict) or "vars" in test or "path" in test for test in tests)

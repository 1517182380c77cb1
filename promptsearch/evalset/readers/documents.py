"""Reads JSON, JSON Lines and YAML, keeping each value as it is typed."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

import yaml

from promptsearch import yaml_document
from promptsearch.errors import InputError
from promptsearch.evalset.readers.interface import FileRow, ReadOptions, TypedNumber, as_unix_text, too_deep
from promptsearch.evalset.readers.shapes import MappingWithLine, case_row, document_rows

_GAP = re.compile(r"[\s,\ufeff]*")
# Only these YAML scalars become values. Others, such as `no`, `007` and `2024-01-02`, stay text.
_SAME_IN_JSON = re.compile(r"true|false|null|0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,17})\.[0-9]+")
_MERGE = "tag:yaml.org,2002:merge"


def read_json(data: bytes, path: str, options: ReadOptions) -> Iterator[FileRow]:
    """Reads objects that follow one another, a list of them, or one object around that list."""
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
            yield case_row(value, f"{path}:{line}")


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {sys.intern(key): value for key, value in pairs}
    if len(members) < len(pairs):
        raise ValueError("a key is given twice")
    return members


# pandas writes an empty cell as NaN.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=TypedNumber, parse_constant=lambda _: None)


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


def read_yaml(data: bytes, path: str, options: ReadOptions) -> Iterator[FileRow]:
    node = yaml_document.compose(as_unix_text(data, path, options.encoding), path)
    try:
        document = _value(node, path) if node else []
    except RecursionError:
        raise InputError(f"{path}: aliases nest the values too deeply. Flatten them.") from None
    return document_rows(document, path)


def _value(node: yaml.Node, path: str) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, path) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, path)
    text = node.value
    if getattr(node, "style", None) or node.tag.endswith(":str"):
        return text
    if _SAME_IN_JSON.fullmatch(text):
        return json.loads(text)
    if _DECIMAL.fullmatch(text):
        return TypedNumber(text)
    return None if text in ("", "~") else text


def _mapping(node: yaml.MappingNode, path: str) -> MappingWithLine:
    """A YAML mapping, with what `<<` merges into it."""
    mapping = MappingWithLine()
    mapping.line = yaml_document.line_of(node)
    for key, child in node.value:
        value = _value(child, path)
        merged = (value if isinstance(value, list) else [value]) if key.tag == _MERGE else []
        if not isinstance(key, yaml.ScalarNode) or not all(isinstance(each, dict) for each in merged):
            raise InputError(
                f"{path}:{yaml_document.line_of(key)}: put quotes around text that starts with `{{`."
            )
        for each in merged:
            mapping.update(each | mapping)
        if key.tag != _MERGE:
            mapping[key.value] = value
    return mapping

"""YAML, with scalars as they are typed: `no`, `007` and `2024-01-02` are text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from promptsearch import yaml_document
from promptsearch.errors import InputError
from promptsearch.evalset.readers.interface import Number, Options, Row
from promptsearch.evalset.readers.shapes import Placed, document_rows
from promptsearch.evalset.readers.text import as_unix_text

_SAME_IN_JSON = re.compile(r"true|false|null|0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,17})\.[0-9]+")
_MERGE = "tag:yaml.org,2002:merge"


def read_yaml(data: bytes, path: str, options: Options) -> Iterator[Row]:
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
    return Number(text) if _DECIMAL.fullmatch(text) else None if text in ("", "~") else text


def _mapping(node: yaml.MappingNode, path: str) -> Placed:
    mapping = Placed()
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

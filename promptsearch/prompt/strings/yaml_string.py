"""Reads and rewrites one string in a YAML file: `triage.system`, or `prompts.0` for the first item of a list."""

import json
import re
from collections.abc import Iterator

import yaml

from promptsearch import yaml_document
from promptsearch.errors import InputError, suggest
from promptsearch.prompt.strings.interface import Held

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")


def read(source: str, key: str, path: str) -> Held:
    return Held(str(_find(source, key, path)[2].value))


def replace(source: str, key: str, path: str, value: str) -> str:
    parent, step, _ = _find(source, key, path)
    return replace_scalar(source, parent, step, value)


def _find(source: str, key: str, path: str) -> tuple[yaml.Node, str | int, yaml.Node]:
    """The string's parent, its key or position there, and the string."""
    node = yaml_document.compose(source, path)
    if node is None:
        raise InputError(f"{path}:1: the file is empty. Write the prompt under `{key}`.")
    for name in key.split("."):
        parent, line = node, yaml_document.line_of(node)
        step = int(name) if name.isdecimal() and isinstance(parent, yaml.SequenceNode) else name
        if (node := yaml_document.child(parent, step)) is None:
            raise InputError(f"{path}:{line}: there is no `{name}` here. {_choices(name, parent)}")
        if node.start_mark.index < parent.start_mark.index or _stands_earlier(node, parent, step):
            raise InputError(
                f"{path}:{line}: `{name}` is an alias of line {yaml_document.line_of(node)}. "
                "Name the key that holds the text."
            )
    if not isinstance(node, yaml.ScalarNode) or node.tag != "tag:yaml.org,2002:str":
        raise InputError(
            f"{path}:{yaml_document.line_of(node)}: `{key}` is not a string. Name the key that holds the text."
        )
    return parent, step, node


def _stands_earlier(node: yaml.Node, parent: yaml.Node, step: str | int) -> bool:
    names = parent.value if isinstance(parent, yaml.MappingNode) else ()
    return any(name.value == step and node.start_mark.index < name.start_mark.index for name, _ in names)


def _choices(name: str, parent: yaml.Node) -> str:
    if isinstance(parent, yaml.MappingNode):
        return suggest(name, (str(each.value) for each, _ in parent.value))
    return "A list's items are numbered from 0." if isinstance(parent, yaml.SequenceNode) else "Leave it out."


def replace_scalar(text: str, parent: yaml.Node, key: str | int, value: str) -> str:
    """Rewrites the string under `key` of `parent`, in its own style if that can hold `value`."""
    is_item = isinstance(key, int)
    name, old = (parent, parent.value[key]) if is_item else next(p for p in parent.value if p[0].value == key)
    if old.value == value:
        return text
    start, end = old.start_mark.index, len(text[: old.end_mark.index].rstrip())
    written = _ANCHOR_AND_TAG.sub("", text[start:end], count=1)
    before, rest_of_line = text[: end - len(written)], text[end:].partition("\n")[0]
    after = text[end + len(rest_of_line) :]
    for spelling in _spellings(old.style, written, rest_of_line, name.start_mark.column + 2, value):
        if _holds(before + spelling + after, start, value):
            return before + spelling + after
    escaped = yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1e9).rstrip("\n")
    return before + escaped + rest_of_line + after


def _spellings(style: str | None, old: str, rest_of_line: str, column: int, value: str) -> Iterator[str]:
    """Ways to write `value` and the rest of its line, the closest to `old` first."""
    chomping, lines = "" if value.endswith("\n") else "-", value.removesuffix("\n").split("\n")
    if style in ("|", ">"):
        header, _, body = old.partition("\n")
        comment, indented = header.lstrip("|>+-0123456789"), re.search(r"^ +(?=\S)", body, re.MULTILINE)
        indent = indented[0] if indented else " " * column
        if style == ">":
            yield f">{chomping}{comment}\n{_folded(lines, body, indent)}"
        yield f"|{chomping}{comment}\n{_indented(lines, indent)}"
    elif "\n" in value and (style != '"' or "\n" in old):
        yield f"|{chomping}{rest_of_line}\n{_indented(lines, ' ' * column)}"
    elif style == "'":
        yield "'" + value.replace("'", "''") + "'" + rest_of_line
    elif not style and _is_plain_string(value):
        yield value + rest_of_line
    yield json.dumps(value, ensure_ascii=False) + rest_of_line


def _indented(lines: list[str], indent: str) -> str:
    return "\n".join(indent + line if line else "" for line in lines)


def _folded(lines: list[str], old_body: str, indent: str) -> str:
    """Writes lines in the `>` style, where a break is an empty line. Unchanged lines keep their wrapping."""
    wrapped = {" ".join(part.split()): part for part in re.split(r"\n(?: *\n)+", old_body)}
    return "\n".join(wrapped.get(line, indent + line) + "\n" if line else "" for line in lines).rstrip("\n")


def _is_plain_string(value: str) -> bool:
    """Whether YAML reads `value` as text without quotes, unlike `no` or `1.10`."""
    patterns = yaml.SafeLoader.yaml_implicit_resolvers.get(value[:1], [])
    return not any(pattern.match(value) for _, pattern in patterns)


def _holds(text: str, start: int, value: str) -> bool:
    """Whether `text` is valid YAML with `value` as the scalar at `start`."""
    try:
        scalars = [e for e in yaml.parse(text, yaml.CSafeLoader) if isinstance(e, yaml.ScalarEvent)]
    except yaml.YAMLError:
        return False
    return any(e.start_mark and e.start_mark.index == start and e.value == value for e in scalars)

"""A string in a YAML file: `agents.yaml:triage.system`, or `prompts.0` for the first item of a list."""

from __future__ import annotations

import yaml

from promptsearch import yaml_document
from promptsearch.errors import InputError, suggest
from promptsearch.prompt.formats.yaml_scalar import replace_scalar


class YamlSource:
    def read(self, source: str, key: str, path: str) -> str:
        return str(_find(source, key, path)[2].value)

    def replace(self, source: str, key: str, path: str, value: str) -> str:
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

"""YAML that remembers where each value stands, within the limits on nesting and aliases."""

from collections.abc import Iterable
from typing import Any

import yaml

from promptsearch import limits
from promptsearch.errors import InputError


def compose(text: str, path: str) -> yaml.Node | None:
    """Parses `text` into nodes, which know their positions. An empty document gives None."""
    try:
        _check_limits(yaml.parse(text, yaml.CSafeLoader), path)
        node: yaml.Node | None = yaml.compose(text, yaml.CSafeLoader)
    except yaml.YAMLError as error:
        raise _invalid(error, path) from None
    return node


def construct(node: yaml.Node, path: str) -> Any:
    """The Python value of a node."""
    try:
        return yaml.constructor.SafeConstructor().construct_document(node)
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise _invalid(error, path) from None


def as_mapping(value: Any) -> dict[str, Any]:
    """A value that should be a mapping, or an empty one if it is anything else."""
    return value if isinstance(value, dict) else {}


def child(node: yaml.Node | None, key: str | int) -> yaml.Node | None:
    """The node under a key or at a list position, if there is one."""
    if isinstance(node, yaml.MappingNode):
        return next((value for name, value in node.value if name.value == key), None)
    if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
        found: yaml.Node = node.value[key]
        return found
    return None


def line_of(node: yaml.Node, keys: Iterable[str | int] = ()) -> int:
    """The line of the deepest of `keys` that the document has."""
    line: int = node.start_mark.line
    for key in keys:
        if (below := child(node, key)) is None:
            continue
        is_mapping = isinstance(node, yaml.MappingNode)
        marked = next(name for name, value in node.value if value is below) if is_mapping else below
        line, node = marked.start_mark.line, below
    return line + 1


def _invalid(error: Exception, path: str) -> InputError:
    mark = getattr(error, "problem_mark", None)
    place = f"{path}:{mark.line + 1}" if mark else path
    problem = getattr(error, "problem", None) or str(error).splitlines()[0]
    if "nesting depth" in problem:
        return InputError(f"{place}: {limits.TOO_DEEP}")
    return InputError(
        f"{place}: not valid YAML: {problem}. Indent with spaces, and quote text with `:` or `{{`."
    )


class _OpenCollection:
    def __init__(self, anchor: str | None, first_node: int, is_mapping: bool) -> None:
        self.anchor, self.first_node, self.is_mapping = anchor, first_node, is_mapping
        self.keys: set[str] = set()
        self.children = 0


def _check_limits(events: Iterable[Any], path: str) -> None:
    """Refuses repeated keys, deep nesting and runaway aliases, from the events and before anything is built."""
    stack: list[_OpenCollection] = []
    size_by_anchor: dict[str | None, int] = {}
    nodes = aliased = 0
    for event in events:
        problem = None
        if isinstance(event, yaml.CollectionEndEvent):
            closed = stack.pop()
            size_by_anchor[closed.anchor] = nodes - closed.first_node
        if not isinstance(event, yaml.NodeEvent):
            continue
        if stack:
            parent = stack[-1]
            if parent.is_mapping and parent.children % 2 == 0 and isinstance(event, yaml.ScalarEvent):
                if event.value in parent.keys:
                    problem = f"`{event.value}` is given twice. Keep one."
                parent.keys.add(event.value)
            parent.children += 1
        if isinstance(event, yaml.AliasEvent):
            size = size_by_anchor.get(event.anchor, 1)
            nodes, aliased = nodes + size, aliased + size
            if aliased > limits.YAML_ALIASED_NODES or any(c.anchor == event.anchor for c in stack):
                problem = f"aliases expand to over {limits.YAML_ALIASED_NODES:,} values. Use fewer."
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_OpenCollection(event.anchor, nodes, isinstance(event, yaml.MappingStartEvent)))
            if len(stack) > limits.NESTING:
                problem = limits.TOO_DEEP
        nodes += 1
        if problem:
            mark: Any = event.start_mark
            raise InputError(f"{path}:{mark.line + 1}: {problem}")

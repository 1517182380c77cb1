"""The value of an expression that is written out in the code, and so is the same every time."""

from collections.abc import Mapping
from typing import Any

from promptsearch.prompt.uses.outline import NOTHING, Node

Assigned = Mapping[str, list[Node]]
"""All that each variable is set to."""


class Computed(Exception):
    """Only running the code can tell the value."""


def resolved(node: Node, assigned: Assigned) -> Node:
    """What a constant is set to, if it is set in one place. Any other node stands for itself."""
    if node.kind != "name" or not node.name.isupper():
        return node
    first, *others = assigned.get(node.name, [NOTHING])
    return first if all(each is first for each in others) else NOTHING


def literal(node: Node, assigned: Assigned) -> Any:
    """Raises Computed for anything but literals, and constants that are set to them."""
    if (value := resolved(node, assigned)) is not node:
        # A constant is not looked up inside its own value, which would never end.
        return literal(value, {**assigned, node.name: [NOTHING]})
    parts = [literal(each, assigned) for each in node.parts]
    match node.kind:
        case "text":
            return node.value
        case "join" if all(isinstance(each, str) for each in parts):
            return "".join(parts)
        case "list":
            return parts
        case "pair":
            return parts[0]
        case "record":
            return {each.name: part for each, part in zip(node.parts, parts, strict=True)}
    raise Computed

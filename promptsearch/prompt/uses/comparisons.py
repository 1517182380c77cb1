"""Reads the comparisons of something with a literal, such as `data["confidence"] < 0.8` or `language != "en"`."""

import operator
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from promptsearch.prompt.uses.literals import Assigned, Computed, literal
from promptsearch.prompt.uses.outline import Node, walk

_OPERATORS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "===": operator.eq, "!=": operator.ne, "!==": operator.ne},
}


class Comparison(NamedTuple):
    names: frozenset[str]
    """The variables, keys and functions in what is compared."""
    sign: str
    value: str | float
    line: int

    def holds_for(self, other: Any) -> bool | None:
        """None if the two cannot be compared. A table has its numbers as text."""
        with suppress(TypeError, ValueError):
            return bool(
                _OPERATORS[self.sign](other if isinstance(self.value, str) else float(other), self.value)
            )
        return None


def comparison_in(node: Node, assigned: Assigned) -> Comparison | None:
    """The comparison that this node is, if its right side is a literal or a constant."""
    if node.kind == "steps" and node.name in _OPERATORS:
        with suppress(Computed):
            if isinstance(value := literal(node.parts[-1], assigned), str | int | float):
                names = frozenset(each.name for each in walk(node.parts[0]) if each.kind in ("name", "text"))
                return Comparison(names, node.name, value, node.line)
    return None


def comparisons_in(outline: Node) -> list[Comparison]:
    assigned = assignments_in(outline)
    return [found for node in walk(outline) if (found := comparison_in(node, assigned))]


def assignments_in(outline: Node) -> Assigned:
    assigned: dict[str, list[Node]] = defaultdict(list)
    for node in walk(outline):
        if node.kind == "set":
            assigned[node.parts[0].name].append(node.parts[1])
    return assigned

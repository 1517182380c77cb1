"""Finds where code answers by a keyword or a pattern, so that such an input never reaches the model."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

import regex

from promptsearch.prompt.uses.literals import Assigned, resolved
from promptsearch.prompt.uses.outline import Node, last_name, walk
from promptsearch.prompt.uses.string_steps import Pattern

_FINDING = {"includes", "startswith", "startsWith"}
_MATCHING = {"search", "match", "test"}
_SECONDS = 1
"""For a pattern on one input."""


class KeywordRule(NamedTuple):
    """An `if` that searches a text, and returns before the model is called."""

    place: str
    patterns: tuple[str, ...]

    def catches(self, text: str) -> bool:
        for pattern in self.patterns:
            with suppress(regex.error, TimeoutError):
                if regex.search(pattern, text, regex.IGNORECASE, timeout=_SECONDS):
                    return True
        return False


def keyword_rules(outline: Node, path: str, call_lines: Collection[int]) -> Iterator[KeywordRule]:
    """The rules in the functions that call the model on one of these lines, or that call such a function."""
    assigned: dict[str, list[Node]] = defaultdict(list)
    for node in walk(outline):
        if node.kind == "set":
            assigned[node.parts[0].name].append(node.parts[1])
    functions = [
        (name, each) for name, values in assigned.items() for each in values if each.kind == "function"
    ]
    asking = {name for name, each in functions if any(node.line in call_lines for node in walk(each))}

    def asks(node: Node) -> bool:
        return node.kind == "call" and (node.line in call_lines or last_name(node.parts[0]) in asking)

    for _, function in functions:
        first_call = min((node.line for node in walk(function) if asks(node)), default=0)
        for test, way, loops in _branches(function, ()):
            returns = any(node.kind == "return" and _is_fixed(node, loops) for node in walk(way))
            if test.line < first_call and returns and not any(map(asks, walk(way))):
                yield KeywordRule(f"{path}:{test.line}", _patterns(test, loops, assigned))


def _branches(node: Node, loops: tuple[Node, ...]) -> Iterator[tuple[Node, Node, tuple[Node, ...]]]:
    """Each `if`: its test, what is done if that holds, and the loops around it."""
    match node:
        case Node("steps", parts=[test, Node("either", parts=[way, _])]):
            yield test, way, loops
    for each in node.parts:
        yield from _branches(each, (*loops, node) if node.kind == "loop" else loops)


def _is_fixed(returned: Node, loops: Collection[Node]) -> bool:
    """Whether it returns an answer that is written in the code, or in the table that a loop goes through."""
    items = {each.name for loop in loops for each in walk(loop.parts[0])}
    return any(
        (each.kind == "text" and isinstance(each.value, str))
        or each.name.isupper()
        or each.name in items - {""}
        for each in walk(returned)
    )


def _patterns(test: Node, loops: Collection[Node], assigned: Assigned) -> tuple[str, ...]:
    """What a test searches for: the texts in it, in the constants that it names and in those that are looped over."""
    calls = {last_name(node.parts[0]) for node in walk(test) if node.kind == "call"}
    if calls.isdisjoint(_FINDING | _MATCHING):
        return ()
    written = (text for node in (test, *(loop.parts[1] for loop in loops)) for text in _texts(node, assigned))
    return tuple(
        text if calls & _MATCHING else regex.escape(text) for text in written if len(text.strip()) > 1
    )


def _texts(node: Node, assigned: Assigned) -> Iterator[str]:
    if (value := resolved(node, assigned)) is not node:
        yield from _texts(value, {**assigned, node.name: [node._replace(kind="steps")]})
    elif isinstance(node.value, str | Pattern):
        yield node.value if isinstance(node.value, str) else node.value.source
    elif node.kind == "pair" and node.parts[0].kind != "list":
        yield node.name  # A keyword stands before its label, and a label before the list of its keywords.
    else:
        for each in node.parts[:1] if node.kind == "member" else node.parts:
            yield from _texts(each, assigned)

"""Reads what a test in the code searches a text for, as regular expressions."""

from collections.abc import Collection, Iterator

import regex

from promptsearch.prompt.uses.literals import Assigned, resolved
from promptsearch.prompt.uses.outline import Node, last_name, walk
from promptsearch.prompt.uses.string_steps import Pattern

_FINDING = {"includes", "startswith", "startsWith", "set", "intersection"}
_MATCHING = {"search", "match", "test"}
_SOUGHT_KEYS = {"re", "regex", "pattern", "keyword", "keywords", "words", "match"}
"""In a record of one rule, these hold what is searched for."""


def is_a_search(node: Node) -> bool:
    return node.kind == "call" and not _calls(node).isdisjoint(_FINDING | _MATCHING)


def _calls(node: Node) -> set[str]:
    return {last_name(each.parts[0]) for each in walk(node) if each.kind == "call"}


def sought_by(test: Node, loops: Collection[Node], assigned: Assigned) -> tuple[str, ...]:
    """What a test searches for: the texts in it, in the constants that it names and in those that are looped over."""
    calls = _calls(test)
    if calls.isdisjoint(_FINDING | _MATCHING):
        return ()
    written = (text for node in (test, *(loop.parts[1] for loop in loops)) for text in _texts(node, assigned))
    return tuple(
        text if calls & _MATCHING else regex.escape(text) for text in written if len(text.strip()) > 1
    )


def _texts(node: Node, assigned: Assigned) -> Iterator[str]:
    if node.kind == "member" and last_name(node).isupper():  # `rules.KEYWORDS`
        node = Node("name", node.line, name=last_name(node))
    if (value := resolved(node, assigned)) is not node:
        yield from _texts(value, {**assigned, node.name: [node._replace(kind="steps")]})
    elif isinstance(node.value, str | Pattern):
        yield node.value if isinstance(node.value, str) else node.value.source
    elif node.kind == "record" and (sought := [each for each in node.parts if each.name in _SOUGHT_KEYS]):
        yield from _texts(sought[0].parts[0], assigned)
    elif node.kind == "pair" and node.parts[0].kind != "list":
        yield node.name  # A keyword stands before its label, and a label before the list of its keywords.
    else:
        for each in node.parts[:1] if node.kind == "member" else node.parts:
            yield from _texts(each, assigned)

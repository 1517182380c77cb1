"""Finds where code decides some cases without the prompt: by a keyword, by their length or by a further value."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import regex

from promptsearch.prompt.uses.comparisons import Comparison, assignments_in, comparison_in
from promptsearch.prompt.uses.literals import Assigned, resolved
from promptsearch.prompt.uses.outline import Node, last_name, walk
from promptsearch.prompt.uses.string_steps import Pattern

_FINDING = {"includes", "startswith", "startsWith"}
_MATCHING = {"search", "match", "test"}
_LENGTH = {"len", "length"}
_ONE_TEXT = re.compile(r"(?i)\w*(ticket|text|message|input|question|query|body|content|email)")
"""The length of anything else may be that of a list."""
_SECONDS = 1
"""For a pattern on one input."""


class Bypass(NamedTuple):
    """An `if` that gives a fixed answer, or takes another prompt."""

    place: str
    patterns: tuple[str, ...]
    comparison: Comparison | None

    def catches(self, text: str, cells: Mapping[str, object]) -> bool:
        """Whether its test holds for a case with this input and these further columns."""
        if (test := self.comparison) and test.names & _LENGTH:
            return any(map(_ONE_TEXT.fullmatch, test.names)) and bool(test.holds_for(len(text)))
        if test:
            return any(test.holds_for(cells[name]) for name in test.names & cells.keys())
        for pattern in self.patterns:
            with suppress(regex.error, TimeoutError):
                if regex.search(pattern, text, regex.IGNORECASE, timeout=_SECONDS):
                    return True
        return False


def bypasses(outline: Node, path: str, call_lines: Collection[int]) -> Iterator[Bypass]:
    """Those in the functions that call the model on one of these lines, or that call such a function."""
    assigned = assignments_in(outline)
    functions = [
        (name, each) for name, values in assigned.items() for each in values if each.kind == "function"
    ]
    asking = {name for name, each in functions if any(node.line in call_lines for node in walk(each))}

    def asks(node: Node) -> bool:
        return node.kind == "call" and (node.line in call_lines or last_name(node.parts[0]) in asking)

    for _, function in functions:
        if not (first_call := min((node.line for node in walk(function) if asks(node)), default=0)):
            continue
        parameters = {each.parts[0].name for each in function.parts[:-1]}
        for test, ways, loops in _branches(function, ()):
            # After the call, a test may as well be one of the reply.
            is_of_the_case = test.line < first_call or any(each.name in parameters for each in walk(test))
            answers = any(node.kind == "return" and _is_fixed(node, loops) for node in walk(ways[0]))
            if is_of_the_case and (_picks_a_prompt(ways) or (answers and not any(map(asks, walk(ways[0]))))):
                yield Bypass(
                    f"{path}:{test.line}", _patterns(test, loops, assigned), comparison_in(test, assigned)
                )


def _branches(
    node: Node, loops: tuple[Node, ...]
) -> Iterator[tuple[Node, tuple[Node, Node], tuple[Node, ...]]]:
    """Each `if`: its test, what is done if that holds and if not, and the loops around it."""
    match node:
        case Node("steps" | "last", parts=[test, Node("either", parts=[yes, no])]):
            yield test, (yes, no), loops
    for each in node.parts:
        yield from _branches(each, (*loops, node) if node.kind == "loop" else loops)


def _picks_a_prompt(ways: Collection[Node]) -> bool:
    """Whether each way names a constant of its own, as `PROMPT_DE` and `PROMPT` are."""
    one, other = (
        {
            each.name
            for each in walk(way)
            if each.kind == "name" and each.name.isupper() and "PROMPT" in each.name
        }
        for way in ways
    )
    return bool(one and other and one.isdisjoint(other))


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

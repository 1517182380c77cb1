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


def asking_functions(outline: Node, call_lines: Collection[int]) -> set[str]:
    """The names of the functions that call the model on one of these lines."""
    functions = _functions(assignments_in(outline))
    return {name for name, each in functions if any(node.line in call_lines for node in walk(each))}


def bypasses(
    outline: Node, path: str, call_lines: Collection[int], asking: Collection[str]
) -> Iterator[Bypass]:
    """Those in the functions that call the model or one that is `asking`, and in the helpers that these consult."""
    assigned = assignments_in(outline)
    functions = _functions(assigned)

    def asks(node: Node) -> bool:
        return node.kind == "call" and (node.line in call_lines or last_name(node.parts[0]) in asking)

    def bypass(test: Node, loops: Collection[Node]) -> Bypass:
        return Bypass(f"{path}:{test.line}", _patterns(test, loops, assigned), comparison_in(test, assigned))

    for _, function in functions:
        if not (first_call := min((node.line for node in walk(function) if asks(node)), default=0)):
            continue
        parameters = {each.parts[0].name for each in function.parts[:-1]}
        for test, ways, loops in _branches(function, ()):
            if test.line < first_call:
                decides = _picks_a_prompt(ways) or (
                    _answers(ways[0], loops) and not any(map(asks, walk(ways[0])))
                )
            else:  # Here a test may as well be one of the reply, and a result may hold the reply.
                decides = not parameters.isdisjoint(_names(test)) and _replaces_reply(ways[0], function)
            if decides:
                yield bypass(test, loops)
        consulted = _consulted(function, parameters) - {*asking}
        for helper in (each for name, each in functions if name in consulted):
            yield from (
                bypass(test, loops) for test, ways, loops in _branches(helper, ()) if _answers(ways[0], loops)
            )


def _functions(assigned: Assigned) -> list[tuple[str, Node]]:
    return [(name, each) for name, values in assigned.items() for each in values if each.kind == "function"]


def _names(node: Node) -> set[str]:
    return {each.name for each in walk(node) if each.kind == "name"}


def _answers(way: Node, loops: Collection[Node]) -> bool:
    return any(node.kind == "return" and _is_fixed(node, loops) for node in walk(way))


def _returned(function: Node) -> list[Node]:
    return [node.parts[0] for node in walk(function.parts[-1]) if node.kind == "return" and node.parts]


def _replaces_reply(way: Node, function: Node) -> bool:
    """Whether it returns a value in which no variable stands, or sets the variable that is returned to one."""
    results = {each.name for each in _returned(function) if each.kind == "name"}
    given = (
        node.parts[-1]
        for node in walk(way)
        if node.parts and (node.kind == "return" or (node.kind == "set" and node.parts[0].name in results))
    )
    return any(all(map(str.isupper, _names(each))) and _is_fixed(each, ()) for each in given)


def _consulted(function: Node, parameters: Collection[str]) -> set[str]:
    """The functions that are given the case, and whose result is returned as it is: `by_rule(ticket) or ...`."""
    returned = _returned(function)
    results = [way for each in returned for way in (each.parts if each.kind == "either" else [each])]
    names = {each.name for each in results if each.kind == "name"}
    results += [
        node.parts[1] for node in walk(function) if node.kind == "set" and node.parts[0].name in names
    ]
    calls = (each for each in results if each.kind == "call" and len(each.parts) == 2)
    return {last_name(each.parts[0]) for each in calls if _names(each.parts[1]).intersection(parameters)}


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

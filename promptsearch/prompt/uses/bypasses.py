"""Finds where code decides some cases without the prompt: by a keyword, by their length or by a further value."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import regex

from promptsearch.prompt.uses.comparisons import Comparison, assignments_in, comparison_in
from promptsearch.prompt.uses.literals import Assigned
from promptsearch.prompt.uses.outline import Node, last_name, walk
from promptsearch.prompt.uses.searches import is_a_search, sought_by

_LENGTH = {"len", "length"}
_ONE_TEXT = re.compile(r"(?i)\w*(ticket|text|message|input|question|query|body|content|email)")
"""The length of anything else may be that of a list."""
_SECONDS = 1
"""For a pattern on one input."""


class Bypass(NamedTuple):
    """An `if` that gives a fixed answer, or takes another prompt."""

    place: str
    patterns: tuple[str, ...]
    names: Collection[str]
    """The variables in its test, which may be columns."""
    comparison: Comparison | None

    def catches(self, text: str, cells: Mapping[str, object]) -> bool:
        """Whether its test holds for a case with this input and these further columns."""
        if (test := self.comparison) and test.names & _LENGTH:
            return any(map(_ONE_TEXT.fullmatch, test.names)) and bool(test.holds_for(len(text)))
        if test:
            return any(test.holds_for(cells[name]) for name in test.names & cells.keys())
        searched = "\n".join(str(cells[name]) for name in self.names if name in cells) or text
        for pattern in self.patterns:
            with suppress(regex.error, TimeoutError):
                if regex.search(pattern, searched, regex.IGNORECASE, timeout=_SECONDS):
                    return True
        return False


class Code(NamedTuple):
    """A file, and by their paths those of the project that it imports."""

    path: str
    outline: Node
    imported: Mapping[str, Node]


class _Branch(NamedTuple):
    test: Node
    yes: Node
    no: Node
    loops: tuple[Node, ...]
    """Those around it."""


def asking_functions(outline: Node, call_lines: Collection[int]) -> set[str]:
    """The names of the functions that call the model on one of these lines."""
    functions = _functions(assignments_in(outline))
    return {name for name, each in functions if any(node.line in call_lines for node in walk(each))}


def bypasses(code: Code, call_lines: Collection[int], asking: Collection[str]) -> Iterator[Bypass]:
    """Those in the functions that call the model or one that is `asking`, and in the helpers that these consult."""
    files = {path: assignments_in(each) for path, each in {**code.imported, code.path: code.outline}.items()}
    # An import is an assignment too, and would hide the constant that it brings in.
    assigned = {
        name: values
        for each in files.values()
        for name, values in each.items()
        if not any(node.kind == "import" for node in walk(values[0]))
    }

    def asks(node: Node) -> bool:
        return any(
            each.kind == "call" and (each.line in call_lines or last_name(each.parts[0]) in asking)
            for each in walk(node)
        )

    def bypass(path: str, branch: _Branch) -> Bypass:
        test = branch.test
        # As in `found = re.search(...)` and then `if found`, a test may rest on earlier lines.
        earlier = (files[path].get(name, []) for name in sorted(_names(test)) if not name.isupper())
        values = [each[0] for each in earlier if len(each) == 1 and not asks(each[0])]
        patterns = sought_by(
            Node("steps", test.line, [test, *filter(is_a_search, values)]), branch.loops, assigned
        )
        return Bypass(f"{path}:{test.line}", patterns, _names(test), comparison_in(test, assigned))

    for _, function in _functions(files[code.path]):
        calls = [node.line for node in walk(function) if node.kind == "call" and asks(node)]
        if not calls:
            continue
        yield from (
            bypass(code.path, each)
            for each in _branches(function)
            if _decides(each, function, min(calls), asks)
        )
        consulted = _consulted(function, min(calls), asks)
        for path, own in files.items():
            helpers = (each for name, each in _functions(own) if name in consulted)
            branches = (branch for each in helpers for branch in _branches(each))
            yield from (bypass(path, each) for each in branches if _answers(each.yes, each.loops))


def _decides(branch: _Branch, function: Node, call_line: int, asks: Callable[[Node], bool]) -> bool:
    """Whether the branch settles a case, whatever the model would say."""
    test, yes, no, loops = branch
    if asks(yes) != asks(no) and not _names(no if asks(yes) else yes) - _names(test):
        return _is_fixed(no if asks(yes) else yes, loops)  # `"billing" if ... else ask(ticket)`
    if test.line < call_line:
        return _picks_a_prompt((yes, no)) or (
            (_answers(yes, loops) or _returns_the_find(yes, test)) and not asks(yes)
        )
    # After the call a test may as well be one of the reply, or only a fallback for a reply that was not returned.
    is_fallback = any(node.kind == "return" and call_line <= node.line < test.line for node in walk(function))
    return not (is_fallback or _parameters(function).isdisjoint(_names(test))) and _replaces_reply(
        yes, function
    )


def _parameters(function: Node) -> set[str]:
    return {each.parts[0].name for each in function.parts[:-1]}


def _functions(assigned: Assigned) -> list[tuple[str, Node]]:
    return [(name, each) for name, values in assigned.items() for each in values if each.kind == "function"]


def _names(node: Node) -> set[str]:
    return {each.name for each in walk(node) if each.kind == "name"}


def _answers(way: Node, loops: Collection[Node]) -> bool:
    return any(node.kind == "return" and _is_fixed(node, loops) for node in walk(way))


def _returns_the_find(way: Node, test: Node) -> bool:
    """Whether it returns what was found, or a part of that, as in `if (rule) return rule.label`."""
    return test.kind == "name" and any(
        each.kind in ("name", "member") and test.name in _names(each) for each in _returned(way)
    )


def _returned(code: Node) -> list[Node]:
    return [node.parts[0] for node in walk(code) if node.kind == "return" and node.parts]


def _result_names(function: Node) -> set[str]:
    """The variables that it returns."""
    return {each.name for each in _returned(function.parts[-1]) if each.kind == "name"}


def _replaces_reply(way: Node, function: Node) -> bool:
    """Whether it returns a value in which no variable stands, or sets the variable that is returned to one."""
    results = _result_names(function)
    given = (
        node.parts[-1]
        for node in walk(way)
        if node.parts and (node.kind == "return" or (node.kind == "set" and node.parts[0].name in results))
    )
    return any(all(map(str.isupper, _names(each))) and _is_fixed(each, ()) for each in given)


def _consulted(function: Node, call_line: int, asks: Callable[[Node], bool]) -> set[str]:
    """The functions that are always given the case first, and whose result is returned: `by_rule(ticket) or ...`."""
    results = _result_names(function)
    values = [
        node.parts[-1]
        for node in _always_run(function)
        if node.parts and node.line <= call_line
        if node.kind == "return" or (node.kind == "set" and node.parts[0].name in results)
    ]
    firsts = (each.parts[0] if each.kind == "either" and each.parts else each for each in values)
    calls = (each for each in firsts if each.kind == "call" and len(each.parts) == 2 and not asks(each))
    return {last_name(each.parts[0]) for each in calls if _names(each.parts[1]) & _parameters(function)}


def _always_run(node: Node) -> Iterator[Node]:
    """The node and all that it holds, outside any `if` or handler of an error."""
    yield node
    for each in () if node.kind == "either" else node.parts:
        yield from _always_run(each)


def _branches(node: Node, loops: tuple[Node, ...] = ()) -> Iterator[_Branch]:
    """Each `if` and `elif` that every case may meet. One inside another, or in a handler, is for a mishap."""
    match node:
        case Node("steps" | "last", parts=[test, Node("either", parts=[yes, no])]):
            yield _Branch(test, yes, no, loops)
            yield from _branches(no, loops)
        case Node(kind, parts=parts) if kind != "either":
            for each in parts:
                yield from _branches(each, (*loops, node) if kind == "loop" else loops)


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

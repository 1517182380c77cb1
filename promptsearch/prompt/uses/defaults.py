"""Finds the label that code falls back to when a reply is none of the labels."""

from collections.abc import Collection, Iterator

from promptsearch.prompt.uses.comparisons import assignments_in, comparisons_in
from promptsearch.prompt.uses.literals import Assigned, resolved
from promptsearch.prompt.uses.outline import Node, last_name, walk


def default_label(
    outline: Node, labels: Collection[str], call_lines: Collection[int]
) -> tuple[str, int] | None:
    """The last label that a function gives as a fixed value, and its line. `labels` are in lower case."""
    assigned, found = assignments_in(outline), []
    for function in (each for each in walk(outline) if each.kind == "function"):
        # What is returned before the call says nothing of a reply.
        call = min((each.line for each in walk(function) if each.line in call_lines), default=0)
        given = ((_text_of(each, assigned), each.line) for each in _given_values(function))
        found += [(text, line) for text, line in given if text in labels and line >= call]
    if found:
        return max(found, key=lambda each: each[1])
    # After `reply == "yes"`, any other reply is a no.
    tested = {str(each.value).casefold(): each.line for each in comparisons_in(outline) if "=" in each.sign}
    others = [label for label in labels if label not in tested]
    return (
        (others[0], max(tested.get(each, 0) for each in labels))
        if len(labels) == 2 and len(others) == 1
        else None
    )


def _given_values(function: Node) -> Iterator[Node]:
    """What is returned, assigned, chosen by a condition or given to `get` as its default."""
    for node in walk(function):
        if node.kind in ("return", "set", "either"):
            yield from node.parts[-2:] if node.kind == "either" else node.parts[-1:]
        elif node.kind == "call" and last_name(node.parts[0]) == "get":
            yield from node.parts[2:]


def _text_of(node: Node, assigned: Assigned) -> str:
    """A literal, a constant's value, or the key into an enum or a constant table."""
    node = resolved(node, assigned)
    if node.kind == "member" and (last_name(node).isupper() or node.parts[0].name.isupper()):
        return last_name(node).casefold()
    literals = node.parts if node.kind == "join" else [node]
    return (
        "".join(each.name for each in literals).casefold()
        if all(each.kind == "text" for each in literals)
        else ""
    )

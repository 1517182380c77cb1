"""Finds where JavaScript or TypeScript joins a string to other fixed text."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from promptsearch.prompt.sentences import is_sentence
from promptsearch.prompt.strings.interface import is_other_constant
from promptsearch.prompt.strings.script_string import line_of, parse, text_of

_JOINING = ("string", "template_string", "template_substitution", "parenthesized_expression")
_NAMES = ("identifier", "member_expression", "shorthand_property_identifier")


def joined_at(source: str, name: str, path: str) -> int | None:
    """The line of the first use of `name`, if every use joins it to a fixed sentence."""
    nodes = list(_walk(parse(source, path)))
    lists = (
        node.child_by_field_name("parameters") or node.child_by_field_name("parameter") for node in nodes
    )
    parameters = set(re.findall(r"[\w$]+", " ".join(map(text_of, lists))))
    values = {
        each: value
        for node in nodes
        for each, value in _assigned(node)
        if is_other_constant(str(each), name, parameters)
    }

    def uses_in(node: Node, name: str) -> list[Node]:
        return [_whole(each) for each in _walk(node) if _name(each) == name and not _is_declared(each)]

    def adds_to(name: str, statement: Node) -> bool:
        return any(
            _added_to(each) == name and _has_sentence(each, values) for each in statement.named_children
        )

    def is_joined(use: Node) -> bool:
        """Whether a sentence is joined to it on the spot, or to the variable that it goes into."""
        if _has_sentence(use, values):
            return True
        if not (use.parent and use.parent.type == "variable_declarator" and (later := use.parent.parent)):
            return False
        variable = text_of(use.parent.child_by_field_name("name"))
        found: list[Node] = []
        while later := later.next_named_sibling:
            if adds_to(variable, later):
                return all(map(is_joined, found))
            found += [each for each in uses_in(later, variable) if _added_to(each) != variable]
        return bool(found) and all(map(is_joined, found))

    uses = uses_in(nodes[0], name)
    return min(map(line_of, uses)) if uses and all(map(is_joined, uses)) else None


def _added_to(node: Node) -> str | None:
    """The `a` of `a += b`."""
    left = node.child_by_field_name("left")
    return _name(left) if left and text_of(node.child_by_field_name("operator")) == "+=" else None


def _walk(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.named_children


def _name(node: Node) -> str | None:
    """The `a` of `a` or `this.a`."""
    return text_of(node.child_by_field_name("property") or node) if node.type in _NAMES else None


def _is_declared(node: Node) -> bool:
    return node.parent is not None and node.parent.child_by_field_name("name") == node


def _assigned(node: Node) -> Iterator[tuple[str | None, Node]]:
    name = text_of(node.child_by_field_name("name") or node.child_by_field_name("key"))
    if name and (value := node.child_by_field_name("value")):
        yield name, value
    elif node.type == "import_specifier" and name.isupper():
        yield name, node


def _operands(node: Node) -> list[Node]:
    """The parts whose text is in the text of `node`."""
    if node.type in _JOINING or text_of(node.child_by_field_name("operator")) in ("+", "+="):
        return node.named_children
    method = node.child_by_field_name("function")
    if method and (owner := method.child_by_field_name("object")):
        if _name(method) == "join" and owner.type == "array":
            return owner.named_children
        if _name(method) in ("trim", "trimStart", "trimEnd", "replace", "replaceAll"):
            return [owner]
    return []


def _whole(node: Node) -> Node:
    """The largest expression whose text holds that of `node`."""
    above = node
    while above.parent:
        above = above.parent
        node = above if node in _operands(above) else node
    return node


def _has_sentence(whole: Node, values: Mapping[str | None, Node]) -> bool:
    """Whether a part is a sentence, or a constant of another module."""
    waiting, unread = [whole], dict(values)
    while waiting:
        node = waiting.pop()
        if node.type == "import_specifier" or (node.type == "string_fragment" and is_sentence(text_of(node))):
            return True
        waiting += [unread.pop(_name(node))] if _name(node) in unread else _operands(node)
    return False

"""Finds where JavaScript or TypeScript joins a string to other fixed text, or sends it beside some."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tree_sitter import Node

from promptsearch.prompt.sentences import is_sentence
from promptsearch.prompt.strings.interface import MESSAGE_CLASS, is_other_constant
from promptsearch.prompt.strings.script_string import line_of, parse, start_of, text_of
from promptsearch.prompt.strings.siblings import PROMPT, UNKNOWN

_JOINING = ("string", "template_string", "template_substitution", "parenthesized_expression")
_CALLS = ("call_expression", "new_expression")
_HOLDERS = ("object", "pair", "array", "arguments", *_CALLS)
_NAMES = ("identifier", "member_expression", "shorthand_property_identifier")


def joined_at(source: str, name: str, path: str) -> int | None:
    """The line of the first use of `name`, if every use joins it to a fixed sentence."""
    nodes = list(_walk(parse(source, path)))
    parameters = _parameters(nodes)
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


def beside_at(source: str, key: str, path: str, has_sibling: Callable[[object], bool]) -> int | None:
    """The line of the string, or of its first use, if there or at every use the data around it `has_sibling`."""
    nodes, name = list(_walk(parse(source, path))), key.rpartition(".")[2]
    assigned = [pair for node in nodes if node.type == "variable_declarator" for pair in _assigned(node)]
    counts, parameters = Counter(each for each, _ in assigned), _parameters(nodes)
    values = {
        each: value
        for each, value in assigned
        if counts[each] == 1 and each not in parameters
        if value.type != "string" or is_other_constant(str(each), name, ())
    }

    def is_beside(use: Node) -> bool:
        around = use = _whole(use)
        while around.parent and around.parent.type in _HOLDERS:
            around = around.parent
        return has_sibling(_data(around, use, dict(values)))

    start = start_of(source, key, path)
    if is_beside(held := [node for node in nodes if node.start_byte == start][-1]):
        return line_of(held)
    uses = [node for node in nodes if _name(node) == name and not _is_declared(node)]
    return min(map(line_of, uses)) if uses and all(map(is_beside, uses)) else None


def _data(node: Node, prompt: Node, unread: dict[str | None, Node]) -> Any:
    """An expression as texts, lists and dicts. A call is the dict of its arguments."""

    def data(each: Node) -> Any:
        return _data(each, prompt, unread)

    children = [each for each in node.named_children if each.type != "comment"]
    if node == prompt:
        return PROMPT
    if node.type in ("string_fragment", "escape_sequence"):
        return text_of(node) if node.type == "string_fragment" else "\n"
    if node.type == "array":
        items = (
            data(each.named_children[0]) if each.type == "spread_element" else [data(each)]
            for each in children
        )
        return [item for each in items for item in (each if isinstance(each, list) else [each])]
    if node.type == "object":
        names = (text_of(each.child_by_field_name("key") or each).strip("\"'") for each in children)
        return dict(
            zip(names, (data(each.child_by_field_name("value") or each) for each in children), strict=True)
        )
    if parts := [data(each) for each in _operands(node)]:
        return "".join(part if isinstance(part, str) else UNKNOWN for part in parts)
    if node.type in _CALLS and (arguments := node.child_by_field_name("arguments")):
        given = [data(each) for each in arguments.named_children]
        role = MESSAGE_CLASS.search(text_of(children[0]))
        return [role[1], given] if role else {f"#{at}": each for at, each in enumerate(given)}
    return data(unread.pop(text_of(node))) if text_of(node) in unread else UNKNOWN


def _parameters(nodes: list[Node]) -> set[str]:
    lists = (
        node.child_by_field_name("parameters") or node.child_by_field_name("parameter") for node in nodes
    )
    return set(re.findall(r"[\w$]+", " ".join(map(text_of, lists))))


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

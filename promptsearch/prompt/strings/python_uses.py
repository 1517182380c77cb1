"""Finds where Python code joins a string to other fixed text."""

import ast
from collections.abc import Iterator, Mapping

from promptsearch.prompt.sentences import is_sentence
from promptsearch.prompt.strings.interface import is_other_constant
from promptsearch.prompt.strings.python_code import Code, line_of, name_of


def joined_at(source: str, name: str, path: str) -> int | None:
    """The line of the first use of `name`, if every use joins it to a fixed sentence."""
    nodes = list(ast.walk(Code(source, path).module))
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    values = {
        each: value
        for node in nodes
        for each, value in _assigned(node)
        if is_other_constant(str(each), name, parameters)
    }
    uses = [
        _whole(node, parents)
        for node in nodes
        if _name(node) == name and isinstance(getattr(node, "ctx", None), ast.Load)
    ]
    is_joined = uses and all(_has_sentence(use, values) for use in uses)
    return min(map(line_of, uses)) if is_joined else None


def _name(node: ast.AST) -> object:
    """The `a` of `a`, `self.a` or `table["a"]`."""
    if isinstance(node, ast.Subscript):
        return node.slice.value if isinstance(node.slice, ast.Constant) else None
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _assigned(node: ast.AST) -> Iterator[tuple[object, ast.AST]]:
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        yield from ((name, node.value) for name in map(_name, targets) if name)
    elif isinstance(node, ast.alias) and (name := node.asname or node.name).isupper():
        yield name, node


def _operands(node: ast.AST) -> list[ast.AST]:
    """The parts whose text is in the text of `node`."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [node.left, node.right]
    if isinstance(node, ast.JoinedStr):
        return [each.value if isinstance(each, ast.FormattedValue) else each for each in node.values]
    if not isinstance(node, ast.Call):
        return []
    if name_of(node) == "join" and node.args:
        return list(getattr(node.args[0], "elts", ()))
    if name_of(node) in ("dedent", "cleandoc"):
        return list(node.args)
    if name_of(node) in ("format", "strip", "lstrip", "rstrip") and isinstance(node.func, ast.Attribute):
        return [node.func.value]
    return []


def _whole(node: ast.AST, parents: Mapping[ast.AST, ast.AST]) -> ast.AST:
    """The largest expression whose text holds that of `node`."""
    above = node
    while above in parents:
        above = parents[above]
        node = above if node in _operands(above) else node
    return node


def _has_sentence(whole: ast.AST, values: Mapping[object, ast.AST]) -> bool:
    """Whether a part is a sentence, or a constant of another module."""
    waiting, unread = [whole], dict(values)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.alias):
            return True
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and is_sentence(node.value):
            return True
        waiting += [unread.pop(_name(node))] if _name(node) in unread else _operands(node)
    return False

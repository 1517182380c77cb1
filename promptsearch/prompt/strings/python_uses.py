"""Finds where Python code joins a string to other fixed text."""

import ast
from collections.abc import Iterator, Mapping

from promptsearch.prompt.sentences import is_sentence
from promptsearch.prompt.strings.interface import is_other_constant
from promptsearch.prompt.strings.python_code import Code, line_of, name_of


def joined_at(source: str, name: str, path: str) -> int | None:
    """The line that adds a fixed sentence to `name`, or that of its first use if every use joins it to one."""
    nodes = list(ast.walk(Code(source, path).module))
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    values = {
        each: value
        for node in nodes
        for each, value in _assigned(node)
        if is_other_constant(str(each), name, parameters)
    }
    lists = {
        _name(arg)
        for node in nodes
        if isinstance(node, ast.Call) and name_of(node) == "join"
        for arg in node.args
    }

    def uses_in(node: ast.AST, name: object) -> list[ast.AST]:
        loads = (each for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Load))
        return [_whole(each, parents) for each in loads if _name(each) == name]

    def adds_to(name: object, statement: ast.AST) -> bool:
        """Whether the statement adds a sentence to the variable, whichever way it goes."""
        if isinstance(statement, ast.If):
            return all(any(adds_to(name, each) for each in way) for way in (statement.body, statement.orelse))
        target, parts = _addition(statement)
        return target == name and any(_has_sentence(part, values) for part in parts)

    def is_joined(use: ast.AST) -> bool:
        """Whether a sentence is joined to it on the spot, or to the variable that it goes into."""
        if _has_sentence(use, values):
            return True
        statement = use
        while not isinstance(statement, ast.stmt):
            statement = parents[statement]
        variable, parts = _addition(statement)
        before, after = _around(statement, parents[statement])
        if use in parts:
            parts += [value for each in before for target, value in _assigned(each) if target == variable][
                -1:
            ]
        else:
            variable, value = next(_assigned(statement), (None, use))
            parts = _items(value) if variable in lists else [value]
        # What is appended to any other list stays apart, as the prompts of an experiment do.
        if (
            variable is None
            or use not in parts
            or (isinstance(statement, ast.Expr) and variable not in lists)
        ):
            return False
        if any(_has_sentence(item, values) for part in parts for item in _items(part)):
            return True
        found: list[ast.AST] = []
        for later in after:
            if adds_to(variable, later):
                return all(map(is_joined, found))
            found += [] if _addition(later)[0] == variable else uses_in(later, variable)
            if variable in dict(_assigned(later)):
                break
        return bool(found) and all(map(is_joined, found))

    for node in nodes:
        if isinstance(node, ast.AugAssign) and adds_to(name, node) and not isinstance(parents[node], ast.If):
            return line_of(node)
    uses = uses_in(nodes[0], name)
    return min(map(line_of, uses)) if uses and all(map(is_joined, uses)) else None


def _addition(statement: ast.AST) -> tuple[object, list[ast.AST]]:
    """The variable and the parts of `a += b` or `a.append(b)`."""
    if isinstance(statement, ast.AugAssign):
        return _name(statement.target), _items(statement.value)
    call = statement.value if isinstance(statement, ast.Expr) else None
    if (
        isinstance(call, ast.Call)
        and isinstance(call.func, ast.Attribute)
        and call.func.attr in ("append", "extend")
    ):
        return _name(call.func.value), [item for arg in call.args for item in _items(arg)]
    return None, []


def _items(node: ast.AST) -> list[ast.AST]:
    return list(getattr(node, "elts", [node]))


def _around(statement: ast.AST, parent: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """The statements of its block that come before it, and those that come after."""
    block = next(each for _, each in ast.iter_fields(parent) if isinstance(each, list) and statement in each)
    return block[: block.index(statement)], block[block.index(statement) + 1 :]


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

"""Finds where Python code joins a string to other fixed text, or sends it beside some."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from promptsearch.prompt.sentences import is_sentence
from promptsearch.prompt.strings.interface import MESSAGE_CLASS, is_other_constant
from promptsearch.prompt.strings.python_code import Code, line_of, name_of
from promptsearch.prompt.strings.python_string import find
from promptsearch.prompt.strings.siblings import PROMPT, UNKNOWN

_HOLDERS = (ast.Dict, ast.List, ast.Tuple, ast.Call, ast.keyword, ast.BinOp)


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


def beside_at(source: str, key: str, path: str, has_sibling: Callable[[object], bool]) -> int | None:
    """The line of the string, or of its first use, if there or at every use the data around it `has_sibling`."""
    code = Code(source, path)
    nodes = list(ast.walk(code.module))
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    assigned = [pair for node in nodes for pair in _assigned(node)]
    counts = Counter(name for name, _ in assigned)
    values = {
        name: value
        for name, value in assigned
        if counts[name] == 1 and name not in parameters
        if not isinstance(value, ast.Constant) or is_other_constant(str(name), key.rpartition(".")[2], ())
    }

    def uses_of(name: object) -> list[ast.AST]:
        return [
            each for each in nodes if isinstance(getattr(each, "ctx", None), ast.Load) and _name(each) == name
        ]

    def is_beside(use: ast.AST, followed: tuple[object, ...] = ()) -> bool:
        around = use = _whole(use, parents)
        while isinstance(parents[around], _HOLDERS):
            around = parents[around]
        if has_sibling(_data(around, use, dict(values))):
            return True
        variable, value = next(_assigned(parents[use]), (None, None))
        later = uses_of(variable) if value is use and variable not in followed else []
        return bool(later) and all(is_beside(each, (*followed, variable)) for each in later)

    if is_beside(held := find(code, key)[0], (key.rpartition(".")[2],)):
        return line_of(held)
    uses = uses_of(key.rpartition(".")[2])
    return min(map(line_of, uses)) if uses and all(map(is_beside, uses)) else None


def _data(node: ast.AST | None, prompt: ast.AST, unread: dict[object, ast.AST]) -> Any:
    """An expression as texts, lists and dicts. A call is the dict of its arguments."""

    def data(each: ast.AST | None) -> Any:
        return _data(each, prompt, unread)

    if node is prompt:
        return PROMPT
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.List | ast.Tuple):
        items = (data(each.value) if isinstance(each, ast.Starred) else [data(each)] for each in node.elts)
        return [item for each in items for item in (each if isinstance(each, list) else [each])]
    if isinstance(node, ast.Dict):
        return {
            str(getattr(key, "value", "")): data(value)
            for key, value in zip(node.keys, node.values, strict=True)
        }
    if node and (parts := [data(each) for each in _operands(node)]):
        if any(isinstance(part, list) for part in parts):
            return [item for part in parts for item in (part if isinstance(part, list) else [part])]
        return "".join(part if isinstance(part, str) else UNKNOWN for part in parts)
    if isinstance(node, ast.Call):
        given = {str(each.arg): data(each.value) for each in node.keywords}
        if role := MESSAGE_CLASS.search(ast.unparse(node.func)):
            return [role[1], [*map(data, node.args), given.get("content")]]
        return {f"#{at}": data(each) for at, each in enumerate(node.args)} | given
    return data(unread.pop(node.id)) if isinstance(node, ast.Name) and node.id in unread else UNKNOWN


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

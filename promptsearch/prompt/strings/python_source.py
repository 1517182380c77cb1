"""A string in Python code: `app.py:PROMPT`, `Bot.SYSTEM`, `PROMPTS.triage` or `agent.instructions`."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

from promptsearch.errors import InputError, suggest
from promptsearch.prompt.strings.python_literal import parse, rewrite_literal

_Scope = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


class PythonSource:
    def read(self, source: str, key: str, path: str) -> str:
        return str(_find(source, key, path).value)

    def replace(self, source: str, key: str, path: str, value: str) -> str:
        node, data = _find(source, key, path), source.encode()
        lines = data.split(b"\n")
        # The parser counts columns in UTF-8 bytes.
        start, end = (
            sum(len(line) + 1 for line in lines[: (number or 1) - 1]) + (column or 0)
            for number, column in ((node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset))
        )
        return data[:start].decode() + rewrite_literal(data[start:end].decode(), value) + data[end:].decode()


def _find(source: str, key: str, path: str) -> ast.Constant:
    try:
        node: ast.AST = parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        problem = getattr(error, "msg", "it cannot be parsed")
        raise InputError(
            f"{path}:{getattr(error, 'lineno', None) or 1}: not valid Python: {problem}."
        ) from None
    for name in key.split("."):
        members = defaultdict(list)
        for member, value in _members(node):
            members[member].append(value)
        if name not in members:
            cure = suggest(name, members) if members else "Name the variable that the text is assigned to."
            raise InputError(f"{path}:{_line(node)}: `{name}` is not assigned here. {cure}")
        node, *others = members[name]
        if others:
            raise InputError(
                f"{path}:{_line(others[0])}: `{name}` is set again, after line {_line(node)}. "
                "Give the prompt a name that is assigned once."
            )
    if isinstance(node, ast.JoinedStr):
        raise InputError(
            f"{path}:{node.lineno}: `{key}` is an f-string, which only running the code can fill. Drop the `f`, "
            "call `.format(...)` where the prompt is used, and set `template: format` on the target."
        )
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        raise InputError(
            f"{path}:{_line(node)}: `{key}` is computed, or is not a string. Assign the plain text to a name "
            "of its own, name that, and call `strip`, `dedent` or `format` where it is used."
        )
    return node


def _members(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """What the next part of a dotted key may name."""
    if isinstance(node, _Scope):
        for statement in node.body:
            yield from _bindings(statement)
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        yield from ((str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant))
    elif isinstance(node, ast.Call):
        yield from ((keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg)
    elif isinstance(node, ast.List | ast.Tuple):
        yield from ((str(position), item) for position, item in enumerate(node.elts))


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
        yield node.name, node
    elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            for name in ast.walk(target):
                if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                    is_plain = name is target and not isinstance(node, ast.AugAssign)
                    yield name.id, node.value if is_plain else node
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _bindings(child)


def _line(node: ast.AST) -> int:
    return getattr(node, "lineno", 1)

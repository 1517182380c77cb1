"""Reads the paths that Python code puts together, such as `ROOT / "kb" / f"{topic}.txt"`, as patterns."""

import ast
import re
from collections.abc import Iterator, Mapping

MOST_DEPTH = 10
"""An expression that nests deeper, through the names that it uses, is a long text or a loop, and no path."""
_UNKNOWN = "\0"
_JOINERS = ("Path", "PurePath", "join", "joinpath", "str")


def path_patterns(code: ast.AST) -> set[re.Pattern[str]]:
    """A pattern for each path that has a folder spelled out, and something computed below it."""
    values = {
        node.targets[0].id: node.value
        for node in ast.walk(code)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    patterns = set()
    for node in ast.walk(code):
        if isinstance(node, ast.BinOp | ast.JoinedStr | ast.Call):
            # What comes first is some base folder, such as the module's own.
            path = re.sub(rf"^(({_UNKNOWN}|\.\.?)/)+", "", _spelled(node, values))
            if re.match(rf"[\w.-]+/.*{_UNKNOWN}", path):
                patterns.add(re.compile(".*".join(map(re.escape, re.split(f"{_UNKNOWN}+", path)))))
    return patterns


def _spelled(node: ast.AST, values: Mapping[str, ast.expr], depth: int = 0) -> str:
    """The text of an expression, with a mark for each part that only running it would tell."""

    def each(*parts: ast.AST) -> Iterator[str]:
        return (_spelled(part, values, depth + 1) for part in parts)

    match node:
        case _ if depth > MOST_DEPTH:
            return _UNKNOWN
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name) if name in values:
            return "".join(each(values[name]))
        case ast.BinOp(op=ast.Div()):
            return "/".join(each(node.left, node.right))
        case ast.BinOp(op=ast.Add()):
            return "".join(each(node.left, node.right))
        case ast.JoinedStr():
            return "".join(each(*node.values))
        case ast.FormattedValue():
            return "".join(each(node.value))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _JOINERS and node.args:
            return "/".join(each(*node.args))
    return _UNKNOWN

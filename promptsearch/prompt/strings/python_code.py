"""Finds what a name stands for in Python code, as far as that can be told without running it."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from promptsearch.errors import InputError
from promptsearch.prompt.strings import python_literal
from promptsearch.prompt.strings.interface import only_member

Edit = tuple[int, int, str]
"""Where a piece of the source starts and ends, in bytes, and what takes its place."""

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Scope = ast.Module | ast.ClassDef | _Function
_DEDENTS: dict[str, Callable[[str], str]] = {"dedent": textwrap.dedent, "cleandoc": inspect.cleandoc}


@dataclass(frozen=True)
class String:
    """A literal, with the calls around it that tidy its white space."""

    literal: ast.expr
    whole: ast.expr
    """The literal with those of the calls that stand right around it."""
    raw: str
    steps: tuple[Callable[[str], str], ...]
    """What the calls do, the innermost first."""

    @property
    def text(self) -> str:
        return self.tidy(self.raw)

    @property
    def is_f_string(self) -> bool:
        return isinstance(self.literal, ast.JoinedStr)

    @property
    def is_dedented(self) -> bool:
        return any(step in _DEDENTS.values() for step in self.steps)

    def tidy(self, raw: str) -> str:
        for step in self.steps:
            raw = step(raw)
        return raw


class Code:
    """A parsed file. Looking a key up in it notes the functions on the way, since their names hide the file's."""

    def __init__(self, source: str, path: str) -> None:
        self.path, self._data = path, source.encode()
        try:
            self._scopes: list[ast.AST] = [python_literal.parse(source)]
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            problem = getattr(error, "msg", "it cannot be parsed")
            line = getattr(error, "lineno", None) or 1
            raise InputError(f"{path}:{line}: not valid Python: {problem}.") from None

    @property
    def module(self) -> ast.AST:
        return self._scopes[0]

    def member(self, node: ast.AST, name: str) -> ast.AST:
        """What one part of a dotted key names inside `node`."""
        self._scopes += [node] if isinstance(node, _Function) else []
        members = ((each, value, line_of(value)) for each, value in _members(node))
        return only_member(name, members, self.path, line_of(node))

    def follow(self, node: ast.AST) -> ast.AST:
        """Goes from a name to its value and from a function to what it returns, while there is just one."""
        followed = []
        while node not in followed:
            followed.append(node)
            if isinstance(node, ast.Name):
                node = self._declared(node.id) or node
            elif isinstance(node, _Function):
                returns = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
                self._scopes.append(node)
                node = returns[0] or node if len(returns) == 1 else node
        return node

    def string(self, node: ast.AST, key: str) -> String:
        """The string that `node` gives. Anything that only running the code could tell is an InputError."""
        steps: list[Callable[[str], str]] = []
        calls: list[ast.AST] = []
        whole = node = self.follow(node)
        while node not in calls and (call := _tidying(node)):
            calls.append(node)
            steps.insert(0, call[0])
            node = self.follow(call[1])
            whole = whole if node is call[1] else node
        place = f"{self.path}:{line_of(node)}"
        for field in node.values if isinstance(node, ast.JoinedStr) else ():
            if isinstance(field, ast.FormattedValue) and python_literal.field_of(field) is None:
                raise InputError(
                    f"{place}: only running the code can fill `{{{ast.unparse(field.value)[:40]}}}` in `{key}`. "
                    "Give that value a name above the f-string, and write `{name}`."
                )
        raw = python_literal.text_of(node)
        if raw is None or not (isinstance(node, ast.expr) and isinstance(whole, ast.expr)):
            raise InputError(
                f"{place}: `{key}` is computed, or is not a string. Assign the plain text to a name of its own, "
                "and name that."
            )
        string = String(node, whole, raw, tuple(steps))
        if string.is_dedented and any(isinstance(each, ast.FormattedValue) for each in ast.walk(node)):
            raise InputError(
                f"{place}: `{key}` is dedented after it is filled, so a value of two lines changes every line's "
                "indent. Drop the `f`, call `.format(...)` where it is used, and set `template: format`."
            )
        return string

    def rewrite(self, string: String, value: str) -> Edit:
        """The edit after which `string` gives `value`."""
        if value == string.text:
            return 0, 0, ""
        old = self.source_of(string.literal)
        for raw in (_laid_out(string, value), value):
            if string.tidy(raw) == value:
                return *self.span(string.literal), python_literal.rewrite(old, raw)
        # The calls would change this text, as `dedent` does a line of spaces, so they have to go.
        return *self.span(string.whole), f"({python_literal.rewrite(old, value)})"

    def span(self, node: ast.expr) -> tuple[int, int]:
        lines = self._data.split(b"\n")

        def offset(line: int | None, column: int | None) -> int:
            return sum(len(each) + 1 for each in lines[: (line or 1) - 1]) + (column or 0)

        return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

    def source_of(self, node: ast.expr) -> str:
        start, end = self.span(node)
        return self._data[start:end].decode()

    def edited(self, edits: list[Edit]) -> str:
        data = self._data
        for start, end, new in sorted(edits, reverse=True):
            data = data[:start] + new.encode() + data[end:]
        return data.decode()

    def _declared(self, name: str) -> ast.AST | None:
        for scope in reversed(self._scopes):
            if isinstance(scope, _Function) and any(
                getattr(each, "arg", "") == name for each in ast.walk(scope.args)
            ):
                return None
            if members := [(each, value, line_of(value)) for each, value in _members(scope) if each == name]:
                return only_member(name, members, self.path, line_of(scope))
        return None


def name_of(call: ast.AST) -> str:
    """The last name of what is called: `dedent` for `textwrap.dedent(...)`. Empty for what is no call."""
    called = call.func if isinstance(call, ast.Call) else None
    return str(getattr(called, "attr", None) or getattr(called, "id", ""))


def _tidying(node: ast.AST) -> tuple[Callable[[str], str], ast.AST] | None:
    """For a call such as `strip` or `dedent`: what it does, and to what."""
    if not isinstance(node, ast.Call) or node.keywords:
        return None
    name = name_of(node)
    if name in _DEDENTS and len(node.args) == 1:
        return _DEDENTS[name], node.args[0]
    characters = [python_literal.text_of(argument) for argument in node.args]
    if (
        name in ("strip", "lstrip", "rstrip")
        and isinstance(node.func, ast.Attribute)
        and None not in characters
    ):
        return partial(_strip, name, characters[0] if characters else None), node.func.value
    return None


def _strip(method: str, characters: str | None, text: str) -> str:
    return str(getattr(text, method)(characters))


def _laid_out(string: String, value: str) -> str:
    """`value` with the white space that the old literal had around its text and before its lines."""
    raw = string.raw
    margin = ""
    if string.is_dedented:
        lines = [line for line in raw.split("\n")[1:] if line.strip()] or [raw]
        margin = min((line[: len(line) - len(line.lstrip())] for line in lines), key=len)
    first, *others = value.strip().split("\n")
    text = "\n".join([first, *(line and margin + line for line in others)])
    return raw[: len(raw) - len(raw.lstrip())] + text + raw[len(raw.rstrip()) :]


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
    """The names that a statement assigns in its own scope, each with its value."""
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


def line_of(node: ast.AST) -> int:
    return getattr(node, "lineno", 1)

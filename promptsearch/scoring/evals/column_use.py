"""Reads a Python eval's code to tell what it takes a column for, as `evalset.usage` does for a template."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

Use = Literal["text", "structure", "flag", "number"]
Function = ast.FunctionDef | ast.AsyncFunctionDef

_TEXT_METHODS = set(dir(str)) - set(dir(list))
_STRUCTURE_METHODS = {*dir(list), *dir(dict)} - set(dir(str))
_BY_FUNCTION: dict[str, Use] = {
    **dict.fromkeys(
        ("loads", "literal_eval", "eval", "safe_load", "parse_raw", "model_validate_json"), "text"
    ),
    **dict.fromkeys(
        ("int", "float", "Decimal", "Fraction", "search", "match", "fullmatch", "findall"), "text"
    ),
    **dict.fromkeys(("len", "set", "frozenset", "list", "tuple", "dict", "sorted", "Counter"), "structure"),
    **dict.fromkeys(("all", "any", "sum", "zip", "enumerate", "map", "filter", "join", "dumps"), "structure"),
    **dict.fromkeys(("intersection", "union", "difference", "issubset", "issuperset"), "structure"),
    **dict.fromkeys(("abs", "round", "range", "isclose", "min", "max"), "number"),
}
_BY_TYPE: dict[str, Use] = {
    "list": "structure",
    "dict": "structure",
    "bool": "flag",
    "int": "number",
    "float": "number",
}


class ColumnUses:
    """Follows a cell from where the eval takes it out of the row, through variables and the eval's own functions."""

    def __init__(self, sources: Iterable[str], function: str) -> None:
        code = _reached_from(function, sources)
        self._nodes = [node for each in code for node in ast.walk(each)]
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._functions = [node for node in self._nodes if isinstance(node, Function)]
        self._outputs = {
            arg.arg for each in self._functions if each.name == function for arg in each.args.args[:1]
        }

    def of(self, column: str) -> set[Use]:
        """What the code does with the column that only one kind of value allows."""
        waiting = [node for node in self._nodes if self._takes(node, column)] or list(
            self._taken_by_variable(column)
        )
        followed, uses = set(waiting), set[Use]()
        while waiting:
            node = waiting.pop()
            uses.update(self._uses(node))
            waiting += (new := set(self._passed_to(node)) - followed)
            followed |= new
        return uses

    def _takes(self, node: ast.AST, column: str) -> bool:
        """A parsed reply often has the same keys as the row, so what a function has made is no row."""
        holder, key = _lookup(node)
        if holder is None or not _is_constant(key, column):
            return False
        made_by = (_name_of(each.func) for each in self._values(holder) if isinstance(each, ast.Call))
        return all(name in ("get", "dict", "copy", "deepcopy") for name in made_by)

    def _values(self, node: ast.AST) -> list[ast.AST]:
        """What is assigned to a variable in its function, or else the expression itself."""
        assigned: list[ast.AST] = [
            each.value
            for each in ast.walk(self._scope(node))
            if isinstance(node, ast.Name)
            and isinstance(each, ast.Assign)
            and _name_of(each.targets[0]) == node.id
        ]
        return assigned or [node]

    def _taken_by_variable(self, column: str) -> Iterator[ast.AST]:
        """Where a column that is only listed may be taken, as in `for name in ("a", "b"): row[name]`."""
        if any(_is_constant(node, column) for node in self._nodes):
            yield from (node for node in self._nodes if isinstance(_lookup(node)[1], ast.Name))

    def _passed_to(self, node: ast.AST) -> Iterator[ast.AST]:
        """The expressions that have this one's value next."""
        match parent := self._parents.get(node):
            case ast.BoolOp() | ast.IfExp() if node is not getattr(parent, "test", None):
                yield parent
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                yield from _reads(name, self._scope(parent))
            case ast.NamedExpr(target=ast.Name(name)):
                yield from (parent, *_reads(name, self._scope(parent)))
            case ast.Tuple(items) if isinstance(assign := self._parents.get(parent), ast.Assign):
                for target, item in zip(getattr(assign.targets[0], "elts", ()), items, strict=False):
                    if item is node and isinstance(target, ast.Name):
                        yield from _reads(target.id, self._scope(assign))
            case ast.Call(func, args):
                for function in (each for each in self._functions if each.name == _name_of(func)):
                    names = [arg.arg for arg in function.args.args if arg.arg not in ("self", "cls")]
                    for name, given in zip(names, args, strict=False):
                        yield from _reads(name, function) if given is node else ()
            case ast.keyword(arg=str(name)):
                called = _name_of(getattr(self._parents[parent], "func", None))
                yield from (
                    read for each in self._functions if each.name == called for read in _reads(name, each)
                )

    def _uses(self, node: ast.AST) -> Iterator[Use]:
        match self._parents.get(node):
            case ast.Attribute(attr=name) if name in _TEXT_METHODS:
                yield "text"
            case ast.Attribute(attr=name) if name in _STRUCTURE_METHODS:
                yield "structure"
            case ast.For(iter=whole) | ast.comprehension(iter=whole) | ast.Subscript(value=whole) if (
                whole is node
            ):
                yield "structure"
            case ast.Starred() | ast.keyword(arg=None) | ast.Assign(targets=[ast.Tuple()]):
                yield "structure"
            case ast.Call(ast.Name("isinstance"), [_, kinds]):
                yield from (_BY_TYPE[name] for name in map(_name_of, ast.walk(kinds)) if name in _BY_TYPE)
            case ast.Call(func) if _name_of(func) in _BY_FUNCTION:
                yield _BY_FUNCTION[_name_of(func)]
            case ast.BinOp(left, sign, right):
                other = right if node is left else left
                # These also join texts and paths, where the other side is neither a number nor a cell.
                may_join = isinstance(sign, ast.Add | ast.Div | ast.Mod) and not _lookup(other)[0]
                if self._is_text(other):
                    yield "text"
                elif not may_join or any(map(_is_number, self._values(other))):
                    yield "number"
            case ast.Compare(left, operators, rights):
                for first, operator, second in zip([left, *rights], operators, rights, strict=False):
                    if node is first or node is second:
                        yield from self._compared(
                            operator, second if node is first else first, node is second
                        )

    def _compared(self, operator: ast.cmpop, other: ast.AST, is_right: bool) -> Iterator[Use]:
        match operator:
            case ast.Is() | ast.IsNot():
                if isinstance(getattr(other, "value", None), bool):
                    yield "flag"
            case ast.In() | ast.NotIn() if is_right:
                yield "structure"
            case _ if self._is_text(other):
                yield "text"
            case ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE():
                yield "number"

    def _is_text(self, node: ast.AST) -> bool:
        return all(map(self._is_written_as_text, self._values(node)))

    def _is_written_as_text(self, node: ast.AST) -> bool:
        match node:
            case ast.Constant(str(text)):
                return bool(text)  # a test for an empty cell fits a column of any kind
            case ast.Name(name):
                return name in self._outputs
            case ast.Call(func):
                return _name_of(func) in {*_TEXT_METHODS, "str"} - {"split", "splitlines", "find"}
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return bool(items) and all(map(self._is_written_as_text, items))
        return isinstance(node, ast.JoinedStr)

    def _scope(self, node: ast.AST) -> ast.AST:
        while not isinstance(node, Function) and node in self._parents:
            node = self._parents[node]
        return node


def _reached_from(function: str, sources: Iterable[str]) -> list[ast.stmt]:
    """The top-level statements that the function needs. Another eval in its file may read a column otherwise."""
    by_name: dict[str, list[ast.stmt]] = defaultdict(list)
    for source in sources:
        # Faulty code is reported where it is run.
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            for statement in ast.parse(source.lstrip("\ufeff")).body:
                for name in _defined_by(statement):
                    by_name[name].append(statement)
    reached: dict[ast.stmt, None] = {}
    waiting = [function]
    while waiting:
        for statement in by_name.pop(waiting.pop(), ()):
            reached[statement] = None
            waiting += map(_name_of, ast.walk(statement))
    return list(reached)


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, Function | ast.ClassDef):
        return [statement.name]
    return [
        node.asname or node.name if isinstance(node, ast.alias) else _name_of(node)
        for node in ast.walk(statement)
        if isinstance(node, ast.alias | Function) or isinstance(getattr(node, "ctx", None), ast.Store)
    ]


def _lookup(node: ast.AST) -> tuple[ast.AST, ast.AST] | tuple[None, None]:
    """The `row` and the `key` of `row[key]` or `row.get(key)`."""
    match node:
        case ast.Subscript(holder, key) | ast.Call(ast.Attribute(holder, "get" | "pop"), [key, *_]):
            return holder, key
    return None, None


def _is_number(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return _name_of(node.func) in ("len", "sum", "abs", "int", "float")
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float)


def _is_constant(node: ast.AST | None, text: str) -> bool:
    return isinstance(node, ast.Constant) and node.value == text


def _reads(name: str, scope: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(scope):
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
            yield node


def _name_of(node: ast.AST | None) -> str:
    """The last name of a variable, an attribute, an import or a function."""
    return next((getattr(node, each) for each in ("id", "attr", "name") if getattr(node, each, None)), "")

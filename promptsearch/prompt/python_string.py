"""Reads and rewrites one string in Python code, by parsing the file and never by running it.

A key is dotted: `PROMPT`, `Bot.SYSTEM`, `PROMPTS.triage` or `agent.instructions`. A new value is written in
the style of the old literal and reuses its unchanged lines, so that the diff shows only the change.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from promptsearch.errors import InputError, suggest

_Scope = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
# A comment or a string literal. Comments match too, so that a quote in one starts no literal.
_TOKEN = re.compile(
    r"#[^\n]*|(?P<prefix>[rRuU]?)(?P<quote>\"\"\"|'''|\"|')(?P<body>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)",
    re.DOTALL,
)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff]")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def read(source: str, key: str, path: str) -> str:
    """The string at `key`."""
    return str(_find(source, key, path).value)


def replace(source: str, key: str, path: str, value: str) -> str:
    """`source` with `value` as the string at `key`, and the rest untouched."""
    node, data = _find(source, key, path), source.encode()
    lines = data.split(b"\n")
    # The parser counts columns in UTF-8 bytes.
    start, end = (
        sum(len(line) + 1 for line in lines[: (number or 1) - 1]) + (column or 0)
        for number, column in ((node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset))
    )
    return data[:start].decode() + _rewrite_literal(data[start:end].decode(), value) + data[end:].decode()


def _find(source: str, key: str, path: str) -> ast.Constant:
    """The literal that `key` names. Anything that only running the code could tell is an InputError."""
    try:
        node: ast.AST = _parse(source)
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


def _line(node: ast.AST) -> int:
    return getattr(node, "lineno", 1)


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # an escape such as `\d` is the file's own business
        return ast.parse(source)


def _rewrite_literal(old: str, value: str) -> str:
    if _value_of(old) == value:
        return old
    return next((new for new in _spellings(old, value) if _value_of(new) == value), repr(value))


def _spellings(old: str, value: str) -> Iterator[str]:
    """Ways to write `value`, the closest to `old` first."""
    tokens = [token for token in _TOKEN.finditer(old) if token["quote"]]
    prefix, quote, body = tokens[0].group("prefix", "quote", "body")
    is_raw = prefix in ("r", "R")
    if len(tokens) > 1:
        yield _adjacent(old, tokens, value)
    elif is_raw and not _UNPRINTABLE.search(value):
        yield prefix + quote + value + quote
    elif not is_raw and len(quote) == 3:
        opening = "\\\n" if body.startswith("\\\n") else ""
        lines = _LINE.findall(body.removeprefix(opening))
        pieces = [(line, (_value_of(f"{quote}{line} {quote}") or " ")[:-1]) for line in lines]
        yield prefix + quote + opening + "".join(_reuse(pieces, value, lambda s: _escape(s, quote))) + quote
    yield ("" if is_raw else prefix) + quote + _escape(value, quote) + quote


def _adjacent(old: str, tokens: Sequence[re.Match[str]], value: str) -> str:
    """Writes `value` as literals that stand side by side, as the old ones do."""
    quote = tokens[0]["quote"][0]
    gap = re.sub(r"[ \t]*#[^\n]*", "", old[tokens[0].end() : tokens[1].start()])
    ends = [*(token.start() for token in tokens[1:]), None]
    pieces = [
        (old[token.start() : end] + (gap if end is None else ""), _value_of(token[0]) or "")
        for token, end in zip(tokens, ends, strict=True)
    ]
    lines = re.compile(r"[^\n]*\n+|[^\n]+")

    def write(text: str) -> str:
        return "".join(quote + _escape(line, quote) + quote + gap for line in lines.findall(text))

    written = "".join(_reuse(pieces, value, write))
    return written[: max((token.end() for token in _TOKEN.finditer(written) if token["quote"]), default=0)]


def _reuse(pieces: Sequence[tuple[str, str]], value: str, write: Callable[[str], str]) -> Iterator[str]:
    """Writes `value`, keeping those of the old `pieces` (as written, as read) that it still has."""
    done = 0
    for written, text in pieces:
        at = value.find(text, done)
        if at == done or (at > done and text.strip()):
            yield write(value[done:at]) + written
            done = at + len(text)
    yield write(value[done:])


def _escape(text: str, quote: str) -> str:
    text = _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text.replace("\\", "\\\\"))
    if len(quote) == 1:
        return text.replace(quote, "\\" + quote).replace("\n", "\\n").replace("\t", "\\t")
    return re.sub(rf"{quote[0]}(?={quote[:2]}|{quote[0]}?\Z)", r"\\\g<0>", text)


def _value_of(literal: str) -> str | None:
    """The string that Python reads `literal` as, or None if it is no string."""
    try:
        (statement,) = _parse(f"({literal})").body
    except (SyntaxError, ValueError):
        return None
    value = statement.value if isinstance(statement, ast.Expr) else None
    return value.value if isinstance(value, ast.Constant) and isinstance(value.value, str) else None

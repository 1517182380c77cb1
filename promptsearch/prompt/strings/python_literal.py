"""Writes a new value in the style of an existing Python string literal, reusing its unchanged lines."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Sequence

_TOKEN = re.compile(
    r"#[^\n]*|(?P<prefix>[rRuU]?)(?P<quote>\"\"\"|'''|\"|')(?P<body>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)",
    re.DOTALL,
)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff]")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # an escape such as `\d` is the file's own business
        return ast.parse(source)


def rewrite_literal(old: str, value: str) -> str:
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
    """Literals that stand side by side, usually one to a line."""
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
    """`pieces` are the old literal's, as written and as read. Those that `value` still has stay as written."""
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
    try:
        (statement,) = parse(f"({literal})").body
    except (SyntaxError, ValueError):
        return None
    value = statement.value if isinstance(statement, ast.Expr) else None
    return value.value if isinstance(value, ast.Constant) and isinstance(value.value, str) else None

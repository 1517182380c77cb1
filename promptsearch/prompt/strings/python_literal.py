"""Reads and writes Python's string literals. The text of an f-string is a template in the `format` syntax.

A new value is written in the style of the old literal and reuses its unchanged lines, so that the diff shows
only the change.
"""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from promptsearch.prompt.template import Format

# A comment or a string literal. Comments match too, so that a quote in one starts no literal.
_TOKEN = re.compile(
    r"#[^\n]*|(?P<prefix>[rRuUfF]{0,2})(?P<quote>\"\"\"|'''|\"|')(?P<body>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)",
    re.DOTALL,
)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff]")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # an escape such as `\d` is the file's own business
        return ast.parse(source)


def text_of(node: ast.AST | None) -> str | None:
    """The text of a literal. None for anything else, and for an f-string with more than plain names in it."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if not isinstance(node, ast.JoinedStr):
        return None
    pieces = [
        field_of(part) if isinstance(part, ast.FormattedValue) else Format().escape(text_of(part) or "")
        for part in node.values
    ]
    return None if None in pieces else "".join(filter(None, pieces))


def field_of(field: ast.FormattedValue) -> str | None:
    """A field of an f-string as `str.format` has it, if that can fill it."""
    spec = text_of(field.format_spec) if field.format_spec else ""
    if not isinstance(field.value, ast.Name) or spec is None or "{" in spec:
        return None
    conversion = f"!{chr(field.conversion)}" if field.conversion > 0 else ""
    return f"{{{field.value.id}{conversion}{spec and ':' + spec}}}"


def rewrite(old: str, value: str) -> str:
    """The literal `old` with `value` as its text. An f-string stays one."""
    is_template = _is_f_string(old)
    spellings = chain([old], _spellings(old, value, is_template))
    right = (new for new in spellings if _value_of(new) == value and _is_f_string(new) == is_template)
    return next(right, ("f" if is_template else "") + repr(value))


def _spellings(old: str, value: str, is_template: bool) -> Iterator[str]:
    """Ways to write `value`, the closest to `old` first."""
    tokens = [token for token in _TOKEN.finditer(old) if token["quote"]]
    prefix, quote, body = tokens[0].group("prefix", "quote", "body")
    is_raw = "r" in prefix.lower()
    if len(tokens) > 1:
        yield _adjacent(old, tokens, value, is_template)
    elif is_raw and not _UNPRINTABLE.search(value):
        yield prefix + quote + value + quote
    elif not is_raw and len(quote) == 3:
        opening = "\\\n" if body.startswith("\\\n") else ""
        lines = _LINE.findall(body.removeprefix(opening))
        pieces = [(line, (_value_of(f"{prefix}{quote}{line} {quote}") or " ")[:-1]) for line in lines]
        yield prefix + quote + opening + "".join(_reuse(pieces, value, lambda s: _escape(s, quote))) + quote
    yield prefix.strip("rR") + quote + _escape(value, quote) + quote


def _adjacent(old: str, tokens: Sequence[re.Match[str]], value: str, is_template: bool) -> str:
    """Writes `value` as literals that stand side by side, as the old ones do."""
    quote = tokens[0]["quote"][0]
    gap = re.sub(r"[ \t]*#[^\n]*", "", old[tokens[0].end() : tokens[1].start()])
    ends = [*(token.start() for token in tokens[1:]), None]
    # Beside an f-string, a plain literal's braces are read as escaped ones.
    beside = ' f""' if is_template else ""
    pieces = [
        (old[token.start() : end] + (gap if end is None else ""), _value_of(token[0] + beside) or "")
        for token, end in zip(tokens, ends, strict=True)
    ]
    lines = re.compile(r"[^\n]*\n+|[^\n]+")

    def write(text: str) -> str:
        written = []
        for line in lines.findall(text):
            prefix = "f" if is_template and re.search("[{}]", line) else ""
            written.append(prefix + quote + _escape(line, quote) + quote + gap)
        return "".join(written)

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
    return text_of(_expression(literal))


def _is_f_string(literal: str) -> bool:
    return isinstance(_expression(literal), ast.JoinedStr)


def _expression(literal: str) -> ast.AST | None:
    try:
        (statement,) = parse(f"({literal})").body
    except (SyntaxError, ValueError):
        return None
    return statement.value if isinstance(statement, ast.Expr) else None

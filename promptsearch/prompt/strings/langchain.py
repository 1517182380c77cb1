"""LangChain's `from_messages([...])` as a JSON list of messages, and back."""

import ast
import json
from typing import NamedTuple

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError
from promptsearch.prompt.message import Message
from promptsearch.prompt.strings import python_literal
from promptsearch.prompt.strings.python_code import Code, Edit, String, line_of, name_of
from promptsearch.prompt.template import ENGINES

MAKERS = ("from_messages", "from_template", "ChatPromptTemplate")

_SYNTAXES: dict[str | None, Syntax] = {"jinja2": "jinja", "mustache": "mustache"}
_ROLES = {"system": "system", "human": "user", "user": "user", "ai": "assistant", "assistant": "assistant"}
_WRITTEN_ROLES = {"user": "human", "assistant": "ai"}


class _Item(NamedTuple):
    message: Message
    string: String
    is_template: bool
    """False for a finished message such as `SystemMessage(...)`, whose braces LangChain leaves alone."""


def syntax_of(call: ast.Call) -> Syntax:
    stated = (keyword.value for keyword in call.keywords if keyword.arg == "template_format")
    return _SYNTAXES.get(python_literal.text_of(next(stated, None)), "format")


def template(code: Code, node: ast.AST, key: str) -> String:
    """A string that LangChain fills in."""
    string = code.string(node, key)
    if string.is_f_string:
        raise InputError(
            f"{code.path}:{line_of(node)}: `{key}` is filled twice, as an f-string and by LangChain. "
            "Drop the `f`, and pass its values as variables."
        )
    return string


def as_json(messages: object) -> str:
    return json.dumps(messages, ensure_ascii=False, indent=2) + "\n"


def read(code: Code, items: ast.List, syntax: Syntax, key: str) -> str:
    return as_json([item.message._asdict() for item in _items(code, items, syntax, key)])


def rewrite(code: Code, items: ast.List, syntax: Syntax, key: str, value: str) -> list[Edit]:
    """The edits that make the list hold the messages of `value`. Items are rewritten in place while they can be."""
    old, new = _items(code, items, syntax, key), [Message(**message) for message in json.loads(value)]
    while len(old) > 1 and new and old[-1].message == new[-1]:
        old.pop()
        new.pop()
    edits, kept = [], 0
    for item, message in zip(old, new, strict=False):
        if item.message.role != message.role:
            break
        content = message.content if item.is_template else ENGINES[syntax].unescape(message.content)
        edits.append(code.rewrite(item.string, content))
        kept += 1
    spans = [code.span(item) for item in items.elts]
    first = items.elts[0]
    comma = ", " if first.lineno == items.lineno else ",\n" + " " * first.col_offset
    added = [
        f'("{_WRITTEN_ROLES.get(role, role)}", {python_literal.rewrite(chr(34) * 2, content)})'
        for role, content in new[kept:]
    ]
    if kept == 0:
        return [(spans[0][0], spans[len(old) - 1][1], comma.join(added))]
    return [*edits, (spans[kept - 1][1], spans[len(old) - 1][1], "".join(comma + item for item in added))]


def _items(code: Code, items: ast.List, syntax: Syntax, key: str) -> list[_Item]:
    found = []
    for node in map(code.follow, items.elts):
        name, content, is_template = _parts(node)
        if name not in _ROLES or content is None:
            raise InputError(
                f"{code.path}:{line_of(node)}: only running the code tells what `{ast.unparse(node)[:40]}` sends. "
                f"Name one message by its position, such as `{code.path}:{key}.0`."
            )
        if isinstance(node, ast.Call) and is_template and syntax_of(node) != syntax:
            raise InputError(
                f"{code.path}:{line_of(node)}: the messages differ in `template_format`. Use one."
            )
        string = template(code, content, key)
        text = string.text if is_template else ENGINES[syntax].escape(string.text)
        found.append(_Item(Message(_ROLES[name], text), string, is_template))
    return found


def _parts(node: ast.AST) -> tuple[str | None, ast.AST | None, bool]:
    """An item's role as LangChain names it, its text, and whether that is a template."""
    if isinstance(node, ast.Tuple) and len(node.elts) == 2:
        return python_literal.text_of(node.elts[0]), node.elts[1], True
    if not isinstance(node, ast.Call):
        return "human", node, True
    stated = (keyword.value for keyword in node.keywords if keyword.arg in ("content", "template"))
    content = next(iter([*node.args, *stated]), None)
    if isinstance(node.func, ast.Attribute) and node.func.attr == "from_template":
        return ast.unparse(node.func.value).removesuffix("MessagePromptTemplate").lower(), content, True
    return name_of(node).removesuffix("Message").lower(), content, False

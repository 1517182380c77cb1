"""Reads and rewrites one string or template literal in JavaScript or TypeScript.

A key is dotted: `PROMPT`, `Bot.system`, `prompts.triage` or `agent.instructions`. A template literal that holds
`${name}` is a prompt in the `dollar` syntax.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from promptsearch.errors import InputError
from promptsearch.prompt.strings.interface import Held, only_member
from promptsearch.prompt.template import Dollar

SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")

FUNCTIONS = {"function_declaration", "function_expression", "arrow_function", "method_definition"}
CLASSES = {"class_declaration", "abstract_class_declaration", "class"}
TRANSPARENT = {"parenthesized_expression", "as_expression", "satisfies_expression", "await_expression"}
_LITERALS = {"string", "template_string"}
_CHARACTER = re.compile(
    r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\{\w+\}|\\u\w{4}|\\x\w\w|\\[0-3][0-7]{0,2}|\\[4-7][0-7]?|\\?.",
    re.DOTALL,
)
_ESCAPES = {
    "n": "\n",
    "t": "\t",
    "r": "\r",
    "b": "\b",
    "f": "\f",
    "v": "\v",
    "\n": "",
    "\u2028": "",
    "\u2029": "",
}
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff]")


class _Unit(NamedTuple):
    """A piece of a literal as it is written, and what it stands for: a character, a `${field}` or nothing."""

    written: str
    meaning: str


@dataclass(frozen=True)
class _Literal:
    """A literal, or several joined by `+`."""

    start: int
    end: int
    quote: str
    units: list[_Unit]
    joint: str
    """What stands between the text of two joined literals."""
    trims: list[str]
    """The methods, such as `trim`, that are called on it."""

    @property
    def has_fields(self) -> bool:
        return any(len(unit.meaning) > 1 for unit in self.units)

    @property
    def untrimmed(self) -> str:
        runs = groupby((unit.meaning for unit in self.units), key=lambda meaning: len(meaning) > 1)
        texts = [("".join(run), is_field) for is_field, run in runs]
        return "".join(
            Dollar().escape(text) if self.has_fields and not is_field else text for text, is_field in texts
        )

    @property
    def text(self) -> str:
        text = self.untrimmed
        text = text.lstrip() if {"trim", "trimStart"} & set(self.trims) else text
        return text.rstrip() if {"trim", "trimEnd"} & set(self.trims) else text


def read(source: str, key: str, path: str) -> Held:
    literal = _find(source, key, path)
    return Held(literal.text, "dollar" if literal.has_fields else None)


def replace(source: str, key: str, path: str, value: str) -> str:
    old, data = _find(source, key, path), source.encode()
    if old.text == value:
        return source
    lead, _, trail = old.untrimmed.partition(old.text)
    for body in _spellings(old, _meanings(lead + value + trail, old.has_fields)):
        edited = data[: old.start].decode() + old.quote + body + old.quote + data[old.end :].decode()
        try:
            if _find(edited, key, path).text == value:
                return edited
        except InputError:
            continue  # the kept ends and the new middle do not go together, as with `$` and `{`
    raise InputError(f"{path}: `{key}` cannot hold this text, since the code trims its ends.")


def _meanings(text: str, has_fields: bool) -> list[str]:
    """The characters and fields of a prompt."""
    if not has_fields:
        return list(text)
    meanings, done = [], 0
    for field in Dollar.FIELD.finditer(text):
        meanings += [*Dollar().unescape(text[done : field.start()]), field[0]]
        done = field.end()
    return [*meanings, *Dollar().unescape(text[done:])]


def _spellings(old: _Literal, meanings: list[str]) -> Iterator[str]:
    """Ways to write the text between the quotes: first one that leaves alone both ends as far as they agree."""
    head, rest = _agreeing(old.units, meanings)
    tail, middle = _agreeing(old.units[len(head) :][::-1], rest[::-1])
    yield "".join([*head, _write(middle[::-1], old), *reversed(tail)])
    yield _write(meanings, old)


def _agreeing(units: list[_Unit], meanings: list[str]) -> tuple[list[str], list[str]]:
    """The units that start the new text too, as written, and the meanings that are left."""
    kept, used = [], 0
    for written, meaning in units:
        if meaning and meanings[used : used + 1] != [meaning]:
            break
        kept.append(written)
        used += bool(meaning)
    return kept, meanings[used:]


def _write(meanings: list[str], old: _Literal) -> str:
    written = []
    for meaning, following in pairwise([*meanings, ""]):
        if meaning in ("\\", old.quote) or (old.quote == "`" and (meaning, following) == ("$", "{")):
            written.append("\\" + meaning)
        elif meaning == "\n" and (old.quote != "`" or old.joint):
            written.append("\\n" + (old.joint if following not in ("\n", "") else ""))
        elif len(meaning) == 1 and _UNPRINTABLE.match(meaning):
            written.append(f"\\u{ord(meaning):04x}")
        else:
            written.append(meaning)
    return "".join(written)


def parse(source: str, path: str) -> Node:
    # TypeScript's grammar reads JavaScript too. Only in a `.ts` file is `<T>x` a cast and not an element.
    is_plain = path.lower().endswith("ts")
    grammar = (
        tree_sitter_typescript.language_typescript() if is_plain else tree_sitter_typescript.language_tsx()
    )
    return Parser(Language(grammar)).parse(source.encode()).root_node


def span_of(source: str, key: str, path: str) -> tuple[int, int]:
    """The bytes at which the string's literal starts and ends."""
    literal = _find(source, key, path)
    return literal.start, literal.end


def _find(source: str, key: str, path: str) -> _Literal:
    data, node = source.encode(), parse(source, path)
    scopes = [node]
    try:
        for name in key.split("."):
            members = [(each, value, line_of(value)) for each, value in _members(node)]
            if node.has_error and all(each != name for each, _, _ in members):
                raise _invalid(node, path)
            node = _unwrap(only_member(name, members, path, line_of(node)))
            scopes += [node] if node.type in FUNCTIONS else []
        return _literal(node, scopes, data, key, path)
    except RecursionError:
        raise InputError(
            f"{path}:1: the code is nested too deeply. Move the prompt to a file of its own."
        ) from None


def _literal(node: Node, scopes: list[Node], data: bytes, key: str, path: str) -> _Literal:
    """The literal that gives `node` its value."""
    trims: list[str] = []
    followed: set[int] = set()
    while node.id not in followed:
        followed.add(node.id)
        node = _unwrap(node)
        method = node.child_by_field_name("function") if node.type == "call_expression" else None
        if method and text_of(method.child_by_field_name("property")) in ("trim", "trimStart", "trimEnd"):
            trims.append(text_of(method.child_by_field_name("property")))
            node = method.named_children[0]
        elif node.type in FUNCTIONS:
            scopes, node = [*scopes, node], _returned(node) or node
        elif node.type in ("identifier", "shorthand_property_identifier"):
            node = _declared(text_of(node), scopes, path) or node
    parts = _joined(node)
    if any(part.type not in _LITERALS for part in parts):
        raise InputError(
            f"{path}:{line_of(node)}: `{key}` is computed, or is not a string. Assign the plain text to a name of its "
            "own, and name that."
        )
    if node.has_error:
        raise _invalid(node, path)
    joints = [data[left.end_byte - 1 : right.start_byte + 1].decode() for left, right in pairwise(parts)]
    units = _units(parts[0], data, path)
    for joint, part in zip(joints, parts[1:], strict=True):
        units += [_Unit(joint, ""), *_units(part, data, path)]
    quote = "`" if any(len(unit.meaning) > 1 for unit in units) else text_of(parts[0])[0]
    gap = re.sub(r"\s*//.*|/\*[\s\S]*?\*/", "", joints[0][1:-1]) if joints else ""
    return _Literal(parts[0].start_byte, parts[-1].end_byte, quote, units, gap and quote + gap + quote, trims)


def _joined(node: Node) -> list[Node]:
    """The operands of a chain of `+`."""
    parts = []
    while node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == "+":
        parts.append(node.named_children[-1])
        node = node.named_children[0]
    return [node, *reversed(parts)]


def _units(literal: Node, data: bytes, path: str) -> list[_Unit]:
    def characters(start: int, end: int) -> list[_Unit]:
        try:
            return [
                _Unit(written, meaning_of(written))
                for written in _CHARACTER.findall(data[start:end].decode())
            ]
        except ValueError:
            raise _invalid(literal, path) from None

    units, done = [], literal.start_byte + 1
    for field in (child for child in literal.named_children if child.type == "template_substitution"):
        if not Dollar.FIELD.fullmatch(text_of(field)):
            raise InputError(
                f"{path}:{line_of(field)}: only running the code can fill `{text_of(field)[:40]}`. Give that value a "
                "name above the prompt, and write `${name}`."
            )
        units += [*characters(done, field.start_byte), _Unit(text_of(field), text_of(field))]
        done = field.end_byte
    return [*units, *characters(done, literal.end_byte - 1)]


def meaning_of(written: str) -> str:
    """The character that an escape, or a character, stands for."""
    if len(written) == 1:
        return written
    if written[1] in "01234567":
        return chr(int(written[1:], 8))
    if written[1] in "ux":
        halves = "".join(chr(int(digits.strip("{}"), 16)) for digits in written[2:].split("\\u"))
        return halves.encode("utf-16", "surrogatepass").decode("utf-16")
    return _ESCAPES.get(written[1], written[1])


def _members(node: Node) -> Iterator[tuple[str, Node]]:
    """What the next part of a dotted key may name."""
    if node.type == "program":
        yield from _bindings(node)
    elif node.type in FUNCTIONS and (body := node.child_by_field_name("body")):
        yield from _bindings(body)
    elif node.type in CLASSES and (body := node.child_by_field_name("body")):
        for member in body.named_children:
            yield text_of(member.child_by_field_name("name")), member.child_by_field_name("value") or member
    elif node.type == "object":
        for member in node.named_children:
            name = member.child_by_field_name("key") or member.child_by_field_name("name") or member
            if member.type not in ("comment", "spread_element"):
                yield text_of(name).strip("\"'"), member.child_by_field_name("value") or member
    elif node.type == "array":
        items = (item for item in node.named_children if item.type != "comment")
        yield from ((str(position), item) for position, item in enumerate(items))
    elif arguments := node.child_by_field_name("arguments"):
        for argument in arguments.named_children:
            yield from _members(argument) if argument.type == "object" else ()


def _bindings(node: Node) -> Iterator[tuple[str, Node]]:
    """The names that the statements below `node` assign in its own scope, each with its value."""
    for child in node.named_children:
        name, value = child.child_by_field_name("name"), child.child_by_field_name("value")
        if child.type in FUNCTIONS | CLASSES:
            yield from [(text_of(name), child)] if name else []
        elif value and child.type in ("variable_declarator", "export_statement"):
            yield text_of(name) or "default", value
        elif child.type in ("assignment_expression", "augmented_assignment_expression"):
            target = re.sub(r"^(module\.)?(exports\.)?", "", text_of(child.child_by_field_name("left")))
            yield target, child.named_children[-1] if child.type == "assignment_expression" else child
        else:
            yield from _bindings(child)


def _declared(name: str, scopes: list[Node], path: str) -> Node | None:
    """The value of a name in the nearest scope that has it. A parameter has none."""
    for scope in reversed(scopes):
        parameters = scope.child_by_field_name("parameters") or scope.child_by_field_name("parameter")
        if name in re.findall(r"[\w$]+", text_of(parameters)):
            return None
        if members := [(each, value, line_of(value)) for each, value in _members(scope) if each == name]:
            return only_member(name, members, path, line_of(scope))
    return None


def _returned(function: Node) -> Node | None:
    """What a function returns, if it has just one way to."""
    body = function.child_by_field_name("body")
    if body is None or body.type != "statement_block":
        return body
    returns, waiting = [], [body]
    while waiting:
        node = waiting.pop()
        returns += node.named_children[-1:] if node.type == "return_statement" else []
        waiting += [child for child in node.named_children if child.type not in FUNCTIONS]
    return returns[0] if len(returns) == 1 else None


def _unwrap(node: Node) -> Node:
    while node.type in TRANSPARENT:
        node = next(child for child in node.named_children if child.type != "comment")
    return node


def _invalid(node: Node, path: str) -> InputError:
    while faulty := next((child for child in node.children if child.has_error), None):
        node = faulty
    return InputError(f"{path}:{line_of(node)}: not valid JavaScript or TypeScript. Correct this line.")


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1

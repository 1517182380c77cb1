"""The two template syntaxes. Case data is substituted once and never run as a template."""

import re
import string
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, Protocol

import jinja2
import jinja2.meta
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from promptsearch.config.target import Syntax

_LARGEST_FACTOR = 100_000  # `"-" * 80` is ordinary; far more would only exhaust memory


class TemplateError(Exception):
    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.line = line


class TemplateEngine(Protocol):
    """What a template syntax must do. A faulty template raises TemplateError."""

    def tags(self, template: str) -> list[str]:
        """Everything in the template that is not plain text, in order."""

    def variables(self, template: str) -> frozenset[str]: ...

    def render(self, template: str, values: Mapping[str, Any]) -> str: ...

    def escape(self, text: str) -> str:
        """A template that renders as exactly `text`."""

    def unescape(self, template: str) -> str:
        """The inverse of `escape`."""

    def repair(self, draft: str, tags: Collection[str]) -> str:
        """`draft` with the plain text escaped that its writer left bare. `tags` are known to be meant."""


class _Sandbox(ImmutableSandboxedEnvironment):
    # Jinja would otherwise work out `9 ** 9 ** 9` while merely reading a template.
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" or any(
            isinstance(side, int) and side > _LARGEST_FACTOR for side in (left, right)
        ):
            raise SecurityError("the result would be too large")
        return left * right


class Jinja:
    """Jinja in a sandbox. A variable without a value is an error."""

    _BRACE = "{{ '{' }}"
    _sandbox = _Sandbox(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)

    def tags(self, template: str) -> list[str]:
        tags: list[str] = []
        try:
            for _, kind, text in self._sandbox.lex(template.replace(self._BRACE, " ")):
                if kind.endswith("_begin"):
                    tags.append(text.strip())
                elif kind not in ("data", "whitespace"):
                    tags[-1] += text.strip()
        except jinja2.TemplateSyntaxError as error:
            raise TemplateError(str(error.message), error.lineno) from None
        return tags

    def variables(self, template: str) -> frozenset[str]:
        return self._compile(template)[1]

    def render(self, template: str, values: Mapping[str, Any]) -> str:
        compiled = self._compile(template)[0]
        try:
            return compiled.render(values)
        except (jinja2.TemplateError, ArithmeticError, TypeError, ValueError) as error:
            raise TemplateError(str(error)) from None

    def escape(self, text: str) -> str:
        return re.sub(r"\{(?=[{%#])", self._BRACE, text)

    def unescape(self, template: str) -> str:
        return template.replace(self._BRACE, "{")

    def repair(self, draft: str, tags: Collection[str]) -> str:
        return draft

    @staticmethod
    @lru_cache(maxsize=2048)
    def _compile(template: str) -> tuple[jinja2.Template, frozenset[str]]:
        try:
            parsed = Jinja._sandbox.parse(template)
            names = frozenset(jinja2.meta.find_undeclared_variables(parsed))
            return Jinja._sandbox.from_string(parsed), names
        except jinja2.TemplateSyntaxError as error:
            raise TemplateError(str(error.message), error.lineno) from None


class Format:
    """Python's `str.format`, with plain names only: `{a.__class__}` would reach into the interpreter."""

    # Only the usual format specifications match, so that `{label: string}` counts as text.
    _FIELD = r"\{[^\W\d]\w*(?:![rsa])?(?::(?:[^{}]?[<>^])?\d*,?(?:\.\d+)?[sdf%]?)?\}"

    def tags(self, template: str) -> list[str]:
        return [f"{{{name}{rest}}}" for name, rest in self._fields(template)]

    def variables(self, template: str) -> frozenset[str]:
        return frozenset(name for name, _ in self._fields(template))

    def render(self, template: str, values: Mapping[str, Any]) -> str:
        self._fields(template)
        try:
            return template.format_map(values)
        except (KeyError, TypeError, ValueError) as error:
            raise TemplateError(f"cannot fill in {error}") from None

    def escape(self, text: str) -> str:
        return text.replace("{", "{{").replace("}", "}}")

    def unescape(self, template: str) -> str:
        return template.replace("{{", "{").replace("}}", "}")

    def repair(self, draft: str, tags: Collection[str]) -> str:
        token = re.compile("|".join([r"\{\{", *map(re.escape, tags), self._FIELD, r"[{}]|[^{}]+"]))
        pieces, opened, at = [], [], 0
        while found := token.match(draft, at):
            piece, at = found[0], found.end()
            if piece in ("{", "{{"):
                opened.append(piece)
            # In `{"a": {"b": 1}}` the last two braces each close one; after `{{` they are one, escaped.
            elif piece == "}" and (not opened or opened.pop() == "{{") and draft.startswith("}", at):
                at += 1
            pieces.append(piece * 2 if piece in ("{", "}") else piece)
        return "".join(pieces)

    def _fields(self, template: str) -> list[tuple[str, str]]:
        fields, line = [], 1
        try:
            for text, name, spec, conversion in string.Formatter().parse(template):
                line += text.count("\n")
                if name is None:
                    continue
                if not name.isidentifier() or "{" in (spec or ""):
                    raise ValueError(f"`{{{name[:30]}` does not start a variable")
                fields.append((name, (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")))
        except ValueError as error:
            raise TemplateError(f"{error}; double a literal brace", line) from None
        return fields


ENGINES: dict[Syntax, TemplateEngine] = {"jinja": Jinja(), "format": Format()}

"""Jinja, in a sandbox."""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

import jinja2
import jinja2.meta
from jinja2 import nodes
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from promptsearch.prompt.template.interface import TOO_DEEP, TemplateError

_LARGEST_FACTOR = 100_000  # `"-" * 80` is ordinary; far more would only exhaust memory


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

    def __init__(self, included: Mapping[str, str] | None = None, *, trim_blocks: bool = False) -> None:
        """`included` has the templates that others may include, extend or import, by name."""
        # Jinja drops a template's last line break unless told otherwise, and that shows where it is included.
        self._included = {name: text.removesuffix("\n") for name, text in (included or {}).items()}
        self._sandbox = _Sandbox(
            undefined=jinja2.StrictUndefined,
            keep_trailing_newline=True,
            trim_blocks=trim_blocks,
            loader=jinja2.DictLoader(self._included),
        )
        self._compile = lru_cache(maxsize=2048)(self._compile_anew)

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
        except RecursionError:
            raise TemplateError(TOO_DEEP) from None

    def escape(self, text: str) -> str:
        return re.sub(r"\{(?=[{%#])", self._BRACE, text)

    def unescape(self, template: str) -> str:
        return template.replace(self._BRACE, "{")

    def repair(self, draft: str, tags: Collection[str]) -> str:
        return draft

    def references(self, template: str) -> list[tuple[str, int]]:
        """The names of the templates that this one includes, extends or imports, each with its line."""
        with _reading():
            return list(_references(self._sandbox.parse(template)))

    def _compile_anew(self, template: str) -> tuple[jinja2.Template, frozenset[str]]:
        with _reading():
            parsed = self._sandbox.parse(template)
            return self._sandbox.from_string(parsed), self._names(parsed, ())

    def _names(self, parsed: nodes.Template, above: tuple[str, ...]) -> frozenset[str]:
        """The variables of a template and of those that it includes. `above` are the ones that include it."""
        names = jinja2.meta.find_undeclared_variables(parsed)
        # An included template sees the loop variables and assignments of the one that includes it.
        assigned = {node.name for node in parsed.find_all(nodes.Name) if node.ctx != "load"}
        for name, line in _references(parsed):
            if name not in self._included:
                raise TemplateError(f"there is no `{name}` to include", line)
            if name not in above:
                names |= self._names(self._sandbox.parse(self._included[name]), (*above, name)) - assigned
        return frozenset(names)


def _references(parsed: nodes.Template) -> Iterator[tuple[str, int]]:
    for node in parsed.find_all((nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)):
        named = getattr(node, "template", None)
        if not (isinstance(named, nodes.Const) and isinstance(named.value, str)):
            raise TemplateError("name the file to include in quotes, so that it can be measured", node.lineno)
        yield named.value, node.lineno


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except jinja2.TemplateSyntaxError as error:
        raise TemplateError(str(error.message), error.lineno) from None
    except (
        RecursionError,
        MemoryError,
        SyntaxError,
    ):  # the last two are Python's, on the code that Jinja writes
        raise TemplateError(TOO_DEEP) from None

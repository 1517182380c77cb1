"""Handlebars and Mustache. Values go in as they are: a prompt is not HTML, so nothing is escaped."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

import pydantic_handlebars as handlebars
import pystache

from promptsearch.errors import InputError
from promptsearch.prompt.message import ChatInput
from promptsearch.prompt.template.interface import TOO_DEEP, TemplateError

_TAG = re.compile(r"\{\{~?!--.*?--~?\}\}|\{\{\{.*?\}\}\}|\{\{.*?\}\}", re.DOTALL)
# Handlebars drops a line that holds only a block's tag or a comment, which this library does not.
_ALONE_ON_LINE = re.compile(
    r"^[ \t]*(\{\{!--(?:(?!--\}\}).)*--\}\}|\{\{(?:[#/^]|!(?!--)|else\b)(?:(?!\}\}).)*\}\})[ \t]*(?:\n|\Z)",
    re.MULTILINE | re.DOTALL,
)
_NO_PARTIALS = "a partial is registered by your code, which is not run. Paste its text in"


def _line(template: str, position: int) -> int:
    return template.count("\n", 0, position) + 1


def _json(value: Any, options: handlebars.HelperOptions) -> str:
    indent = options.hash.get("indent") or None
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=None if indent else (",", ":"))


def _if_equals(context: Any, left: Any, right: Any, options: handlebars.HelperOptions) -> str:
    return (options.fn if left == right else options.inverse)(context)


def _unless_equals(context: Any, left: Any, right: Any, options: handlebars.HelperOptions) -> str:
    return (options.inverse if left == right else options.fn)(context)


class Handlebars:
    """Handlebars with its own helpers and those of dotprompt."""

    _ADDED: dict[str, Any] = {"json": _json, "ifEquals": _if_equals, "unlessEquals": _unless_equals}
    _HELPERS = frozenset({"if", "unless", "each", "with", "lookup", "else", *_ADDED})
    _CALL = re.compile(r"(?:^\{+~?#?|\()\s*([\w-]+)\s+[^\s~})]")

    def __init__(self) -> None:
        self._environment = handlebars.HandlebarsEnvironment()
        for name, helper in self._ADDED.items():
            self._environment.register_helper(name, helper)
        self._compile = lru_cache(maxsize=2048)(self._compile_anew)

    def tags(self, template: str) -> list[str]:
        return [" ".join(tag[0].split()) for tag in self._tags(template)]

    def variables(self, template: str) -> frozenset[str]:
        return self._compile(template)[1]

    def render(self, template: str, values: Mapping[str, Any]) -> str:
        compiled = self._compile(template)[0]
        try:
            return compiled.render(_printable(values))
        except (handlebars.HandlebarsError, TypeError, ValueError) as error:
            raise TemplateError(str(error)) from None

    def escape(self, text: str) -> str:
        if "\\{{" in text:
            raise InputError("Handlebars has no way to write a backslash before two braces.")
        return text.replace("{{", "\\{{")

    def unescape(self, template: str) -> str:
        return template.replace("\\{{", "{{")

    def repair(self, draft: str, tags: Collection[str]) -> str:
        return draft

    def _tags(self, template: str) -> Iterator[re.Match[str]]:
        return _TAG.finditer(re.sub(r"(?<!\\)\\\{\{", "   ", template))

    def _compile_anew(self, template: str) -> tuple[handlebars.CompiledTemplate, frozenset[str]]:
        for tag in self._tags(template):
            if re.match(r"\{\{~?#?>", tag[0]):
                raise TemplateError(_NO_PARTIALS, _line(template, tag.start()))
            unquoted = "" if re.match(r"\{\{~?!", tag[0]) else re.sub(r"\"[^\"]*\"|'[^']*'", "x", tag[0])
            # The prompt's format takes this tag out before the text is filled in.
            if re.fullmatch(r"\{\{~?\s*role\s+[\"']\w+[\"']\s*~?\}\}", tag[0]):
                continue
            if unknown := set(self._CALL.findall(unquoted)) - self._HELPERS:
                problem = f"the helper `{min(unknown)}` is not supported in `{tag[0][:40]}`"
                raise TemplateError(problem, _line(template, tag.start()))
        try:
            names = handlebars.extract_dependencies(template, helpers={*self._ADDED})
            return self._environment.compile(_ALONE_ON_LINE.sub(r"\1", template)), frozenset(names)
        except handlebars.HandlebarsError as error:
            problem = re.sub(
                r" at line \d+, column \d+", "", str(error)
            )  # it counts from the message's start
            raise TemplateError(problem, getattr(error, "line", None) or 1) from None
        except RecursionError:
            raise TemplateError(TOO_DEEP) from None


class Mustache:
    """Mustache with the usual delimiters."""

    _BRACES = "{{=<% %>=}}{{<%={{ }}=%>"  # the only way that it has to write two braces

    def tags(self, template: str) -> list[str]:
        return ["".join(tag[0].split()) for tag in self._tags(template)]

    def variables(self, template: str) -> frozenset[str]:
        """The names outside sections. Inside one, a name may be a field of the item."""
        names: set[str] = set()
        opened: list[tuple[str, str, int]] = []
        for tag in self._tags(template):
            inside, line = tag[0].strip("{} \n"), _line(template, tag.start())
            kind = inside[:1] if inside.startswith(tuple("#^/!>=&")) else ""
            name = inside.removeprefix(kind).strip()
            if kind == "!":
                continue
            if kind == ">":
                raise TemplateError(_NO_PARTIALS, line)
            if kind == "=" or not re.fullmatch(r"[\w.-]+", name):
                raise TemplateError(f"`{tag[0][:40]}` is not a variable or a section", line)
            if kind == "/":
                if not opened or opened.pop()[1] != name:
                    raise TemplateError(f"`{tag[0]}` closes no section", line)
                continue
            if name == "input" or all(each == "^" for each, _, _ in opened):
                names.add(name.partition(".")[0])
            if kind in ("#", "^"):
                opened.append((kind, name, line))
        if opened:
            raise TemplateError(f"the section `{opened[-1][1]}` is not closed", opened[-1][2])
        return frozenset(names - {""})

    def render(self, template: str, values: Mapping[str, Any]) -> str:
        self.variables(template)
        try:
            return str(pystache.Renderer(escape=str, partials={}).render(template, _printable(values)))
        except RecursionError:
            raise TemplateError(TOO_DEEP) from None

    def escape(self, text: str) -> str:
        return text.replace("{{", self._BRACES)

    def unescape(self, template: str) -> str:
        return template.replace(self._BRACES, "{{")

    def repair(self, draft: str, tags: Collection[str]) -> str:
        return draft

    def _tags(self, template: str) -> Iterator[re.Match[str]]:
        return _TAG.finditer(template.replace(self._BRACES, " " * len(self._BRACES)))


def _printable(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values with a chat as its transcript. Both libraries would print it as a Python list."""
    return {name: str(value) if isinstance(value, ChatInput) else value for name, value in values.items()}

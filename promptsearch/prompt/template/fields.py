"""The two syntaxes that only put values in: `{name}` and `${name}`."""

import json
import re
import string
from collections.abc import Collection, Mapping
from typing import Any

from promptsearch.prompt.template.interface import TemplateError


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


class Dollar:
    """`${name}` and `${user.name}`, as in JavaScript. Any other `$` or brace is text."""

    FIELD = re.compile(r"\$\{\s*([^\W\d]\w*(?:\.\w+)*)\s*\}")
    _SIGN = "${'$'}"  # JavaScript reads this as a dollar sign too
    _TOKEN = re.compile(f"{re.escape(_SIGN)}|{FIELD.pattern}")

    def tags(self, template: str) -> list[str]:
        return [f"${{{name}}}" for name in self.FIELD.findall(template)]

    def variables(self, template: str) -> frozenset[str]:
        return frozenset(name.partition(".")[0] for name in self.FIELD.findall(template))

    def render(self, template: str, values: Mapping[str, Any]) -> str:
        return self._TOKEN.sub(lambda found: _look_up(found[1], values) if found[1] else "$", template)

    def escape(self, text: str) -> str:
        return self._TOKEN.sub(lambda found: self._SIGN + found[0][1:], text)

    def unescape(self, template: str) -> str:
        return template.replace(self._SIGN, "$")

    def repair(self, draft: str, tags: Collection[str]) -> str:
        return draft


def _look_up(path: str, values: Mapping[str, Any]) -> str:
    value: Any = values
    for name in path.split("."):
        if not isinstance(value, Mapping) or name not in value:
            raise TemplateError(f"`{path}` has no value")
        value = value[name]
    return json.dumps(value) if isinstance(value, bool) else str(value)

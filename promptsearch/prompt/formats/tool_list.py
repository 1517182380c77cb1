"""A JSON list of tools. Its instructions are a listing of the descriptions, which alone can be written back."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.prompt.blocks import fold
from promptsearch.prompt.calls import parsed
from promptsearch.prompt.formats.interface import PromptParts
from promptsearch.prompt.message import Example, Message
from promptsearch.prompt.strings import json_string
from promptsearch.prompt.template import TemplateEngine
from promptsearch.prompt.tools import SCHEMA_KEYS, Tool, read_tools

Keys = tuple[str, ...]
"""The way from the top of the file to a value."""

_ENTRY = re.compile(r"- ([\w.\[\]#-]+)(?: \(.*?\))?:(?= |$)")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_ALTERNATIVES = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMA_CHANGED = "tools: not just new descriptions; names, types and required fields must stay."


class _Described(NamedTuple):
    """A tool or a part of its schema: an object that has a description, or may be given one."""

    name: str
    keys: Keys
    fields: dict[str, Any]
    kind: str = ""
    """A parameter's type, and whether it is required."""

    @property
    def label(self) -> str:
        return f"- {self.name} ({self.kind}):" if self.kind else f"- {self.name}:"

    @property
    def description(self) -> str:
        return _tidy(str(self.fields.get("description") or "").splitlines())


class ToolList:
    def parse(self, text: str, engine: TemplateEngine, path: str) -> PromptParts:
        tools_in(text, path)
        entries = (
            _tidy(f"{each.label} {each.description}".replace("\n", "\n  ").split("\n"))
            for each in _described(json.loads(text))
        )
        listing = "\n".join(entries)
        return PromptParts((Message("system", listing),), listing, ())

    def revise(
        self, text: str, engine: TemplateEngine, instructions: str, examples: Sequence[Example]
    ) -> str:
        described = _described(json.loads(text))
        if isinstance(whole := parsed(instructions), dict | list):  # a proposer may write out the whole file
            tools_in(instructions, "tools")
            if without_descriptions(instructions) != without_descriptions(text):
                raise InputError(_SCHEMA_CHANGED)
            wanted = {each.keys: each.description for each in _described(whole)}
        else:
            wanted = _read_listing(instructions, described)
        for each in described:
            if wanted.get(each.keys, each.description) != each.description:
                text = _with_description(text, each.keys, wanted[each.keys])
        return text


def tools_in(text: str, path: str) -> tuple[Tool, ...]:
    """The tools of a file. Raises InputError if it holds none, or anything else."""
    document = json_string.load(text, path)
    try:
        tools = read_tools(_tool_list(document)[1])
        _described(document)
    except ValueError as error:
        raise InputError(f"{path}:1: {error}.") from None
    if not tools:
        raise InputError(f"{path}:1: there are no tools. List those that your application sends.")
    return tools


def without_descriptions(text: str) -> str:
    """All that a candidate must leave as it is, whatever the file's layout."""
    document = json.loads(text)
    for each in _described(document):
        if isinstance(each.fields.get("description"), str | None):
            each.fields.pop("description", None)
    return json.dumps(document)


def _tool_list(document: Any) -> tuple[Keys, Any]:
    """The list, which may stand under `tools`, as in a request, and that under `result`, as in MCP's reply."""
    keys: Keys = ()
    for key in ("result", "tools"):
        if isinstance(document, dict) and key in document:
            keys, document = (*keys, key), document[key]
    return keys, document


def _described(document: Any) -> list[_Described]:
    """Every place for a description, each under a name of its own."""
    top, items = _tool_list(document)
    found: list[_Described] = []
    for position, item in enumerate(items):
        keys, tool = (*top, str(position)), item
        if "function" in item:
            keys, tool = (*keys, "function"), item["function"]
        found.append(_Described(tool["name"], keys, tool))
        for key in SCHEMA_KEYS:
            found += _in_schema(tool.get(key), f"{tool['name']}.parameters", (*keys, key), tool["name"])
    by_name: dict[str, _Described] = {}
    for each in found:
        name = fold(each.name) if fold(each.name) not in by_name else f"{fold(each.name)}#{len(by_name)}"
        by_name[name] = each._replace(name=name)
    return list(by_name.values())


def _in_schema(schema: Any, name: str, keys: Keys, prefix: str, kind: str = "") -> Iterator[_Described]:
    """A parameter, which has a `kind`, can always be described. Other parts can if they are already."""
    if not isinstance(schema, dict):
        return
    if len(keys) > limits.NESTING:
        raise ValueError(limits.TOO_DEEP.rstrip("."))
    if kind or isinstance(schema.get("description"), str):
        yield _Described(name, keys, schema, kind)
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    for group in _NAMED_SCHEMAS:
        for key, inner in schema[group].items() if isinstance(schema.get(group), dict) else ():
            below = f"{prefix}.{key}"
            yield from _in_schema(inner, below, (*keys, group, key), below, _kind(inner, key in required))
    for key in ("items", "additionalProperties"):
        yield from _in_schema(schema.get(key), f"{prefix}[]", (*keys, key), f"{prefix}[]")
    for group in _ALTERNATIVES:
        for position, inner in enumerate(schema[group] if isinstance(schema.get(group), list) else ()):
            yield from _in_schema(inner, prefix, (*keys, group, str(position)), prefix)


def _kind(schema: Any, is_required: bool) -> str:
    return fold(_type_of(schema) + (", required" if is_required else ""))


def _type_of(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    if isinstance(values := schema.get("enum"), list):
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in values)
    if isinstance(options := schema.get("anyOf") or schema.get("oneOf"), list):
        return " | ".join(map(_type_of, options))
    if "items" in schema:
        return f"array of {_type_of(schema['items'])}"
    written = schema.get("type") or str(schema.get("$ref", "any")).rpartition("/")[2]
    return " | ".join(map(str, written)) if isinstance(written, list) else str(written)


def _read_listing(listing: str, described: Sequence[_Described]) -> dict[Keys, str]:
    """The descriptions in an edited listing. One whose entry is left out stays as it is."""
    by_name = {each.name: each for each in described}
    lines: dict[Keys, list[str]] = {}
    current: list[str] = []
    for line in listing.split("\n"):
        if known := next((each for each in described if line.startswith(each.label)), None):
            current = lines[known.keys] = [line.removeprefix(known.label)]
        elif entry := _ENTRY.match(line):
            if entry[1] not in by_name:
                raise InputError(f"tools: a listing with `{entry[1][:80]}`, which is no tool or parameter.")
            current = lines[by_name[entry[1]].keys] = [line[entry.end() :]]
        else:
            current.append(line.removeprefix("  "))
    if not lines:
        raise InputError("tools: not a listing of lines such as `- name: description`.")
    return {keys: _tidy(each) for keys, each in lines.items()}


def _tidy(lines: Sequence[str]) -> str:
    return "\n".join(line.rstrip() for line in lines).strip()


def _with_description(text: str, keys: Keys, description: str) -> str:
    """Writes, adds or removes one object's description, in the layout of its other members."""
    start = len(text) - len(text.lstrip())
    for key in keys:
        start = json_string.members(text, start)[key][0]
    inside = list(json_string.values(text, start))
    value = json.dumps(description, ensure_ascii=text.isascii() and "\\u" in text)
    if not inside:
        return f'{text[: start + 1]}"description": {value}{text[start + 1 :]}'
    names = [name for name, _, _ in inside[::2]]
    if "description" not in names:
        gap, colon = text[start + 1 : inside[0][1]] or " ", text[inside[0][2] : inside[1][1]]
        end = inside[1][2]
        return f'{text[:end]},{gap}"description"{colon}{value}{text[end:]}'
    at = 2 * max(position for position, name in enumerate(names) if name == "description")
    (_, name_start, _), (_, value_start, end) = inside[at : at + 2]
    if description:
        return text[:value_start] + value + text[end:]
    if at:
        return text[: inside[at - 1][2]] + text[end:]
    return text[:name_start] + text[inside[2][1] if len(inside) > 2 else end :]

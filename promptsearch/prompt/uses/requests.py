"""A call that sends the prompt: the settings that it states, and what the code does to its reply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from promptsearch.prompt.uses.outline import Node
from promptsearch.prompt.uses.values import Reply, texts

Handling = Literal["json_mode", "fence", "letter_case"]
"""How code keeps a fault in the form of a reply from mattering."""

_LIMIT = re.compile(r"(?i)max_?(completion|output|new)?_?tokens")
_FORMAT = re.compile(r"(?i)(response_?)?(format|mime_?type)")
_JSON = {"json", "json_object", "json_schema", "application/json"}
_TYPED_CALLS = {"generateObject", "streamObject"}
_TYPED_ARGUMENTS = {"response_model", "text_format", "response_schema", "responseSchema"}
_FOLDING = {"lower", "upper", "casefold", "toLowerCase", "toUpperCase", "toLocaleLowerCase"}
_UNFENCING = {"parse_json_markdown", "repair_json", "jsonrepair"}
_FINDS_JSON = re.compile(r"`|\{(\.|\[\\?s\\?S\])[*+]")
"""In an argument: a fence, or a pattern for all between braces."""
_KEEPING = {"sub", "search", "match", "exec", "loads", "parse", "str", "String"}
"""The functions whose result holds the reply that they are given."""
_BODIES = {"json", "body", "data"}
_PROVIDERS = {"openai", "anthropic", "azure", "google"}
"""The functions that make a model of its name, as in `model: openai("gpt-6")`."""


@dataclass
class Request:
    place: str
    model: str | None = None
    """Its name, if that is the same every time."""
    max_tokens: int | None = None
    handling: dict[Handling, str] = field(default_factory=dict)
    """The place of each."""

    def note_call(self, function: str, call: Node) -> None:
        """Notes a call whose reply is JSON of a given type."""
        keys = {each.name for each in call.parts if each.kind == "pair"}
        is_parsed = function == "parse" and "response_format" in keys
        if function in _TYPED_CALLS or is_parsed or keys & _TYPED_ARGUMENTS:
            self.handling["json_mode"] = self.place

    def note_setting(self, name: str, value: Any) -> None:
        if _LIMIT.fullmatch(name) and isinstance(value, str) and value.isdecimal():
            self.max_tokens = int(value)
        elif _FORMAT.fullmatch(name) and _JSON.intersection(texts(value)):
            self.handling["json_mode"] = self.place


def stated_settings(node: Node) -> Iterator[Node]:
    """The pairs in a call that set a limit or a format to a literal or a constant, and so hold every time."""
    if node.kind == "pair" and (_LIMIT.fullmatch(node.name) or _FORMAT.fullmatch(node.name)):
        if node.parts[0].kind in ("text", "join", "record") or node.parts[0].name.isupper():
            yield node
    elif node.kind in ("call", "record", "pair"):
        for each in node.parts:
            yield from stated_settings(each)


def stated_model(node: Node) -> Node | None:
    """What a call gives as its `model`. One inside another setting, such as `metadata`, is something else."""
    if node.kind == "pair" and node.name == "model":
        given = node.parts[0]
        return given.parts[-1] if given.kind == "call" and given.parts[0].name in _PROVIDERS else given
    # What is unpacked last may set it anew.
    is_open = bool(node.parts) and node.parts[-1].kind == "spread" and node.kind == "record"
    if not is_open and (node.kind in ("call", "record") or (node.kind == "pair" and node.name in _BODIES)):
        return next(filter(None, map(stated_model, node.parts)), None)
    return None


def reply_after(function: str, owner: Any, given: list[Any], place: str) -> Reply | None:
    """Notes what a call does to a reply, and gives the result if that still holds the reply."""
    reply = next((each for each in (owner, *given) if isinstance(each, Reply)), None)
    if reply is None:
        return None
    if function in _FOLDING:
        reply.handling["letter_case"] = place
        return Reply(reply.handling, is_folded=True)
    is_kept = reply is owner or function in _KEEPING
    if function in _UNFENCING or (is_kept and any(map(_FINDS_JSON.search, texts([owner, *given])))):
        reply.handling.setdefault("fence", place)
    return reply if is_kept else None

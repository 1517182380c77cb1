"""Tool calls: how providers and libraries write them, and the one way in which they are graded and shown."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

NO_CALL = "[]"
"""The expected answer of a case in which no tool should be called."""
_ARGUMENTS = ("arguments", "input", "args")
"""As OpenAI and MCP, Anthropic, and LangChain name them."""


class ToolCall(NamedTuple):
    name: str
    arguments: str | None
    """JSON with sorted keys. None in an expected answer that names only the tool."""
    id: str = ""

    @classmethod
    def of(cls, name: str, arguments: object, id_: str = "") -> "ToolCall":
        return cls(name, json.dumps(arguments, sort_keys=True, ensure_ascii=False), id_)

    @property
    def values(self) -> Any:
        return json.loads(self.arguments or "{}")

    @property
    def is_complete(self) -> bool:
        """Whether its arguments are an object, as they must be in a call that is sent."""
        return (self.arguments or "").startswith("{")


def calls_as_json(calls: Iterable[ToolCall]) -> str:
    """One call as an object and several as a list, the same for every provider."""
    listed = [{"name": call.name, "arguments": call.values} for call in calls]
    return json.dumps(listed[0] if len(listed) == 1 else listed, ensure_ascii=False)


def calls_in(value: object) -> tuple[ToolCall, ...] | None:
    """The calls that a value or its JSON spells out: one, a list, or a message's. None for anything else."""
    value = parsed(value)
    if isinstance(value, dict) and "tool_calls" in value:
        value = value["tool_calls"] or []
    found = [_call(item) for item in (value if isinstance(value, list) else [value])]
    return None if None in found else tuple(filter(None, found))


def calls_made(output: str) -> tuple[ToolCall, ...]:
    """The calls in an output. Other JSON that happens to have a `name` holds none."""
    calls = calls_in(output) or ()
    return calls if all(call.arguments is not None for call in calls) else ()


def parsed(value: object) -> object:
    """What a text of JSON holds. Any other value, broken JSON included, is kept."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _call(item: object) -> ToolCall | None:
    if not isinstance(item, dict):
        return None
    fields = item["function"] if isinstance(item.get("function"), dict) else item
    name, id_ = fields.get("name"), str(item.get("id") or "")
    if not (isinstance(name, str) and name):
        return None
    for key in _ARGUMENTS:
        if key in fields:
            return ToolCall.of(name, parsed(fields[key] or {}), id_)
    # Under an unknown key the arguments would go ungraded.
    return ToolCall(name, None, id_) if fields.keys() <= {"name", "type", "id"} else None

"""Tool calls and their results in a list of messages, and the turns of an example that calls a tool."""

from collections.abc import Sequence
from typing import Any

from promptsearch.prompt.calls import calls_as_json, calls_in, calls_made
from promptsearch.prompt.message import AnyMessage, RichMessage

RESULT = "OK"
"""Providers refuse a call that has no result after it, and an example teaches only the call."""


def read_call_turn(item: dict[str, Any]) -> RichMessage | None:
    """An assistant's calls or a tool's result in OpenAI's form. None for any other message."""
    content = item.get("content") or ""
    if not isinstance(content, str):
        return None
    if item.get("role") == "tool" and item.keys() == {"role", "tool_call_id", "content"}:
        return RichMessage("tool", content, call_id=str(item["tool_call_id"]))
    if item.get("role") == "assistant" and item.keys() - {"content"} == {"role", "tool_calls"}:
        calls = calls_in(item)
        if calls and all(call.id and call.is_complete for call in calls):
            return RichMessage("assistant", content, calls)
    return None


def answer_turns(output: str, number: int) -> list[RichMessage]:
    """The turns that make the calls in the output of example `number`. There are none if it is text."""
    # Nine letters and digits are the one form of id that every provider takes.
    calls = tuple(call._replace(id=f"ex{number:04}{n:03}") for n, call in enumerate(calls_made(output)))
    results = [RichMessage("tool", RESULT, call_id=call.id) for call in calls]
    return [RichMessage("assistant", "", calls), *results] if calls else []


def called_in(turns: Sequence[AnyMessage]) -> str | None:
    """The inverse of `answer_turns`. Turns with words or results of a person's own give None."""
    first, *results = turns
    if not (isinstance(first, RichMessage) and first.calls) or first.content:
        return None
    is_bare = [(each.role, each.content) for each in results] == [("tool", RESULT)] * len(first.calls)
    return calls_as_json(first.calls) if is_bare else None

"""Reads an input that is a list of messages, and finds what cannot be sent."""

import re
from typing import Any

from promptsearch.errors import InputError
from promptsearch.evalset.cells import as_structure
from promptsearch.evalset.tool_use import with_results_matched
from promptsearch.prompt.calls import calls_in
from promptsearch.prompt.image import MARK
from promptsearch.prompt.message import ROLES, AnyMessage, ChatInput, Message, RichMessage, as_dict
from promptsearch.prompt.prompt import as_text

# LangChain, ShareGPT and Gemini have names of their own for the roles.
_OTHER_ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant"}
_MEDIA_TYPE = re.compile(r"(?:input_)?(image|audio|video|file|document)(?:_url)?")
_MEDIA_KEYS = ("image_url", "input_audio", "video_url", "inline_data", "inlineData", "file_data", "fileData")
_MEDIA_SOURCES = {"source", "image", "audio", "video", "file", "file_id", "url", "data", "base64"}
_DATA_URL = re.compile(r"data:(image|audio|video|application)/[\w.+-]+;base64,")


def as_messages(value: object) -> list[Any] | None:
    """The messages as written, if `value` is a list of them. A table holds that list as text."""
    if isinstance(value, str) and value.startswith("["):
        value = as_structure(value)
    if isinstance(value, dict) and value.keys() == {"messages"}:
        value = value["messages"]
    if isinstance(value, list) and any(map(role_of, value)):
        return list(value)
    return None


def as_chat(messages: list[Any], place: str) -> ChatInput:
    """Messages as turns of text, tool calls and results. Anything else in them is refused."""
    refuse_media(messages, place)
    turns = [turn for message in messages for turn in _turns(message, place)]
    return ChatInput(map(as_dict, with_results_matched(turns, place)))


def as_reply(message: Any, place: str) -> AnyMessage:
    """The `assistant` message that ends a finished chat."""
    refuse_media(message, place)
    return _turns(message, place)[-1]


def role_of(message: object) -> str | None:
    if not isinstance(message, dict):
        return None
    if "role" in message:
        role = str(message["role"]).lower()
        return _OTHER_ROLES.get(role, role)
    role = str(message.get("from") or message.get("type")).lower()
    role = _OTHER_ROLES.get(role, role)
    return role if role in ROLES else None


def refuse_media(value: object, place: str) -> None:
    """Refuses audio or the like, which would otherwise reach the model as its JSON or its base64."""
    if kind := _media_in(value):
        raise InputError(
            f"{place}: the case has a part that is not text (`{kind}`). Only images with their data or path "
            "can be sent to a model, and not in a `conversation`: leave the case out, or measure "
            "through an `application`."
        )


def _turns(message: Any, place: str) -> list[AnyMessage]:
    """One message as turns. Anthropic's form has the results of tools inside the user's message."""
    unreadable = InputError(
        f"{place}: each message needs a `role` ({', '.join(ROLES)}, tool) and a text `content`, or tool calls "
        "in OpenAI's or Anthropic's form."
    )
    role = role_of(message)
    fields = message if role else {}
    if isinstance(fields.get("data"), dict):  # as LangChain stores a message
        fields = fields["data"]
    content = next((fields[key] for key in ("content", "value", "parts") if key in fields), None)
    if role in ("tool", "function"):
        return [_result(content, fields.get("tool_call_id"), place)]
    blocks = content if isinstance(content, list) else []
    results = [
        _result(each.get("content"), each.get("tool_use_id"), place)
        for each in _of_type(blocks, "tool_result")
    ]
    calls = calls_in(fields.get("tool_calls") or fields.get("function_call") or _of_type(blocks, "tool_use"))
    if isinstance(content, list):
        others = _of_type(blocks, "tool_use", "tool_result", "thinking", "redacted_thinking")
        content = _text_of([each for each in blocks if each not in others])
    if (
        role == "assistant"
        and calls
        and not results
        and (isinstance(content, str) or not (content or blocks))
    ):
        return [RichMessage("assistant", content or "", calls)]
    if role not in ROLES or calls != () or not isinstance(content, str | int | float):
        raise unreadable
    return [*results, Message(str(role), as_text(content))] if content or not results else results


def _result(content: Any, call_id: object, place: str) -> AnyMessage:
    text = _text_of(content) if isinstance(content, list) and content else None
    text = text if text is not None else as_text("" if content is None else content)
    if MARK.search(text):
        raise InputError(f"{place}: a tool's result holds an image. Move it to a `user` message.")
    return RichMessage("tool", text, call_id=str(call_id or ""))


def _of_type(blocks: list[Any], *types: str) -> list[Any]:
    return [each for each in blocks if isinstance(each, dict) and each.get("type") in types]


def _text_of(parts: list[Any]) -> str | None:
    """The text of the parts, or None if one has none."""
    texts = [part.get("text") if isinstance(part, dict) else None for part in parts]
    return "\n".join(map(str, texts)) if all(isinstance(text, str) for text in texts) else None


def _media_in(value: object) -> str | None:
    """The name of the first part of `value` that is not text."""
    if isinstance(value, str):
        if found := _DATA_URL.match(value):
            return f"data:{found[1]}"
        if not (value.startswith(("[", "{")) and "type" in value):
            return None
        value = as_structure(value)
    if isinstance(value, dict):
        kind = value.get("type")
        if (
            isinstance(kind, str)
            and _MEDIA_TYPE.fullmatch(kind)
            and value.keys() & {*_MEDIA_SOURCES, *_MEDIA_KEYS}
        ):
            return kind
        if key := next((key for key in _MEDIA_KEYS if isinstance(value.get(key), dict)), None):
            return key
        value = list(value.values())
    return next(filter(None, map(_media_in, value)), None) if isinstance(value, list) else None

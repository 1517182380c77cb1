"""Reads an input that is a list of messages, and finds what cannot be sent as text."""

import re
from typing import Any

from promptsearch.errors import InputError
from promptsearch.evalset.cells import as_structure
from promptsearch.prompt.message import ROLES, ChatInput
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
    """Messages as turns of text. Anything else in them is refused."""
    refuse_media(messages, place)
    return ChatInput(_turn(message, place) for message in messages)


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
    """Refuses an image or the like, which would otherwise reach the model as its JSON or its base64."""
    if kind := _media_in(value):
        raise InputError(
            f"{place}: the case has a part that is not text (`{kind}`). Images, audio and files cannot be sent "
            "to a model: leave the case out, or measure through an `application`."
        )


def _turn(message: Any, place: str) -> dict[str, str]:
    role = role_of(message)
    fields = message if role else {}
    if isinstance(fields.get("data"), dict):  # as LangChain stores a message
        fields = fields["data"]
    content = next((fields[key] for key in ("content", "value", "parts") if key in fields), None)
    if isinstance(content, list) and all(
        isinstance(part, dict) and isinstance(part.get("text"), str) for part in content
    ):
        content = "\n".join(part["text"] for part in content)
    calls_a_tool = fields.get("tool_calls") or fields.get("function_call")
    if role not in ROLES or not isinstance(content, str | int | float) or calls_a_tool:
        raise InputError(
            f"{place}: each message needs a `role` ({', '.join(ROLES)}) and a text `content`. "
            "Tool calls and their results cannot be sent: leave them out, or measure through an `application`."
        )
    return {"role": str(role), "content": as_text(content)}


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

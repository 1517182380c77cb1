"""One turn of a chat."""

import re
from typing import Any, NamedTuple

from promptsearch.prompt.calls import ToolCall, calls_as_json, calls_in
from promptsearch.prompt.image import MARK, Image

INSTRUCTING_ROLES = ("system", "developer")
ROLES = (*INSTRUCTING_ROLES, "user", "assistant")


class Message(NamedTuple):
    """A turn of text. Journals key a call by these two fields, so a turn with more is a `RichMessage`."""

    role: str
    content: str


class RichMessage(NamedTuple):
    """A turn that holds more than text: the assistant's tool calls, a tool's result, or the user's images."""

    role: str
    content: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """Of the call whose result this is."""
    images: tuple[Image, ...] = ()
    """Those whose marks stand in `content`."""

    @property
    def parts(self) -> list[str | Image]:
        """The content, with each image in the place of its mark."""
        by_mark = {image.mark: image for image in self.images}
        pieces = (piece.strip() for piece in re.split(f"({MARK.pattern})", self.content))
        return [by_mark.get(piece, piece) for piece in pieces if piece]


AnyMessage = Message | RichMessage


class Example(NamedTuple):
    """A worked case inside a prompt, as plain text and not as a template."""

    input: str
    output: str


class ChatInput(list[dict[str, Any]]):
    """A case's input that is a list of messages. A template can loop over it, or print it as a transcript."""

    @property
    def turns(self) -> tuple[AnyMessage, ...]:
        return tuple(map(_from_dict, self))

    def __str__(self) -> str:
        turns = self.turns
        if [turn.role for turn in turns] == ["user"]:
            return turns[0].content
        return "\n".join(f"{turn.role}: {words_of(turn)}" for turn in turns)


def words_of(message: AnyMessage) -> str:
    """The content, and any calls as JSON."""
    if isinstance(message, RichMessage) and message.calls:
        return f"{message.content}\n{calls_as_json(message.calls)}".lstrip()
    return message.content


def as_dict(message: AnyMessage) -> dict[str, Any]:
    """The message in OpenAI's form, which prompt files and chats share."""
    if isinstance(message, Message):
        return message._asdict()
    if message.role == "tool":
        return {"role": message.role, "tool_call_id": message.call_id, "content": message.content}
    if not message.calls:
        return {"role": message.role, "content": list(map(_part_as_dict, message.parts))}
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.calls
    ]
    return {"role": message.role, "content": message.content, "tool_calls": calls}


def _part_as_dict(part: str | Image) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    detail = {"detail": part.detail} if part.detail else {}
    return {"type": "image_url", "image_url": {"url": part.url, **detail}}


def _from_dict(turn: dict[str, Any]) -> AnyMessage:
    if len(turn) == 2:
        return Message(**turn)
    return RichMessage(turn["role"], turn["content"], calls_in(turn) or (), turn.get("tool_call_id", ""))

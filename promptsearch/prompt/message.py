"""One turn of a chat."""

from typing import NamedTuple

INSTRUCTING_ROLES = ("system", "developer")
ROLES = (*INSTRUCTING_ROLES, "user", "assistant")


class Message(NamedTuple):
    role: str
    content: str


class Example(NamedTuple):
    """A worked case inside a prompt, as plain text and not as a template."""

    input: str
    output: str


class ChatInput(list[dict[str, str]]):
    """A case's input that is a list of messages. A template can loop over it, or print it as a transcript."""

    @property
    def turns(self) -> tuple[Message, ...]:
        return tuple(Message(**turn) for turn in self)

    def __str__(self) -> str:
        if [turn.role for turn in self.turns] == ["user"]:
            return self[0]["content"]
        return "\n".join(f"{role}: {content}" for role, content in self.turns)

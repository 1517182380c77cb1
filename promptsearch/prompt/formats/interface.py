"""What a prompt format must do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from promptsearch.prompt.message import AnyMessage, Example, Message
from promptsearch.prompt.template import TemplateEngine


def _fill_whole(message: Message, fill: Callable[[str], str]) -> list[Message]:
    return [Message(message.role, fill(message.content))]


@dataclass(frozen=True)
class PromptParts:
    """What a prompt file holds, without the file's syntax."""

    messages: tuple[AnyMessage, ...]
    """What is sent, as templates."""
    instructions: str
    """The part that a search may rewrite."""
    examples: tuple[Example, ...]
    question: str | None = None
    """The template of the turn that holds the case, when that is not the instructions."""
    states_roles: bool = False
    """False for bare text, whose role depends on whether it holds the case."""
    holds_calls: bool = False
    """Whether an example can be written as a tool call and its result."""
    defaults: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """By variable, the value that takes the place of an empty cell."""
    fill: Callable[[Message, Callable[[str], str]], list[Message]] = field(default=_fill_whole, compare=False)
    """What one of `messages` becomes, given a function that fills in a template. A loop may yield several."""


class PromptFormat(Protocol):
    def parse(self, text: str, engine: TemplateEngine, path: str) -> PromptParts:
        """Takes a file's text apart. `path` is for error messages."""

    def revise(
        self, text: str, engine: TemplateEngine, instructions: str, examples: Sequence[Example]
    ) -> str:
        """`text` with these instructions and examples in place of its own, and the rest untouched."""


def respace(old: str, new: str) -> str:
    """`new` between the leading and trailing white space of `old`."""
    return old[: len(old) - len(old.lstrip())] + new + old[len(old.rstrip()) :]

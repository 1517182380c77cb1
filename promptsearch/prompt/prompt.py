"""A prompt: the committed text, and the messages that it renders to."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from promptsearch.config.target import Syntax
from promptsearch.digests import digest_text
from promptsearch.errors import InputError
from promptsearch.prompt.blocks import split_blocks
from promptsearch.prompt.formats import format_of
from promptsearch.prompt.formats.interface import Parts
from promptsearch.prompt.message import Example, Message
from promptsearch.prompt.template import ENGINES, Engine, TemplateError
from promptsearch.prompt.tokens import count_message_tokens


@dataclass(frozen=True)
class Prompt:
    """Everything is derived from `text`, so what is measured is what is committed."""

    text: str
    suffix: str = ".txt"
    syntax: Syntax = "jinja"
    path: str = field(default="prompt", compare=False)
    """Where it came from, for messages."""
    parts: Parts = field(init=False, compare=False, repr=False)
    variables: frozenset[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        try:
            parts = format_of(self.suffix).parse(self.text, self.engine, self.path)
            names = frozenset().union(*(self.engine.variables(message.content) for message in parts.messages))
        except TemplateError as error:
            raise InputError(
                f"{self.path}:{error.line}: not a valid {self.syntax} template: {error}."
            ) from None
        object.__setattr__(self, "parts", parts)
        object.__setattr__(self, "variables", names)

    @property
    def engine(self) -> Engine:
        return ENGINES[self.syntax]

    @property
    def instructions(self) -> str:
        return self.parts.instructions

    @property
    def examples(self) -> tuple[Example, ...]:
        return self.parts.examples

    @cached_property
    def digest(self) -> str:
        return digest_text(self.text)

    @cached_property
    def tokens(self) -> int:
        return count_message_tokens(self.parts.messages)

    @cached_property
    def content(self) -> str:
        """The words of all messages, without the file's syntax."""
        return "\n\n".join(message.content for message in self.parts.messages)

    @cached_property
    def tags(self) -> list[str]:
        return sorted(tag for message in self.parts.messages for tag in self.engine.tags(message.content))

    @cached_property
    def blocks(self) -> list[str]:
        return [*split_blocks(self.instructions), *map(example_block, self.examples)]

    def revise(self, instructions: str | None = None, examples: Sequence[Example] | None = None) -> Prompt:
        """The same file with other instructions or examples. Raises InputError if that is no valid prompt."""
        instructions = self.instructions if instructions is None else _unix(instructions).strip()
        examples = self.examples if examples is None else [Example(*map(_unix, pair)) for pair in examples]
        return replace(
            self, text=format_of(self.suffix).revise(self.text, self.engine, instructions, examples)
        )

    def render(self, variables: Mapping[str, Any]) -> tuple[Message, ...]:
        messages = tuple(
            Message(role, self._fill(content, variables)) for role, content in self.parts.messages
        )
        return messages if self.variables else (*messages, Message("user", as_text(variables["input"])))

    def question(self, variables: Mapping[str, Any]) -> str:
        """A case as the model sees it, without the instructions."""
        if self.parts.question and self.variables:
            return self._fill(self.parts.question, variables)
        names = sorted(self.variables) or ["input"]
        if len(names) == 1:
            return as_text(variables[names[0]])
        return "\n".join(f"{name}: {as_text(variables[name])}" for name in names)

    def _fill(self, template: str, variables: Mapping[str, Any]) -> str:
        try:
            return self.engine.render(template, variables)
        except TemplateError as error:
            raise InputError(f"{self.path}: the template cannot be filled in: {error}.") from None


def example_block(example: Example) -> str:
    return f"Example: {example.input.strip()} -> {example.output.strip()}"


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _unix(text: str) -> str:
    """Text as it will be read back from a file."""
    return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode().lstrip("\ufeff")

"""A prompt: the committed text, and the messages that it renders to."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from promptsearch.config.target import Syntax
from promptsearch.digests import digest_text
from promptsearch.errors import InputError
from promptsearch.files import unix_lines
from promptsearch.prompt.blocks import split_blocks
from promptsearch.prompt.calls import calls_as_json, calls_in
from promptsearch.prompt.dialect import dialect_of
from promptsearch.prompt.formats import format_of
from promptsearch.prompt.formats.interface import PromptFormat, PromptParts
from promptsearch.prompt.formats.role_marks import RoleLines
from promptsearch.prompt.includes import Include
from promptsearch.prompt.message import (
    INSTRUCTING_ROLES,
    AnyMessage,
    ChatInput,
    Example,
    Message,
    RichMessage,
    words_of,
)
from promptsearch.prompt.template import ENGINES, Jinja, TemplateEngine, TemplateError
from promptsearch.prompt.tokens import count_message_tokens, count_tokens


@dataclass(frozen=True)
class Prompt:
    """A prompt file's text. All else is derived from it, so what is measured is what is committed."""

    text: str
    suffix: str = ".txt"
    syntax: Syntax = "jinja"
    path: str = field(default="prompt", compare=False)
    """Where it came from, for messages."""
    includes: tuple[Include, ...] = field(default=(), repr=False)
    """The other files that it pulls in. A search leaves them alone."""
    calls_tools: bool = field(default=False, compare=False, repr=False)
    """Whether the target has tools, so that an example's output may be a call."""
    parts: PromptParts = field(init=False, compare=False, repr=False)
    variables: frozenset[str] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        try:
            parts = self._format.parse(self.text, self.engine, self.path)
            names = frozenset().union(*(self.engine.variables(message.content) for message in parts.messages))
        except TemplateError as error:
            raise InputError(
                f"{self.path}:{error.line}: not a valid {self.dialect} template: "
                f"{str(error).rstrip('.')}.{self._other_syntax()}"
            ) from None
        object.__setattr__(self, "parts", parts)
        object.__setattr__(self, "variables", names)

    @cached_property
    def dialect(self) -> Syntax:
        """The syntax that it is read in: the file's own if it tells, or else `syntax`."""
        return dialect_of(self.text, self.suffix, self.syntax)

    @property
    def engine(self) -> TemplateEngine:
        if self.dialect != "jinja":
            return ENGINES[self.dialect]
        # Role lines outside a Prompty are promptflow's, which drops the line break after a block's tag.
        is_promptflow = isinstance(self._format, RoleLines) and self.suffix.lower() != ".prompty"
        return _jinja_with(self.includes, is_promptflow)

    @property
    def included_paths(self) -> list[str]:
        return sorted({include.path for include in self.includes})

    @property
    def instructions(self) -> str:
        return self.parts.instructions

    @property
    def examples(self) -> tuple[Example, ...]:
        return self.parts.examples

    @cached_property
    def digest(self) -> str:
        return digest_text("\0".join([self.text, *(include.text for include in self.includes)]))

    @cached_property
    def tokens(self) -> int:
        return count_message_tokens(self.parts.messages) + sum(map(count_tokens, self._included_templates))

    @cached_property
    def content(self) -> str:
        """The words of all messages, without the file's syntax."""
        return "\n\n".join([*map(words_of, self.parts.messages), *self._included_templates])

    @cached_property
    def tags(self) -> list[str]:
        """The template's tags, such as `{{input}}`, sorted."""
        return sorted(tag for message in self.parts.messages for tag in self.engine.tags(message.content))

    @cached_property
    def blocks(self) -> list[str]:
        return [*split_blocks(self.instructions), *map(example_block, self.examples)]

    def revise(self, instructions: str | None = None, examples: Sequence[Example] | None = None) -> Prompt:
        """The same file with other instructions or examples. Raises InputError if that is no valid prompt."""
        draft = self.instructions if instructions is None else unix(instructions).strip()
        instructions = self.engine.repair(draft, self.tags)
        examples = self.examples if examples is None else list(map(self.as_written, examples))
        if self.calls_tools and not all(each in self.examples or self._can_hold(each) for each in examples):
            raise InputError(f"{self.path}: unable to show that example as a tool call.")
        return replace(
            self,
            text=self._format.revise(self.text, self.engine, instructions, examples),
        )

    def as_written(self, example: Example) -> Example:
        """The example as it will be read back from the file."""
        given, output = map(unix, example)
        calls = calls_in(output) if self.calls_tools else None
        if calls and all(call.is_complete for call in calls):
            output = calls_as_json(calls)
        return Example(given, output)

    def _can_hold(self, example: Example) -> bool:
        """As text, a call would teach a model to write JSON, and `[]` to answer with that."""
        if (calls := calls_in(example.output)) is None:
            return True
        return self.parts.holds_calls and bool(calls) and all(call.is_complete for call in calls)

    def render(self, variables: Mapping[str, Any]) -> tuple[AnyMessage, ...]:
        """The messages to send for a case. An input that the template does not show is the last turn."""
        variables = _without_logged_prompt(variables)
        given = variables.get("input")
        chat = given.turns if isinstance(given, ChatInput) else ()
        messages: list[AnyMessage] = []
        for message in self.filled(self.parts.messages, variables):
            is_chat = (
                chat
                and message.role == "user"
                and self._shows_input(variables)
                and message.content.strip() == str(given).strip()
            )
            messages += chat if is_chat else [message]
        if not self.sends_input_apart(variables):
            return tuple(messages)
        if len(messages) == 1 and not self.parts.states_roles:
            # Text has no role of its own. Here it sets the scene, and the input is what the user says.
            messages = [Message("system", messages[0].content)]
        return (*messages, *(chat or [Message("user", as_text(given))]))

    def sends_input_apart(self, variables: Mapping[str, Any]) -> bool:
        """Whether the case's input follows the prompt as turns of its own."""
        if not self.variables:
            return "input" in variables
        return variables.get("input") not in (None, "") and not self._shows_input(variables)

    def question(self, variables: Mapping[str, Any]) -> str:
        """A case as the model sees it, without the instructions."""
        variables = _without_logged_prompt(variables)
        # An application may fill some of the variables itself.
        names = sorted(self.variables & variables.keys())
        if self.sends_input_apart(variables):
            names.append("input")
        elif (
            names
            and (turn := self.parts.question)
            and self.engine.variables(turn) == self.variables == set(names)
        ):
            return "\n\n".join(each.content for each in self.filled([Message("user", turn)], variables))
        if len(names) == 1:
            return as_text(variables[names[0]])
        return "\n".join(f"{name}: {as_text(variables[name])}" for name in names or variables)

    def _shows_input(self, variables: Mapping[str, Any]) -> bool:
        """Whether a variable holds the input, as `input` or under its column's own name."""
        return any(variables[name] is variables.get("input") for name in self.variables & variables.keys())

    @cached_property
    def _format(self) -> PromptFormat:
        return format_of(self.suffix, self.text, self.dialect, calls_tools=self.calls_tools)

    @property
    def _included_templates(self) -> list[str]:
        return [include.text for include in self.includes if include.is_template]

    def _other_syntax(self) -> str:
        """The cure for a faulty template that looks like one in another syntax."""
        is_handlebars = self.dialect == "jinja" and re.search(r"\{\{[#/]\w", self.text)
        return (
            " For such tags, set `template: handlebars` or `mustache` on the target." if is_handlebars else ""
        )

    def filled(self, messages: Sequence[AnyMessage], variables: Mapping[str, Any]) -> list[AnyMessage]:
        """These templates, filled in as the prompt's own are."""
        defaults = self.parts.defaults
        values = {
            **variables,
            **{name: defaults[name] for name in defaults if _is_blank(variables.get(name))},
        }

        def fill(template: str) -> str:
            return self.engine.render(template, values)

        filled: list[AnyMessage] = []
        try:
            for message in messages:
                if isinstance(message, RichMessage):
                    filled.append(message._replace(content=fill(message.content)))
                else:
                    filled += self.parts.fill(message, fill)
        except TemplateError as error:
            raise InputError(f"{self.path}: the template cannot be filled in: {error}.") from None
        return filled


@lru_cache(maxsize=32)
def _jinja_with(includes: tuple[Include, ...], trim_blocks: bool) -> Jinja:
    """One engine for a prompt and all its candidates, so that each template is compiled once."""
    return Jinja(
        {include.name: include.text for include in includes if include.is_template}, trim_blocks=trim_blocks
    )


def _is_blank(value: object) -> bool:
    return value is None or not str(value).strip()


def _without_logged_prompt(variables: Mapping[str, Any]) -> Mapping[str, Any]:
    """The variables, less the system messages of a logged chat: the prompt under test takes their place."""
    given = variables.get("input")
    if not isinstance(given, ChatInput):
        return variables
    chat = ChatInput(turn for turn in given if turn["role"] not in INSTRUCTING_ROLES)
    return {name: chat if value is given else value for name, value in variables.items()}


def example_block(example: Example) -> str:
    return f"Example: {example.input.strip()} -> {example.output.strip()}"


def as_text(value: object) -> str:
    """A value as a model reads it: text as it is, and structures as JSON."""
    return str(value) if isinstance(value, str | float | ChatInput) else json.dumps(value, ensure_ascii=False)


def unix(text: str) -> str:
    """Text as it will be read back from a file."""
    return unix_lines(text).encode(errors="replace").decode().lstrip("\ufeff")

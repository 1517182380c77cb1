"""Instructions that are plain text: braces in them are not a template."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from promptsearch.prompt.message import Message
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.template import TemplateEngine


class PlainPrompt(Prompt):
    @property
    def engine(self) -> TemplateEngine:
        return _Verbatim()

    def render(self, variables: Mapping[str, Any]) -> tuple[Message, ...]:
        return Message("system", self.text), Message("user", variables["input"])


class _Verbatim:
    def tags(self, template: str) -> list[str]:
        return []

    def variables(self, template: str) -> frozenset[str]:
        return frozenset()

    def render(self, template: str, values: Mapping[str, Any]) -> str:
        return template

    def escape(self, text: str) -> str:
        return text

    def unescape(self, template: str) -> str:
        return template

    def repair(self, draft: str, tags: Collection[str]) -> str:
        return draft

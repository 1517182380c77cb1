"""What a template syntax must do."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol

TOO_DEEP = "it is nested too deeply"


class TemplateError(Exception):
    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.line = line


class TemplateEngine(Protocol):
    """What a template syntax must do. A faulty template raises TemplateError."""

    def tags(self, template: str) -> list[str]:
        """Everything in the template that is not plain text, in order."""

    def variables(self, template: str) -> frozenset[str]: ...

    def render(self, template: str, values: Mapping[str, Any]) -> str: ...

    def escape(self, text: str) -> str:
        """A template that renders as exactly `text`."""

    def unescape(self, template: str) -> str:
        """The inverse of `escape`."""

    def repair(self, draft: str, tags: Collection[str]) -> str:
        """`draft` with the plain text escaped that its writer left bare. `tags` are known to be meant."""


class Verbatim:
    """The engine of a text that is no template: its braces are sent as they stand."""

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

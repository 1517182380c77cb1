"""A target's tools file, as one more text of its variants."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from promptsearch.files import Tree, read_text
from promptsearch.prompt.formats.interface import PromptFormat
from promptsearch.prompt.formats.tool_list import ToolList, tools_in, without_descriptions
from promptsearch.prompt.location import Location
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.template import TemplateEngine
from promptsearch.prompt.tokens import count_tokens
from promptsearch.prompt.tools import Tool


class ToolsFile(Prompt):
    """Its `text` is the whole file, and its `instructions` list the descriptions."""

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        return tools_in(self.text, self.path)

    @cached_property
    def schema(self) -> str:
        """Everything but the descriptions."""
        return without_descriptions(self.text)

    @cached_property
    def tokens(self) -> int:
        return sum(count_tokens(tool.definition) for tool in self.tools)

    @property
    def engine(self) -> TemplateEngine:
        return _Verbatim()

    @cached_property
    def _format(self) -> PromptFormat:
        return ToolList()


class ToolsLocation(Location):
    """The place of a tools file."""

    def read(self, tree: Tree, path: str | None = None) -> ToolsFile:
        path = path or self.path
        return ToolsFile(read_text(tree, path), ".json", path=path)


class _Verbatim:
    """A description is no template: its braces are sent as they stand."""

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

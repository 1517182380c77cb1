"""A target's tools file, as one more text of its variants."""

from functools import cached_property

from promptsearch.files import Tree, read_text
from promptsearch.prompt.formats.interface import PromptFormat
from promptsearch.prompt.formats.tool_list import ToolList, tools_in, without_descriptions
from promptsearch.prompt.location import Location
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.template.interface import TemplateEngine, Verbatim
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
        return Verbatim()

    @cached_property
    def _format(self) -> PromptFormat:
        return ToolList()


class ToolsLocation(Location):
    """The place of a tools file."""

    def read(self, tree: Tree, path: str | None = None, *, draft_of: Prompt | None = None) -> ToolsFile:
        path = path or self.path
        return ToolsFile(read_text(tree, path), ".json", path=path)

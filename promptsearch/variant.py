"""A variant is everything under test: named texts, and the task model that reads them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from promptsearch.digests import digest_data
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.tools import Tool
from promptsearch.prompt.tools_file import ToolsFile

MAIN_TEXT = "prompt"
"""The name of the text of a target that has just one."""
TOOLS = "tools"
"""The name of the text that is a target's tools file."""

TASK, OLD_TASK = "task", "old task"
"""The roles that a variant's model can have. In a migration the task model is the new one."""


@dataclass(frozen=True)
class Variant:
    """The baseline, or a candidate. The same texts on another model are another variant."""

    texts: tuple[tuple[str, Prompt], ...]
    """Each with its name, in the config's order."""
    model: str = TASK

    @classmethod
    def of(cls, prompt: Prompt) -> Variant:
        """Makes the variant that is one prompt on the task model."""
        return cls(((MAIN_TEXT, prompt),))

    @property
    def prompt(self) -> Prompt:
        """The first text, which is the one that a case is rendered into."""
        return self.texts[0][1]

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.texts]

    @property
    def tools(self) -> tuple[Tool, ...]:
        return next((text.tools for _, text in self.texts if isinstance(text, ToolsFile)), ())

    def text(self, name: str | None) -> Prompt:
        """Returns the text of that name, or the first for None."""
        return self.prompt if name is None else dict(self.texts)[name]

    def with_prompt(self, prompt: Prompt, name: str | None = None) -> Variant:
        """Returns this variant with another text of that name, or another first text."""
        return replace(self, texts=tuple((dict(self.texts) | {name or self.names[0]: prompt}).items()))

    def with_texts(self, texts: Mapping[str, str]) -> Variant:
        """Returns this variant with other content in the files of those names."""
        revised = {name: replace(self.text(name), text=text) for name, text in texts.items()}
        return replace(self, texts=tuple((dict(self.texts) | revised).items()))

    def changed_from(self, other: Variant) -> list[str]:
        """Names the texts that differ from those of `other`."""
        return [name for name, text in self.texts if text != other.text(name)]

    @property
    def digest(self) -> str:
        """Names the texts in the ledger, which logs the model beside it. One text keeps its own digest."""
        if len(self.texts) == 1:
            return self.prompt.digest
        return digest_data({name: text.digest for name, text in self.texts})

    @property
    def tokens(self) -> int:
        return sum(text.tokens for _, text in self.texts)

    @property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(text.variables for _, text in self.texts))

    @property
    def blocks(self) -> list[str]:
        return [block for _, text in self.texts for block in text.blocks]

    @property
    def content(self) -> str:
        """The words of all texts, without their files' syntax."""
        return "\n\n".join(text.content for _, text in self.texts)


def winner_file(name: str, text: Prompt) -> str:
    """Names the file of a run's folder that holds one text of the winner."""
    return f"winner{text.suffix}" if name == MAIN_TEXT else f"winner.{name}{text.suffix}"

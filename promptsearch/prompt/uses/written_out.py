"""The labels, keys and limits that are written out in the code which uses the prompt."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from promptsearch.prompt.uses.comparisons import Comparison, comparisons_in
from promptsearch.prompt.uses.defaults import default_label
from promptsearch.prompt.uses.outline import Node, walk
from promptsearch.prompt.uses.production import Production


@dataclass(frozen=True)
class WrittenOut:
    files: Production
    outline_of: Callable[[str], Node]
    users: Collection[str]
    """The files of code that hold the prompt or give it to a call."""
    call_lines: Mapping[str, Collection[int]]
    """By file, the lines that call the model."""

    def default_label(self, labels: Collection[str]) -> tuple[str, str] | None:
        """Which of the labels the code takes for a reply that is none of them, and where."""
        for path, lines in sorted(self.call_lines.items()):
            if found := default_label(self.outline_of(path), labels, lines):
                return found[0], f"{path}:{found[1]}"
        return None

    @cached_property
    def thresholds(self) -> list[tuple[str, Comparison]]:
        """Each comparison with a number in the files that call the model, after its place."""
        paths = sorted(self.call_lines)
        found = (
            (f"{path}:{each.line}", each) for path in paths for each in comparisons_in(self.outline_of(path))
        )
        return [(place, each) for place, each in found if not isinstance(each.value, str | bool)]

    def table_without(self, label: str, others: Collection[str]) -> str | None:
        """Where code that uses the prompt lists the `others`, if no code or config has the label."""
        files = (*self.files.code, *self.files.config)
        if any(label.casefold() in self.files.live_text(path).casefold() for path in files):
            return None
        for path, lines in self._literals.items():
            if all(each.casefold() in lines for each in others):
                return f"{path}:{min(lines[each.casefold()] for each in others)}"
        return None

    def has_literal(self, text: str) -> bool:
        """Whether code that uses the prompt has this text as a string or a key, in any letter case."""
        return any(text.casefold() in lines for lines in self._literals.values())

    @cached_property
    def _literals(self) -> dict[str, dict[str, int]]:
        """By file that uses the prompt, the line of each string and key."""
        outlines = {path: self.outline_of(path) for path in sorted(self.users)}
        return {
            path: {each.name.casefold(): each.line for each in walk(outline) if each.kind in ("text", "pair")}
            for path, outline in outlines.items()
        }

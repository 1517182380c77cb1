"""What the project's code does with the prompt and the case before it calls the model, other than adding text."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from promptsearch.errors import InputError
from promptsearch.prompt.uses.bypasses import Bypass, Code, asking_functions, bypasses
from promptsearch.prompt.uses.cuts import cuts
from promptsearch.prompt.uses.library_calls import LibraryCalls
from promptsearch.prompt.uses.outline import Node
from promptsearch.prompt.uses.string_steps import Step

_Files = Callable[[str], list[str]]


class Preparation:
    """Gathers that from each walk through a file. The functions that it is given take a file's path."""

    def __init__(
        self, sent: str, outline_of: Callable[[str], Node], importers_of: _Files, imported_by: _Files
    ) -> None:
        self._sent, self._outline_of = sent, outline_of
        self._importers_of, self._imported_by = importers_of, imported_by
        self._steps: list[Step] = []
        self._values: dict[str, dict[str, str | None]] = defaultdict(dict)
        self.call_lines: dict[str, set[int]] = defaultdict(set)
        self.described_at: str | None = None
        """Where the prompt is the description of a tool or a field."""

    def add(self, walk: LibraryCalls) -> None:
        self._steps += walk.steps_on_prompt
        for name, by_place in walk.values.items():
            self._values[name] |= by_place
        for path, _, line in (each.place.rpartition(":") for each in walk.requests):
            self.call_lines[path].add(int(line))
        self.described_at = self.described_at or walk.described_at

    @property
    def cut_at(self) -> str | None:
        """Where code takes something out of the prompt."""
        for step in dict.fromkeys(self._steps):
            if cuts(step, self._sent, self._outline_of(step.place.rpartition(":")[0])):
                return step.place
        return None

    def fixed_values(self, variable: str) -> dict[str, str]:
        """By place, what the code fills a variable with, if that is always a fixed text."""
        known = {place: text for place, text in self._values[variable].items() if text is not None}
        return known if len(known) == len(self._values[variable]) else {}

    @property
    def bypasses(self) -> Iterator[Bypass]:
        """Where code decides some cases without the prompt."""
        for path, lines in sorted(self.call_lines.items()):
            asking = asking_functions(self._outline_of(path), lines)
            for each in (path, *(self._importers_of(path) if asking else ())):
                with suppress(InputError, RecursionError):
                    imported = {other: self._outline_of(other) for other in self._imported_by(each)}
                    code = Code(each, self._outline_of(each), imported)
                    yield from bypasses(code, lines if each == path else (), asking)

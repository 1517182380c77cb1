"""A prompt that is held in a column of the evalset: `cases.csv:system_prompt`.

Rewriting the column would put every row, the holdout's too, in the candidate's diff. So a candidate leaves
the evalset alone and adds one text file beside it. That file's name holds the digest of the column's text:
it is the live prompt only until somebody edits the column.
"""

from dataclasses import dataclass, field, replace
from urllib.parse import quote

from promptsearch.config.project import Project
from promptsearch.config.target import TargetConfig
from promptsearch.digests import digest_text
from promptsearch.errors import InputError
from promptsearch.evalset.cells import as_word
from promptsearch.evalset.loading import evalset_paths, prompt_column, rows_of
from promptsearch.evalset.names import plain
from promptsearch.files import Tree
from promptsearch.prompt.location import CandidateFiles, Location, locate
from promptsearch.prompt.prompt import Prompt, unix


@dataclass(frozen=True, kw_only=True)
class ColumnLocation(Location):
    """A prompt in a column. `path` is `successor` once that exists, and `evalset` until then."""

    evalset: str
    column: str
    text: str = field(repr=False)
    successor: str
    """The file that takes the column's place."""

    @property
    def stem(self) -> str:
        return f"{self.evalset}.{quote(self.column, safe='')}"

    def read(self, tree: Tree, path: str | None = None, *, draft_of: Prompt | None = None) -> Prompt:
        if (path or self.path) == self.evalset:
            return Prompt(
                self.text, ".txt", self.syntax, f"{self.evalset}:{self.column}", (), self.calls_tools
            )
        return super().read(tree, path, draft_of=draft_of)

    def with_prompt(self, tree: Tree, prompt: Prompt) -> bytes:
        return prompt.text.encode() if self.path == self.evalset else super().with_prompt(tree, prompt)

    def candidate_files(self, number: int) -> CandidateFiles:
        return replace(super().candidate_files(number), prompt=self.successor)


def locate_prompt(project: Project, settings: TargetConfig) -> Location:
    """Finds a target's prompt: in a column of its evalset, or wherever `locate` finds it."""
    location = locate(project.tree, project.path(settings.prompt), settings.template)
    if (column := prompt_column(project, settings)) is None:
        return location
    if (text := _agreed_text(project, settings, column)) is not None:
        successor = f"{location.stem}.{digest_text(text)[:8]}.txt"
        path = location.path if project.tree.size(successor) is None else successor
        return ColumnLocation(
            path, settings.template, evalset=location.path, column=column, text=text, successor=successor
        )
    if location.path.lower().endswith((".yaml", ".yml")):
        return location  # a string beside the cases, as in a promptfoo config
    raise InputError(f"{location.path}: no row has a prompt in a column `{column}`. Check the column's name.")


def _agreed_text(project: Project, settings: TargetConfig, column: str) -> str | None:
    """The one text in the column. Empty cells are skipped: a sheet often fills only the first row."""
    places: dict[str, str] = {}
    for path in evalset_paths(project, settings):
        for place, cells, _ in rows_of(project, settings, path):
            if text := next((as_word(cells[name]) for name in cells if plain(name) == plain(column)), None):
                places.setdefault(unix(text), place)
            if len(places) > 1:
                raise InputError(
                    f"{place}: `{column}` differs from the prompt at {next(iter(places.values()))}. A target has "
                    "one prompt: make the rows agree, and put what varies in a variable."
                )
    return next(iter(places), None)

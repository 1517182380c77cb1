"""Reads a target's evalset and splits it."""

from collections.abc import Iterable, Iterator

from promptsearch.config.project import Project
from promptsearch.config.target import TargetConfig
from promptsearch.evalset.case import Case
from promptsearch.evalset.columns import build_cases
from promptsearch.evalset.layout import Recipient
from promptsearch.evalset.names import KNOWN_NAMES, SPLIT_NAMES, plain
from promptsearch.evalset.readers import read_rows
from promptsearch.evalset.readers.interface import FileRow, ReadOptions
from promptsearch.evalset.splits import Evalset, split_cases
from promptsearch.prompt.prompt import Prompt


def evalset_paths(project: Project, settings: TargetConfig) -> list[str]:
    return [project.path(file) for file in settings.evalset.by_split.values()]


def prompt_column(project: Project, settings: TargetConfig) -> str | None:
    """The name after the colon, when the target's prompt is given as `EVALSET:NAME`."""
    path, _, name = project.path(settings.prompt).partition(":")
    return name if name and path in evalset_paths(project, settings) else None


def rows_of(
    project: Project, settings: TargetConfig, path: str, variables: Iterable[str] = ()
) -> Iterator[FileRow]:
    """The rows of one evalset file. The prompt's `variables` help to find a table's header."""
    names = (*variables, *(name for _, name in settings.columns), prompt_column(project, settings))
    known = KNOWN_NAMES.union(map(plain, filter(None, names)))
    return read_rows(
        project.tree, path, ReadOptions(settings.evalset.encoding, settings.evalset.sheet, known)
    )


def load_evalset(project: Project, settings: TargetConfig, prompt: Prompt) -> Evalset:
    """Reads every file of a target's evalset, and splits the cases."""
    recipient: Recipient = "model"
    if settings.conversation:
        recipient = "conversation"
    elif settings.application:
        recipient = "application"
    cases: list[Case] = []
    for name, file in settings.evalset.by_split.items():
        path = project.path(file)
        rows = list(rows_of(project, settings, path, prompt.variables))
        if column := prompt_column(project, settings):
            rows = [_without(column, row) for row in rows]
        split = SPLIT_NAMES.get(name)
        cases += build_cases(rows, settings.columns, prompt.variables, path, recipient=recipient, split=split)
    return split_cases(cases, settings.splits)


def _without(column: str, row: FileRow) -> FileRow:
    return FileRow(
        row.place, {name: value for name, value in row.cells.items() if plain(name) != plain(column)}
    )

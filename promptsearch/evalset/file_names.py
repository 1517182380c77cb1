"""Finds cells that name a file in place of its text. The model would be sent only the name."""

import posixpath
import re
from collections.abc import Sequence
from functools import cache

from promptsearch.config.evals import FILE
from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import as_structure
from promptsearch.evalset.images import LONGEST_PATH
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.unsent import mostly_differ, sample_of
from promptsearch.files import Tree

_PATH = re.compile(r"[^\n\0]+\.[A-Za-z]\w{0,7}")
_NAMES_A_PLACE = re.compile(r"(?:path|name|url|uri|link|source|id)s?$")
_LISTS_FILES = re.compile(r"file|.*files")
_HOLDS_TEXT = re.compile(r"code|diff|patch|snippet|contexts?|passages?|chunks?")
"""Beside one of these, a path says where that text is from."""
_SPEAKS_OF_PATHS = re.compile(r"\b(?:path|file ?name)s?\b", re.IGNORECASE)


def named_file(
    cases: Sequence[Case], layout: Layout, prompts: str, tree: Tree, path: str, *, has_tools: bool
) -> str | None:
    """Asks about a `file://` in a cell that is sent, or a column of paths of the repository's files."""

    @cache
    def is_file(cell: str) -> bool:
        name = cell.removeprefix(FILE).replace("\\", "/")
        if len(name.encode(errors="replace")) > LONGEST_PATH or not _PATH.fullmatch(name):
            return False
        files = (posixpath.normpath(posixpath.join(folder, name)) for folder in (posixpath.dirname(path), ""))
        return any(not each.startswith(("/", "../")) and tree.size(each) is not None for each in files)

    sent = {"input": layout.roles["input"]} if "input" in layout.roles else {}
    sample = sample_of(cases)
    for variable, column in {**layout.variables, **sent}.items():
        name = layout.listed([column])
        for case in cases:
            cell = case.variables.get(variable)
            # `file:///` starts a URL, which a case may well be about.
            if isinstance(cell, str) and cell.startswith(FILE) and (is_file(cell) or _is_relative(cell)):
                return (
                    f"{case.place}: {name} names a file, and the model would see only that name. Put the text in "
                    f"the cell, or list {path} under `tests` in a promptfoo config, where `{FILE}` is read."
                )
        texts = [text for case in sample for text in _texts(case.variables.get(variable))]
        # A tool may open the file, and a task may be about the paths themselves.
        is_meant = (
            has_tools
            or _NAMES_A_PLACE.search(column)
            or (_LISTS_FILES.fullmatch(column) and len(layout.identity) > 1)
            or any(_HOLDS_TEXT.fullmatch(other) for other in layout.identity if other != column)
            or (_SPEAKS_OF_PATHS.search(prompts) and mostly_differ(texts))
        )
        if not is_meant and 2 * sum(map(is_file, texts)) > len(texts):
            return (
                f"{path}: {name} holds paths of files, and the model would see only the paths. Put the text in "
                "the cells. If only the path is meant, end the column's name with `path`."
            )
    return None


def _is_relative(cell: str) -> bool:
    return re.fullmatch(rf"{FILE}[\w.][\w./-]*\.(?:txt|md)", cell) is not None


def _texts(cell: object) -> list[str]:
    """The cell's text, or that of each item of a list."""
    items = value if isinstance(value := as_structure(cell), list) else [cell]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]

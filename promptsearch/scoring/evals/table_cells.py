"""Gives a Python eval a table's cells as the values that they spell: a table has no booleans, numbers or lists."""

import posixpath
import re
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

from promptsearch.dependencies import Dependencies, text_of
from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import as_structure, is_empty
from promptsearch.evalset.readers import is_in_table
from promptsearch.scoring.evals.column_use import ColumnUses
from promptsearch.scoring.evals.spelt_value import SpeltStructure, SpeltValue
from promptsearch.target import Target

_FLAGS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}
# With a leading zero it is a code, such as `007`.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]+)?")


class TableCells:
    """Reads cells for one eval. Cases keep their text, so their keys and hashes do not depend on any eval."""

    def __init__(self, target: Target, reference: str) -> None:
        self._target = target
        self._file, _, self._function = reference.removeprefix("file://").rpartition(":")
        self._uses_of = cache(lambda column: self._uses.of(column))
        self._holds_scalars = cache(self._all_scalars)

    def typed(self, cells: Mapping[str, Any], case: Case) -> dict[str, Any]:
        """The cells of a case as the eval is given them."""
        if not is_in_table(case.place):
            return dict(cells)
        return {
            name: self._read(name, cell, case) if type(cell) is str else cell for name, cell in cells.items()
        }

    def _read(self, column: str, text: str, case: Case) -> Any:
        if (structure := as_structure(text)) is not text:
            uses = self._uses_of(column)
            if "text" in uses:
                return text
            if uses & {"structure", "number"}:  # `+` and `&` join lists and sets too
                return structure
            # An answer or an input may well be compared letter by letter.
            is_prose = text.strip() in case.expected or text in case.passages
            return (SpeltValue if is_prose else SpeltStructure)(text, structure)
        if (value := _scalar(text)) is None or not self._holds_scalars(column):
            return text
        uses = self._uses_of(column)
        is_label = text.strip() in case.expected and text.strip().casefold() in ("no", "n", "yes", "y")
        if is_label or uses & {"text", "structure"}:
            return text
        return value if uses else SpeltValue(text, value)

    def _all_scalars(self, column: str) -> bool:
        """Whether the column is one of flags or numbers. Among free text, "No" and "0" are text too."""
        cells = (case.row.get(column) for case in self._target.evalset.seen)
        return all(is_empty(cell) or _scalar(str(cell)) is not None for cell in cells)

    @cached_property
    def _uses(self) -> ColumnUses:
        project = self._target.project
        file = project.path(self._file)
        found = Dependencies(project.tree, posixpath.dirname(project.config_path)).of([file])
        modules = sorted({file, *(each for each in found if each.endswith(".py"))})
        return ColumnUses((text_of(project.tree, [each]) for each in modules), self._function)


def _scalar(text: str) -> bool | int | float | None:
    word = text.strip().casefold()
    if found := _NUMBER.fullmatch(word):
        return float(word) if found[1] else int(word)
    return _FLAGS.get(word)

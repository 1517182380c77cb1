"""Reads the columns that play no part in a case, where a file keeps what it knows about its rows."""

from collections import Counter
from collections.abc import Iterator, Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import as_word
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import is_name

MOST_FIELDS = 30
"""Of an object whose keys differ from case to case, only the commonest are read."""

Column = tuple[str, ...]
"""A column's name, and that of a field if it holds objects."""


def free_columns(cases: Sequence[Case], layout: Layout) -> Iterator[Column]:
    """The columns that play no part, and the fields of those that hold objects, as `metadata` does."""
    taken = {
        *layout.roles.values(),
        *layout.answers,
        *layout.checks,
        *layout.variables.values(),
        *layout.opened,
    }
    for column, name in layout.names.items():
        if column in taken or column.startswith("__"):
            continue
        objects = [cell for case in cases if isinstance(cell := case.row.get(name), dict)]
        fields = Counter(field for each in objects for field in each if is_name(str(field)))
        yield from ((name, field) for field, _ in fields.most_common(MOST_FIELDS))
        if not objects:
            yield (name,)


def cell_of(case: Case, column: Column) -> str:
    cell = case.row.get(column[0])
    if len(column) > 1:
        cell = cell.get(column[1]) if isinstance(cell, dict) else None
    return (as_word(cell) or "").casefold()

"""Finds a `must_not_regress` inside another column, where it would guard nothing."""

from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import NO, as_structure, as_word
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import plain

_MARK = plain("must_not_regress")


def hidden_mark(cases: Sequence[Case], layout: Layout) -> str | None:
    """Asks about the first case that has the mark in a field, or in a column with a prefix, and is not guarded."""
    others = layout.names.keys() - {*layout.roles.values(), *layout.answers, *layout.checks, *layout.identity}
    for column in sorted(others):
        name, is_mark = layout.names[column], column.endswith(_MARK)
        for case in cases:
            cell = case.row.get(name)
            if not case.must_not_regress and (_is_set(cell) if is_mark else _holds_mark(cell)):
                return (
                    f"{case.place}: the `must_not_regress` in {layout.listed([column])} would guard nothing. "
                    "Move it to a column of its own, with just that name."
                )
    return None


def _holds_mark(cell: object) -> bool:
    if isinstance(cell, str):
        cell = (
            as_structure(cell) if "regress" in cell.casefold() else None
        )  # parsing every cell would be slow
    return isinstance(cell, dict) and any(
        _is_set(field) if plain(str(name)) == _MARK else isinstance(field, dict) and _holds_mark(field)
        for name, field in cell.items()
    )


def _is_set(value: object) -> bool:
    return (as_word(value) or "no").casefold() not in NO

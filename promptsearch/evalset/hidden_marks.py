"""Finds a `must_not_regress` that would guard nothing: in another column, or on a case that is not scored."""

import re
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import NO, YES, as_structure, as_word
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import plain
from promptsearch.evalset.splits import Evalset

_MARK = plain("must_not_regress")
_OTHER_NAMES = {
    plain(name)
    for name in ("must_pass", "must_not_fail", "must_not_break", "do_not_regress", "never_regress")
}


def hidden_mark(cases: Sequence[Case], layout: Layout) -> str | None:
    """Asks about the first case that has the mark in a field, a tag or a prefixed column, and is not guarded."""
    others = layout.names.keys() - {*layout.roles.values(), *layout.answers, *layout.checks, *layout.identity}
    for column in sorted(others):
        for case in cases:
            if not case.must_not_regress and _is_marked(column, case.row.get(layout.names[column])):
                return (
                    f"{case.place}: the mark in {layout.listed([column])} would guard nothing. "
                    "Move it to a column of its own, named `must_not_regress`."
                )
    return None


def mark_that_is_left_out(cases: Sequence[Case], evalset: Evalset) -> str | None:
    """Asks about the first marked case that is left out of the holdout, and stands in no seen split with its mark."""
    if not (marked := [case for case in cases if case.must_not_regress]) or not evalset.holdout.left_out:
        return None
    guarded = {case.input for case in evalset.seen if case.must_not_regress}
    held_out = set(evalset.holdout.hash_each(lambda case: case.key))
    for case in marked:
        if case.input not in guarded and case.key not in held_out:
            return (
                f"{case.place}: this case must not regress, but would not be scored: it is in the holdout, and the "
                "search sees a case that is like it or shows it. Give it the `split` `tuning`."
            )
    return None


def _is_marked(column: str, cell: object) -> bool:
    if column in _OTHER_NAMES:  # Such a column may also say what has to pass.
        return (as_word(cell) or "").casefold() in YES
    return _is_set(cell) if column.endswith(_MARK) else _holds_mark(cell)


def _holds_mark(cell: object) -> bool:
    if isinstance(cell, str):
        cell = (
            as_structure(cell) if "regress" in cell.casefold() else None
        )  # parsing every cell would be slow
    if isinstance(cell, str | list):  # a list of tags
        tags = cell if isinstance(cell, list) else re.split("[,;|]", cell)
        return any(isinstance(tag, str) and plain(tag) == _MARK for tag in tags)
    return isinstance(cell, dict) and any(
        _is_set(field) if plain(str(name)) == _MARK else _holds_mark(field) for name, field in cell.items()
    )


def _is_set(value: object) -> bool:
    return (as_word(value) or "no").casefold() not in NO

"""Tells the rows that a file itself marks as made up, as with `source: synthetic` or `is_dummy: true`."""

import re
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import YES
from promptsearch.evalset.names import plain

_MARK = re.compile(
    r"(?:is)?((?:llm|ai|gpt|auto)?generated|synth(?:etic)?|augmented|simulated|fake|dummy|loadtest)"
)
_ORIGIN = re.compile(r"(data|row|case|example)?(source|origin|provenance|env|environment|type|kind)")


def made_up_mark(case: Case, column: str) -> str | None:
    """The word by which this column marks the case as made up, if it does."""
    written, name = str(case.row.get(column)), plain(column)
    if written in case.expected:
        return None
    if (ticked := _MARK.fullmatch(name)) and plain(written) in YES:
        return ticked[1]
    named = _ORIGIN.fullmatch(name) and _MARK.fullmatch(plain(written))
    return named[1] if named else None


def real_inputs(inputs: Sequence[Case], task: str) -> Sequence[Case]:
    """A pool's inputs without the made-up ones, unless all are. A mark that is a word of the `task` is an answer."""
    names = {name for case in inputs for name in case.row if not name.startswith("__")}
    columns = [name for name in names if _MARK.fullmatch(plain(name)) or _ORIGIN.fullmatch(plain(name))]
    of_task = plain(task)

    def is_real(case: Case) -> bool:
        return all(mark in of_task for column in columns if (mark := made_up_mark(case, column)))

    return list(filter(is_real, inputs)) or inputs

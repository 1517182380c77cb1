"""Finds the facts of a conversation's scenario that nobody is told. A prompt that never asks for them would win."""

import re
from collections.abc import Callable, Sequence

from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.cells import as_word
from promptsearch.evalset.identity import is_aside
from promptsearch.evalset.names import NOTES, listed, plain
from promptsearch.evalset.unsent import STAMP, is_prose, mostly_differ

_TOLD = ("input", "persona", "goal")
_BOOKKEEPING = re.compile(
    r"(scenario|case|test|row|conversation|session|trace)?(id|uuid|index|name|title|number)|tags|category|topic"
)
"""The columns that name or sort a scenario."""


def untold_facts(cases: Sequence[Case], is_read: Callable[[str], bool]) -> str | None:
    """Asks about a column of text, or of values that differ by case, that no prompt, eval or code `is_read` by."""
    for column in dict.fromkeys(name for case in cases for name in case.variables if name not in _TOLD):
        if (
            is_read(column)
            or is_aside(column)
            or plain(column) in NOTES
            or _BOOKKEEPING.fullmatch(plain(column))
        ):
            continue
        cells = {case: text for case in cases if (text := as_word(case.variables.get(column)))}
        untold = {case: text for case, text in cells.items() if _is_untold(text, case)}
        texts = list(untold.values())
        if 2 * len(untold) > len(cells) and (is_prose(texts) or (len(texts) > 1 and mostly_differ(texts))):
            return (
                f"{next(iter(untold)).place}: {listed([column])} looks like part of the scenario, and no model "
                "would see it. Put what the user knows into `goal` or `persona`, and what the assistant knows into "
                "a variable of the prompt. If it is not meant to be sent, put `__` before its name."
            )
    return None


def _is_untold(text: str, case: Case) -> bool:
    if text in (case.id, case.group) or not re.search(r"\w", STAMP.sub("", text)):
        return False
    told = "\n".join(as_word(case.variables.get(name)) or "" for name in _TOLD)
    return normalise(text) not in normalise(told)

"""Finds the cases that only their order in the file ties together: each goes on from the row above it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import as_word
from promptsearch.evalset.conversations import ID_COLUMN, TURN_COLUMN
from promptsearch.evalset.names import plain
from promptsearch.evalset.shared_ids import AGREEING, with_one_answer

ROWS_LOOKED_AT = 200
"""The first rows show whether a column is worth reading whole."""

_ORIGINAL = re.compile(r"orig(inal)?|seed|base|canonical", re.IGNORECASE)
_DERIVED = re.compile(
    r"para|variant|variation|aug|rewr|rephr|reword|translat|typo|perturb|synth", re.IGNORECASE
)


def runs_of_rows(cases: Sequence[Case]) -> Iterator[list[int]]:
    """Yields the positions of each run of rows. The cases are in their file's order."""
    top = [case.row for case in cases[:ROWS_LOOKED_AT]]
    names = list(dict.fromkeys(name for row in top for name in row))
    ids = [name for name in names if ID_COLUMN.fullmatch(plain(name)) or plain(name) in ("group", "groupid")]
    with_gaps = [name for name in ids if not all(as_word(row.get(name)) for row in top)]
    for name in names:
        is_turn = with_gaps and TURN_COLUMN.fullmatch(plain(name))
        first = [cell for row in top if isinstance(cell := row.get(name), str)]
        has_originals = any(map(_ORIGINAL.fullmatch, first)) and any(map(_DERIVED.match, first))
        if not (is_turn or has_originals or name in with_gaps):
            continue
        cells = {at: as_word(case.row.get(name)) or "" for at, case in enumerate(cases)}
        if is_turn:
            named = {at for at in cells if any(as_word(cases[at].row.get(each)) for each in with_gaps)}
            yield from (pair for pair in _next_turns(cells) if pair[1] not in named)
        elif has_originals:
            yield from _runs(cases, {at: bool(_ORIGINAL.fullmatch(cell)) for at, cell in cells.items()})
        elif len(filled := list(filter(None, cells.values()))) == len(set(filled)):
            # An id that never recurs is written once for its rows, as a merged cell is exported.
            yield from _runs(cases, {at: bool(cell) for at, cell in cells.items()})


def _next_turns(cells: Mapping[int, str]) -> list[list[int]]:
    """Each later turn with the row above it, if turns start again and nearly all follow an earlier one."""
    turns = {at: int(number) for at, cell in cells.items() if (number := cell.removesuffix(".0")).isdecimal()}
    if not turns or 2 * len(set(turns.values())) > len(turns):
        return []
    first = min(turns.values())
    later = [[above, at] for above, at in pairwise(turns) if turns[at] > first]
    following = [[above, at] for above, at in later if turns[above] < turns[at]]
    return following if len(following) >= AGREEING * len(later) else []


def _runs(cases: Sequence[Case], opens: Mapping[int, bool]) -> list[list[int]]:
    """The rows from each that `opens` a run to the next, if the first row does, and runs share their answer."""
    runs: dict[int, list[int]] = defaultdict(list)
    for at, is_first in opens.items():
        if not (is_first or runs):
            return []
        runs[len(runs) + is_first].append(at)
    has_answers = any(case.expected or case.answer for case in cases)
    return with_one_answer(cases, runs.values(), "family") if has_answers else list(runs.values())

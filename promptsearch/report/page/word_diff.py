"""Two prompts side by side, with the words that differ marked."""

from collections.abc import Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import LCSseq

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_TOKEN = regex.compile(rf"\s+|[^\s{_UNSPACED}]+|\X")
"""A word with its punctuation; in a script that has no spaces, one character."""

LEAST_LIKENESS = 0.5
"""In passages less alike than this, the shared words are chance, and marking around them is only noise."""


class DiffPiece(NamedTuple):
    text: str
    changed: bool


class DiffRow(NamedTuple):
    before: list[DiffPiece]
    after: list[DiffPiece]
    changed: bool


def side_by_side(before: str, after: str) -> list[DiffRow]:
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    rows = []
    for old_lines, new_lines, differs in _runs(old, new):
        left, right = "\n".join(old_lines), "\n".join(new_lines)
        if differs:
            rows.append(_changed(left, right))
        else:
            rows.append(DiffRow([DiffPiece(left, False)], [DiffPiece(right, False)], False))
    return rows


def _changed(before: str, after: str) -> DiffRow:
    old, new = (_TOKEN.findall(text) for text in (before, after))
    words = [[token for token in side if token.strip()] for side in (old, new)]
    if LCSseq.similarity(*words) < LEAST_LIKENESS * min(map(len, words)):
        return DiffRow([DiffPiece(before, True)], [DiffPiece(after, True)], True)
    runs = _runs(old, new)
    return DiffRow(
        _pieces([(a, differs) for a, _, differs in runs]), _pieces([(b, d) for _, b, d in runs]), True
    )


def _runs(old: Sequence[str], new: Sequence[str]) -> list[tuple[list[str], list[str], bool]]:
    """Stretches that are the same and stretches that differ, in turn. Blanks alone do not split a change."""
    runs: list[tuple[list[str], list[str], bool]] = []
    steps = list(LCSseq.opcodes(old, new))
    for index, step in enumerate(steps):
        a, b = old[step.src_start : step.src_end], new[step.dest_start : step.dest_end]
        differs = step.tag != "equal" or (0 < index < len(steps) - 1 and not "".join(a).strip())
        if not runs or runs[-1][2] != differs:
            runs.append(([], [], differs))
        runs[-1][0].extend(a)
        runs[-1][1].extend(b)
    return runs


def _pieces(runs: Sequence[tuple[list[str], bool]]) -> list[DiffPiece]:
    return [DiffPiece("".join(tokens), differs) for tokens, differs in runs if tokens]

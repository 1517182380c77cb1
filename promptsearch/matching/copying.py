"""Finds text that instructions took from a case: it would overfit, and could publish someone's data."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from promptsearch.evalset.case import Case, normalise
from promptsearch.matching.words import words

PASSAGE_WORDS = 8
WHOLE_CASE_WORDS = 5
"""A shorter case counts when all of it is quoted. Below this it is a keyword or a label, and allowed."""

_IDENTIFIER = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\d(?:[ -]?\d){5,}")


def copied_passage(instructions: str, baseline: str, cases: Iterable[Case]) -> str | None:
    """A passage of a case's input that stands in `instructions` and did not in the `baseline`."""
    new = _marks(instructions, WHOLE_CASE_WORDS) - _marks(baseline, WHOLE_CASE_WORDS)
    if not new:
        return None
    return next((min(shared) for case in cases if (shared := new & _case_marks(case.input))), None)


@lru_cache(maxsize=4096)
def _case_marks(text: str) -> frozenset[str]:
    length = len(words(text))
    return _marks(text, max(WHOLE_CASE_WORDS, min(length, PASSAGE_WORDS)), exact=True)


def _marks(text: str, shortest: int, *, exact: bool = False) -> frozenset[str]:
    """Runs of words, from `shortest` up to a passage, and anything that identifies a person or an order."""
    found = words(text)
    sizes = [shortest] if exact else range(shortest, PASSAGE_WORDS + 1)
    runs = (" ".join(found[i : i + size]) for size in sizes for i in range(len(found) - size + 1))
    return frozenset((*runs, *_IDENTIFIER.findall(normalise(text))))

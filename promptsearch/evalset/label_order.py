"""Finds an evalset's labels in an index that has vectors in place of its texts: they stand there in the same order."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from promptsearch.evalset.case import Case, in_file_order
from promptsearch.evalset.words import runs_of

RUN, FEWEST_CHANGES = 24, 6
"""So many labels in a row are not the same by chance, unless they seldom change, as in a sorted file, or recur."""


def listed_in(text: str, cases: Iterable[Case]) -> set[Case]:
    """The cases in a run of rows whose labels `text` has in the same order."""
    ordered = in_file_order(case for case in cases if case.label)
    ours = tuple(case.label or "" for case in ordered)
    if len(ours) < RUN:
        return set()
    any_label = "|".join(map(re.escape, sorted(set(ours), key=len, reverse=True)))
    theirs = tuple(re.findall(rf"(?<![\w.])(?:{any_label})(?![\w.])", text.casefold()))
    runs = list(runs_of(ours, RUN))
    telling = {
        run
        for run, count in Counter(runs).items()
        if count == 1 and sum(one != other for one, other in pairwise(run)) >= FEWEST_CHANGES
    }
    found = telling.intersection(runs_of(theirs, RUN))
    return {case for at, run in enumerate(runs) if run in found for case in ordered[at : at + RUN]}

"""Finds where an output repeats its input, however it lays the copy out."""

import re
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.words import WORD, runs_of
from promptsearch.scoring.evals.words import has_words

SHORTEST_ECHO = 20
"""The characters beside an answer from which a repeated input is more than a way of wording it."""
RUN = 3
"""So many words in a row come from the input. Fewer may be the answer, said again."""
NEARLY_ALL, MOST, MANY_WORDS = 0.9, 0.5, 40
"""A copy has nearly all of a text, or most of it and many words. Less is a quote, which takes a choice."""


def without_input(output: str, case: Case, answers: Sequence[str]) -> str:
    """The output less the case's text where it repeats that, since a text to extract from holds the answer."""
    for passage in map(str.strip, case.passages or (case.input,)):
        # A text that is little more than the answer may well be the right reply.
        if len(passage) <= 2 * sum(map(len, answers)) + SHORTEST_ECHO:
            continue
        if passage in output:
            output = output.replace(passage, " ")
        elif any(has_words(passage, answer, any_case=True) for answer in answers):
            output = _without_copy(output, passage)
    return output


def _without_copy(output: str, passage: str) -> str:
    # JSON writes a line break as two characters, of which one would join the next word.
    text = re.sub(r"\\[nrt]", "  ", output)
    source, given = list(WORD.finditer(passage)), list(WORD.finditer(text))
    ours, theirs = _runs(given), _runs(source)
    shared = set(ours) & set(theirs)
    copied = len({at + step for at, run in enumerate(theirs) if run in shared for step in range(RUN)})
    if not shared or copied < min(NEARLY_ALL * len(source), max(MOST * len(source), MANY_WORDS)):
        return output
    kept = list(output)
    for at, run in enumerate(ours):
        if run in shared:
            start, end = given[at].start(), given[at + RUN - 1].end()
            kept[start:end] = " " * (end - start)
    return "".join(kept)


def _runs(words: Sequence[re.Match[str]]) -> list[tuple[str, ...]]:
    texts = [word[0].casefold() for word in words]
    return list(runs_of(texts, RUN))

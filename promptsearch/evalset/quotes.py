"""Finds the cases whose text stands whole in another text, in time linear in that text."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate

from promptsearch.evalset.case import Case
from promptsearch.evalset.words import words

FEWEST_WORDS = 5
"""A shorter text is an ordinary phrase, which anything may hold."""
NEAR, LONGEST_LINE = 12, 100
"""The words on each side of a case among which its label is looked for: at a fixed distance, and on its line."""
MOSTLY = 0.8
"""A code agrees with an answer this often. The rest allows for labels that were corrected since."""

_ESCAPED_SPACE = re.compile(r"\\[nrt]")
"""How JSON and Python write a line break inside a list of texts."""

Words = tuple[str, ...]


class QuoteFinder:
    """Knows some cases by their words, whatever the letter case and punctuation."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._hashes: dict[Words, set[str]] = defaultdict(set)
        self._lengths: dict[Words, set[int]] = defaultdict(set)
        for case in cases:
            if len(own := _words(case.subject or case.input)) >= FEWEST_WORDS:
                self._hashes[own].add(case.hash)
                self._lengths[own[:FEWEST_WORDS]].add(len(own))

    def quoted_in(self, text: str) -> set[str]:
        """The hashes of the cases that stand whole in `text`."""
        return {hash_ for hash_, _, _ in self._quotes(_words(text))}

    def surroundings(self, text: str) -> dict[str, set[tuple[int, str]]]:
        """By the hash of each case in `text`, the words near it after their distances. 0 is anywhere on its line."""
        lines = list(map(_words, text.splitlines()))
        given = tuple(word for line in lines for word in line)
        line_starts = [0, *accumulate(map(len, lines))]
        found: dict[str, set[tuple[int, str]]] = {}
        for hash_, start, end in self._quotes(given):
            first, last = (
                line_starts[bisect_right(line_starts, start) - 1],
                line_starts[bisect_left(line_starts, end)],
            )
            line = (
                *given[max(first, start - LONGEST_LINE) : start],
                *given[end : min(last, end + LONGEST_LINE)],
            )
            before = enumerate(reversed(given[max(0, start - NEAR) : start]), 1)
            found[hash_] = {
                *((0, word) for word in line),
                *((-distance, word) for distance, word in before),
                *enumerate(given[end : end + NEAR], 1),
            }
        return found

    def _quotes(self, given: Words) -> Iterator[tuple[str, int, int]]:
        """Yields the hash of each case among the words, with where it starts and ends."""
        openings = zip(*(given[skip:] for skip in range(FEWEST_WORDS)), strict=False)
        for start, opening in enumerate(openings):
            for length in self._lengths.get(opening, ()):
                for hash_ in self._hashes.get(given[start : start + length], ()):
                    yield hash_, start, start + length


def has_code_for(answers: Sequence[str], surroundings: Sequence[Collection[object]]) -> bool:
    """Whether something near most of the quoted cases goes with one answer alone, as the number of a label does."""
    everywhere = Counter(mark for marks in surroundings for mark in marks)
    by_answer: dict[str, Counter[object]] = defaultdict(Counter)
    for answer, marks in zip(answers, surroundings, strict=True):
        by_answer[answer].update(marks)
    coded = [
        cases
        for answer, cases in Counter(answers).items()
        if cases > 1
        and any(count >= MOSTLY * max(cases, everywhere[mark]) for mark, count in by_answer[answer].items())
    ]
    return len(coded) > 1 and 2 * sum(coded) > len(answers)


def shown_beside(seen: Iterable[Case], holdout: Iterable[Case]) -> set[str]:
    """The hashes of the holdout cases that a seen case shows in a further column, as with similar past tickets."""
    texts = {text for case in seen if case.subject for text in case.passages if text != case.subject}
    if not texts:
        return set()
    return set[str]().union(*map(QuoteFinder(holdout).quoted_in, texts))


def _words(text: str) -> Words:
    return tuple(words(_ESCAPED_SPACE.sub(" ", text)))

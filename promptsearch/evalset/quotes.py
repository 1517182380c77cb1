"""Finds the cases that a text quotes, whole or in part, in time linear in that text."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from promptsearch.evalset.bulk import without_cycle_collection
from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.excerpts import FEWEST_WORDS, Excerpts, Words
from promptsearch.evalset.own_parts import own_parts
from promptsearch.evalset.words import runs_of, words
from promptsearch.prompt.prompt import as_text

NEAR, LONGEST_LINE = 12, 100
"""The words on each side of a case among which its label is looked for: at a fixed distance, and on its line."""
MOSTLY = 0.8
"""A code agrees with an answer this often. The rest allows for labels that were corrected since."""

_ESCAPED_SPACE = re.compile(r"\\[nrt]")
"""How JSON and Python write a line break inside a list of texts."""


class _Wholes:
    """Knows texts of cases that are longer than an ordinary phrase."""

    def __init__(self, texts: Iterable[tuple[Case, Words]]) -> None:
        self._hashes: dict[Words, set[str]] = defaultdict(set)
        self._lengths: dict[Words, set[int]] = defaultdict(set)
        for case, own in texts:
            if len(own) >= FEWEST_WORDS:
                self._hashes[own].add(case.hash)
                self._lengths[own[:FEWEST_WORDS]].add(len(own))

    def among(self, given: Words) -> Iterator[tuple[str, int, int]]:
        """Yields the hash of each case among the words, with where it starts and ends."""
        openings = runs_of(given, FEWEST_WORDS)
        for start, opening in enumerate(openings):
            for length in self._lengths.get(opening, ()):
                for hash_ in self._hashes.get(given[start : start + length], ()):
                    yield hash_, start, start + length


class QuoteFinder:
    """Knows some cases by their words, whatever the letter case and punctuation."""

    def __init__(self, cases: Iterable[Case], seen: Sequence[Case] = ()) -> None:
        """A passage that one of the `seen` cases has too is no quote of a case."""
        self._cases, self._seen = tuple(cases), seen

    def whole_in(self, text: str) -> set[str]:
        """The hashes of the cases that stand whole in `text`, and are longer than an ordinary phrase."""
        return {hash_ for hash_, _, _ in self._wholes.among(words_in(text))}

    @without_cycle_collection()
    def quoted_in(self, text: str) -> set[str]:
        """As `whole_in`, with the cases of which `text` has an excerpt."""
        return self.whole_in(text) | self._excerpts.found_in(words_in(text))

    def asked_in(self, text: str) -> set[str]:
        """As `whole_in`, with the cases of which `text` has just the part that they themselves ask."""
        return {hash_ for hash_, _, _ in self._questions.among(words_in(text))}

    @cached_property
    def asked_in_seen(self) -> frozenset[str]:
        """The same for every part of the seen cases. It reads them all, so loading does not ask for it."""
        checks = {id(check): check for case in self._seen for check in case.checks}.values()
        texts = {text for case in self._seen for text in (case.input, *case.expected)}
        texts |= {as_text(check.value) for check in checks}
        return frozenset(hash_ for text in texts for hash_ in self.asked_in(text))

    def lines_asking(self, lines: Sequence[str], hashes: Collection[str]) -> set[int]:
        """The positions of the lines in which one of these cases stands, as `asked_in` finds it."""
        split = list(map(words_in, lines))
        line_of = [at for at, line in enumerate(split) for _ in line]
        found = self._questions.among(tuple(word for line in split for word in line))
        return {at for hash_, start, end in found if hash_ in hashes for at in line_of[start:end]}

    def short_ones_in(self, text: str, *, keywords: bool) -> set[str]:
        """The hashes of the cases whose subject is an ordinary phrase, and all of whose columns stand in `text`.

        One that is so short with all its columns is a keyword, which a general rule may well name.
        """
        given = words_in(text)
        known, joined, plain = set(given), f" {' '.join(given)} ", normalise(text)

        def stands(passage: str) -> bool:
            if not (own := words_in(passage)):  # only signs or emoji
                return normalise(passage) in plain
            return known.issuperset(own) and f" {' '.join(own)} " in joined

        return {
            case.hash
            for case, own in self._subjects
            if len(own) < FEWEST_WORDS
            and all(map(stands, case.passages or (case.input,)))
            and (keywords or len(words_in(case.input)) >= FEWEST_WORDS)
        }

    def surroundings(self, text: str) -> dict[str, set[tuple[int, str]]]:
        """By the hash of each case in `text`, the words near it after their distances. 0 is anywhere on its line."""
        lines = list(map(words_in, text.splitlines()))
        given = tuple(word for line in lines for word in line)
        line_starts = [0, *accumulate(map(len, lines))]
        found: dict[str, set[tuple[int, str]]] = {}
        for hash_, start, end in self._wholes.among(given):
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

    @cached_property
    def _subjects(self) -> list[tuple[Case, Words]]:
        return [(case, words_in(case.subject or case.input)) for case in self._cases]

    @cached_property
    def _wholes(self) -> _Wholes:
        return _Wholes(self._subjects)

    @cached_property
    def _questions(self) -> _Wholes:
        """What the cases ask: each one whole, and its own part where it has more."""
        known = set(self._cases)
        parts = own_parts([*self._cases, *self._seen], words_in)
        return _Wholes([*self._subjects, *(each for each in parts if each[0] in known)])

    @cached_property
    def _excerpts(self) -> Excerpts:
        shown = (text for case in self._seen for text in (case.input, *case.expected))
        return Excerpts(self._subjects, map(words_in, shown))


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
    return set[str]().union(*map(QuoteFinder(holdout).whole_in, texts))


def words_in(text: str) -> Words:
    return tuple(words(_ESCAPED_SPACE.sub(" ", text)))

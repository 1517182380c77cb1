"""Finds cases in a search index, which may have cut them into chunks, dropped their small words or stemmed them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.excerpts import Words
from promptsearch.evalset.quotes import words_in
from promptsearch.evalset.words import runs_of

STEM = 4
"""Words count by so many letters, and shorter ones not at all."""
COMMON = 0.1
"""A word in more of the cases may be on an index's list of stop words, and does not count either."""
PHRASE = 4
"""A phrase is so many words in a row that count, if only one cluster has them."""
FEWEST_PHRASES, FOUND_PART = 2, 1 / 3
"""An index holds a case if it has so many of its phrases: its first ones, or this part of all."""


class IndexedCases:
    """Knows cases by what an index keeps of them."""

    def __init__(self, cases: Sequence[Case]) -> None:
        stems = {case: _stems(case.subject or case.input) for case in cases}
        counts = Counter(stem for each in stems.values() for stem in set(each))
        self._common = {stem for stem, count in counts.items() if count > COMMON * len(cases)}
        self._phrases = {case: self._phrases_of(own) for case, own in stems.items()}
        holders: dict[Words, list[Case]] = defaultdict(list)
        for case, phrases in self._phrases.items():
            for phrase in phrases:
                holders[phrase].append(case)
        self._holders = {
            phrase: each for phrase, each in holders.items() if len({case.cluster for case in each}) == 1
        }

    def found_in(self, text: str) -> set[Case]:
        """The cases of which `text` has the start, or much of the rest."""
        found = self._holders.keys() & self._phrases_of(_stems(text))

        def is_held(case: Case) -> bool:
            are_found = [each in found for each in self._phrases[case]]
            is_enough = all(are_found[:FEWEST_PHRASES]) or sum(are_found) >= FOUND_PART * len(are_found)
            return is_enough and sum(are_found) >= FEWEST_PHRASES

        return set(filter(is_held, {case for phrase in found for case in self._holders[phrase]}))

    def _phrases_of(self, stems: Words) -> list[Words]:
        kept = tuple(stem for stem in stems if stem not in self._common)
        return list(runs_of(kept, PHRASE))


def _stems(text: str) -> Words:
    return tuple(word[:STEM] for word in words_in(text) if len(word) >= STEM)

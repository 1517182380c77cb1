"""Finds cases in a search index, which may have cut them into chunks, dropped their small words or stemmed them."""

from collections import Counter
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.excerpts import Words
from promptsearch.evalset.quotes import words_in

STEM = 4
"""Words count by so many letters, and shorter ones not at all."""
COMMON = 0.1
"""A word in more of the cases may be on an index's list of stop words, and does not count either."""
PHRASE = 4
"""A phrase is so many words in a row that count, if only one cluster has them."""
FEWEST_PHRASES, FOUND_PART = 2, 1 / 3
"""An index holds a case if it has so many of its phrases: its first ones, or this part of all."""


def indexed_in(text: str, cases: Sequence[Case]) -> list[Case]:
    """The cases of which `text` has the start, or much of the rest."""
    stems = {case: _stems(case.subject or case.input) for case in cases}
    counts = Counter(stem for each in stems.values() for stem in set(each))
    common = {stem for stem, count in counts.items() if count > COMMON * len(cases)}

    def phrases_of(own: Words) -> list[Words]:
        kept = tuple(stem for stem in own if stem not in common)
        return [kept[at : at + PHRASE] for at in range(len(kept) - PHRASE + 1)]

    phrases = {case: phrases_of(own) for case, own in stems.items()}
    clusters = Counter(each for each, _ in {(each, case.cluster) for case in cases for each in phrases[case]})
    found = {each for each in phrases_of(_stems(text)) if clusters[each] == 1}

    def is_held(own: Sequence[Words]) -> bool:
        are_found = [each in found for each in own]
        is_enough = all(are_found[:FEWEST_PHRASES]) or sum(are_found) >= FOUND_PART * len(own)
        return is_enough and sum(are_found) >= FEWEST_PHRASES

    return [case for case in cases if is_held(phrases[case])]


def _stems(text: str) -> Words:
    return tuple(word[:STEM] for word in words_in(text) if len(word) >= STEM)

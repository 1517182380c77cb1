"""Mends the typos in a file's texts by the spellings that the file itself has more often."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

USUAL = 3
"""A word that stands so often is spelt as it was meant."""
SHORTEST_EDITED = 5
"""A shorter word is one letter from many others, so only swapped letters count as its typo."""
LONGEST_WORD = 30
"""Listing a word's typos takes time by the square of its length."""

_Item = TypeVar("_Item", str, tuple[str, str])


def respelt(templates: Sequence[str]) -> list[str]:
    """Each text with its rare words replaced by usual ones that are a letter away, or have the space elsewhere."""
    texts = [template.split() for template in templates]
    counts = Counter(word for text in texts for word in text)
    pairs = Counter(pair for text in texts for pair in pairwise(text))
    spacings = {"".join(pair): pair for pair in _usual(pairs)}
    spellings = {each: word for word in _usual(counts) for each in _shortenings(word)}

    def spelling_of(word: str) -> str:
        near = (spellings[each] for each in _shortenings(word) if each in spellings)
        fitting = (each for each in near if len(word) >= SHORTEST_EDITED or sorted(each) == sorted(word))
        return max(fitting, key=lambda each: (counts[each], each), default=word)

    rare = {word: spelling_of(word) for word, count in counts.items() if count < USUAL}
    for text in texts:
        for at in range(len(text) - 1):
            if text[at] in rare or text[at + 1] in rare:
                text[at : at + 2] = spacings.get(text[at] + text[at + 1], text[at : at + 2])
    return [" ".join(rare.get(word, word) for word in text) for text in texts]


def _usual(counts: Counter[_Item]) -> list[_Item]:
    """The commonest comes last, so that it wins where two share a key."""
    return sorted((each for each in counts if counts[each] >= USUAL), key=lambda each: (counts[each], each))


def _shortenings(word: str) -> list[str]:
    """The word, and the word without each of its letters. Two words a typo apart share one of these."""
    return [
        word,
        *(word[:at] + word[at + 1 :] for at in range(len(word) if len(word) <= LONGEST_WORD else 0)),
    ]

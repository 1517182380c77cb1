"""Finds the texts that may fill one form: all that have some word, or two in a row, and much else in common."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from promptsearch.evalset.hashed_words import HashedWords, word_hashes
from promptsearch.evalset.holders import Holders
from promptsearch.evalset.similar import BLANK

FEWEST_TEXTS = 3
LONGEST = 60
"""A text of more words is left out. What is filled in changes too little of it to hide its copies."""
SMALLEST_PART = 1 / 5000
"""Rarer forms are not looked for, which saves much time. A prompt that lists 50 of them covers under 1% of a file."""
LARGEST_PART, LARGEST_COUNT = 1 / 6, 8
"""A form with more than this part of the texts, and this many, is one of a few that make up the task."""
NEARLY_ALL = 0.9
"""A word in this part of the texts tells no form from another, and is left out."""
SAMPLE = 40
"""A form's gaps are told from at most so many of its texts."""
MOST_LOOKED_AT = 1000
"""Of the texts that have a form's word, so many are checked for nearly fitting it. That keeps the time linear."""


class Form(NamedTuple):
    members: list[int]
    fixed: frozenset[int]
    """The words that every member has."""
    fit: float
    """The part of the members in which the same fixed words stand side by side."""
    has_gap: bool
    """Whether something is filled in between the fixed words, and not only before or after them."""
    longest_gap: float
    """The most words in a row that are filled in, on average over the members."""


class FormFinder:
    def __init__(self, words: HashedWords) -> None:
        self.total = len(words.sizes)
        words = words.where(numpy.repeat(words.sizes <= LONGEST, words.sizes))
        self._texts = numpy.repeat(numpy.arange(self.total), words.sizes)
        self._hashes = words.hashes
        self._by_word = Holders(words.hashes, self._texts)
        self._by_pair = _holders_of_pairs(words.hashes, self._texts)
        left_out = [*word_hashes(BLANK), *self._by_word.keys[self._by_word.counts >= NEARLY_ALL * self.total]]
        self._words = words.where(~numpy.isin(words.hashes, left_out))
        self._masks = numpy.zeros(self.total, numpy.uint64)
        """For each text, one bit for each of its words. Words that lack a bit are surely not in it."""
        has_words = self._words.sizes > 0
        self._masks[has_words] = numpy.bitwise_or.reduceat(
            _bits(self._words.hashes), self._words.starts[has_words]
        )
        self.words_of = cache(self._words.of)

    def forms(
        self, least_words: int, least_part: float, among: Sequence[int] | None = None
    ) -> Iterator[Form]:
        """The forms whose fixed words are so many, and this part of their texts. `among` hides all other texts."""
        tried = set()
        for holders in self._indexes(among):
            for index in self._promising(holders, least_words, least_part):
                found = holders.at(index)
                if found.tobytes() in tried:
                    continue
                tried.add(found.tobytes())
                members = found.tolist()
                texts = list(map(self.words_of, members))
                fixed = frozenset(texts[0]).intersection(*texts[1:])
                if len(fixed) >= max(least_words, least_part * sum(map(len, texts)) / len(texts)):
                    yield _form(members, texts[:: 1 + len(texts) // SAMPLE], fixed)

    def others_with(self, form: Form, least: int) -> dict[int, int]:
        """The texts outside a form that have at least so many of its fixed words, each with that number."""
        fixed = numpy.array(sorted(form.fixed), numpy.uint32)
        # A text that lacks at most two of the words has one of any three.
        found = self._by_word.of_rarest(fixed, min(len(fixed) - least + 1, 3), MOST_LOOKED_AT)
        may_fit = numpy.count_nonzero(self._masks[found, None] & _bits(fixed), axis=1) >= least
        others = set(found[may_fit].tolist()).difference(form.members)
        shared = {other: len(form.fixed.intersection(self.words_of(other))) for other in others}
        return {other: count for other, count in shared.items() if count >= least}

    def _indexes(self, among: Sequence[int] | None) -> tuple[Holders, Holders]:
        """The texts of each word, and of each two words in a row."""
        if among is None:
            return self._by_word, self._by_pair
        is_kept = numpy.isin(self._texts, among)
        hashes, texts = self._hashes[is_kept], self._texts[is_kept]
        return Holders(hashes, texts), _holders_of_pairs(hashes, texts)

    def _promising(self, holders: Holders, least_words: int, least_part: float) -> list[int]:
        """The keys whose texts may share enough words. It rules out most keys at once, and no form."""
        fewest = max(FEWEST_TEXTS, SMALLEST_PART * self.total)
        most = max(LARGEST_COUNT, LARGEST_PART * self.total)
        indexes = numpy.flatnonzero((holders.counts >= fewest) & (holders.counts <= most))
        common = numpy.bitwise_and.reduceat(self._masks[holders.texts], holders.starts)[indexes]
        sizes = numpy.add.reduceat(self._words.sizes[holders.texts], holders.starts)[indexes]
        needed = numpy.maximum(least_words, least_part * sizes / holders.counts[indexes])
        firsts = self._words.take(holders.texts[holders.starts[indexes]])
        may_be_fixed = _bits(firsts.hashes) & numpy.repeat(common, firsts.sizes) != 0
        return list(indexes[firsts.where(may_be_fixed).sizes >= needed].tolist())


def _holders_of_pairs(hashes: NDArray[numpy.uint32], texts: NDArray[numpy.intp]) -> Holders:
    is_pair = texts[1:] == texts[:-1]
    pairs = hashes[:-1] * numpy.uint32(0x9E3779B1) + hashes[1:]
    return Holders(pairs[is_pair], texts[1:][is_pair])


def _form(members: list[int], texts: Sequence[list[int]], fixed: frozenset[int]) -> Form:
    """`texts` are the words of the members, or of a sample of them."""
    shapes = Counter(frozenset(filter(fixed.issuperset, pairwise(text))) for text in texts)
    ((joints, count),) = shapes.most_common(1)
    # In these bytes, a gap is a run of zeros.
    gaps = (bytes(map(fixed.__contains__, text)).split(b"\1") for text in texts)
    return Form(
        members,
        fixed,
        fit=count / len(texts),
        has_gap=len(joints) < len(fixed) - 1,
        longest_gap=sum(max(map(len, each)) for each in gaps) / len(texts),
    )


def _bits(hashes: NDArray[numpy.uint32]) -> NDArray[numpy.uint64]:
    return numpy.uint64(1) << (hashes & 63).astype(numpy.uint64)

"""Sketches of cases, by which a ledger that holds no text knows a case again after an edit.

A sketch starts with a MinHash of the text's letter triples, one hex digit for each hash function: the more alike
two texts are, the more digits agree. The case's marks follow, after colons.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from zlib import crc32

import numpy
from numpy.typing import NDArray

from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.case_marks import CaseMarks
from promptsearch.evalset.grouping import without_common_words
from promptsearch.evalset.similar import filled_in, has_words, template_of

DIGITS, LEAST_AGREEING = 64, 37
"""So many digits agree when two texts share a little over half of their triples."""
BAND, BAND_STEP = 4, 2
"""Only texts that agree on a run of so many digits are compared. Runs overlap, so that few pairs are missed."""
MOST_IN_A_BAND = 200
"""A run that more texts have comes from a form that they share, and comparing them all would be slow."""
BATCH = 2000
"""Texts that are hashed together. It bounds the memory."""

_LOWEST_BITS = int("1" * DIGITS, 16)


class Sketcher:
    """Sketches the cases of one evalset, which tells the task's form from a case's own words."""

    def __init__(self, cases: Sequence[Case], template_by_text: Mapping[str, str]) -> None:
        """`template_by_text` has the templates that are made already."""
        self._cases, self._made = cases, template_by_text

    def sketches(self, cases: Sequence[Case]) -> list[str]:
        """One for each of these cases."""
        if not cases:
            return []
        forms = Counter(self._own_words.values())
        marks = CaseMarks(self._cases).to_log(cases)
        texts = [self._telling_text(case, forms[self._own_words[case]] > 1) for case in cases]
        return [":".join([digits, *own]) for digits, own in zip(_minhashes(texts), marks, strict=True)]

    def edits_of(self, sketches: Iterable[str], others: Collection[str]) -> set[str]:
        """The hashes of the cases that sketched ones have become. `others` stood beside those, so are no edits."""
        found: set[str] = set()
        logged: set[str] = set()
        for sketch in sketches:
            digits, *marks = sketch.split(":")
            logged.update(marks)
            found.update(self._nearest(digits, others))
        return found | CaseMarks(self._cases).holders_of(logged, others)

    def _nearest(self, digits: str, others: Collection[str]) -> list[str]:
        """A case has become one case at most, so a new evalset on the same topic keeps its holdout."""
        bands = (self._by_band.get(band, ()) for band in _bands(digits))
        near = {each for band in bands if len(band) <= MOST_IN_A_BAND for each in band}
        ours = int(digits, 16)
        agreeing = [(_agreeing(ours, theirs), hash_) for theirs, hash_ in near if hash_ not in others]
        best = max([LEAST_AGREEING, *(count for count, _ in agreeing)])
        return [hash_ for count, hash_ in agreeing if count == best]

    @cached_property
    def _by_band(self) -> dict[str, list[tuple[int, str]]]:
        """Each case under every text that an earlier evalset may have sketched of it."""
        texts = [
            (text, case.hash)
            for case in self._cases
            for text in {
                self._telling_text(case, is_form=True),
                self._telling_text(case, is_form=False),
                (self._templates[case], ""),
            }
        ]
        by_band = defaultdict(list)
        for digits, (_, hash_) in zip(_minhashes([text for text, _ in texts]), texts, strict=True):
            member = int(digits, 16), hash_
            for band in _bands(digits):
                by_band[band].append(member)
        return by_band

    def _telling_text(self, case: Case, is_form: bool) -> tuple[str, str]:
        """The words to sketch, and what must be equal besides: in "What is 12 + 7?" that is the numbers."""
        own, text = self._own_words[case], case.subject or case.input
        if (is_form or not has_words(own, 1)) and (numbers := filled_in(text)):
            return self._templates[case], numbers
        return own or self._templates[case] or normalise(text), ""

    @cached_property
    def _templates(self) -> dict[Case, str]:
        texts = {case: case.subject or case.input for case in self._cases}
        return {case: self._made.get(text) or template_of(text) for case, text in texts.items()}

    @cached_property
    def _own_words(self) -> dict[Case, str]:
        return dict(zip(self._templates, without_common_words(list(self._templates.values())), strict=True))


def _bands(digits: str) -> Iterator[str]:
    return (f"{at}:{digits[at : at + BAND]}" for at in range(0, DIGITS - BAND + 1, BAND_STEP))


def _agreeing(one: int, other: int) -> int:
    """The number of hex digits that are equal."""
    differing = one ^ other
    differing |= differing >> 1
    differing |= differing >> 2
    return DIGITS - (differing & _LOWEST_BITS).bit_count()


def _minhashes(texts: Sequence[tuple[str, str]]) -> Iterator[str]:
    """The digits of each text. Its second part salts it, so that it is like no text with another."""
    factors = numpy.frombuffer(hashlib.shake_128(b"sketch").digest(4 * DIGITS), "<u4") | 1
    for start in range(0, len(texts), BATCH):
        batch = texts[start : start + BATCH]
        triples, starts = _triples([words for words, _ in batch])
        least = numpy.stack([numpy.minimum.reduceat(triples * factor, starts) for factor in factors], axis=1)
        salts = numpy.array([crc32(salt.encode(errors="surrogatepass")) for _, salt in batch], numpy.uint32)
        digits = (_scrambled(least ^ salts[:, None]) >> 28).astype(numpy.uint8)
        yield from (row.tobytes().hex() for row in digits[:, ::2] << 4 | digits[:, 1::2])


def _triples(texts: Sequence[str]) -> tuple[NDArray[numpy.uint32], NDArray[numpy.intp]]:
    """A hash of each three letters in a row, and where each text's start."""
    padded = [f" {text} ".ljust(3) for text in texts]
    letters = numpy.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), "<u4")
    triples = _scrambled(_scrambled(_scrambled(letters[:-2]) + letters[1:-1]) + letters[2:])
    sizes = numpy.array([len(text) for text in padded])
    joins = numpy.cumsum(sizes)[:-1]
    within_texts = numpy.delete(triples, numpy.concatenate([joins - 2, joins - 1]))
    return within_texts, numpy.cumsum(sizes - 2) - (sizes - 2)


def _scrambled(numbers: NDArray[numpy.uint32]) -> NDArray[numpy.uint32]:
    """Spreads each number over all its bits, by shifts and a large odd factor."""
    numbers = (numbers ^ numbers >> 16) * numpy.uint32(0x9E3779B1)
    return (numbers ^ numbers >> 15) * numpy.uint32(0x9E3779B1)

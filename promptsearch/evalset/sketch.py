"""Sketches of cases, by which a ledger that holds no text knows a case again after an edit.

A sketch starts with a MinHash of the text's letter triples, one hex digit for each hash function: the more alike
two texts are, the more digits agree. The case's marks follow, after colons.
"""

import hashlib
from collections import Counter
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

Digits = NDArray[numpy.uint8]
"""A row for each sketch, with the character of each of its digits."""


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
        parts = [sketch.split(":") for sketch in sketches]
        logged = {mark for _, *marks in parts for mark in marks}
        nearest = self._nearest(_as_rows([digits for digits, *_ in parts]), others)
        return nearest | CaseMarks(self._cases).holders_of(logged, others)

    def _nearest(self, sketched: Digits, others: Collection[str]) -> set[str]:
        """A case has become one case at most, so a new evalset on the same topic keeps its holdout."""
        hashes, digits = self._as_sketched
        best: dict[int, tuple[int, set[str]]] = {}
        for one, other, agreeing in _alike(sketched, digits):
            most, found = best.get(one, (0, set()))
            if hashes[other] not in others and agreeing >= most:
                best[one] = agreeing, {hashes[other], *(found if agreeing == most else ())}
        return {hash_ for _, found in best.values() for hash_ in found}

    @cached_property
    def _as_sketched(self) -> tuple[list[str], Digits]:
        """Each case under every text that an earlier evalset may have sketched of it: its hash, and those digits."""
        texts = [
            (text, case.hash)
            for case in self._cases
            for text in {
                self._telling_text(case, is_form=True),
                self._telling_text(case, is_form=False),
                (self._templates[case], ""),
            }
        ]
        return [hash_ for _, hash_ in texts], _as_rows(list(_minhashes([text for text, _ in texts])))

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


def _as_rows(sketches: Sequence[str]) -> Digits:
    return numpy.frombuffer("".join(sketches).encode(), numpy.uint8).reshape(-1, DIGITS)


def _alike(ours: Digits, theirs: Digits) -> Iterator[tuple[int, int, int]]:
    """Yields a row of each that share a band and agree enough, and the number of digits on which they do."""
    for at in range(0, DIGITS - BAND + 1, BAND_STEP):
        wanted, bands = (each[:, at : at + BAND].copy().view(f"<u{BAND}").ravel() for each in (ours, theirs))
        order = numpy.argsort(bands)
        starts, ends = bands[order].searchsorted(wanted), bands[order].searchsorted(wanted, side="right")
        sizes = numpy.where(ends - starts <= MOST_IN_A_BAND, ends - starts, 0)
        # Each round compares every row with one more of those that share its band.
        for step in range(sizes.max(initial=0)):
            rows = numpy.flatnonzero(sizes > step)
            partners = order[starts[rows] + step]
            agreeing = numpy.count_nonzero(ours[rows] == theirs[partners], axis=1)
            pairs = numpy.stack([rows, partners, agreeing], axis=1)[agreeing >= LEAST_AGREEING]
            yield from map(tuple, pairs.tolist())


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

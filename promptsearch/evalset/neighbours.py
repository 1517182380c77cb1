"""Finds the pairs of texts that are worth comparing, in about linear time, by MinHash.

No step is random, so the verifier finds the same ones.
"""

import hashlib
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from promptsearch.evalset.hashed_words import HashedWords

HASHES, ORDERS = 60, 20
"""A text's signature has so many values, and the texts are sorted by so many runs of them."""
RUN = 8
"""A run has so many values of one byte, so that it sorts as one number."""
BATCH = 4096
"""Pairs that are compared at once. Whole signatures for every pair would fill the memory."""


class Pairs(NamedTuple):
    """Pairs of positions, as three arrays of one length."""

    left: NDArray[numpy.intp]
    right: NDArray[numpy.intp]
    agreement: NDArray[numpy.float64]
    """The share of their signatures that is equal. It estimates the share of their words that both have."""

    def where(self, is_kept: NDArray[numpy.bool_]) -> "Pairs":
        return Pairs(self.left[is_kept], self.right[is_kept], self.agreement[is_kept])

    def positions(self) -> list[tuple[int, int]]:
        return list(zip(self.left.tolist(), self.right.tolist(), strict=True))


def neighbours(words: HashedWords) -> Pairs:
    """The pairs that stand side by side in any of the orders. Each order brings alike texts together."""
    signatures = _signatures(words)
    found = []
    for start in range(0, HASHES, HASHES // ORDERS):
        runs = signatures.take(range(start, start + RUN), axis=1, mode="wrap")
        order = numpy.argsort(runs.view(">u8").ravel().astype(numpy.uint64), kind="stable")
        found.append(numpy.minimum(order[:-1], order[1:]) * len(order) + numpy.maximum(order[:-1], order[1:]))
    # Sorting drops the repeats many times faster than `numpy.unique`.
    codes = numpy.sort(numpy.concatenate(found))
    left, right = numpy.divmod(codes[numpy.diff(codes, prepend=-1) > 0], len(signatures))
    equal = numpy.zeros(len(left), numpy.uint8)
    for start in range(0, len(left), BATCH):
        batch = slice(start, start + BATCH)
        is_equal = signatures.take(left[batch], axis=0) == signatures.take(right[batch], axis=0)
        equal[batch] = numpy.einsum("ij->i", is_equal.view(numpy.uint8))
    return Pairs(left, right, equal / HASHES)


def _signatures(words: HashedWords) -> NDArray[numpy.uint8]:
    """For each text, the last byte of the least hash of its words under each hash function."""
    factors = numpy.frombuffer(hashlib.shake_128(b"minhash").digest(4 * HASHES), "<u4") | 1
    least = [
        numpy.minimum.reduceat(words.hashes * factor, words.starts).astype(numpy.uint8) for factor in factors
    ]
    return numpy.stack(least, axis=1)

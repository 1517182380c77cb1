"""An index from each word, or each pair of words, to the texts that have it."""

import numpy
from numpy.typing import NDArray


class Holders:
    def __init__(self, keys: NDArray[numpy.uint32], texts: NDArray[numpy.intp]) -> None:
        """Takes every occurrence of a key, and the position of the text in which it occurs."""
        # Sorting drops the repeats many times faster than `numpy.unique`.
        codes = numpy.sort(keys.astype(numpy.uint64) << 32 | texts.astype(numpy.uint64))
        codes = codes[numpy.diff(codes, prepend=~codes[:1]) != 0]
        sorted_keys = (codes >> 32).astype(numpy.uint32)
        self.texts: NDArray[numpy.intp] = (codes & 0xFFFFFFFF).astype(numpy.intp)
        """The texts of each key in turn."""
        self.starts = numpy.flatnonzero(numpy.diff(sorted_keys, prepend=~sorted_keys[:1]))
        self.keys = sorted_keys[self.starts]
        self.counts = numpy.diff(self.starts, append=len(codes))

    def at(self, index: int) -> NDArray[numpy.intp]:
        """The texts of the key at this place in `keys`, in order."""
        start = self.starts[index]
        return self.texts[start : start + self.counts[index]]

    def of_rarest(self, keys: NDArray[numpy.uint32], count: int, most: int) -> NDArray[numpy.intp]:
        """The texts of the `count` rarest of these keys in turn, and at most `most` of each."""
        indexes = self.keys.searchsorted(keys)
        rarest = indexes[self.counts[indexes].argsort(kind="stable")[:count]]
        return numpy.concatenate([self.at(index)[:most] for index in rarest])

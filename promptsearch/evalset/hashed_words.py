"""The words of many texts as one array of numbers, in which they are compared quickly."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy
from numpy.typing import NDArray


class HashedWords(NamedTuple):
    hashes: NDArray[numpy.uint32]
    """Of each word of each text in turn."""
    starts: NDArray[numpy.intp]
    """Where each text starts among them."""
    sizes: NDArray[numpy.intp]

    def of(self, position: int) -> list[int]:
        start = self.starts[position]
        return list(self.hashes[start : start + self.sizes[position]].tolist())

    def where(self, is_kept: NDArray[numpy.bool_]) -> "HashedWords":
        """The same texts with only these of their words."""
        if is_kept.all():
            return self
        before = numpy.concatenate(([0], numpy.cumsum(is_kept)))
        starts = before[self.starts]
        return HashedWords(self.hashes[is_kept], starts, before[self.starts + self.sizes] - starts)

    def take(self, positions: NDArray[numpy.intp]) -> "HashedWords":
        """Only the texts at these positions."""
        sizes = self.sizes[positions]
        starts = numpy.cumsum(sizes) - sizes
        places = numpy.arange(sizes.sum()) + numpy.repeat(self.starts[positions] - starts, sizes)
        return HashedWords(self.hashes[places], starts, sizes)


def hashed_words(templates: Sequence[str]) -> HashedWords:
    """Each template must have a word, and one space between two."""
    sizes = numpy.array([template.count(" ") + 1 for template in templates])
    hashes = numpy.fromiter(chain.from_iterable(map(word_hashes, templates)), numpy.uint32)
    return HashedWords(hashes, numpy.cumsum(sizes) - sizes, sizes)


def word_hashes(template: str) -> list[int]:
    return list(map(crc32, template.encode(errors="surrogatepass").split()))

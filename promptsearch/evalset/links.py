"""Gathers linked positions into sets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence


class Links:
    """Sets of positions that only ever merge: a union-find."""

    def __init__(self, size: int) -> None:
        self._parents = list(range(size))

    def root(self, position: int) -> int:
        parents = self._parents
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position

    def join(self, positions: Sequence[int]) -> None:
        """Merges their sets, under the root of the first."""
        for position in positions[1:]:
            self._parents[self.root(position)] = self.root(positions[0])

    def sets(self) -> list[list[int]]:
        return positions_by(map(self.root, range(len(self._parents))))


def positions_by(keys: Iterable[object]) -> list[list[int]]:
    """The positions of each key."""
    positions: dict[object, list[int]] = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return list(positions.values())


def without_overlaps(sets: Iterable[list[int]]) -> Iterator[list[int]]:
    """The sets that have no position of an earlier one. Those that agree only by chance would otherwise chain up."""
    taken: set[int] = set()
    for each in sets:
        if taken.isdisjoint(each):
            taken.update(each)
            yield each

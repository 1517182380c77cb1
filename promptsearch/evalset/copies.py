"""Finds the edited copies of short texts, by how they stand apart from the rest of their file.

Two short requests on one topic can differ as little as a text and its copy with two typos, so no fixed limit tells them
apart. But texts on one topic have further neighbours that are almost as near, and copies do not.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from promptsearch.evalset.links import Links
from promptsearch.evalset.neighbours import Pairs

LONGEST = 300
"""A text of more characters keeps enough words after an edit to be known by those."""
LEAST_AGREEMENT = 0.3
"""Only texts that share about this part of their words with some other are compared letter by letter."""
MANY_SUSPECTS = 0.1
"""Where this part of the texts has a near one, all are compared. That finds copies with few words left whole."""
FARTHEST = 0.35
"""A copy differs from the nearest other copy in at most this part of their letters."""
MOST_COUNTED = 70
"""A longer text may differ by no more than one of so many characters, or a footer would make messages alike."""
LARGEST_FAMILY = 200
"""More texts that stand apart are a kind of input, such as a topic, unless they fit one template."""

SURE_GAP, CLEAR_GAP, SLIGHT_GAP = 2, 1.5, 1.15
"""How many times farther the next text is. A sure gap shows copies in any file, a slight one in a file made of them."""
SURE_SIZE = 4
"""Two or three texts that people wrote one by one can have even a sure gap."""
WIDESPREAD = ((SURE_GAP, 1 / 10), (CLEAR_GAP, 1 / 5), (SLIGHT_GAP, 2 / 3))
"""A file is made of copies if one of these gaps sets off that part of its texts.

In SNIPS and Banking77, and in samples of them, they set off up to 6%, 16% and 47%.
"""
FEWEST_FAMILIES = 8
"""Fewer say nothing of how a file was made."""


class _Family(NamedTuple):
    """Texts that are nearer to each other than to any other."""

    members: list[int]
    inside: float
    """The longest step that is needed to reach them all."""
    outside: float
    """The shortest step to another text."""

    def has_gap(self, times: float) -> bool:
        # Two texts are each other's nearest by chance far more often than three, so a pair needs the gap twice over.
        return self.outside >= self.inside * (times**2 if len(self.members) == 2 else times)


def edited_copies(templates: Sequence[str], pairs: Pairs) -> list[list[int]]:
    """The sets of positions that are copies of one text. One set may lie inside another."""
    families = list(_families(len(templates), _steps(templates, pairs)))

    def set_off_by(gap: float) -> list[list[int]]:
        return [family.members for family in families if family.has_gap(gap)]

    if any(_cover(set_off_by(gap), part * len(templates)) for gap, part in WIDESPREAD):
        return set_off_by(SLIGHT_GAP)
    return [members for members in set_off_by(SURE_GAP) if len(members) >= SURE_SIZE]


def _cover(families: Sequence[list[int]], texts: float) -> bool:
    """Whether the families have so many texts between them, and are not just a few."""
    # A family comes after those inside it, so each member is left with its largest.
    largest = {member: at for at, members in enumerate(families) for member in members}
    return len(largest) >= texts and len(set(largest.values())) >= FEWEST_FAMILIES


def _steps(templates: Sequence[str], pairs: Pairs) -> Iterator[tuple[int, int, float]]:
    """The pairs in which a text may be a copy, each with the part of its letters that differs, the nearest first."""
    is_short = numpy.array([len(template) <= LONGEST for template in templates])
    pairs = pairs.where(is_short[pairs.left] & is_short[pairs.right])
    distances = numpy.full(len(pairs.left), numpy.inf)
    is_likely = pairs.agreement >= LEAST_AGREEMENT
    distances[is_likely] = _distances(templates, pairs.where(is_likely))
    near = pairs.where(distances <= FARTHEST)
    # Whether a text stands apart shows only in its other neighbours, however far they are.
    is_suspect = numpy.zeros(len(templates), bool)
    is_suspect[near.left] = is_suspect[near.right] = True
    is_kept = is_suspect[pairs.left] | is_suspect[pairs.right] | (is_suspect.mean() >= MANY_SUSPECTS)
    distances[is_kept & ~is_likely] = _distances(templates, pairs.where(is_kept & ~is_likely))
    order = numpy.flatnonzero(is_kept)[numpy.argsort(distances[is_kept], kind="stable")]
    return zip(
        pairs.left[order].tolist(), pairs.right[order].tolist(), distances[order].tolist(), strict=True
    )


def _distances(templates: Sequence[str], pairs: Pairs) -> NDArray[numpy.float64]:
    texts, sizes = numpy.array(templates, object), numpy.array(list(map(len, templates)))
    edits = cpdist(texts[pairs.left], texts[pairs.right], scorer=Indel.distance)
    counted = numpy.minimum(sizes, MOST_COUNTED)
    return numpy.asarray(edits / (counted[pairs.left] + counted[pairs.right]))


def _families(total: int, steps: Iterator[tuple[int, int, float]]) -> Iterator[_Family]:
    """Joins the texts step by step, and yields each small set as a step first leads out of it: single linkage."""
    links = Links(total)
    members = {position: [position] for position in range(total)}
    inside: dict[int, float] = {}
    for left, right, distance in steps:
        one, other = links.root(left), links.root(right)
        if one == other:
            continue
        for root in (one, other):
            if 1 < len(members[root]) <= LARGEST_FAMILY and inside[root] <= FARTHEST:
                yield _Family(members[root], inside[root], distance)
        links.join((one, other))
        # Of a set that is too large, it is enough to know that it is.
        members[one] = (members[one] + members.pop(other))[: LARGEST_FAMILY + 1]
        inside[one] = distance

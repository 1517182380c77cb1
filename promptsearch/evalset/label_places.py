"""Finds the fixed places at which inputs hold their own answers, by what stands before or after those."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from promptsearch.evalset.case import normalise
from promptsearch.evalset.words import WORD, words

REACH = 2000
"""What an export adds stands within so many characters of an input's start or end."""
MOST_WORDS = 2
"""A place is known by up to so many words."""
SIGNATURE_WORDS = 3
"""A later line with no more words before its answer is a signature or the like, and no sentence."""

_Words = tuple[str, ...]

_PIECES = re.compile(f"({WORD.pattern})")
_NAME = re.compile(r"""(\w+["']? ?:)[^:\n]*\Z""")
_NOT_PROSE = re.compile(r"[^\w\s.,?!'\u2019-]|_")


class Place(NamedTuple):
    side: Literal["after", "before", "in"]
    text: str
    """What the answer stands after or before, or the name of the list that it is in."""
    is_in_short_line: bool = False

    @property
    def is_in_prose(self) -> bool:
        """Whether a person's own sentence could have it, as it could have `question about`."""
        return not (self.is_in_short_line or _NOT_PROSE.search(self.text))

    def __str__(self) -> str:
        if not (text := " ".join(self.text.split())):
            return f"at the {'start' if self.side == 'after' else 'end'} of a line"
        return f"`{'_'.join(words(text))}:`" if self.side == "in" else f"{self.side} `{text}`"


class Holding(NamedTuple):
    """The positions of the inputs that have a place, and of those that have their own answer there."""

    place: Place
    having: list[int]
    own: list[int]


def places_of_answers(inputs: Sequence[str], answers: Sequence[str], fewest: int) -> Iterator[Holding]:
    """Yields each place at which `fewest` inputs or more have their own answer, the most telling first."""
    texts = [_flattened(each) for each in inputs]
    wanted = [tuple(words(each)) for each in answers]
    labels = {each for each, count in Counter(wanted).items() if count > 1}
    own: dict[Place, list[int]] = defaultdict(list)
    for at, text in enumerate(texts):
        # The last answer at a place counts, since a few-shot input has earlier ones for its examples.
        for place, found in dict(_answers_in(text, labels | {wanted[at]})).items():
            if found == wanted[at]:
                own[place].append(at)
    for place in sorted(own, key=lambda each: (each.side != "in", -len(own[each]), not words(each.text))):
        if len(own[place]) >= fewest:
            yield Holding(place, [at for at, text in enumerate(texts) if place.text in text], own[place])


def _flattened(text: str) -> str:
    """The text without letter case, spare spaces or empty lines, and with a line break at each end."""
    if len(text) > 2 * REACH:
        text = f"{text[:REACH]}\n{text[-REACH:]}"
    return "\n".join(["", *filter(None, map(normalise, text.splitlines())), ""])


def _answers_in(text: str, answers: Collection[_Words]) -> Iterator[tuple[Place, _Words]]:
    """Yields each answer in the text, with every place that it stands at."""
    by_first_word: dict[str, list[_Words]] = defaultdict(list)
    # The longest comes first, so that `late parcel` is not read as `late`.
    for answer in sorted(filter(None, answers), key=len, reverse=True):
        by_first_word[answer[0]].append(answer)
    pieces = _PIECES.split(text)  # Words are at the odd positions, between what separates them.
    end = 0
    for start in range(1, len(pieces), 2):
        for answer in by_first_word.get(pieces[start], ()):
            if start > end and tuple(pieces[start : start + 2 * len(answer) : 2]) == answer:
                end = start + 2 * len(answer) - 1
                yield from ((place, answer) for place in _places_around(pieces, start, end))


def _places_around(pieces: Sequence[str], start: int, end: int) -> Iterator[Place]:
    mark_before, mark_after = pieces[start - 1].strip(" ")[-1:], pieces[end].strip(" ")[:1]
    if mark_before and mark_after and (name := _NAME.search("".join(pieces[max(0, start - 40) : start]))):
        yield Place("in", name[1])
    for reach in range(2, 2 * MOST_WORDS + 1, 2):
        yield Place("after", "".join(pieces[max(0, start - reach) : start]))
        yield Place("before", "".join(pieces[end : end + reach]))
    line, is_last_word, _ = "".join(pieces[end : end + 3]).partition("\n")
    if is_last_word and "\n" in "".join(pieces[max(1, start - 2 * SIGNATURE_WORDS - 1) : start]):
        yield Place("before", f"{line}\n", is_in_short_line=True)
    if mark_before:
        yield Place("after", mark_before)
    if mark_after:
        yield Place("before", mark_after)

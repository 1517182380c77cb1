"""The index by which `QuoteFinder` knows a part of a case, as when code shows only its first 60 characters."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from promptsearch.evalset.case import Case

FEWEST_WORDS = 5
"""A shorter text is an ordinary phrase, which anything may hold."""
FEWEST_INSIDE = 8
"""The words of an excerpt that neither opens nor ends its case. Such phrases are many, and so match by chance."""
FEWEST_CHARACTERS = 20
"""Five words may be very short, above all where each character counts as one."""
MOST_SHARING = 5
"""Words that more clusters have are a stock phrase or a template's."""

_STEP = FEWEST_INSIDE - FEWEST_WORDS + 1
"""Every excerpt inside a case holds one of the phrases that start so many words apart."""

Words = tuple[str, ...]


class Excerpts:
    """Knows the runs of words that tell a case from the seen ones, and from most others."""

    def __init__(self, cases: Iterable[tuple[Case, Words]], seen: Iterable[Words]) -> None:
        """`seen` is read only once a text seems to have an excerpt."""
        self._seen = seen
        self._is_seen: dict[str, bool] = {}
        places: dict[Words, list[tuple[Case, Words, int]]] = defaultdict(list)
        for case, own in cases:
            if (last := len(own) - FEWEST_WORDS) > 0:
                for at in (*range(0, last, _STEP), last):
                    places[own[at : at + FEWEST_WORDS]].append((case, own, at))
        self._places = {
            phrase: found
            for phrase, found in places.items()
            if len(found) <= MOST_SHARING or len({case.cluster for case, _, _ in found}) <= MOST_SHARING
        }

    def found_in(self, given: Words) -> set[str]:
        """The hashes of the cases of which these words hold an excerpt."""
        return {
            case.hash
            for case, excerpt in self._matches(given)
            if len(excerpt) >= FEWEST_CHARACTERS and not self._was_seen(excerpt)
        }

    def _matches(self, given: Words) -> Iterator[tuple[Case, str]]:
        """Yields each longest run of words that a case shares with `given`, if it has enough of them."""
        reached: dict[tuple[Case, int], int] = {}
        for position in range(len(given) - FEWEST_WORDS + 1):
            for case, own, at in self._places.get(given[position : position + FEWEST_WORDS], ()):
                shift, start, end = position - at, at, at + FEWEST_WORDS
                if end <= reached.get((case, shift), 0):
                    continue
                while start > max(0, -shift) and own[start - 1] == given[start - 1 + shift]:
                    start -= 1
                while end < min(len(own), len(given) - shift) and own[end] == given[end + shift]:
                    end += 1
                reached[case, shift] = end
                if start == 0 or end == len(own) or end - start >= FEWEST_INSIDE:
                    yield case, " ".join(own[start:end])

    def _was_seen(self, excerpt: str) -> bool:
        if excerpt not in self._is_seen:
            self._is_seen[excerpt] = f" {excerpt} " in self._seen_text
        return self._is_seen[excerpt]

    @cached_property
    def _seen_text(self) -> str:
        return "\n".join(f" {' '.join(each)} " for each in self._seen)

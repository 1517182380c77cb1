"""The holdout as everyone but the final scoring sees it: a digest, a size and an overlap check."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from promptsearch.digests import digest_data
from promptsearch.evalset.case import Case, normalise


class SealedHoldout:
    def __init__(self, cases: Iterable[Case], left_out: Iterable[str] = ()) -> None:
        self._cases = tuple(cases)
        self.left_out = tuple(sorted(left_out))
        """The hashes of holdout cases that are not unseen, and so are not scored."""

    def __len__(self) -> int:
        return len(self._cases)

    @property
    def digest(self) -> str:
        return digest_data([case.key for case in self._cases])

    @property
    def hashes(self) -> tuple[str, ...]:
        """One per case, in the order of scoring."""
        return tuple(case.hash for case in self._cases)

    @property
    def clusters(self) -> tuple[int, ...]:
        numbers: dict[str, int] = {}
        return tuple(numbers.setdefault(case.cluster, len(numbers)) for case in self._cases)

    @property
    def must_not_regress(self) -> tuple[int, ...]:
        """The positions of the cases so marked."""
        return tuple(i for i, case in enumerate(self._cases) if case.must_not_regress)

    def with_ids(self, id_hashes: Collection[str]) -> set[str]:
        """The hashes of the cases that have one of these ids."""
        return {case.hash for case in self._cases if case.id_hash in id_hashes}

    def quoted_in(self, text: str) -> set[str]:
        """The hashes of the cases whose whole input stands in `text`."""
        text = normalise(text)
        inputs = ((case.hash, normalise(case.input)) for case in self._cases)
        return {
            hash_
            for hash_, words in inputs
            if words and words in text and re.search(rf"(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])", text)
        }

    def without(self, hashes: Collection[str]) -> SealedHoldout:
        return SealedHoldout(
            (case for case in self._cases if case.hash not in hashes),
            (*self.left_out, *(case.hash for case in self._cases if case.hash in hashes)),
        )

"""The holdout as everyone but the final scoring sees it: a digest, a size and an overlap check."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise

from promptsearch.digests import digest_data
from promptsearch.evalset.case import Case, normalise

_WORD = re.compile(r"[a-z0-9]+|\S")


class SealedHoldout:
    def __init__(
        self, cases: Iterable[Case], left_out: Iterable[str] = (), shared_ids: Collection[str | None] = ()
    ) -> None:
        """Seals `cases`. `shared_ids` are ids that several cases have, and that therefore name none."""
        self._cases, self._shared_ids = tuple(cases), shared_ids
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
        """The number of each case's cluster, in the order of scoring."""
        numbers: dict[str, int] = {}
        return tuple(numbers.setdefault(case.cluster, len(numbers)) for case in self._cases)

    @property
    def must_not_regress(self) -> tuple[int, ...]:
        """The positions of the cases so marked."""
        return tuple(i for i, case in enumerate(self._cases) if case.must_not_regress)

    def check_each(self, check: Callable[[Case], None]) -> None:
        """Calls `check` on each case. Its error may name the case's place, and nothing else of it."""
        for case in self._cases:
            check(case)

    def known_as(self, hashes: Collection[str]) -> set[str]:
        """The hashes of the cases that had one of these, perhaps before the prompt got another variable."""
        return {case.hash for case in self._cases if any(alias in hashes for alias in case.aliases)}

    def with_ids(self, id_hashes: Collection[str]) -> set[str]:
        """The hashes of the cases that have one of these ids."""
        wanted = set(id_hashes)
        return {
            case.hash for case in self._cases if case.id_hash in wanted and case.id not in self._shared_ids
        }

    def quoted_in(self, text: str) -> set[str]:
        """The hashes of the cases whose whole input stands in `text`."""
        text = normalise(text)
        # Neighbouring words rule nearly every case out without a pass over the text.
        pairs = set(pairwise(_WORD.findall(text)))

        def is_quoted(passage: str) -> bool:
            words = normalise(passage)
            return (
                all(pair in pairs for pair in pairwise(word[0] for word in _WORD.finditer(words)))
                and words in text
                and re.search(rf"(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])", text) is not None
            )

        return {case.hash for case in self._cases if all(map(is_quoted, case.passages or (case.input,)))}

    def without(self, hashes: Collection[str]) -> SealedHoldout:
        """The holdout less these cases, which are counted as left out."""
        return SealedHoldout(
            (case for case in self._cases if case.hash not in hashes),
            (*self.left_out, *(case.hash for case in self._cases if case.hash in hashes)),
            self._shared_ids,
        )

"""The holdout as everyone but the final scoring sees it: hashes, a size and overlap checks."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from promptsearch.digests import digest_data
from promptsearch.evalset.case import Case, label_positions
from promptsearch.evalset.identity import aliases
from promptsearch.evalset.indexes import IndexedCases
from promptsearch.evalset.label_order import listed_in
from promptsearch.evalset.quotes import QuoteFinder, has_code_for
from promptsearch.evalset.sketch import Sketcher
from promptsearch.evalset.traits import trait_positions
from promptsearch.evalset.words import words

HIDDEN_LINE = "[a line is left out]"
INDEXED_PART = 1 / 3
"""An index that holds this part of the cases was made from them. One of other texts on their topic holds fewer."""


class SealedHoldout:
    def __init__(
        self,
        cases: Iterable[Case],
        left_out: Iterable[str] = (),
        templates: Mapping[Case, str] | None = None,
        template_by_text: Mapping[str, str] | None = None,
        quotes: QuoteFinder | None = None,
    ) -> None:
        """Seals `cases`. `templates` has the hash of a case's template, and `template_by_text` is the grouping's.

        `quotes` knows the whole holdout, so that what counts as a quote does not depend on what is left out.
        """
        self._cases, self._templates = tuple(cases), templates or {}
        self._template_by_text = template_by_text or {}
        self._quotes = quotes or QuoteFinder(self._cases)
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

    @cached_property
    def aliases(self) -> frozenset[str]:
        """Every hash that a ledger may know one of the cases by."""
        return frozenset(alias for case in self._cases for alias in aliases(case))

    @property
    def clusters(self) -> tuple[int, ...]:
        """The number of each case's cluster, in the order of scoring."""
        numbers: dict[str, int] = {}
        return tuple(numbers.setdefault(case.cluster, len(numbers)) for case in self._cases)

    @property
    def must_not_regress(self) -> tuple[int, ...]:
        """The positions of the cases so marked."""
        return tuple(i for i, case in enumerate(self._cases) if case.must_not_regress)

    @cached_property
    def unlabelled(self) -> int:
        """How many of the cases await a label. They come last."""
        return sum(case.awaits_label for case in self._cases)

    def label_positions_among(
        self, positions: Collection[int], given: Mapping[int, str | None], labels: Mapping[str, str]
    ) -> dict[str, tuple[int, ...]]:
        """As `label_positions`, for only these cases, once those that awaited a label were `given` theirs."""
        at = sorted(positions)
        cases = (
            replace(self._cases[i], expected=(label,)) if (label := given.get(i)) else self._cases[i]
            for i in at
        )
        return {label: tuple(at[i] for i in found) for label, found in label_positions(cases, labels).items()}

    def label_positions(self, labels: Mapping[str, str]) -> dict[str, tuple[int, ...]]:
        return label_positions(self._cases, labels)

    def trait_positions(self, traits: Collection[str]) -> dict[str, tuple[int, ...]]:
        return trait_positions(self._cases, traits)

    def check_each(self, check: Callable[[Case], None]) -> None:
        """Calls `check` on each case. Its error may name the case's place, and nothing else of it."""
        for case in self._cases:
            check(case)

    def hash_each(self, hashed: Callable[[Case], str]) -> tuple[str, ...]:
        """Another hash of each case, in the order of scoring."""
        return tuple(map(hashed, self._cases))

    def where(self, applies: Callable[[Case], bool]) -> set[str]:
        """The hashes of the cases to which something applies."""
        return {case.hash for case in self._cases if applies(case)}

    def has_case_from(self, path: str) -> bool:
        """Whether one of the cases stands in this file. In a place, a sheet's name may follow the path."""
        in_file = re.compile(rf"{re.escape(path)}(\[.*\])?:")
        return any(in_file.match(case.place) for case in self._cases)

    def sketcher_with(self, seen: Iterable[Case]) -> Sketcher:
        """A sketcher of these cases and the `seen` ones. It gives out only hashes."""
        return Sketcher([*seen, *self._cases], self._template_by_text)

    def with_templates(self, template_hashes: Collection[str]) -> set[str]:
        return self.where(lambda case: self._templates.get(case) in template_hashes)

    def quoted_in(self, prompt: str, *, keywords: bool = True) -> set[str]:
        """The hashes of the cases that a prompt quotes, whole or in part."""
        found = self._quotes.quoted_in(prompt) | self._quotes.short_ones_in(prompt, keywords=keywords)
        return found & self._hashes

    def shown_by(self, text: str, about: Case, *, whole: bool = False) -> set[str]:
        """The hashes of the holdout cases that a `text` about a case quotes, and the case itself does not."""
        find = self._quotes.whole_in if whole else self._quotes.quoted_in
        found = find(text) & self._hashes
        return found and found - self._quotes.whole_in(about.input)

    def index_finder(self, seen: Iterable[Case]) -> Callable[[str], bool]:
        """Gives the test of whether a text has a case as an index keeps it. What a `seen` case has too is none."""
        indexed, own = IndexedCases([*seen, *self._cases]), set(self._cases)
        return lambda text: not own.isdisjoint(indexed.found_in(text))

    def answered_in(self, text: str) -> int:
        """How many of the cases a text quotes with their expected answers, or with a code for those."""
        near = self._quotes.surroundings(text)
        quoted = [case for case in self._cases if case.hash in near]
        if has_code_for([case.label or "" for case in quoted], [near[case.hash] for case in quoted]):
            return len(quoted)
        if len(in_part := self._indexed.found_in(text)) >= INDEXED_PART * len(self._cases):
            quoted = list({*quoted, *in_part})
        known = set(words(text)) if quoted else set()
        return sum(known.issuperset(words(case.answer or "")) for case in quoted)

    def labelled_in(self, text: str, seen: Iterable[Case]) -> int:
        """How many of the cases a text has the labels of, in the order in which they stand among the `seen` ones."""
        return len(listed_in(text, [*seen, *self._cases]).intersection(self._cases))

    @cached_property
    def _indexed(self) -> IndexedCases:
        return IndexedCases(self._cases)

    @cached_property
    def _hashes(self) -> frozenset[str]:
        return frozenset(self.hashes)

    def copied_into(self, text: str, *, by_hand: bool) -> tuple[int, ...]:
        """The positions of the cases that a candidate quotes. Only a person can have copied a keyword."""
        quoted = self.quoted_in(text, keywords=by_hand)
        return tuple(position for position, case in enumerate(self._cases) if case.hash in quoted)

    def unquoted_by(self, baseline: str, rubrics: str = "") -> SealedHoldout:
        """The holdout less what a search can read in the baseline, the rubrics and the seen cases.

        A guarded case always stays.
        """
        quoted = self.quoted_in(baseline) | self._quotes.asked_in(baseline) | self._quotes.asked_in_seen
        if rubrics:
            quoted |= self.quoted_in(rubrics, keywords=False) | self._quotes.asked_in(rubrics)
        return self.without(quoted - self.where(lambda case: case.must_not_regress))

    def hidden_in(self, text: str, known: str) -> str:
        """The text less its lines that hold a case, unless the reader has that case from the `known` text."""
        lines = text.split("\n")
        asking = self._quotes.lines_asking(lines, self._hashes - self._quotes.asked_in(known))
        return "\n".join(HIDDEN_LINE if at in asking else line for at, line in enumerate(lines))

    def without(self, hashes: Collection[str]) -> SealedHoldout:
        """The holdout less these cases, which are counted as left out."""
        return SealedHoldout(
            (case for case in self._cases if case.hash not in hashes),
            (*self.left_out, *(case.hash for case in self._cases if case.hash in hashes)),
            self._templates,
            self._template_by_text,
            self._quotes,
        )

    def without_clusters_of(self, hashes: Collection[str]) -> SealedHoldout:
        """The holdout less these cases and all that share a cluster with one."""
        clusters = {case.cluster for case in self._cases if case.hash in hashes}
        return self.without(self.where(lambda case: case.cluster in clusters))

"""Which holdout cases an earlier search has seen, whatever has since happened to the file."""

from collections import Counter
from collections.abc import Iterable

from promptsearch.evalset.case import Case
from promptsearch.evalset.identity import aliases, id_hashes
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.splits import Evalset
from promptsearch.records.entries import CaseHashes, OpenEntry
from promptsearch.records.record import VERSION

MOST_RENUMBERED = 0.1
"""When a larger part of the seen cases have another id now, the ids are row numbers and name nothing."""


def seen_ids(evalset: Evalset) -> str:
    """What an opening logs of the ids of tuning and validation cases."""
    named = (case for case in evalset.seen if case.id is not None)
    return " ".join(sorted({each for case in named for each in id_hashes(case, VERSION)}))


def exposed(evalset: Evalset, openings: Iterable[OpenEntry]) -> set[str]:
    """The hashes of the holdout cases that these openings list as tuning or validation."""
    logged = {(opening.cases, opening.schema_version) for opening in openings}
    if not logged:
        return set()
    holdout = evalset.holdout
    seen = {hash_ for cases, _ in logged for hash_ in _seen(cases)}
    templates = {hash_ for cases, _ in logged for hash_ in cases.seen_templates.split()}
    found = holdout.where(lambda case: not seen.isdisjoint(aliases(case))) | holdout.with_templates(templates)
    ids = _Ids(evalset)
    for cases, version in logged:
        found |= ids.seen_in(cases, version)
    return found


class _Ids:
    """Knows a reworded case by its id, where ids can be trusted."""

    def __init__(self, evalset: Evalset) -> None:
        self._holdout = evalset.holdout
        named = [case for case in evalset.seen if case.id is not None]
        counts = Counter(case.id for case in named) + _id_counts(evalset.holdout)
        # An id that several cases have names none.
        self._unique = {id_ for id_, count in counts.items() if count == 1}
        self._seen_now = [(aliases(case), case) for case in named]

    def seen_in(self, cases: CaseHashes, version: int) -> set[str]:
        logged, seen = set(cases.seen_ids.split()), _seen(cases)
        if not (logged and self._unique):
            return set()

        def is_logged(case: Case) -> bool:
            return case.id in self._unique and not logged.isdisjoint(id_hashes(case, version))

        # Unrelated files both number their cases from 0, so an id counts only within one evalset.
        known = seen | {*cases.holdout.split(), *cases.left_out.split()}
        overlaps = any(not known.isdisjoint(names) for names, _ in self._seen_now)
        if not overlaps and known.isdisjoint(self._holdout.aliases):
            return set()
        kept = [is_logged(c) for names, c in self._seen_now if c.id in self._unique and names & seen]
        if kept.count(False) > MOST_RENUMBERED * len(kept):
            return set()
        return self._holdout.where(is_logged)


def _id_counts(holdout: SealedHoldout) -> Counter[str | None]:
    counts: Counter[str | None] = Counter()
    holdout.check_each(lambda case: counts.update([] if case.id is None else [case.id]))
    return counts


def _seen(cases: CaseHashes) -> set[str]:
    return {*cases.tuning.split(), *cases.validation.split()}

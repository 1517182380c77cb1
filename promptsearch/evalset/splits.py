"""Assigns each case a split from its own content, so that adding or reordering rows moves none."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from promptsearch.config.evals import EvalConfig
from promptsearch.config.evalset import Splits
from promptsearch.digests import digest_data
from promptsearch.evalset.case import Case, Split
from promptsearch.evalset.sealed import SealedHoldout

_LEAST_SEEN_FIRST: tuple[Split, ...] = ("holdout", "validation", "tuning")


@dataclass(frozen=True)
class Evalset:
    """A target's cases by split, with the holdout sealed."""

    digest: str
    tuning: tuple[Case, ...]
    validation: tuple[Case, ...]
    holdout: SealedHoldout
    seen_ids: tuple[str, ...]
    """Hashes of the ids of tuning and validation cases. An id that several cases share names none."""
    checks: tuple[EvalConfig, ...]
    """The cases' own checks, so that the judge and the files they need are known before any call."""

    def sizes(self) -> dict[str, int]:
        return {"tuning": len(self.tuning), "validation": len(self.validation), "holdout": len(self.holdout)}


def split_cases(cases: Iterable[Case], shares: Splits) -> Evalset:
    """Splits the distinct cases. A case that also stands in a split that is seen more is left out."""
    distinct = sorted({case.key: case for case in cases}.values(), key=lambda case: case.key)
    # Where a cluster is stated in several splits, its other cases join the one that is seen most.
    stated = {case.cluster: split for split in _LEAST_SEEN_FIRST for case in distinct if case.split == split}
    # A file with only `train` and `test` gives up part of `train` for validation.
    borrow_validation = all(case.split in ("tuning", "holdout") for case in distinct)
    by_split: dict[Split, list[Case]] = {"tuning": [], "validation": [], "holdout": []}
    for case in distinct:
        split = case.split or stated.get(case.cluster) or _drawn(case, shares)
        if (
            borrow_validation
            and split == "tuning"
            and _position(case) * (1 - shares.holdout) < shares.validation
        ):
            split = "validation"
        by_split[split].append(case)

    tuning = by_split["tuning"]
    tuned = {case.hash for case in tuning}
    validation = [case for case in by_split["validation"] if case.hash not in tuned]
    seen = [*tuning, *by_split["validation"]]
    seen_hashes = {hash_ for case in seen for hash_ in (case.hash, case.cluster)}
    leaked = {case.hash for case in by_split["holdout"] if {case.hash, case.cluster} & seen_hashes}
    shared_ids = {id_ for id_, count in Counter(case.id for case in distinct).items() if count > 1}
    return Evalset(
        digest=digest_data([case.key for case in distinct]),
        tuning=tuple(tuning),
        validation=tuple(validation),
        holdout=SealedHoldout(by_split["holdout"], shared_ids=shared_ids).without(leaked),
        checks=tuple({id(check): check for case in distinct for check in case.checks}.values()),
        seen_ids=tuple(
            sorted(hash_ for case in seen if case.id not in shared_ids and (hash_ := case.id_hash))
        ),
    )


def _position(case: Case) -> float:
    """A number from 0 to 1 that the case's cluster alone decides."""
    return int(case.cluster, 16) / (1 << 4 * len(case.cluster))


def _drawn(case: Case, shares: Splits) -> Split:
    # The holdout has its own end of the range: changing the other two shares moves no case into it.
    point = _position(case)
    if point < shares.holdout:
        return "holdout"
    return "validation" if point < shares.holdout + shares.validation else "tuning"

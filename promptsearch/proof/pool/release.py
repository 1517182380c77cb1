"""Lets inputs out of the pool, to become cases that a search may see."""

from promptsearch.evalset.case import Case
from promptsearch.evalset.locking import key_of, unlock
from promptsearch.evalset.unseal import unseal
from promptsearch.ledger.log import Log
from promptsearch.ledger.measured import measured_hashes
from promptsearch.target import Target


def first_inputs(target: Target, count: int) -> list[Case]:
    """Up to `count` inputs, no two of one cluster. They come from the end, which a scoring reaches last."""
    by_cluster: dict[str, Case] = {}
    for case in reversed(unseal(target.evalset.holdout)):
        if case.awaits_label:
            by_cluster.setdefault(case.cluster, case)
    return list(by_cluster.values())[:count]


def labelled_inputs(target: Target, log: Log) -> dict[Case, str]:
    """The pool's inputs that the ledger has a label for, each with it."""
    holdout = target.evalset.holdout
    hashes = measured_hashes(target, holdout, target.live.variables).split()
    cases = {hash_: case for hash_, case in zip(hashes, unseal(holdout), strict=True) if case.awaits_label}
    found: dict[Case, str] = {}
    for scoring in log.scorings:
        if scoring.labels and scoring.opening.target == target.name:
            theirs = scoring.opening.cases.measured.split()
            for position, locked in scoring.labels.given.items():
                if locked and (case := cases.get(theirs[position])):
                    found.setdefault(case, unlock(locked, key_of(case), scoring.slot("label", position)))
    return found

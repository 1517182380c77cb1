"""Runs every check on a change."""

from __future__ import annotations

from promptsearch.errors import InputError
from promptsearch.files import read_text
from promptsearch.ledger import BrokenLedger, Ledger
from promptsearch.review.annotation import unexplained
from promptsearch.review.candidate import Candidate, Unreadable, read_candidate
from promptsearch.review.change import Change
from promptsearch.review.checks import claims, files
from promptsearch.review.checks.trace import Untraceable, trace
from promptsearch.review.results import Result, Verification

_SELF_REPORTED = Result(
    "run figures",
    "self-reported",
    "Latency, cost, rejection counts and validation results cannot be recomputed.",
)


def verify_change(change: Change) -> Verification:
    """A fault of the candidate is a failed result. Not being able to check raises."""
    base, head = change.base.commit, change.head.commit
    if not (manifests := change.manifests()):
        return Verification(base, head)
    try:
        candidate = read_candidate(change, manifests)
    except Unreadable as fault:
        return Verification(
            base, head, manifests[0], (Result("manifest", "failed", str(fault)),), unexplained=None
        )
    results = (
        Result("manifest", "passed", f"{manifests[0]} is a candidate for `{candidate.target.name}`."),
        *_against_ledger(candidate),
        *(check.run(candidate) for check in files.CHECKS),
        _SELF_REPORTED,
    )
    unlogged = any(
        each.state == "failed" and each.name in ("scoring", claims.SCORES.name) for each in results
    )
    untraceable = unlogged and candidate.manifest.scores is not None
    return Verification(base, head, manifests[0], results, untraceable, _unexplained(candidate))


def _unexplained(candidate: Candidate) -> tuple[str, ...]:
    try:
        text = read_text(candidate.change.head, candidate.files.annotation)
    except InputError:
        text = ""
    return tuple(unexplained(text, candidate.target.prompt, candidate.prompt))


def _against_ledger(candidate: Candidate) -> list[Result]:
    try:
        log = Ledger(candidate.change.repo, candidate.change.project).read()
    except BrokenLedger as fault:
        reason = "The ledger cannot be trusted."
        skipped = [Result("scoring", "skipped", reason), *(check.skipped(reason) for check in claims.CHECKS)]
        return [Result("ledger", "failed", str(fault)), *skipped]
    intact = Result("ledger", "passed", "The chain holds, commits only append, and cited entries remain.")
    try:
        traced = trace(candidate, log)
    except Untraceable as fault:
        skipped = [check.skipped("There is no scoring to compare with.") for check in claims.CHECKS]
        return [intact, Result("scoring", "failed", str(fault)), *skipped]
    found = Result("scoring", "passed", f"Run `{candidate.manifest.run_id}` has a complete scoring.")
    return [intact, found, *(check.run(traced) for check in claims.CHECKS)]

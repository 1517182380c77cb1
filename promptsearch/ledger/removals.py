"""Counts the cases that have left an evalset since a run that found nothing. They may be those that it lost on."""

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.ledger.consistency import contradiction
from promptsearch.ledger.log import Log
from promptsearch.records.entries import Scoring
from promptsearch.stats.claims import claims
from promptsearch.target import Target


def removed_cases(log: Log, target: Target) -> int:
    """How many seen cases are gone and not replaced since the target's last proposal, if enough to make a gain."""
    proposed = [each.opening.time for each in log.scorings if _is_proposal_of(each, target.name)]
    now = {case.hash for case in target.evalset.seen}
    since = (
        entry.cases.seen
        for entry in log.sightings()
        if entry.target == target.name and all(entry.time > time for time in proposed)
    )
    # An edited case has a new hash, so only the net loss counts.
    removed = max((len(then) - len(now) for then in since if then & now), default=0)
    return removed if is_enough_for_a_gain(removed, len(now)) else 0


def _is_proposal_of(scoring: Scoring, target: str) -> bool:
    opening = scoring.opening
    if opening.target != target or opening.purpose != "search" or scoring.missing or contradiction(scoring):
        return False
    return claims(scoring, 0).verdict == "proposed"

"""Finds the scoring that a candidate rests on."""

from dataclasses import dataclass

from promptsearch.errors import CheckFailed
from promptsearch.ledger.consistency import contradiction
from promptsearch.ledger.log import Log
from promptsearch.records.entries import Scoring
from promptsearch.records.manifest import ScoredClaims
from promptsearch.review.candidate import Candidate
from promptsearch.stats.claims import claims


class Untraceable(CheckFailed):
    """The ledger has no scoring that the manifest's scores could come from."""


@dataclass(frozen=True)
class Trace:
    candidate: Candidate
    log: Log
    scoring: Scoring
    claims: ScoredClaims
    """The manifest's fields, as they follow from the ledger."""


def trace(candidate: Candidate, log: Log) -> Trace:
    manifest = candidate.manifest
    scoring = log.find(manifest.run_id, manifest.target)
    run = f"run `{manifest.run_id}` of `{manifest.target}`"
    if scoring is None or scoring.opening.purpose != "search":
        raise Untraceable(f"The ledger has no scoring for {run}.")
    if scoring.missing:
        raise Untraceable(f"The scoring for {run} has no score of {', '.join(scoring.missing)}.")
    if fault := contradiction(scoring):
        raise Untraceable(f"The scoring for {run} contradicts itself: {fault}.")
    return Trace(candidate, log, scoring, claims(scoring, log.used_by(scoring)))

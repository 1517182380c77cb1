"""Finds the scoring that a candidate rests on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from promptsearch.errors import CheckFailed
from promptsearch.evidence.claims import claims
from promptsearch.evidence.entries import Scoring
from promptsearch.evidence.record import BASELINE, rounded
from promptsearch.evidence.statistics import mean
from promptsearch.ledger import Log
from promptsearch.review.candidate import Candidate
from promptsearch.review.checks.check import Faults


class Untraceable(CheckFailed):
    """The ledger has no scoring that the manifest's scores could come from."""


@dataclass(frozen=True)
class Trace:
    candidate: Candidate
    log: Log
    scoring: Scoring
    claims: dict[str, Any]
    """The manifest's fields, as they follow from the ledger."""


def trace(candidate: Candidate, log: Log) -> Trace:
    manifest = candidate.manifest
    scoring = log.find(manifest.run_id, manifest.target)
    run = f"run `{manifest.run_id}` of `{manifest.target}`"
    if scoring is None or scoring.opening.purpose != "search":
        raise Untraceable(f"The ledger has no scoring for {run}.")
    if scoring.missing:
        raise Untraceable(f"The scoring for {run} has no score of {', '.join(scoring.missing)}.")
    if fault := next(_contradictions(scoring), None):
        raise Untraceable(f"The scoring for {run} contradicts itself: {fault}.")
    return Trace(candidate, log, scoring, claims(scoring, log.used_by(scoring)))


def _contradictions(scoring: Scoring) -> Faults:
    opening = scoring.opening
    cases = len(opening.cases.holdout.split())
    if opening.prompts.keys() != {BASELINE, *opening.finalists} or opening.chosen not in opening.finalists:
        yield "it does not score the baseline and each finalist"
    if opening.prompts.get(BASELINE) != opening.inputs.prompt:
        yield "its baseline is not the live prompt"
    for name, entry in scoring.scores.items():
        measured = (entry.prompt, entry.evalset, entry.task, entry.judge)
        if measured != (opening.prompts[name], opening.inputs.evalset, opening.task, opening.judge):
            yield f"{name} was not measured as the opening says"
        if not 0 < cases == len(entry.cases) == len(entry.clusters):
            yield f"{name} has no score for some holdout cases"
        elif rounded(mean(entry.cases)) != rounded(entry.score):
            yield f"the score of {name} is not the mean of its cases"
        if not set(entry.must_not_regress) <= set(range(cases)):
            yield f"{name} marks a case that the holdout lacks"
        if any(entry.evals.keys() != other.evals.keys() for other in scoring.scores.values()):
            yield "its prompts were scored on different evals"

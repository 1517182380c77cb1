"""The check of a candidate whose holdout an earlier release opened."""

from promptsearch.ledger.consistency import contradiction
from promptsearch.review.checks.check import Check, Faults
from promptsearch.review.checks.trace import Trace
from promptsearch.review.staleness import cure
from promptsearch.stats.claims import claims
from promptsearch.verdict.risks import earlier_rules

GRADER = "grader"


def grader_checks(trace: Trace) -> list[Check[Trace]]:
    """One check that says whose rules measured the candidate, or none if they were today's."""
    if not (rules := earlier_rules(trace.claims.scores)):
        return []
    return [
        Check(GRADER, f"{rules}. {cure(trace.candidate.manifest, trace.candidate.target)}", _not_overruled)
    ]


def _not_overruled(trace: Trace) -> Faults:
    """The verdict stands only until today's rules have judged the same prompt on the same inputs."""
    ours, target = trace.scoring.opening, trace.candidate.target
    for later in trace.log.scorings:
        theirs = later.opening
        if (
            theirs.schema_version > ours.schema_version
            and (theirs.purpose, theirs.target) == ("search", ours.target)
            and theirs.prompts.get(theirs.chosen) == ours.prompts[ours.chosen]
            and not (later.missing or contradiction(later) or target.moved_since(theirs.inputs))
            and (verdict := claims(later, 0).verdict) != "proposed"
        ):
            yield f"Run `{theirs.run_id}` scored this prompt under today's rules, and its verdict is `{verdict}`."

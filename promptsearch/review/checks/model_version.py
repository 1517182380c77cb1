"""The check of a candidate whose model has since answered as another version."""

from promptsearch.ledger.log import Log
from promptsearch.ledger.recorded import versions_by_role
from promptsearch.records.entries import ScoreEntry, Scoring
from promptsearch.review.checks.check import Check
from promptsearch.review.checks.trace import Trace
from promptsearch.review.staleness import cure
from promptsearch.variant import TASK


def version_checks(trace: Trace) -> list[Check[Trace]]:
    """One check that fails if the ledger knows of a newer version. The verifier calls no model, so none can pass."""
    if not (change := changed_version(trace.scoring, trace.log)):
        return []
    fault = f"The candidate is stale: {change}. {cure(trace.candidate.manifest, trace.candidate.target)}"
    return [Check("model", "", lambda _: iter([fault]))]


def changed_version(scoring: Scoring, log: Log) -> str | None:
    """A clause that says so, if the last scoring on the candidate's model was answered by another version."""
    if not (ours := scoring.scores.get(scoring.opening.chosen)):
        return None
    scores = (entry for each in log.scorings for entry in each.scores.values())
    on_the_model = [each for each in scores if each.task == ours.task and _versions(each)]
    if not _versions(ours) or not _versions(ours).isdisjoint(_versions(last := on_the_model[-1])):
        return None
    old, new = (" and ".join(sorted(_versions(each))) for each in (ours, last))
    return f"it was measured on `{old}`, and in run `{last.run_id}` that model answered as `{new}`"


def _versions(entry: ScoreEntry) -> frozenset[str]:
    return versions_by_role(entry.answered_by).get(TASK, frozenset())

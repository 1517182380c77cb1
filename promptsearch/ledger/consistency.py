"""Whether a scoring's entries agree with each other. An intact chain can still hold a faulty run's record."""

from collections.abc import Iterator

from promptsearch.ledger.pool import pool_contradictions
from promptsearch.ledger.recorded import versions_of
from promptsearch.records.entries import Scoring
from promptsearch.records.record import ANCHOR, BASELINE, UNCHANGED, rounded
from promptsearch.stats.intervals import mean


def contradiction(scoring: Scoring) -> str | None:
    """Words the first disagreement among a scoring's entries. None when they agree."""
    return next(_contradictions(scoring), None)


def _contradictions(scoring: Scoring) -> Iterator[str]:
    opening = scoring.opening
    cases = len(opening.cases.holdout.split())
    yield from pool_contradictions(scoring)
    is_narrowed = opening.refreshes or scoring.outputs
    due = opening.finalists.keys() & {opening.chosen, UNCHANGED} if is_narrowed else opening.finalists
    if opening.prompts.keys() - {ANCHOR} != {BASELINE, *due}:
        yield "it does not score the baseline and each finalist"
    if opening.purpose == "search" and opening.chosen not in opening.finalists:
        yield "its choice is not one of its finalists"
    if opening.purpose == "search" and opening.prompts.get(BASELINE) != opening.inputs.prompt:
        yield "its baseline is not the live prompt"
    if opening.prompts.get(UNCHANGED) != (opening.prompts.get(BASELINE) if opening.migrate_to else None):
        yield "it is a migration without the live prompt on the new model, or the reverse"
    if len(opening.cases.measured.split()) not in (0, cases):
        yield "it does not list each case as it was measured"
    if not all(each and set(each) <= set(range(cases)) for each in opening.guarded.values()):
        yield "it gives a label to a case that the holdout lacks"
    if opening.schema_version > 1 and any(len(each) > 1 for each in versions_of(scoring).values()):
        yield "its prompts were answered by different versions of a model"
    for name, entry in scoring.scores.items():
        measured = (entry.prompt, entry.evalset, entry.task, entry.judge)
        if measured != (opening.prompts[name], opening.inputs.evalset, opening.task_of(name), opening.judge):
            yield f"{name} was not measured as the opening says"
        by_case = (entry.cases, entry.clusters, *entry.by_eval.values(), *entry.judged.values())
        if not cases or any(len(each) != scoring.size for each in by_case):
            yield f"{name} has no score for some holdout cases"
        elif entry.score != (None if scoring.outputs else rounded(mean(entry.cases))):
            yield f"the score of {name} is not the mean of its cases"
        if not {*entry.must_not_regress, *(entry.blocked or ())} <= set(range(scoring.size)):
            yield f"{name} marks a case that the holdout lacks"
        if any(not each.keys() <= set(opening.guarded.get(label, ())) for label, each in entry.found.items()):
            yield f"{name} finds a label in a case that does not expect it"
        # A prompt that crashed the application on every case has no grades at all.
        if entry.evals and any(
            entry.evals.keys() != other.evals.keys() for other in scoring.scores.values() if other.evals
        ):
            yield "its prompts were scored on different evals"

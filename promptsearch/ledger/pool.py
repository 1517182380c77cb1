"""What the ledger knows of a pool: the labels that are final, and the inputs that are used up."""

from collections.abc import Iterable, Iterator, Sequence

from promptsearch.evalset.locking import unlock
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.ledger.recorded import measurement
from promptsearch.records.entries import LabelsEntry, LedgerEntry, OpenEntry, OutputsEntry, Scoring
from promptsearch.records.record import BASELINE
from promptsearch.stats.pool import SKIPPED_CANDIDATE, SKIPPED_OTHER

Answers = dict[int, str | None]
"""By position in the holdout, a label, or None for a skip."""


def pair_of(opening: OpenEntry) -> tuple[object, ...]:
    """What is equal for two openings that measure the same candidate and baseline in the same way."""
    return (opening.prompts.get(opening.chosen), *measurement(opening))


def stays_within(entry: LedgerEntry, scoring: Scoring) -> bool:
    """Whether each position that a pool's entry names is one of the opening's holdout."""
    if isinstance(entry, OutputsEntry):
        return max(entry.differing, default=0) < entry.reached <= len(scoring.opening.cases.holdout.split())
    return not isinstance(entry, LabelsEntry) or max(entry.given, default=0) < scoring.size


def labels_of(scoring: Scoring, keys: Sequence[str]) -> Answers:
    """Unlocks a scoring's labels. `keys` has one for each case of its holdout."""
    given = scoring.labels.given if scoring.labels else {}
    return {
        position: locked and unlock(locked, keys[position], scoring.slot("label", position))
        for position, locked in given.items()
    }


def final_labels(scoring: Scoring, keys: Sequence[str], earlier: Iterable[Scoring]) -> Answers:
    """The labels that `earlier` scorings gave to this one's disagreements. A skip binds only its own pair."""
    opening = scoring.opening
    ours = opening.cases.measured.split()
    asked = {ours[position]: position for position in (scoring.outputs.asked if scoring.outputs else ())}
    labels: Answers = {}
    skips: Answers = {}
    for other in earlier:
        if other.labels is None or other.opening.target != opening.target:
            continue
        theirs = other.opening.cases.measured.split()
        for there, locked in other.labels.given.items():
            if (here := asked.get(theirs[there])) is None:
                continue
            if locked:
                labels.setdefault(here, unlock(locked, keys[here], other.slot("label", there)))
            elif pair_of(other.opening) == pair_of(opening):
                skips[here] = None
    return labels | skips


def used_up(holdout: SealedHoldout, scorings: Iterable[Scoring]) -> set[str]:
    """The hashes of the inputs that a scoring went through, once one of its disagreements has left the pool.

    Without the hard inputs the rest is no random sample, and nor are the hard ones by themselves.
    """
    waiting = holdout.where(lambda case: case.awaits_label)
    found: set[str] = set()
    for scoring in scorings:
        if outputs := scoring.outputs:
            hashes = scoring.opening.cases.holdout.split()
            if not waiting.issuperset(hashes[position] for position in outputs.asked):
                found.update(hashes[outputs.labelled : outputs.reached])
    return found


def pool_contradictions(scoring: Scoring) -> Iterator[str]:
    """Words where a complete scoring breaks the stopping rule, or scores what its labels do not."""
    opening, outputs, labels = scoring.opening, scoring.outputs, scoring.labels
    wanted = opening.rule.disagreements
    if wanted is None or outputs is None or labels is None:
        if wanted or outputs or labels:
            yield "it lacks a pool's rule, outputs or labels"
        return
    asked, size = outputs.asked, len(opening.cases.holdout.split())
    has_stopped = {
        "disagreements": len(asked) == wanted and asked[-1] == outputs.reached - 1,
        "end": len(asked) < wanted and outputs.reached == size,
        "budget": len(asked) < wanted and outputs.labelled <= outputs.reached < size,
    }
    if not has_stopped[outputs.stopped_by]:
        yield "it did not stop where its rule says"
    if sorted(labels.given) != asked:
        yield "its labels are not one for each disagreement"
    if not all(set(each) <= outputs.differing.keys() for each in labels.by_label.values()):
        yield "it gives a label to a case on which the prompts agree"
    for name, entry in scoring.scores.items():
        if any(score for position, score in enumerate(entry.cases) if position not in outputs.differing):
            yield f"{name} has a score on a case on which the prompts agree"
        due = SKIPPED_CANDIDATE if name == opening.chosen != BASELINE else SKIPPED_OTHER
        if any(score != due for at, score in enumerate(entry.cases) if labels.given.get(at, "") is None):
            yield "a skipped row does not count against the candidate"

"""The check that a pool's scores rest on the labels that were logged, and on no later ones."""

import json
from collections.abc import Sequence

from promptsearch.evalset.case import normalise
from promptsearch.evalset.locking import key_of, unlock
from promptsearch.ledger.pool import Answers, final_labels, labels_of
from promptsearch.records.entries import OutputsEntry
from promptsearch.records.record import BASELINE
from promptsearch.review.checks.check import Check, Faults, Skip
from promptsearch.review.checks.trace import Trace


def labels_hold(trace: Trace) -> Faults:
    scoring, target = trace.scoring, trace.candidate.target
    outputs, logged = scoring.outputs, scoring.labels
    if outputs is None or logged is None:
        yield "The ledger has no labels for this run."
        return
    holdout = target.evalset.holdout.without(set(scoring.opening.cases.left_out.split()))
    if holdout.digest != scoring.opening.holdout_digest:
        raise Skip("The pool is not the one that was scored.")
    if outputs.labelled != len(holdout) - holdout.unlabelled:
        yield "The cases that were asked about are not the pool's."
    quoted = holdout.copied_into(trace.candidate.variant.content, by_hand=not scoring.opening.seeds)
    if outputs.quoted != tuple(at for at in quoted if at < outputs.reached):
        yield "The cases that are logged as quoted are not those that the prompt quotes."
    keys = holdout.hash_each(key_of)
    given = labels_of(scoring, keys)
    final = final_labels(scoring, keys, trace.log.labelled_before(scoring))
    if again := sum(given[position] != label for position, label in final.items()):
        yield f"This is a second labelling of {again} inputs, whose labels were final."
    if logged.by_label != holdout.label_positions_among(outputs.differing, given, target.evalset.labels):
        yield "The labels that the guard was given are not the logged ones."
    if [(each.type, each.value, each.extract) for each in target.settings.evals] == [("equals", None, None)]:
        yield from _regraded(trace, outputs, keys, given)


def _regraded(trace: Trace, outputs: OutputsEntry, keys: Sequence[str], given: Answers) -> Faults:
    """Grades the opening's outputs again, where that takes no eval's code: plain `equals` on plain labels."""
    scoring = trace.scoring
    wrong, earn_nothing = set(), {*outputs.quoted, *(scoring.scores[BASELINE].blocked or ())}
    for position, label in given.items():
        if label is None or label.startswith(("{", "[")) or position in earn_nothing:
            continue
        try:
            said = json.loads(
                unlock(outputs.differing[position], keys[position], scoring.slot("outputs", position))
            )
        except ValueError:
            wrong.add(position)
            continue
        for name in (BASELINE, scoring.opening.chosen):
            text, score = said[name]["text"].strip(), scoring.scores[name].cases[position]
            must_pass = text == label and said[name]["finish"] == "stop"
            must_fail = normalise(text) != normalise(label)
            if (must_pass and score != 1) or (must_fail and score != 0):
                wrong.add(position)
    if wrong:
        yield f"On {len(wrong)} inputs the scores do not follow from the outputs and the labels."


LABELS = Check(
    "labels", "The scores rest on the first labels that were logged, which are self-reported.", labels_hold
)

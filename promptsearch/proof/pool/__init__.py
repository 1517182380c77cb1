"""Proof on unlabelled inputs. Where the variants agree the gain is 0, so only disagreements need a label."""

from dataclasses import replace

from promptsearch.budget.meter import budget_needed
from promptsearch.concurrency import in_thread
from promptsearch.ledger.recorded import versions_by_role
from promptsearch.proof.holdout import Logged
from promptsearch.proof.keeper import Declaration, Keeper
from promptsearch.proof.measuring import MixedVersions
from promptsearch.proof.pool.questions import Questions
from promptsearch.proof.pool.walk import find_disagreements
from promptsearch.records.manifest import Citation, Claims
from promptsearch.records.record import ANCHOR, BASELINE, UNCHANGED
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.pool import labelling_of


async def score_on_pool(keeper: Keeper, declared: Declaration, scorer: Scorer) -> Logged:
    """Logs the opening and the outputs that differ, and the scores too if no label is missing."""
    # Another finalist would add disagreements that decide nothing.
    needed = (BASELINE, declared.chosen, ANCHOR, UNCHANGED)
    declared = replace(declared, variants={k: each for k, each in declared.variants.items() if k in needed})
    versions = versions_by_role({*declared.origin.answered_by, *scorer.gateway.versions})
    opened = await in_thread(lambda: keeper.open(declared, versions))
    scoring, log = opened.scoring, await in_thread(keeper.ledger.read)
    was_recorded = not scoring.missing

    if scoring.outputs is None:
        cure = "Raise it, commit, and run the same command."
        try:
            with (
                keeper.in_private(scoring, scorer.gateway),
                budget_needed("the pool was being compared", cure),
            ):
                entry = await find_disagreements(keeper.target, opened, declared, scorer, log, versions)
        except MixedVersions:
            keeper.forget_replies(scoring)  # Replayed, they would end the same way.
            raise
        log = await in_thread(
            lambda: keeper.ledger.append(lambda log: [] if log.current(scoring).outputs else [entry])
        )
        keeper.forget_replies(scoring)

    waiting = 0
    if log.current(scoring).missing:
        questions = Questions(keeper.target, log, log.current(scoring))
        if not (waiting := len(questions.open)):
            with keeper.in_private(scoring, scorer.gateway):
                entries = await questions.graded({})
            log = await in_thread(lambda: questions.log(keeper.ledger, entries))
            keeper.forget_replies(scoring)
    return Logged(log.current(scoring), log.used_by(scoring), was_recorded, labels_needed=waiting)


def awaiting(unscored: Claims, logged: Logged) -> Claims:
    """Adds to what a run can say without scores that it awaits labels, and for which scoring."""
    scoring, opening = logged.scoring, logged.scoring.opening
    stated = {
        "run_id": opening.run_id,
        "verdict": "awaiting_labels",
        "labelling": labelling_of(scoring, logged.labels_needed),
        "holdout_scorings_used": logged.scorings_used,
        "inputs": opening.inputs,
        "pipeline_sha": opening.pipeline_sha,
        "ledger": Citation(opening=scoring.hash, last=scoring.last_hash),
    }
    return unscored.model_copy(update=stated)

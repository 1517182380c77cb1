"""`eval --split holdout`: a scoring like any other, which is logged and shows no case."""

from pathlib import Path

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.compare.sides import Side
from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError
from promptsearch.gate.outcome import Outcome
from promptsearch.gate.subject import GatedTarget
from promptsearch.ledger.log import Log
from promptsearch.ledger.recorded import versions_of
from promptsearch.proof.git_keeper import GitKeeper
from promptsearch.proof.holdout import score_on_holdout
from promptsearch.proof.keeper import Declaration, Keeper, Origin
from promptsearch.records.record import BASELINE
from promptsearch.records.run_id import for_target, next_run_id
from promptsearch.runtime import Runtime, scoring_models
from promptsearch.scoring.scorer import Scorer
from promptsearch.target import Target
from promptsearch.variant import Variant


async def on_holdout(subject: GatedTarget, config: Path) -> list[Outcome]:
    """Scores each side. None is compared with the base, which would spend a second scoring."""
    target, outcomes = subject.today, []
    for side in subject.sides:
        if side.target.task_settings != target.task_settings:
            raise InputError(
                f"{side.path}: its model settings are not the live prompt's, with which the holdout is scored. "
                "Restore them, or score it on validation."
            )
    async with Runtime(target, scoring_models(target), proves=True) as runtime:
        keeper = GitKeeper(target, config)
        for side in subject.sides:
            terminal.note(f"Scoring {side.path} on the holdout cases of `{target.name}`.")
            outcomes.append(await _scored(keeper, side, runtime.scorer))
    return outcomes


async def _scored(keeper: Keeper, side: Side, scorer: Scorer) -> Outcome:
    target, log = keeper.target, await in_thread(keeper.ledger.read)
    run_id = next_run_id({scoring.opening.run_id for scoring in log.scorings}, "eval")
    run_id = for_target(run_id, target.project.config, target.name)
    declared = Declaration(Origin(run_id, "eval"), {BASELINE: side.variant}, BASELINE)
    await _learn_versions(log, target, declared.variants[BASELINE], scorer)
    logged = await score_on_holdout(keeper, declared, scorer)
    opening = logged.scoring.opening
    if logged.was_recorded:
        terminal.note(f"Run {opening.run_id} scored this prompt; its score stands.")
    entry = logged.scoring.scores[opening.chosen]
    return Outcome(
        target.name,
        "holdout",
        "scored",
        prompt=side.path,
        score=entry.score,
        cases=len(entry.cases),
        repeats=opening.repeats,
        evals=entry.evals,
        scorings_used=logged.scorings_used,
    )


async def _learn_versions(log: Log, target: Target, variant: Variant, scorer: Scorer) -> None:
    """Scores one seen case when a recorded score came through an alias, which may now mean another version."""
    names = {str(each.get("model")) for each in (target.task_settings, target.judge_settings) if each}
    recorded = (each for each in log.scorings if each.opening.prompts.get(BASELINE) == variant.digest)
    answered = {name for each in recorded for found in versions_of(each).values() for name in found}
    if answered - names:
        with budget_needed("the models' versions were being checked"):
            await scorer.score((variant, case, "eval/0") for case in target.evalset.seen[:1])

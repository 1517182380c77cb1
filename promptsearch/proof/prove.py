"""The one way to a verdict: choose on validation, log the choice, and only then open the holdout."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import Plan
from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError
from promptsearch.proof.choice import Choice, choose_among
from promptsearch.proof.common_cases import held_to_common_cases
from promptsearch.proof.holdout import score_on_holdout
from promptsearch.proof.keeper import Declaration, Keeper, Origin
from promptsearch.proof.pool import awaiting, score_on_pool
from promptsearch.proof.rare_labels import held_to_rare_labels
from promptsearch.proof.worth import block_worth
from promptsearch.records.manifest import BlockWorth, Claims, Costs, split_reference
from promptsearch.records.record import rounded
from promptsearch.scoring.new_model import check_new_model_answers
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.timing import time_against
from promptsearch.scoring.validation import Finalists
from promptsearch.stats.claims import claims
from promptsearch.stats.intervals import mean
from promptsearch.target import Target


@dataclass(frozen=True)
class Proof:
    """What came of a set of finalists. The verdict is among the claims."""

    choice: Choice
    claims: Claims
    worth: tuple[BlockWorth, ...] = ()
    was_recorded: bool = False
    """An earlier run had scored this choice, so its verdict was read from the ledger."""


async def prove(
    finalists: Finalists,
    origin: Origin,
    plan: Plan,
    scorer: Scorer,
    keeper: Keeper | None,
    *,
    measures_worth: bool = False,
    before_holdout: Callable[[float], object] = lambda calls: None,
) -> Proof:
    """Chooses a finalist and has the holdout judge it. Without a `keeper` the holdout stays closed."""
    check_new_model_answers({*origin.answered_by, *scorer.gateway.versions}, plan.target)
    choice = await _timed_on_its_model(choose_among(finalists, plan.target), plan, scorer)
    choice = await held_to_common_cases(choice, plan.target, scorer)
    if keeper:
        choice = await held_to_rare_labels(choice, plan, scorer)
    if keeper is None or choice.chosen is None:
        return Proof(choice, _unscored_claims(choice, origin, plan.target, keeper, scorer))
    worth = await block_worth(plan, scorer, choice) if measures_worth else ()

    # A scoring that the budget cannot finish would be spent for nothing. One that is open is partly paid for.
    needed = choice.cost_per_case * plan.holdout_scores
    if not (
        scorer.gateway.meter.can_pay_for(needed) or await in_thread(lambda: keeper.has_opened(origin.run_id))
    ):
        raise InputError(
            f"The holdout needs {needed.calls:,.0f} calls, {terminal.dollars(needed.usd)} and the time for them, "
            "which is more than is left of search.budget, so it stays closed. Raise the budget, commit, and "
            "run the same command."
        )
    before_holdout(needed.calls)
    declared = Declaration(origin, choice.variants, choice.chosen, choice.ranking, choice.convergent)
    score = score_on_pool if plan.target.rule.disagreements else score_on_holdout
    logged = await score(keeper, declared, scorer)
    if logged.labels_needed:
        return Proof(
            choice, awaiting(_unscored_claims(choice, origin, plan.target, keeper, scorer), logged), worth
        )
    return Proof(choice, claims(logged.scoring, logged.scorings_used), worth, logged.was_recorded)


async def _timed_on_its_model(choice: Choice, plan: Plan, scorer: Scorer) -> Choice:
    """Withdraws a choice whose model is too slow. A search times prompts on one model only."""
    winner, baseline = choice.winner.variant, choice.baseline.variant
    if choice.chosen is None or winner.model == baseline.model:
        return choice
    with budget_needed("the models were being timed"):
        rejection = await time_against(winner, baseline, plan, scorer.score)
    if rejection is None:
        return choice
    terminal.note(f"The move is rejected: {rejection.detail}.")
    return replace(choice, chosen=None, rejection=rejection)


def _unscored_claims(
    choice: Choice, origin: Origin, target: Target, keeper: Keeper | None, scorer: Scorer
) -> Claims:
    """States what a run can say when the holdout stayed closed: by request, or for want of a candidate."""
    is_skipped = choice.chosen or target.is_above_goal(rounded(mean(choice.baseline.scores)))
    return Claims(
        run_id=origin.run_id,
        target=target.name,
        verdict="skipped" if is_skipped else "no_candidate",
        unproven=keeper is None,
        seeds=origin.seeds,
        task=target.task_settings,
        proposer=origin.proposer,
        judge=target.judge_settings,
        answered_by=tuple(sorted({*origin.answered_by, *scorer.gateway.versions})),
        spb_risk=origin.family == "same",
        family=origin.family,
        tuning_cases=split_reference(target.evalset.digest, "tuning"),
        holdout_cases=split_reference(target.evalset.digest, "holdout"),
        rule=target.rule,
        finalists=choice.ranking,
        budget=Costs(tokens=choice.winner.variant.tokens, baseline_tokens=target.live.tokens),
        convergent_instructions=choice.convergent,
        prompt_digest=choice.winner.variant.digest,
        inputs=keeper.inputs if keeper else target.fingerprint(),
        pipeline_sha=keeper.commit if keeper else None,
    )

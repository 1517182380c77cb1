"""The check that only a migration needs: the search compared prompts on the new model, not the two models."""

from __future__ import annotations

from promptsearch.budget.meter import OutOfBudget
from promptsearch.constraints import Rejection
from promptsearch.errors import InputError
from promptsearch.prompt.prompt import Prompt
from promptsearch.scoring.scorer import Scorer
from promptsearch.search.bench import time_in_turns
from promptsearch.search.objections import objection_to_latency
from promptsearch.search.plan import Plan


async def objection_to_move(chosen: Prompt, old: Prompt, plan: Plan, scorer: Scorer) -> Rejection | None:
    cap = plan.target.settings.constraints.max_added_p95_ms
    if cap is None or not plan.timed_pairs:
        return None
    try:
        return objection_to_latency(*await time_in_turns(chosen, old, plan, scorer.score), cap)
    except OutOfBudget as exhausted:
        raise InputError(
            f"search.budget.{exhausted} ran out while the models were being timed. Raise it."
        ) from None

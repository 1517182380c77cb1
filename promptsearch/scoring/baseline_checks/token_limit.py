"""Stops a run whose baseline loses cases only because `max_tokens` ends its replies. Any briefer prompt would gain."""

from collections.abc import Mapping, Sequence

from promptsearch.budget.meter import budget_needed
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.scoring.baseline_checks.more_room import losses_to_limit
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import roomier
from promptsearch.target import Target


async def check_tokens_suffice(
    results: Mapping[Case, Sequence[ScoredCase]], target: Target, scorer: Scorer
) -> None:
    """Raises InputError when enough of the live prompt's replies come out right once they have more room."""
    settings, limit = target.settings, scorer.gateway.models["task"].max_tokens
    if settings.application or settings.conversation or settings.max_cut_off == 1 or roomier(limit) == limit:
        return
    call = target.uses.roomiest if target.uses else None
    if call and call.max_tokens and call.max_tokens <= limit:
        return  # Production cuts them off too.
    with budget_needed("replies that reached `max_tokens` were being asked for again"):
        losses = await losses_to_limit(
            results, target.live, scorer, hit_limit=lambda output: output.finish == "length"
        )
    if losses:
        role = "migrate_to" if target.migrate_to else "task"
        owner = f"targets.{target.name}." if getattr(settings.models, role) else ""
        raise InputError(
            f"{target.project.config_path}: {owner}models.{role}.max_tokens: {losses.failed} of the baseline's "
            f"{len(results)} replies on validation are cut off at {limit:,} tokens and fail. Of {losses.retried} "
            f"that got more room, {losses.cured} then did better. A search would reward any briefer prompt, "
            f"better or not. Set `max_tokens: {(call and call.max_tokens) or roomier(limit)}`. If production has "
            "this very limit, set `max_cut_off: 1` on the target."
        )

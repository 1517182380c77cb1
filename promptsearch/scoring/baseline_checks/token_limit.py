"""Stops a run whose baseline loses cases only because `max_tokens` ends its replies. Any briefer prompt would gain."""

from collections.abc import Mapping, Sequence

from promptsearch.budget.meter import budget_needed
from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import roomier
from promptsearch.target import Target

SAMPLE = 12
"""So many of the cases that failed at the limit are asked again."""
FEWEST_CURED = 2
"""One may be chance."""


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
    failed = [
        case for case, (first, *_) in results.items() if first.output.finish == "length" and first.score < 1
    ]
    if not is_enough_for_a_gain(len(failed), len(results)):
        return
    sample = failed[:SAMPLE]
    with budget_needed("replies that reached `max_tokens` were being asked for again"):
        longer = await scorer.with_more_room().score((target.live, case, "search/0") for case in sample)
    cured = sum(each.score > results[case][0].score for case, each in zip(sample, longer, strict=True))
    if cured >= FEWEST_CURED and is_enough_for_a_gain(cured * len(failed) // len(sample), len(results)):
        role = "migrate_to" if target.migrate_to else "task"
        owner = f"targets.{target.name}." if getattr(settings.models, role) else ""
        raise InputError(
            f"{target.project.config_path}: {owner}models.{role}.max_tokens: {len(failed)} of the baseline's "
            f"{len(results)} replies on validation are cut off at {limit:,} tokens and fail. Of {len(sample)} "
            f"that got more room, {cured} then did better. A search would reward any briefer prompt, better or not. "
            f"Set `max_tokens: {(call and call.max_tokens) or roomier(limit)}`. If production has this very limit, set "
            "`max_cut_off: 1` on the target."
        )

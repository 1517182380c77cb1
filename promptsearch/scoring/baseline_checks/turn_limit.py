"""Stops a run whose baseline loses conversations only because `turns` ends them. Any quicker prompt would gain."""

from collections.abc import Mapping, Sequence

from promptsearch.budget.meter import budget_needed
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.scoring.baseline_checks.more_room import losses_to_limit
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import Output
from promptsearch.target import Target


async def check_turns_suffice(
    results: Mapping[Case, Sequence[ScoredCase]], target: Target, scorer: Scorer
) -> None:
    """Raises InputError when enough of the live prompt's conversations end well once they may run twice as long."""
    conversation = target.settings.conversation
    if not conversation or target.settings.max_cut_off == 1:
        return
    turns = conversation.turns

    def used_the_room(output: Output) -> bool:
        # One that the user ends at the limit, or never, may only have been graded otherwise.
        return len(output.replies) - output.goodbyes > turns and not output.hit_turn_limit

    with budget_needed("conversations that reached `turns` were being played on"):
        losses = await losses_to_limit(
            results,
            target.live,
            scorer,
            hit_limit=lambda output: output.hit_turn_limit,
            used_the_room=used_the_room,
        )
    if losses:
        raise InputError(
            f"{target.project.config_path}: targets.{target.name}.conversation.turns: {losses.failed} of the "
            f"baseline's {len(results)} conversations on validation fail at the limit of {turns} replies. Of "
            f"{losses.retried} that were played on, {losses.cured} then did better. A search would reward any "
            f"quicker prompt, better or not. Set `turns: {2 * turns}`. If production has this very limit, set "
            "`max_cut_off: 1` on the target."
        )

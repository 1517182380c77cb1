"""Stops a run whose baseline loses conversations only because `turns` ends them. Any quicker prompt would gain."""

from collections.abc import Mapping, Sequence

from promptsearch.budget.meter import budget_needed
from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Scorer
from promptsearch.target import Target

SAMPLE = 12
"""So many of the conversations that failed at the limit are played on."""
FEWEST_CURED = 2
"""One may be a judge's whim."""


async def check_turns_suffice(
    results: Mapping[Case, Sequence[ScoredCase]], target: Target, scorer: Scorer
) -> None:
    """Raises InputError when enough of the live prompt's conversations end well once they may run twice as long."""
    conversation = target.settings.conversation
    if not conversation or target.settings.max_cut_off == 1:
        return
    turns = conversation.turns
    failed = [
        case for case, (first, *_) in results.items() if first.output.hit_turn_limit and first.score < 1
    ]
    if not is_enough_for_a_gain(len(failed), len(results)):
        return
    sample = failed[:SAMPLE]
    with budget_needed("conversations that reached `turns` were being played on"):
        longer = await scorer.with_more_room().score((target.live, case, "search/0") for case in sample)
    # One that the user ends at the limit, or never, may only have been graded otherwise.
    cured = sum(
        each.score > results[case][0].score
        and len(each.output.replies) - each.output.goodbyes > turns
        and not each.output.hit_turn_limit
        for case, each in zip(sample, longer, strict=True)
    )
    if cured >= FEWEST_CURED and is_enough_for_a_gain(cured * len(failed) // len(sample), len(results)):
        raise InputError(
            f"{target.project.config_path}: targets.{target.name}.conversation.turns: {len(failed)} of the "
            f"baseline's {len(results)} conversations on validation fail at the limit of {turns} replies. Of "
            f"{len(sample)} that were played on, {cured} then did better. A search would reward any quicker prompt, "
            f"better or not. Set `turns: {2 * turns}`. If production has this very limit, set `max_cut_off: 1` on "
            "the target."
        )

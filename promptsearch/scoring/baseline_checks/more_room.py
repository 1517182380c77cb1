"""Tells whether a limit is why the baseline fails, by asking some of those cases again with more room."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.evalset.case import Case
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import Output
from promptsearch.variant import Variant

SAMPLE = 12
"""So many of the cases that failed at the limit are asked again."""
FEWEST_CURED = 2
"""One may be chance."""


class Losses(NamedTuple):
    """How many cases failed at the limit, how many of those were asked again, and how many then did better."""

    failed: int
    retried: int
    cured: int


async def losses_to_limit(
    results: Mapping[Case, Sequence[ScoredCase]],
    live: Variant,
    scorer: Scorer,
    *,
    hit_limit: Callable[[Output], bool],
    used_the_room: Callable[[Output], bool] = lambda _: True,
) -> Losses | None:
    """The counts, if more room cures enough cases for a gain. A retry is a cure only if it `used_the_room`."""
    failed = [case for case, (first, *_) in results.items() if hit_limit(first.output) and first.score < 1]
    if not is_enough_for_a_gain(len(failed), len(results)):
        return None
    sample = failed[:SAMPLE]
    longer = await scorer.with_more_room().score((live, case, "search/0") for case in sample)
    cured = sum(
        each.score > results[case][0].score and used_the_room(each.output)
        for case, each in zip(sample, longer, strict=True)
    )
    if cured >= FEWEST_CURED and is_enough_for_a_gain(cured * len(failed) // len(sample), len(results)):
        return Losses(len(failed), len(sample), cured)
    return None

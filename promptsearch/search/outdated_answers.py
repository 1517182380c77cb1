"""Finds a winner that gains on old cases and loses on new ones, as when it learns a policy that has changed."""

import contextlib
from itertools import groupby, islice

from promptsearch.budget.meter import OutOfBudget
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case
from promptsearch.evalset.dates import Moment, timelines
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.labels import sign_test

MOST_COLUMNS, NEWEST_CASES = 4, 40
"""For so many columns, both prompts meet so many of the newest cases, if the budget allows."""
BY_CHANCE = 0.01
"""Every date is tried as that of the change, so each gets little risk. Seven losses and no gain are beyond this."""


async def objection_to_recent_losses(search: Search, winner: SeedTrial) -> Rejection | None:
    """Objects if the cases from some date on lose beyond chance, and the earlier ones gain."""
    for column, moments in islice(timelines([*search.common_order, *search.validation]), MOST_COLUMNS):
        newest = list(moments)[:NEWEST_CASES]
        with contextlib.suppress(OutOfBudget):
            await search.score_all((each, newest) for each in (search.baseline, winner))
        if counts := _recent_losses(moments, winner.gains_over(search.baseline)):
            return Rejection(
                "outdated",
                f"it gains on older cases, but loses {counts[0]} and wins {counts[1]} of the newest by `{column}`, "
                "so the older answers may be outdated",
            )
    return None


def _recent_losses(moments: dict[Case, Moment], gains: dict[Case, float]) -> tuple[int, int] | None:
    """How many cases were lost and won since the latest change that shows."""
    changed = [case for case in moments if gains.get(case)]
    lost, won, newer, older = 0, 0, 0.0, sum(gains[case] for case in changed)
    for _, cases in groupby(changed, moments.get):
        for gain in (gains[case] for case in cases):
            lost, won, newer, older = lost + (gain < 0), won + (gain > 0), newer + gain, older - gain
        if sign_test(lost, won) <= BY_CHANCE and newer < 0 < older:
            return lost, won
    return None

"""Finds a winner that gains on old cases and loses on new ones, as when it learns a policy that has changed."""

import contextlib

from promptsearch.budget.meter import OutOfBudget
from promptsearch.constraints import Rejection
from promptsearch.evalset.dates import newest_first
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.labels import sign_test

NEWEST_CASES = 40
"""Both prompts meet so many of the newest cases, if the budget allows."""
BY_CHANCE = 0.01
"""Every date is tried as that of the change, so each gets little risk. Seven losses and no gain are beyond this."""


async def objection_to_recent_losses(search: Search, winner: SeedTrial) -> Rejection | None:
    """Objects if the cases from some date on lose beyond chance, and the earlier ones gain."""
    if not (dated := newest_first([*search.common_order, *search.validation])):
        return None
    column, cases = dated
    with contextlib.suppress(OutOfBudget):
        await search.score_all((each, cases[:NEWEST_CASES]) for each in (search.baseline, winner))
    met = (case for case in cases if case in winner.results and case in search.baseline.results)
    gains = [gain for case in met if (gain := winner.score(case) - search.baseline.score(case))]
    lost = 0
    for count, gain in enumerate(gains, 1):
        lost += gain < 0
        if sign_test(lost, count - lost) <= BY_CHANCE and sum(gains[:count]) < 0 < sum(gains[count:]):
            return Rejection(
                "outdated",
                f"it gains on older cases, but loses {lost} and wins {count - lost} of the newest by `{column}`, so "
                "the older answers may be outdated",
            )
    return None

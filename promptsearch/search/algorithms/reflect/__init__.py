"""`reflect`, the default algorithm."""

from promptsearch.search.algorithms.examples import choose_examples
from promptsearch.search.algorithms.reflect.climb import Climb
from promptsearch.search.algorithms.reflect.outlook import Outlook
from promptsearch.search.algorithms.reflect.proof import prune
from promptsearch.search.algorithms.reflect.shrink import Shrink
from promptsearch.search.harness import Search
from promptsearch.search.proposer import Stop

EXAMPLES_SHARE = 0.35
"""Of the budget, when there is a proposer to spend the rest on."""
SURVEY_SHARE, LEAST_CASES, MOST_CASES = 0.2, 24, 600
"""The climb works on as many tuning cases as this share of the budget can score once."""


class Reflect:
    async def search(self, search: Search) -> str:
        if search.target.rule.objective == "cost":
            return await Shrink(search).run()
        can_choose = search.target.settings.max_examples > 0
        if not search.proposer.exists:
            return await choose_examples(search, 1.0) if can_choose else "there is no proposer"
        if can_choose:
            await choose_examples(search, EXAMPLES_SHARE)
        leader = search.leader
        size = int(min(MOST_CASES, max(LEAST_CASES, search.affordable(leader) * SURVEY_SHARE)))
        cases = [c for c in search.tuning if not (c.expected and search.example(c) in leader.prompt.examples)]
        cases = cases[:size] or list(search.tuning)
        await search.score(leader, cases)
        outlook = Outlook(cases, leader)
        try:
            stopped = await Climb(search, outlook).run()
        except Stop as stop:
            stopped = str(stop)
        await prune(search, outlook)
        return stopped

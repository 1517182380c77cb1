"""`rewrite`: a set number of rewrites from the lowest-scoring cases. Each accepted one is the next baseline."""

from promptsearch.search.algorithms.racing import lead_of
from promptsearch.search.harness import Search

FAILURES_SHOWN = 5
LEAST_CASES = 16


class Rewrite:
    async def search(self, search: Search) -> str:
        attempts = search.options.max_attempts
        # Half of the budget is left for the proposer, and for prompts that grow.
        cases = search.tuning[
            : max(LEAST_CASES, int(min(search.affordable(search.leader), 1e9) / 2 / (attempts + 1)))
        ]
        for _ in range(attempts):
            parent = search.leader
            await search.score(parent, cases)
            lowest = sorted(search.rng.sample(cases, len(cases)), key=parent.score)[:FAILURES_SHOWN]
            if not (failures := [case for case in lowest if parent.score(case) < 1]):
                return "no tuning case fails"
            child = await search.propose(parent, failures)
            if child.fate == "rejected":
                continue
            await search.score(child, cases)
            if (lead := lead_of(child, parent, cases)).gain > 0:
                await search.lead(child, str(lead), lead.gain)
            else:
                search.drop(child, str(lead))
        return f"it has made its {attempts} attempts"

"""Chooses the failures that the proposer sees."""

from collections import Counter
from collections.abc import Iterable

from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.reflect.outlook import Outlook
from promptsearch.search.harness import Search

SHOWN = 4
"""Failures per request."""
NEAR = 5
FADE, ALREADY_COVERED = 0.7, 0.2
"""What is left of a failure's promise after a try at it, and after one like it is picked."""
RECHECKS = 3


class Failures:
    """A failure among failing neighbours has a cause that a rule can fix. A lone one is often noise or a
    wrong label. Failures that were shown before, or are like one already picked, give way to others."""

    def __init__(self, search: Search, outlook: Outlook) -> None:
        self._search, self._outlook = search, outlook
        self._tries: Counter[Case] = Counter()

    async def pick(self, groups: int) -> list[list[Case]]:
        """Up to this many groups of cases that the leader really fails."""
        leader = self._search.leader
        for _ in range(RECHECKS):
            picked = self._most_promising(groups * SHOWN)
            await self._search.score(leader, picked)
            if len(failing := [case for case in picked if leader.score(case) < 1]) >= 0.75 * len(picked):
                break
        for case in failing:
            self._tries.update([case, case, *self._near(case)])
        groups = min(groups, -(-len(failing) // 2))
        return [failing[group::groups] for group in range(groups)]

    def give_up(self, cases: Iterable[Case]) -> None:
        self._tries.update(dict.fromkeys(cases, 10))

    def _most_promising(self, count: int) -> list[Case]:
        outlook, rng = self._outlook, self._search.rng
        promise = {
            case: (1 - outlook.score(case))
            * (0.05 + outlook.shortfall(self._near(case))) ** 2
            * FADE ** self._tries[case]
            * rng.uniform(0.5, 1)
            for case in outlook.cases
            if outlook.score(case) < 1
        }
        picked: list[Case] = []
        while promise and len(picked) < count:
            picked.append(best := max(promise, key=promise.__getitem__))
            del promise[best]
            for case in promise:
                if best in self._near(case) or case in self._near(best):
                    promise[case] *= ALREADY_COVERED
        return picked

    def _near(self, case: Case) -> list[Case]:
        return self._outlook.neighbours.of(case)[:NEAR]

"""Scores variants on cases."""

import math
from collections.abc import Iterable, Sequence

from promptsearch.budget.meter import OutOfBudget
from promptsearch.concurrency import together
from promptsearch.evalset.case import Case
from promptsearch.models.gateway import Gateway
from promptsearch.models.tab import Tab
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.reads import ReadGuard
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.task import Task
from promptsearch.stats.intervals import mean
from promptsearch.variant import Variant

Job = tuple[Variant, Case, str]
"""A variant, a case, and the draw that tells one repeat from another."""


class Scorer:
    """Has the task answer a case, and the grader score the answer."""

    def __init__(
        self,
        gateway: Gateway,
        task: Task,
        grader: Grader,
        guard: ReadGuard | None = None,
        longer_task: Task | None = None,
    ) -> None:
        self.gateway = gateway
        self._task, self._longer_task = task, longer_task or task
        self.grader = grader
        self._guard = guard
        self._outdatings = 0

    def with_more_room(self) -> "Scorer":
        """The scorer whose replies, or conversations, may run longer."""
        return Scorer(self.gateway, self._longer_task, self.grader, self._guard)

    async def score(self, jobs: Iterable[Job]) -> list[ScoredCase]:
        """Returns a result for each job. Calls start in the order of `jobs`."""
        listed, before = list(jobs), self._outdatings
        outcomes = await together(self._try(*job) for job in listed)
        if self._outdatings > before:  # The replies are kept, so only the doubtful grades are paid for again.
            outcomes = await together(self._try(*job) for job in listed)
        if exhausted := next((each for each in outcomes if isinstance(each, OutOfBudget)), None):
            raise exhausted
        return [each for each in outcomes if isinstance(each, ScoredCase)]

    async def mean_scores(self, variant: Variant, cases: Sequence[Case], repeats: int) -> list[float]:
        """Each seen case's score over its repeats. Replies that a search has had are reused."""
        results = await self.score((variant, case, f"search/{n}") for case in cases for n in range(repeats))
        return [
            mean(each.score for each in results[at : at + repeats]) for at in range(0, len(results), repeats)
        ]

    async def rehearse(self, variant: Variant, case: Case, draw: str) -> None:
        """Has the task answer without grading it, so that a failure is the task's. Scoring reuses the reply."""
        await self._task.perform(variant, case, Tab(self.gateway, draw, variant.model))

    async def _try(self, variant: Variant, case: Case, draw: str) -> ScoredCase | OutOfBudget:
        """Scores one job. Running out is returned and not raised, so that calls already paid for are left to finish."""
        tab = Tab(self.gateway, draw, variant.model)
        try:
            output = await self._task.perform(variant, case, tab)
            score, grades, checks = await self.grader.grade(output, case, tab)
        except OutOfBudget as exhausted:
            return exhausted
        self._outdatings += tab.outdates_grades
        if self._guard:
            self._guard.check()
        answers = tab.answers("task")
        usd, seconds = math.fsum(a.usd for a in answers), math.fsum(a.seconds for a in answers)
        discount = math.fsum(a.cache_discount for a in answers)
        reasoned = any(a.reply.had_reasoning for a in answers)
        result = ScoredCase(
            output, score, grades, tab.cost, usd, seconds, tab.versions, discount, checks, reasoned
        )
        return self._guard.screened(result, case) if self._guard else result

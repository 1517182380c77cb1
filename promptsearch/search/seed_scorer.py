"""Scores one seed's trials against its share, keeping back what its leader still needs."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence

from promptsearch.budget.cost import Cost, total
from promptsearch.budget.estimate import HEADROOM
from promptsearch.budget.plan import Plan
from promptsearch.budget.share import Share
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Job, Scorer
from promptsearch.scoring.timing import time_against
from promptsearch.search.trial import SeedTrial

TELLING_CASES = 8
"""After this many cases, a trial's own costs say more than its length does."""

Work = Iterable[tuple[SeedTrial, Sequence[Case]]]


class SeedScorer:
    def __init__(self, plan: Plan, scorer: Scorer, share: Share, baseline: SeedTrial) -> None:
        self._plan, self._scorer, self._share, self._baseline = plan, scorer, share, baseline
        self._validation = frozenset(plan.target.evalset.validation)
        self._one_batch_at_a_time = asyncio.Lock()
        self.leader, self.grader = baseline, scorer.grader
        share.keep(self._finishing(baseline))

    def case_cost(self, trial: SeedTrial) -> Cost:
        """Estimated from its length, unless its own results show that it draws longer answers."""
        estimate = self._plan.case_cost.of(trial.variant)
        if len(trial.results) < TELLING_CASES:
            return estimate
        seen = trial.case_cost
        return Cost(max(estimate.calls, seen.calls), max(estimate.usd, seen.usd))

    def keep_for_holdout(self, trial: SeedTrial) -> None:
        self._share.keep(self._holdout_cost(trial))

    def affordable(self, trial: SeedTrial) -> float:
        spare = self._share.spare - self._extra_to_lead(trial)
        return self.case_cost(trial).times_in(spare)

    def crown(self, trial: SeedTrial) -> None:
        self._share.require(self._extra_to_lead(trial))
        self._share.keep(self._finishing(trial))
        self.leader = trial

    async def score(self, work: Work, repeats: int = 1, *, is_shared: bool = False) -> None:
        """Adds the results that the trials lack. All seeds ask for `is_shared` work, and split its cost."""
        part = 1 / len(self._plan.seeds) if is_shared else 1
        async with self._one_batch_at_a_time:
            wanted = dict.fromkeys((trial, case) for trial, cases in work for case in cases)
            jobs = [(t, case, n) for t, case in wanted for n in range(len(t.results.get(case, ())), repeats)]
            if any(trial.fate == "rejected" for trial, _, _ in jobs):
                raise ValueError("a rejected trial cannot be scored")
            unkept = Counter(t for t, case, _ in jobs if not (t is self.leader and case in self._validation))
            self._share.require(
                total(self.case_cost(trial) * count for trial, count in unkept.items()) * part
            )
            if unkept.total() < len(jobs):
                self._share.keep(self._finishing(self.leader, less=len(jobs) - unkept.total()))
            results = await self._paid(
                [(trial.variant, case, f"search/{n}") for trial, case, n in jobs], part
            )
            for (trial, case, _), result in zip(jobs, results, strict=True):
                trial.results.setdefault(case, []).append(result)

    async def time(self, trial: SeedTrial, *, is_kept: bool = False) -> Rejection | None:
        """Times a trial against the baseline. `is_kept` is for the leader's last check, which was set aside."""
        if is_kept:
            self.keep_for_holdout(trial)
        else:
            self._share.require(self._plan.timing_cost(trial.variant))
        return await time_against(trial.variant, self._baseline.variant, self._plan, self._paid)

    async def _paid(self, jobs: Sequence[Job], part: float = 1) -> list[ScoredCase]:
        results = await self._scorer.score(jobs)
        self._share.charge(total(result.cost for result in results) * part)
        return results

    def _finishing(self, trial: SeedTrial, less: int = 0) -> Cost:
        plan, repeats = self._plan, self._plan.target.repeats
        left = sum(max(0, repeats - len(trial.results.get(case, ()))) for case in self._validation) - less
        return self.case_cost(trial) * left + plan.timing_cost(trial.variant) + self._holdout_cost(trial)

    def _holdout_cost(self, trial: SeedTrial) -> Cost:
        return self.case_cost(trial) * (self._plan.holdout_scores * HEADROOM)

    def _extra_to_lead(self, trial: SeedTrial) -> Cost:
        extra = self._finishing(trial) - self._share.kept
        return Cost(max(0.0, extra.calls), max(0.0, extra.usd))

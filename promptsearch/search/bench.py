"""Scores one seed's trials against its allowance, keeping back what its leader still needs."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence

from promptsearch.budget.cost import Cost, total
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import Prompt
from promptsearch.scoring.migration import task_role
from promptsearch.scoring.result import Result
from promptsearch.scoring.scorer import Job, Scorer
from promptsearch.search.allowance import Allowance
from promptsearch.search.objections import objection_to_latency
from promptsearch.search.plan import HEADROOM, Plan
from promptsearch.search.trial import Trial

TELLING_CASES = 8

Work = Iterable[tuple[Trial, Sequence[Case]]]


class Bench:
    def __init__(self, plan: Plan, scorer: Scorer, allowance: Allowance, baseline: Trial) -> None:
        self._plan, self._scorer, self._allowance, self._baseline = plan, scorer, allowance, baseline
        self._validation = frozenset(plan.target.evalset.validation)
        self._one_batch_at_a_time = asyncio.Lock()
        self.leader = baseline
        allowance.keep(self._finishing(baseline))

    def case_cost(self, trial: Trial) -> Cost:
        """Estimated from its length, unless its own results show that it draws longer answers."""
        estimate = self._plan.case_cost.of(trial.prompt)
        if len(trial.results) < TELLING_CASES:
            return estimate
        seen = trial.case_cost
        return Cost(max(estimate.calls, seen.calls), max(estimate.usd, seen.usd))

    def keep_for_holdout(self, trial: Trial) -> None:
        self._allowance.keep(self._holdout_cost(trial))

    def affordable(self, trial: Trial) -> float:
        spare = self._allowance.spare - self._extra_to_lead(trial)
        return self.case_cost(trial).times_in(spare)

    def crown(self, trial: Trial) -> None:
        self._allowance.require(self._extra_to_lead(trial))
        self._allowance.keep(self._finishing(trial))
        self.leader = trial

    async def score(self, work: Work, repeats: int = 1) -> None:
        async with self._one_batch_at_a_time:
            wanted = dict.fromkeys((trial, case) for trial, cases in work for case in cases)
            jobs = [(t, case, n) for t, case in wanted for n in range(len(t.results.get(case, ())), repeats)]
            if any(trial.fate == "rejected" for trial, _, _ in jobs):
                raise ValueError("a rejected trial cannot be scored")
            unkept = Counter(t for t, case, _ in jobs if not (t is self.leader and case in self._validation))
            self._allowance.require(total(self.case_cost(trial) * count for trial, count in unkept.items()))
            if unkept.total() < len(jobs):
                self._allowance.keep(self._finishing(self.leader, less=len(jobs) - unkept.total()))
            results = await self._paid([(trial.prompt, case, f"search/{n}") for trial, case, n in jobs])
            for (trial, case, _), result in zip(jobs, results, strict=True):
                trial.results.setdefault(case, []).append(result)

    async def time(self, trial: Trial, cap: float, *, is_kept: bool = False) -> Rejection | None:
        """`is_kept`: this is the leader's last check, which was set aside."""
        if is_kept:
            self.keep_for_holdout(trial)
        else:
            self._allowance.require(self._plan.timing_cost(trial.prompt))
        new, old = await time_in_turns(trial.prompt, self._baseline.prompt, self._plan, self._paid)
        return objection_to_latency(new, old, cap)

    async def _paid(self, jobs: Sequence[Job]) -> list[Result]:
        results = await self._scorer.score(jobs)
        self._allowance.charge(total(result.cost for result in results))
        return results

    def _finishing(self, trial: Trial, less: int = 0) -> Cost:
        plan, repeats = self._plan, self._plan.target.repeats
        left = sum(max(0, repeats - len(trial.results.get(case, ()))) for case in self._validation) - less
        return self.case_cost(trial) * left + plan.timing_cost(trial.prompt) + self._holdout_cost(trial)

    def _holdout_cost(self, trial: Trial) -> Cost:
        return self.case_cost(trial) * (self._plan.holdout_scores * HEADROOM)

    def _extra_to_lead(self, trial: Trial) -> Cost:
        extra = self._finishing(trial) - self._allowance.kept
        return Cost(max(0.0, extra.calls), max(0.0, extra.usd))


async def time_in_turns(
    candidate: Prompt, baseline: Prompt, plan: Plan, score: Callable[[Sequence[Job]], Awaitable[list[Result]]]
) -> tuple[list[Result], list[Result]]:
    """Fresh calls, the two prompts taking turns, so that the server's load falls on both alike."""
    cases, pair = plan.target.evalset.validation, (candidate, baseline)
    order = [(n, (n + turn) % 2) for n in range(plan.timed_pairs) for turn in range(2)]
    draw = f"time/{candidate.digest}/{task_role(baseline)}"
    results = await score([(pair[side], cases[n % len(cases)], f"{draw}/{n}") for n, side in order])
    new, old = ([each for (_, side), each in zip(order, results, strict=True) if side == s] for s in range(2))
    return new, old

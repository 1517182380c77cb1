"""Runs the seeds side by side, and brings each one's winner through validation."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from promptsearch.concurrency import together
from promptsearch.errors import InputError
from promptsearch.evidence.record import BASELINE, rounded
from promptsearch.evidence.run_records import SeedOutcome
from promptsearch.models.meter import OutOfBudget
from promptsearch.scoring.scorer import Scorer
from promptsearch.search.algorithms import Algorithm
from promptsearch.search.harness import Search, Stop
from promptsearch.search.observer import Observer
from promptsearch.search.plan import Plan
from promptsearch.search.trial import Trial


async def score_baseline(plan: Plan, scorer: Scorer) -> tuple[Trial, Plan]:
    """Trial 0 on validation, and the plan corrected by what that really cost."""
    target, trial = plan.target, Trial(0, plan.target.prompt, fate="baseline")
    jobs = [
        (target.prompt, case, f"search/{n}")
        for case in target.evalset.validation
        for n in range(target.repeats)
    ]
    try:
        results = await scorer.score(jobs)
    except OutOfBudget as cap:
        raise InputError(
            f"search.budget.{cap} ran out while the baseline was being scored. Raise it."
        ) from None
    for (_, case, _), result in zip(jobs, results, strict=True):
        trial.results.setdefault(case, []).append(result)
    return trial, replace(plan, case_cost=plan.case_cost.measured(results))


async def search_seeds(
    plan: Plan, scorer: Scorer, baseline: Trial, algorithm: type[Algorithm], observer: Observer
) -> list[SeedOutcome]:
    scorer.gateway.meter.reserve(BASELINE, plan.holdout_cost(baseline.prompt) * plan.portion)
    searches = [
        # Each seed pays for the baseline's tuning results as if alone, so that none depends on another.
        Search(
            plan,
            scorer,
            observer,
            seed,
            replace(baseline, results={c: [*r] for c, r in baseline.results.items()}),
        )
        for seed in plan.seeds
    ]
    searches[0].record(searches[0].baseline)
    outcomes = await together(_run_seed(search, algorithm()) for search in searches)
    for search in searches[1:]:
        searches[0].baseline.results.update(search.baseline.results)
    searches[0].record(searches[0].baseline)
    return outcomes


async def _run_seed(search: Search, algorithm: Algorithm) -> SeedOutcome:
    try:
        stopped = await algorithm.search(search) or "the algorithm finished"
    except Stop as stop:
        stopped = str(stop)
    except OutOfBudget as cap:
        stopped = f"its share of the budget ({cap}) is spent"
    winner = search.leader
    try:
        await search.score(winner, search.validation, search.plan.target.repeats)
    except OutOfBudget as cap:
        winner, stopped = search.baseline, f"the budget ({cap}) ran out before its winner was validated"
    for trial in search.trials[1:]:
        if trial is winner:
            search.judge(trial, "winner", trial.detail)
        elif trial.fate == "open":
            search.drop(trial, "the search ended first")
        elif trial.results:
            search.record(trial)
    search.report(stopped)
    return SeedOutcome(
        seed=search.seed,
        trial=winner.number,
        prompt=winner.prompt.text,
        scores=tuple(map(rounded, winner.scores(search.validation))),
        baseline=tuple(map(rounded, search.baseline.scores(search.validation))),
        stopped=stopped,
        rejections=Counter(trial.reason for trial in search.trials if trial.fate == "rejected"),
    )

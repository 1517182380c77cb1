"""Runs the seeds side by side, and brings each one's winner through validation."""

from __future__ import annotations

from collections import Counter
from dataclasses import astuple, replace

from promptsearch.budget.meter import OutOfBudget
from promptsearch.concurrency import together
from promptsearch.constraints import check_constraints
from promptsearch.errors import InputError
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.record import BASELINE, rounded
from promptsearch.records.run import SeedOutcome
from promptsearch.scoring.migration import OnOldModel
from promptsearch.scoring.scorer import Scorer
from promptsearch.search.algorithms import Algorithm
from promptsearch.search.harness import Search
from promptsearch.search.objections import objection_to_results
from promptsearch.search.observer import Observer
from promptsearch.search.plan import Plan
from promptsearch.search.proposer import Stop
from promptsearch.search.trial import Trial
from promptsearch.stats.decision import saving_of
from promptsearch.stats.intervals import mean


async def score_baseline(plan: Plan, scorer: Scorer) -> tuple[Trial, Plan]:
    """Trial 0 on validation, and the plan corrected by what that really cost."""
    trial = await _validate(plan.target.prompt, plan, scorer)
    return trial, replace(plan, case_cost=replace(plan.case_cost, base=trial.case_cost))


async def score_old_model(plan: Plan, scorer: Scorer) -> Trial:
    """A migration's baseline on validation: the live prompt on the model being left."""
    scorer.gateway.meter.release()
    return await _validate(OnOldModel.of(plan.target.prompt), plan, scorer)


async def _validate(prompt: Prompt, plan: Plan, scorer: Scorer) -> Trial:
    trial, repeats = Trial(0, prompt, fate="baseline"), range(plan.target.repeats)
    jobs = [(prompt, case, f"search/{n}") for case in plan.target.evalset.validation for n in repeats]
    try:
        results = await scorer.score(jobs)
    except OutOfBudget as cap:
        raise InputError(
            f"search.budget.{cap} ran out while the baseline was being scored. Raise it."
        ) from None
    for (_, case, _), result in zip(jobs, results, strict=True):
        trial.results.setdefault(case, []).append(result)
    return trial


async def search_seeds(
    plan: Plan, scorer: Scorer, baseline: Trial, algorithm: type[Algorithm], observer: Observer
) -> list[SeedOutcome]:
    scorer.gateway.meter.reserve(BASELINE, plan.reference_cost * plan.portion)
    # Each seed pays for the baseline's tuning results as if alone, so that none depends on another.
    searches = [Search(plan, scorer, observer, seed, baseline.copy()) for seed in plan.seeds]
    first = searches[0]
    first.log.record(first.baseline)
    outcomes = await together(_run_seed(search, algorithm(), plan) for search in searches)
    for search in searches[1:]:
        first.baseline.results.update(search.baseline.results)
    first.log.record(first.baseline)
    first.log.report(outcomes[0].stopped)
    return outcomes


async def _run_seed(search: Search, algorithm: Algorithm, plan: Plan) -> SeedOutcome:
    try:
        if search.target.is_above_goal(rounded(search.log.best)):
            raise Stop(f"the baseline is already above the goal of {search.target.settings.goal:g}")
        stopped = await algorithm.search(search) or "the algorithm finished"
    except Stop as stop:
        stopped = str(stop)
    except OutOfBudget as cap:
        stopped = f"its share of the budget ({cap}) is spent"
    try:
        winner = await _validated_winner(search, plan)
    except OutOfBudget as cap:
        winner, stopped = search.baseline, f"the budget ({cap}) ran out before a winner was validated"
    search.bench.keep_for_holdout(winner)
    search.log.best = mean(winner.scores(search.validation))
    for trial in search.trials[1:]:
        if trial is winner:
            trial.fate = "winner"
            search.log.record(trial)
        elif trial.fate == "open":
            search.drop(trial, "the search ended first")
        elif trial.results:
            search.log.record(trial)
    search.log.report(stopped)
    return SeedOutcome(
        seed=search.seed,
        trial=winner.number,
        prompt=winner.prompt.text,
        scores=tuple(map(rounded, winner.scores(search.validation))),
        baseline=tuple(map(rounded, search.baseline.scores(search.validation))),
        case_cost=astuple(search.bench.case_cost(winner)),
        baseline_case_cost=astuple(search.bench.case_cost(search.baseline)),
        saving=saving_of(*(_price(trial, search) for trial in (search.baseline, winner))),
        stopped=stopped,
        rejections=Counter(trial.reason for trial in search.trials if trial.fate == "rejected"),
    )


async def _validated_winner(search: Search, plan: Plan) -> Trial:
    """The leader, or else the latest leader before it, that keeps the constraints on validation."""
    target, leader = search.target, search.leader
    earlier = [trial for trial in reversed(search.trials) if trial.fate == "accepted" and trial is not leader]
    for trial in [] if leader is search.baseline else [leader, *earlier]:
        if rejection := check_constraints(trial.prompt, target.prompt, target.settings, cases=()):
            search.reject(trial, rejection)
            continue
        if trial is not leader:
            search.bench.crown(trial)
        await search.bench.score([(trial, search.validation)], target.repeats)
        rejection = objection_to_results(trial, search.baseline, search.validation, target, is_sample=False)
        if not rejection and plan.timed_pairs:
            cap = target.settings.constraints.max_added_p95_ms or 0.0
            rejection = await search.bench.time(trial, cap, is_kept=True)
        if not rejection:
            return trial
        search.reject(trial, rejection)
    return search.baseline


def _price(trial: Trial, search: Search) -> tuple[float, int]:
    return mean(trial.results[case][0].task_usd for case in search.validation), trial.prompt.tokens

"""Derives the repeats from what a model was really sent. One that refuses `temperature: 0` samples."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import Plan, make_plan
from promptsearch.models.habits import dropped_temperature
from promptsearch.scoring.scorer import Job, Scorer
from promptsearch.target import SAMPLED_REPEATS, Target
from promptsearch.variant import OLD_TASK, TASK


async def replanned(plan: Plan, scorer: Scorer, answered_by: Sequence[str] | None = None) -> Plan:
    """The plan with the repeats that the task model needs. It scores a case that validation scores anyway.

    `answered_by` is for a job that follows a search made elsewhere: that search has found out already.
    """
    target = plan.target
    if answered_by is not None:
        target = sampled(target) if _samples(answered_by) else target
    else:
        # A job that ends before the holdout never calls a migration's old model.
        variants = [target.live] if plan.mode != "whole" else dict.fromkeys([target.live, target.baseline])
        for variant in variants:
            jobs = ((variant, case, "search/0") for case in target.evalset.validation)
            target = await as_sent(target, scorer, jobs)
    if target is plan.target:
        return plan
    return make_plan(target, plan.models, plan.mode, plan.seeds, plan.all_seeds)


async def as_sent(target: Target, scorer: Scorer, jobs: Iterable[Job]) -> Target:
    """The target with the repeats that it needs, going by the first of the jobs that the model answers."""
    is_hosted = any(model and model.provider != "local" for model in (target.models.task, target.migrate_to))
    if target.repeats > 1 or target.project.config.search.repeats or not is_hosted:
        return target
    for job in jobs:
        with budget_needed("the first case was being scored"):
            (result,) = await scorer.score([job])
        if _samples(result.versions):
            terminal.note(f"Its answers can then differ, so each case is scored {SAMPLED_REPEATS} times.")
            return sampled(target)
        if result.versions:
            break
    return target


def sampled(target: Target) -> Target:
    """The target with the repeats of a model that samples, unless its config states a number."""
    config = target.project.config
    search = config.search.model_copy(update={"repeats": config.search.repeats or SAMPLED_REPEATS})
    return replace(
        target, project=replace(target.project, config=config.model_copy(update={"search": search}))
    )


def _samples(versions: Iterable[str]) -> bool:
    return any(each.partition(":")[0] in (TASK, OLD_TASK) and dropped_temperature(each) for each in versions)

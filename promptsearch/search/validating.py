"""Scores the live variant, an old model or a person's candidate on validation, outside any seed's share."""

from collections.abc import Sequence

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import Plan
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.scoring.baseline_checks import check_baseline
from promptsearch.scoring.baseline_checks.blind_judge import check_judge_can_see
from promptsearch.scoring.baseline_checks.nothing_to_lose import check_baseline_can_lose
from promptsearch.scoring.baseline_checks.token_limit import check_tokens_suffice
from promptsearch.scoring.baseline_checks.turn_limit import check_turns_suffice
from promptsearch.scoring.new_model import check_new_model_answers
from promptsearch.scoring.reply_limit import check_replies_fit
from promptsearch.scoring.result import billed_share
from promptsearch.scoring.scorer import Scorer
from promptsearch.search.handled_replies import objection_to_new_form
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.decision import CallCost, saving_of
from promptsearch.stats.intervals import mean
from promptsearch.target import Target
from promptsearch.variant import Variant


async def validate_live(plan: Plan, scorer: Scorer) -> SeedTrial:
    """Raises InputError when the live variant's replies show that a gain would mean nothing."""
    live = await validate(plan.target.live, plan, scorer)
    check_baseline(live.results, plan.target)
    await check_judge_can_see(plan.target, scorer)
    await check_tokens_suffice(live.results, plan.target, scorer)
    await check_turns_suffice(live.results, plan.target, scorer)
    return live


async def validate_old_model(plan: Plan, scorer: Scorer) -> SeedTrial:
    """The baseline of a migration. Raises InputError when "no worse" than it would mean nothing."""
    baseline = await validate(plan.target.baseline, plan, scorer)
    check_baseline_can_lose(baseline.results, plan.target)
    check_new_model_answers(scorer.gateway.versions, plan.target)
    await check_replies_fit(plan.target.live, plan.target, scorer)
    if "answer_form" not in plan.target.settings.intended:
        _check_form_is_kept(await validate(plan.target.live, plan, scorer), baseline, plan.target)
    return baseline


def _check_form_is_kept(moved: SeedTrial, baseline: SeedTrial, target: Target) -> None:
    """A search holds its trials to the live prompt on the new model, so that must be held to the old model."""
    if rejection := objection_to_new_form(moved, baseline, target.evalset.validation, target):
        raise InputError(
            f"The live prompt fails on the new model: {rejection.detail}. Change the code or "
            "the server's settings, or make the eval as strict as the code, so that the search can cure it. If your "
            "code does cope, set `intended: answer_form` on the target."
        )


async def validate(variant: Variant, plan: Plan, scorer: Scorer) -> SeedTrial:
    """Scores a variant on every validation case, as often as the target repeats them."""
    trial, repeats = SeedTrial(0, variant, fate="baseline"), range(plan.target.repeats)
    jobs = [(variant, case, f"search/{n}") for case in plan.target.evalset.validation for n in repeats]
    with budget_needed("the baseline was being scored"):
        results = await scorer.score(jobs)
    for (_, case, _), result in zip(jobs, results, strict=True):
        trial.results.setdefault(case, []).append(result)
    return trial


def saving_over(baseline: SeedTrial, trial: SeedTrial, cases: Sequence[Case]) -> float:
    """The part of a task call's cost that the trial saves, both without the prompt cache and as billed."""

    def price(each: SeedTrial) -> CallCost:
        results = [each.results[case][0] for case in cases]
        usd = mean(result.task_usd for result in results)
        return CallCost(usd, usd * billed_share(results), each.variant.tokens)

    old, new = price(baseline), price(trial)
    if (saving := saving_of(old, new)) < 0 < saving_of(old._replace(billed=None), new._replace(billed=None)):
        terminal.note(
            f"A shorter prompt is billed {-saving:.0%} more a call than the live one, because less of it is "
            "read from the provider's prompt cache."
        )
    return saving

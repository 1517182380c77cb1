"""Every reason to reject a candidate: those seen in its text, and those seen only in its results."""

from collections.abc import Collection

from promptsearch import user_code
from promptsearch.constraints import Rejection, check_constraints
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.structure import broken_tag
from promptsearch.scoring.label_guard import falls_between
from promptsearch.scoring.result import eval_means
from promptsearch.search.shortcuts import objection_to_shortcut
from promptsearch.search.trial import SeedTrial
from promptsearch.search.ungraded_fields import objection_to_ungraded_field
from promptsearch.stats.intervals import mean
from promptsearch.target import Target
from promptsearch.variant import Variant


def objection_to_text(variant: Variant, target: Target, shown: Collection[Case]) -> Rejection | None:
    """Checks what needs no call. `shown` are the cases that the proposer has seen, and so could have copied."""
    settings = target.settings
    if target.rule.objective == "cost" and variant.tokens < target.live.tokens:
        # It may take several cuts to get under the cap, which then holds for the winner.
        settings = settings.model_copy(
            update={"constraints": settings.constraints.model_copy(update={"max_tokens": None})}
        )
    if rejection := check_constraints(variant, target.live, settings, shown):
        return rejection
    for name in variant.changed_from(target.live):
        text = variant.text(name)
        if tag := broken_tag(text.instructions, target.live.text(name).instructions):
            return Rejection("structure", f"it does not open and close <{tag}> in pairs")
        if (
            target.uses
            and "dollar" in target.uses.filled
            and _dollars(text) > _dollars(target.live.text(name))
        ):
            return Rejection("template_tags", "it adds a `$`, which the code would take for a variable")
        if rejection := _users_objection(text, target):
            return rejection
    return None


def _dollars(prompt: Prompt) -> int:
    return prompt.content.count("$")


def _users_objection(prompt: Prompt, target: Target) -> Rejection | None:
    if not (reference := target.settings.constraints.function):
        return None
    check = user_code.load(target.project, reference)
    try:
        said = check(prompt.text)
    except Exception as error:
        raise InputError(
            f"The constraint `{reference}` crashed. Fix it.", user_code.describe(error)
        ) from None
    if said is None or said is True or said == "":
        return None
    return Rejection("function", f"`{reference}` refused it" + (f": {said}" if said is not False else ""))


def objection_to_results(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target, *, is_sample: bool
) -> Rejection | None:
    """A sample of tuning cases leans to the hard ones, so there a floor counts only if the baseline did better."""
    if not cases:
        return None
    if worse := sum(case.must_not_regress and trial.score(case) < baseline.score(case) for case in cases):
        return Rejection("must_not_regress", f"it does worse on {worse} of the cases that must not regress")
    ours, theirs = (
        eval_means([r for case in cases for r in each.results[case]]) for each in (trial, baseline)
    )
    for label, floor in target.rule.floors.items():
        new, old = ours.get(label, 1.0), theirs.get(label, 1.0)
        if new < floor and not (is_sample and new >= old):
            return Rejection("floor", f"it scores {new:.2f} on `{label}`, whose floor is {floor:g}")
    if not is_sample:
        falls = falls_between(baseline.results, trial.results, cases, target)
        if fallen := falls.labels or falls.traits:
            return Rejection("label", "; ".join(fallen))
        if rejection := objection_to_shortcut(trial, baseline, cases, target):
            return rejection
        if rejection := objection_to_ungraded_field(trial, baseline, cases):
            return rejection
        if rejection := _objection_to_cut_offs(trial, baseline, cases, target):
            return rejection
    cap = target.settings.constraints.max_cost_per_1k_usd
    cost = 1000 * mean(result.task_usd for case in cases for result in trial.results[case])
    if cap is not None and cost > cap:
        return Rejection("cost", f"1,000 calls cost ${cost:.3g}; the cap is ${cap:g}")
    return None


def _objection_to_cut_offs(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target
) -> Rejection | None:
    """An eval that looks for the answer misses it in a cut-off reply. Others may pass any beginning."""
    if not any(each.judged or each.negated or each.kind == "python" for each in target.evals):
        return None
    new, old = (
        mean(result.output.finish == "length" for case in cases for result in each.results[case])
        for each in (trial, baseline)
    )
    if new - old <= target.settings.max_cut_off:
        return None
    return Rejection(
        "unfinished", f"{new:.0%} of its replies are cut off at max_tokens, and {old:.0%} of the baseline's"
    )

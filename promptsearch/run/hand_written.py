"""`run --candidate`: makes a finalist of what a person wrote, in place of a search."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from promptsearch.budget.cost import Cost
from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import Plan
from promptsearch.constraints import Rejection, check_constraints
from promptsearch.drafts import Draft, read_draft
from promptsearch.errors import InputError
from promptsearch.files import Overlay
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.record import HAND_WRITTEN, UNCHANGED
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.timing import time_against
from promptsearch.scoring.validation import Finalists
from promptsearch.search.audit import audit_move, audit_winner
from promptsearch.search.catch_alls import objection_to_catch_alls
from promptsearch.search.harness import Search
from promptsearch.search.hollow_gains import objection_to_hollow_gain
from promptsearch.search.objections import objection_to_results, objection_to_text
from promptsearch.search.observer import Observer, Unobserved
from promptsearch.search.offered_labels import objection_to_lost_label
from promptsearch.search.outdated_answers import objection_to_recent_losses
from promptsearch.search.trial import SeedTrial, case_record
from promptsearch.search.validating import saving_over, validate, validate_live, validate_old_model
from promptsearch.target import Target
from promptsearch.variant import Variant


def read_candidate(target: Target, arguments: Sequence[str]) -> Variant:
    """Reads each `FILE` or `NAME=FILE`, and refuses a candidate that could not be proposed."""
    drafts = [read_draft(target, each, "--candidate") for each in arguments]
    if len({draft.name for draft in drafts}) < len(drafts):
        raise InputError(
            "--candidate gives one text twice. A run proves one candidate: choose with `promptsearch compare`."
        )
    variant = target.live
    for draft in drafts:
        variant = variant.with_prompt(_in_live_format(draft, target.live.text(draft.name)), draft.name)
    variant = _as_committed(target, variant)
    named = ", ".join(str(draft.file) for draft in drafts)
    if variant == target.live:
        raise InputError(
            f"{named}: this is live already. Keep your edit in a file of its own, and name that."
        )
    # The search lets a prompt that is being shortened stay over the cap for a while. A candidate may not.
    rejection = check_constraints(variant, target.live, target.settings, cases=())
    if rejection := rejection or objection_to_text(variant, target, shown=()):
        raise InputError(f"{named}: {rejection.detail}. Change the text, or the target's settings.")
    if rejection := objection_to_lost_label(variant, target):
        raise InputError(
            f"{named}: {rejection.detail}. If it is outdated, take it out of the live prompt first."
        )
    return variant


def _in_live_format(draft: Draft, live: Prompt) -> Prompt:
    """The draft as the live file would hold it. Refuses one that would say something else there."""
    with suppress(InputError):
        text = replace(draft.text, suffix=live.suffix, syntax=live.syntax)
        if text.content == draft.text.content:
            return text
    raise InputError(
        f"{draft.file}: it is not in the format of {live.path}, whose place it would take. Write it in that format."
    )


def _as_committed(target: Target, variant: Variant) -> Variant:
    """The variant as the verifier will read it back from the pull request's files."""
    places, tree = target.places, target.project.tree
    files = places.candidate_files(places.last_number(tree) + 1)
    written = Overlay(tree, places.written(tree, target.live, variant, files))
    return places.read_candidate(written, target.live, files)


async def finalists_with(candidate: Variant, plan: Plan, scorer: Scorer, observer: Observer) -> Finalists:
    """Validates the candidate beside the live variant, and holds it to the constraints that a seed's winner meets."""
    target, cases = plan.target, plan.target.evalset.validation
    live = await validate_live(plan, scorer)
    baseline = (await validate_old_model(plan, scorer) if target.migrate_to else live).validated(cases)
    trial = await validate(candidate, plan, scorer)
    trial = replace(trial, number=1, parents=(live,), origin=HAND_WRITTEN, fate="winner")

    guarded = [case for case in target.evalset.tuning if case.must_not_regress]
    with budget_needed("the candidate was being checked"):
        for each in (live, trial):
            results = await scorer.score((each.variant, case, "search/0") for case in guarded)
            each.results |= {case: [result] for case, result in zip(guarded, results, strict=True)}
        rejection = (
            objection_to_results(trial, live, cases, target, is_sample=False)
            or objection_to_results(trial, live, guarded, target, is_sample=True)
            or await objection_to_catch_alls(trial, live, target, scorer.grader)
            or await time_against(candidate, target.live, plan, scorer.score)
        )
    finalist = replace(trial.validated(cases), saving=saving_over(live, trial, cases))
    others = {}
    with _as_a_seed(live, trial, plan, scorer) as (search, alone):
        if target.migrate_to:
            others[UNCHANGED] = replace(live.validated(cases), audit=await audit_move(search))
        # A gain may rest on a rule that its author has changed. What is only "no worse" must keep the live ones.
        wanted = target.live if target.rule.tolerance else candidate
        rejection = rejection or await objection_to_recent_losses(search, trial)
        rejection = rejection or objection_to_hollow_gain(search, trial)
        outcome = rejection or await audit_winner(search, trial, alone, wanted)
    if isinstance(outcome, Rejection):
        rejection = outcome
    else:
        finalist = replace(finalist, audit=outcome)
    _record([live, trial], target, observer)
    return Finalists(baseline, {HAND_WRITTEN: finalist, **others}, rejection)


@contextmanager
def _as_a_seed(
    live: SeedTrial, trial: SeedTrial, plan: Plan, scorer: Scorer
) -> Iterator[tuple[Search, Plan]]:
    """The search and plan of a run whose only seed has found the candidate. What the holdout needs is reserved."""
    alone, meter = replace(plan, seeds=(0,), all_seeds=(0,)), scorer.gateway.meter
    references = plan.reference_cost
    if plan.target.migrate_to:
        references -= plan.old_validation_cost
    with meter.reserve(references), meter.reserve(Cost()) as reserve:
        search = Search(alone, scorer, Unobserved(), 0, live, reserve)
        search.share.charge(plan.validation_cost(trial.variant) + plan.timing_cost(trial.variant))
        search.scorer.keep_for_holdout(trial)
        yield search, alone


def _record(trials: Sequence[SeedTrial], target: Target, observer: Observer) -> None:
    validation = frozenset(target.evalset.validation)
    for trial in trials:
        cases = [case_record(case, target.prompt, validation) for case in trial.results]
        observer.trial(trial.record(None, validation), cases)

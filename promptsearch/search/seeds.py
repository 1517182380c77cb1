"""Runs the seeds side by side, and brings each one's winner through validation."""

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace

from promptsearch import terminal
from promptsearch.budget.cost import Cost
from promptsearch.budget.meter import OutOfBudget
from promptsearch.budget.plan import Plan
from promptsearch.concurrency import together
from promptsearch.constraints import check_constraints
from promptsearch.records.manifest import AuditReport
from promptsearch.records.record import UNCHANGED, rounded, seed_name
from promptsearch.records.run import SeedOutcome
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.validation import Finalists, Validated
from promptsearch.search.algorithms import Algorithm
from promptsearch.search.audit import audit_move, audit_winner
from promptsearch.search.catch_alls import objection_to_catch_alls
from promptsearch.search.harness import Search
from promptsearch.search.hollow_gains import objection_to_hollow_gain
from promptsearch.search.objections import objection_to_results
from promptsearch.search.observer import Observer
from promptsearch.search.outdated_answers import objection_to_recent_losses
from promptsearch.search.proposer import Stop
from promptsearch.search.trial import SeedTrial
from promptsearch.search.validating import saving_over, validate_live, validate_old_model
from promptsearch.stats.intervals import mean
from promptsearch.terminal import points
from promptsearch.variant import Variant


async def search_seeds(
    plan: Plan,
    scorer: Scorer,
    algorithm: type[Algorithm],
    observer: Observer,
    before_trials: Callable[[], object] = lambda: None,
    last_winner: Variant | None = None,
) -> list[SeedOutcome]:
    """Validates the live variant, lets every seed search from it, and returns their winners."""
    baseline = await validate_live(plan, scorer)
    references = plan.reference_cost
    if plan.target.migrate_to and plan.mode == "whole":
        # The choice needs these scores anyway, and they may show that a search would be wasted.
        await validate_old_model(plan, scorer)
        references -= plan.old_validation_cost
    plan = replace(plan, case_cost=replace(plan.case_cost, base=baseline.case_cost))
    before_trials()
    meter = scorer.gateway.meter
    # What the holdout will need stays reserved until the last seed has finished.
    with contextlib.ExitStack() as reserves:
        reserves.enter_context(meter.reserve(references * plan.portion))
        # Each seed pays for the baseline's tuning results as if alone, so that none depends on another.
        searches = [
            Search(
                plan, scorer, observer, seed, baseline.copy(), reserves.enter_context(meter.reserve(Cost()))
            )
            for seed in plan.seeds
        ]
        first = searches[0]
        # One seed gets it. If all did, they would seem to have reached its instructions on their own.
        if first.seed == plan.all_seeds[0]:
            first.last_winner = last_winner
        first.log.record(first.baseline)
        move_audit = await audit_move(first)
        outcomes = await together(_run_seed(search, algorithm(), plan) for search in searches)
        outcomes[0] = outcomes[0].model_copy(update={"move_audit": move_audit})
    for search in searches[1:]:
        first.baseline.results.update(search.baseline.results)
    first.log.record(first.baseline)
    first.log.report(outcomes[0].stopped)
    return outcomes


async def finalists_of(outcomes: Sequence[SeedOutcome], plan: Plan, scorer: Scorer) -> Finalists:
    """Makes finalists of the seeds' winners. In a migration the live texts on the new model are one too."""
    target = plan.target
    # Seeds that ran on different machines each measured the live variant.
    scores = [rounded(mean(each)) for each in zip(*(each.baseline for each in outcomes), strict=True)]
    move_audit = next((each.move_audit for each in outcomes if each.move_audit), None)
    live = Validated(target.live, scores, Cost(*outcomes[0].baseline_case_cost), audit=move_audit)
    winners, refused = {}, {each.refused for each in outcomes}
    for each in outcomes:
        variant = target.live.with_prompt(replace(target.prompt, text=each.prompt))
        for name, text in each.other_texts.items():
            variant = variant.with_prompt(replace(variant.text(name), text=text), name)
        is_new = each.trial and variant.digest not in refused
        winner = Validated(variant, each.scores, Cost(*each.case_cost), each.saving, audit=each.audit)
        winners[seed_name(each.seed)] = replace(winner if is_new else live, seed=each.seed)
    if target.baseline == target.live or plan.mode in ("search_only", "part"):
        return Finalists(live, winners)
    baseline = (await validate_old_model(plan, scorer)).validated(target.evalset.validation)
    return Finalists(baseline, winners | {UNCHANGED: live})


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
    report, refused = await _audit_of(winner, search, plan), None
    if report is None:  # No earlier leader takes its place: each was found under the same evals.
        winner, refused = search.baseline, winner.variant.digest
    search.scorer.keep_for_holdout(winner)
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
        other_texts=winner.other_texts,
        scores=tuple(map(rounded, winner.scores(search.validation))),
        baseline=tuple(map(rounded, search.baseline.scores(search.validation))),
        case_cost=astuple(search.scorer.case_cost(winner)),
        baseline_case_cost=astuple(search.scorer.case_cost(search.baseline)),
        saving=saving_over(search.baseline, winner, search.validation),
        stopped=stopped,
        rejections=Counter(trial.reason for trial in search.trials if trial.fate == "rejected"),
        audit=report or AuditReport(),
        refused=refused,
    )


async def _validated_winner(search: Search, plan: Plan) -> SeedTrial:
    """The leader, or else the latest leader before it, that keeps the constraints on validation."""
    target, leader = search.target, search.leader
    earlier = [trial for trial in reversed(search.trials) if trial.fate == "accepted" and trial is not leader]
    for trial in [] if leader is search.baseline else [leader, *earlier]:
        if rejection := check_constraints(trial.variant, target.live, target.settings, cases=()):
            search.log.reject(trial, rejection)
            continue
        if trial is not leader:
            search.scorer.crown(trial)
        await search.scorer.score([(trial, search.validation)], target.repeats)
        rejection = objection_to_results(trial, search.baseline, search.validation, target, is_sample=False)
        rejection = rejection or await objection_to_catch_alls(
            trial, search.baseline, target, search.scorer.grader
        )
        gain = mean(trial.scores(search.validation)) - mean(search.baseline.scores(search.validation))
        if not rejection and gain < 0 and target.rule.objective == "quality":
            search.log.judge(trial, "dropped", f"{points(gain)} points against the baseline on validation")
            return search.baseline
        rejection = rejection or await objection_to_recent_losses(search, trial)
        rejection = rejection or objection_to_hollow_gain(search, trial)
        if not rejection and plan.timed_pairs:
            rejection = await search.scorer.time(trial, is_kept=True)
        if not rejection:
            return trial
        search.log.reject(trial, rejection)
    return search.baseline


async def _audit_of(winner: SeedTrial, search: Search, plan: Plan) -> AuditReport | None:
    """The report of the winner's audit, or None if that rejects it."""
    if winner is search.baseline:
        return AuditReport()
    outcome = await audit_winner(search, winner, plan, search.target.live)
    if isinstance(outcome, AuditReport):
        return outcome
    search.log.reject(winner, outcome)
    terminal.note(f"The winner of seed {search.seed} is rejected: {outcome.detail}.")
    return None

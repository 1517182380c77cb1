"""The refresh job: rechecks a stale candidate's exact text against today's base branch.

Every step first looks at what is already there, so the job can be repeated after a failure anywhere.
"""

import asyncio
from contextlib import suppress
from pathlib import Path

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import make_plan
from promptsearch.config.project import open_project, read_project
from promptsearch.constraints import check_constraints
from promptsearch.errors import CheckFailed, InputError
from promptsearch.evalset.case import Case
from promptsearch.git import Repo
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.log import Log
from promptsearch.proof.git_keeper import GitKeeper
from promptsearch.proof.recheck import gains_on_new_cases, recheck, regressions, validation_gain
from promptsearch.records.entries import OpenEntry, Scoring
from promptsearch.records.manifest import Manifest
from promptsearch.review.candidate import Candidate
from promptsearch.review.changed_handling import changed_handling
from promptsearch.review.checks.model_version import changed_version
from promptsearch.review.life_cycle import Reason
from promptsearch.review.staleness import require_fresh
from promptsearch.review.submitted import Submitted
from promptsearch.runs.log import log_run
from promptsearch.runtime import Runtime, proving_models
from promptsearch.scoring.baseline_checks.blind_judge import check_judge_can_see
from promptsearch.scoring.baseline_checks.graded_prompt import check_on_a_few_cases
from promptsearch.scoring.sampling import as_sent
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.timing import time_against
from promptsearch.stats.claims import claims
from promptsearch.target import Target, load_target
from promptsearch.target_checks import check_model_is_called, check_target
from promptsearch.verdict import describe
from promptsearch.verdict.phrases import count
from promptsearch.verdict.risks import earlier_rules


class Lost(Exception):
    """The candidate no longer wins. The message is a clause that says why."""


def refresh(config: Path, run_id: str, *, branch_only: bool) -> None:
    local = open_project(config)
    submitted = Submitted.find(Repo.containing(config), local, run_id, branch_only=branch_only)
    candidate = submitted.candidate
    target, manifest = candidate.target, candidate.manifest
    if manifest.inputs.prompt != target.live.digest:
        why = "the live prompt has changed, and this candidate would undo that change. Search again"
        submitted.give_up(Reason.STALE, why)
        return
    if changed := changed_handling(candidate):
        # A recheck scores no validation replies, so it cannot tell whether the gain is now one of form.
        raise CheckFailed(f"{run_id} cannot be refreshed: {changed}")
    if not manifest.rule.has_terms_of(target.rule):
        raise CheckFailed(
            f"{run_id} was judged under another objective, margin, tolerance or floor than the base branch "
            "declares. Restore them, or prove its text anew with `promptsearch run --candidate`."
        )
    if not _needs_recheck(candidate):
        terminal.note(f"{run_id} is not stale, so there is nothing to recheck.")
    else:
        try:
            manifest = asyncio.run(_rechecked(candidate, load_target(local, target.name), config))
        except Lost as lost:
            submitted.give_up(Reason.WITHDRAWN, f"it no longer wins: {lost}")
            return
    submitted.propose(manifest)


def _needs_recheck(candidate: Candidate) -> bool:
    """Whether an input, the rules or the model's version has changed since the candidate was scored."""
    manifest = candidate.manifest
    if candidate.moved or (manifest.scores and earlier_rules(manifest.scores)):
        return True
    log = Ledger(candidate.change.repo, candidate.change.project).read()
    scoring = log.find(manifest.run_id, manifest.target)
    return bool(scoring and changed_version(scoring, log))


async def _rechecked(candidate: Candidate, target: Target, config: Path) -> Manifest:
    """Returns the candidate's new manifest, or raises Lost. `target` is the checkout's, whose code can run."""
    check_target(target)
    check_model_is_called(target)
    keeper, variant = GitKeeper(target, config), candidate.variant
    if differing := candidate.target.moved_since(keeper.inputs):
        raise InputError(
            f"This checkout differs from the base branch in {', '.join(differing)}. "
            f"Switch to {target.project.config.pull_request.base}, pull, and run again."
        )
    log = Ledger(keeper.repo, target.project).read()
    first = _first_opening(candidate, log)
    if broken := check_constraints(variant, target.live, target.settings, cases=()):
        raise Lost(f"it breaks today's constraint `{broken.reason}`")

    models = proving_models(target)
    plan, cap = make_plan(target, models, "whole", (), ()), target.settings.constraints.max_added_p95_ms
    async with Runtime(target, models, plan.meter(), proves=True) as runtime:
        scorer = runtime.scorer
        # One call tells which version of the model answers today, and whether it samples.
        for each in dict.fromkeys([target.live, target.baseline]):
            jobs = ((each, case, "search/0") for case in target.evalset.validation)
            keeper.target = await as_sent(keeper.target, scorer, jobs)
        await check_on_a_few_cases(keeper.target, scorer)
        await check_judge_can_see(keeper.target, scorer)
        if worse := await regressions(variant, _unchecked_guards(candidate), keeper.target, scorer):
            raise Lost(f"it does worse on {worse} of the cases that must not regress")
        # An application names no version, so only its answers can tell whether the recorded scores still hold.
        if target.settings.application:
            await _hold_to_validation(candidate, keeper.target, scorer)
        if candidate.moved != ["the evalset"] or cap != candidate.manifest.constraints.max_added_p95_ms:
            with budget_needed("the candidate was being timed"):
                if slow := await time_against(variant, target.baseline, plan, scorer.score):
                    raise Lost(slow.detail)
        logged = await recheck(variant, first, log, keeper, scorer)
        # A server may also put another model behind the name that it reports.
        if not target.settings.application and _falls_short_on_new_cases(candidate, first, logged.scoring):
            await _hold_to_validation(candidate, keeper.target, scorer)
    if logged.labels_needed:
        raise InputError(
            f"Today's pool has {count(logged.labels_needed, 'new disagreement')}. Give "
            f"`promptsearch label {logged.scoring.opening.run_id}`, and then this command again."
        )

    changes = dict(claims(logged.scoring, logged.scorings_used)) | {
        "refreshes": first.run_id,
        "constraints": candidate.manifest.constraints.model_copy(update={"max_added_p95_ms": cap}),
        # A recheck keeps the first run's scores of the cases that have not changed.
        "unpinned": tuple(dict.fromkeys((*candidate.manifest.unpinned, *target.settings.unpinned))),
        "intended": tuple(dict.fromkeys((*candidate.manifest.intended, *target.settings.intended))),
        "holdout_scorings_per_quarter": target.project.config.holdout.scorings_per_quarter,
    }
    manifest, spend = candidate.manifest.model_copy(update=changes), plan.spend(runtime.meter)
    log_run(keeper.repo, manifest.model_copy(update={"spend": spend}), target.project.config_path, variant)
    view = describe(manifest)
    is_free = logged.was_recorded or logged.scoring.opening.rechecks
    terminal.note(
        f"Rechecked in {count(spend.calls, 'call')}, with {'no' if is_free else 'one'} scoring spent."
    )
    terminal.note(f"Holdout: {view.holdout}.")
    if not view.is_proposal:
        raise Lost(f"{view.reason} (holdout {view.holdout})")
    require_fresh(manifest, candidate.target, "the base branch")
    return manifest


async def _hold_to_validation(candidate: Candidate, target: Target, scorer: Scorer) -> None:
    """Raises Lost if today's answers on validation rule out the gain that was proven."""
    if claimed := candidate.manifest.scores:
        gain, interval = await validation_gain(candidate.variant, target, scorer)
        if interval.high < claimed.paired_ci_vs_baseline[0]:
            raise Lost(
                f"its gain on validation is now {100 * gain:+.1f} points, far below what was proven, so the "
                "model may have changed"
            )


def _falls_short_on_new_cases(candidate: Candidate, first: OpenEntry, scoring: Scoring) -> bool:
    """Whether they gain less than the proven interval's lower end, by more than a single miss."""
    gains, claimed = gains_on_new_cases(first, scoring), candidate.manifest.scores
    return bool(claimed and sum(gains) + 1 < len(gains) * claimed.paired_ci_vs_baseline[0])


def _first_opening(candidate: Candidate, log: Log) -> OpenEntry:
    """Finds the opening that first chose this text. Raises CheckFailed for a text that was never scored."""
    manifest = candidate.manifest
    first = log.find_run(manifest.first_run_id)
    if not first or first.opening.prompts[first.opening.chosen] != candidate.variant.digest:
        raise CheckFailed(
            f"The text on the branch is not one that {manifest.first_run_id} scored. Restore it, or "
            "prove the edit with `promptsearch run --candidate`."
        )
    return first.opening


def _unchecked_guards(candidate: Candidate) -> list[Case]:
    """The tuning and validation cases that must not regress, less those that it has passed as they are."""
    target, change, measured = candidate.target, candidate.change, candidate.manifest.pipeline_sha
    guarded = [case for case in target.evalset.seen if case.must_not_regress]
    if guarded and measured and candidate.moved == ["the evalset"]:
        with suppress(InputError):
            then = load_target(read_project(change.repo.tree(measured), change.config_path), target.name)
            passed = {case.key for case in then.evalset.seen if case.must_not_regress}
            return [case for case in guarded if case.key not in passed]
    return guarded

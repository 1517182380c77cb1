"""One target's run: check, search, prove, and write the manifest."""

import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from functools import partial

from promptsearch import terminal
from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.evalset.reading import columns_not_sent
from promptsearch.git import Repo
from promptsearch.labelling.handover import hand_over, is_on_actions
from promptsearch.ledger.branch import Ledger
from promptsearch.ledger.log import Log
from promptsearch.ledger.removals import removed_cases
from promptsearch.ledger.sightings import Sightings
from promptsearch.proof.choice import choose_among
from promptsearch.proof.git_keeper import GitKeeper
from promptsearch.proof.keeper import Keeper, Origin, is_rerun_of
from promptsearch.proof.prove import Proof, prove
from promptsearch.records.journal import Journal
from promptsearch.records.manifest import (
    AuditReport,
    Claims,
    ConstraintReport,
    Manifest,
    Spend,
    ValidationReport,
)
from promptsearch.records.record import rounded
from promptsearch.records.run import SearchRecord, SeedOutcome
from promptsearch.review.pull_request import body
from promptsearch.run.changed_cases import changed_cases, outputs_of
from promptsearch.run.dropped_labels import dropped_labels
from promptsearch.run.hand_written import finalists_with
from promptsearch.run.options import RunOptions
from promptsearch.run.other_targets import OtherTargets, try_on_other_targets
from promptsearch.run.recorder import Recorder
from promptsearch.run.refusals import refusals_in_words
from promptsearch.run.setup import Setup
from promptsearch.runs.folder import JOURNALS, RunFolder
from promptsearch.runs.last_winner import last_unmerged_winner
from promptsearch.runs.log import log_run
from promptsearch.runtime import Runtime
from promptsearch.scoring.nested_labels import check_labels_are_told_apart
from promptsearch.scoring.reads import Unpinned
from promptsearch.scoring.rehearsal import rehearse_evals, rehearse_judge
from promptsearch.scoring.reply_limit import check_replies_fit
from promptsearch.scoring.sampling import replanned
from promptsearch.scoring.validation import Finalists
from promptsearch.search.seeds import finalists_of, search_seeds
from promptsearch.stats.intervals import mean
from promptsearch.target import Target


async def run_target(setup: Setup, options: RunOptions, folder: RunFolder) -> None:
    """Runs one target to its verdict, or continues the run that was interrupted in `folder`."""
    plan, target = setup.plan, setup.plan.target
    runtime = Runtime(target, setup.models, plan.meter(), proves=plan.mode != "search_only")
    keeper = None if options.search_only else GitKeeper(target, options.config)
    with folder.claimed():
        unfinished = setup.unfinished_in(folder)
        known_id = setup.run_id or (unfinished.run_id if unfinished else None)
        log = await in_thread(lambda: keeper.check(known_id)) if keeper else None
        if keeper:
            await in_thread(partial(rehearse_evals, target))
        if setup.run_id and not (unfinished or setup.parts):
            await in_thread(partial(_refuse_finished, setup.run_id, target, log, options))
        config = None if options.config == RunOptions.config else str(options.config)
        status = setup.start(folder, unfinished, log).model_copy(update={"config": config})
        sightings = Sightings(target)
        sightings.note(status.run_id, target.evalset.seen)
        # The workflow's job for one seed cannot push, so `matrix` has logged them.
        if options.search_only and not (plan.mode == "part" and is_on_actions()):
            await in_thread(sightings.share)

        replies, spending = (Journal(folder.path / name) for name in JOURNALS)
        runtime.meter.keep_spending_in(spending)
        runtime.gateway.keep_replies_in(replies)
        recorder = Recorder(folder, status, lambda: plan.spend(runtime.meter), plan.seeds, plan.minutes)
        async with _forgetting_if_unpinned(folder), recorder.running(), runtime:
            searched = setup.parts.record if setup.parts else folder.search()
            await check_labels_are_told_apart(target, {})
            if keeper:
                await rehearse_judge(target, runtime.gateway)
            plan = await replanned(plan, runtime.scorer, searched.answered_by if searched else None)
            setup = replace(setup, plan=plan)
            if keeper:  # A model that refuses `temperature: 0` needs repeats on the holdout too.
                keeper.target = plan.target
            found, finalists = await _find(setup, options, runtime, recorder)
            others = OtherTargets()
            if (choice := choose_among(finalists, plan.target)).chosen:
                await check_replies_fit(choice.winner.variant, plan.target, runtime.scorer)
                others = await try_on_other_targets(choice.winner.variant, target) if keeper else others
                finalists = replace(finalists, rejection=others.rejection)
            proof = await prove(
                finalists,
                _origin(setup, options, status.run_id, found),
                plan,
                runtime.scorer,
                keeper,
                measures_worth=True,
                before_holdout=lambda calls: recorder.batch("finalising", "holdout", calls),
            )
            if proof.was_recorded:
                terminal.note(
                    f"Run {proof.claims.run_id} scored this candidate; its verdict stands. See `promptsearch history`."
                )
            if keeper:
                _note_other_terms(proof.claims, keeper)
            manifest = _manifest(target, found, proof, plan.spend(runtime.meter), folder, log)
            manifest = manifest.model_copy(update={"untried_targets": others.untried})
            winner = proof.choice.winner.variant
            recorder.finish(manifest, winner, body(manifest, target.live, winner))
        if keeper and manifest.verdict == "awaiting_labels":
            await in_thread(lambda: hand_over(folder, keeper, manifest))
        if keeper:
            await in_thread(sightings.share)
            await in_thread(lambda: log_run(keeper.repo, manifest, target.project.config_path, winner))


@contextlib.asynccontextmanager
async def _forgetting_if_unpinned(folder: RunFolder) -> AsyncIterator[None]:
    """Deletes the replies of code that read what it may not. They may quote the holdout, and outlast the cure."""
    try:
        yield
    except Unpinned:
        (folder.path / JOURNALS[0]).unlink(missing_ok=True)
        raise


def _refuse_finished(run_id: str, target: Target, log: Log | None, options: RunOptions) -> None:
    """Refuses to search under an id whose holdout is scored: whatever was found could not be."""
    if log is None:
        try:
            log = Ledger(Repo.containing(options.config), target.project).read()
        except PromptsearchError:  # one part of a run needs neither git nor access to origin
            return
    scoring = log.find(run_id, target.name)
    if scoring and not scoring.missing and not is_rerun_of(scoring):
        raise InputError(
            f"Run {run_id} has already opened the holdout, and has finished. See `promptsearch history`, "
            "or start a new run, with a new id."
        )


async def _find(
    setup: Setup, options: RunOptions, runtime: Runtime, recorder: Recorder
) -> tuple[SearchRecord, Finalists]:
    """Gets the finalists: the seeds' winners, or a person's candidate."""
    plan = setup.plan
    if setup.candidate is None:
        found = await _search(setup, options, runtime, recorder)
        recorder.step("finalising")
        return found, await finalists_of(found.outcomes, plan, runtime.scorer)
    recorder.restart_trials()
    recorder.batch("baseline", "validation", 2 * plan.validation_cost(plan.target.live).calls)
    finalists = await finalists_with(setup.candidate, plan, runtime.scorer, recorder)
    if finalists.rejection:
        terminal.note(f"The candidate is rejected: {finalists.rejection.detail}.")
    recorder.step("finalising")
    return _searched(setup, runtime, recorder, ()), finalists


async def _search(setup: Setup, options: RunOptions, runtime: Runtime, recorder: Recorder) -> SearchRecord:
    """Gets the seeds' winners: from other machines, from before an interruption, or by searching now."""
    plan = setup.plan
    if setup.parts:
        setup.parts.adopt(recorder, runtime.meter)
        return setup.parts.record
    if finished := recorder.folder.search():
        return finished
    recorder.restart_trials()
    recorder.batch("baseline", "validation", plan.validation_cost(plan.target.live).calls)
    assert setup.algorithm
    last_winner = await in_thread(partial(last_unmerged_winner, plan.target, options.config))
    outcomes = await search_seeds(
        plan, runtime.scorer, setup.algorithm, recorder, lambda: recorder.step("trials"), last_winner
    )
    return _searched(setup, runtime, recorder, outcomes)


def _searched(
    setup: Setup, runtime: Runtime, recorder: Recorder, outcomes: Sequence[SeedOutcome]
) -> SearchRecord:
    """Records that finding is over."""
    plan = setup.plan
    record = SearchRecord(
        run_id=recorder.status.run_id,
        target=plan.target.name,
        setup=setup.digest,
        budget=plan.budget.stated(),
        all_seeds=plan.all_seeds,
        outcomes=tuple(outcomes),
        answered_by=tuple(sorted(runtime.gateway.versions)),
        spend=plan.spend(runtime.meter),
    )
    recorder.searched(record)
    return record


def _origin(setup: Setup, options: RunOptions, run_id: str, found: SearchRecord) -> Origin:
    return Origin(
        run_id,
        seeds=tuple(outcome.seed for outcome in found.outcomes),
        proposer=setup.proposer,
        family=setup.family,
        answered_by=found.answered_by,
        strict_resolution=options.strict_resolution,
        id_is_fixed=setup.run_id is not None,
    )


def _note_other_terms(claims: Claims, keeper: Keeper) -> None:
    """Says why a verdict from an earlier opening cannot be proposed as things stand."""
    if not claims.rule.has_terms_of(keeper.target.rule):
        terminal.note("It was judged under another margin, tolerance or floor. To propose it, restore those.")
    if moved := keeper.target.moved_since(claims.inputs, claims.inputs_version):
        terminal.note(
            f"Since then {', '.join(moved)} changed, so it is stale. Add holdout cases to score it anew."
        )


def _manifest(
    target: Target, found: SearchRecord, proof: Proof, spend: Spend, folder: RunFolder, log: Log | None
) -> Manifest:
    """Adds to the proof's claims what only the run itself knows."""
    choice = proof.choice
    rejections = sum((Counter(outcome.rejections) for outcome in found.outcomes), Counter[str]())
    if choice.rejection:
        rejections[choice.rejection.reason] += 1
    before, after = (outputs_of(each, target, folder) for each in (choice.baseline, choice.winner))
    return Manifest(
        **dict(proof.claims),
        holdout_scorings_per_quarter=target.project.config.holdout.scorings_per_quarter,
        anchor_prompt=target.anchor.prompt.text if target.rule.objective == "cost" else None,
        unpinned=target.settings.unpinned,
        unsent=columns_not_sent(target.evalset),
        intended=target.settings.intended,
        texts=target.text_records(choice.winner.variant),
        constraints=ConstraintReport(
            passed=choice.rejection is None,
            rejected_candidates=rejections.total(),
            reject_reasons=dict(sorted(rejections.items())),
            max_added_p95_ms=target.settings.constraints.max_added_p95_ms,
            audit=(choice.winner.audit if choice.chosen else None) or AuditReport(),
        ),
        validation=ValidationReport(
            baseline=rounded(mean(choice.baseline.scores)),
            cases=len(choice.gains),
            fixed=sum(gain > 0 for gain in choice.gains),
            broken=sum(gain < 0 for gain in choice.gains),
            block_worth=proof.worth,
            shown=changed_cases(choice, before, after, target),
            dropped_labels=dropped_labels(before, after, target),
            declined=(refusals_in_words(before, target), refusals_in_words(after, target)),
            removed_cases=removed_cases(log, target) if log else 0,
        ),
        spend=spend,
    )

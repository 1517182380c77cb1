"""One target's run, from the checks before any call to the manifest."""

from __future__ import annotations

from typing import Any

from promptsearch import terminal
from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError
from promptsearch.evidence.claims import claims
from promptsearch.evidence.run_records import SearchRecord
from promptsearch.holdout.keeper import Declaration, Keeper
from promptsearch.holdout.scoring import score_on_holdout
from promptsearch.models.gateway import Gateway
from promptsearch.models.journal import Journal
from promptsearch.report.folder import JOURNALS, RunFolder
from promptsearch.report.recorder import Recorder
from promptsearch.report.runs_log import log_run
from promptsearch.review.pull_request import body
from promptsearch.run.dry_run import dry_run
from promptsearch.run.options import Options
from promptsearch.run.setup import Setup, set_up
from promptsearch.run.summary import declaration, spend_of, unproven_manifest
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.setup import make_scorer
from promptsearch.search.choice import Choice
from promptsearch.search.seeds import score_baseline, search_seeds
from promptsearch.search.worth import block_worth
from promptsearch.target import Target


async def run_target(target: Target, options: Options, folder: RunFolder) -> None:
    setup = set_up(target, options)
    if options.dry_run:
        dry_run(setup, folder)
        return
    setup.check_keys()
    keeper = None if options.search_only else Keeper(target, options.config)
    with folder.claimed():
        unfinished = setup.unfinished_in(folder)
        known_id = setup.run_id or (unfinished.run_id if unfinished else None)
        log = await in_thread(lambda: keeper.check(known_id)) if keeper else None
        status = setup.start(folder, unfinished, log)

        replies, spending = (Journal(folder.path / name) for name in JOURNALS)
        meter = setup.plan.meter(spending)
        recorder = Recorder(
            folder, status, lambda: spend_of(meter, setup.plan), setup.plan.seeds, setup.plan.minutes
        )
        gateway = Gateway(setup.plan.models, meter, target.project.config.search.concurrency)
        gateway.keep_replies_in(replies)
        async with recorder.running(), gateway:
            scorer = make_scorer(target, gateway)
            found = await _search(setup, scorer, recorder)

            recorder.step("finalising")
            choice = Choice.among(found.outcomes, target)
            worth = await block_worth(setup.plan, scorer, choice) if keeper and choice.chosen else ()
            manifest = unproven_manifest(setup, status.run_id, found, choice, worth, keeper)
            if keeper and choice.chosen:
                declared = declaration(setup, manifest, choice, choice.chosen, options, gateway.versions)
                manifest = manifest.model_copy(
                    update=await _judge(keeper, declared, choice, setup, scorer, recorder)
                )

            answered_by = manifest.answered_by or tuple(sorted(gateway.versions))
            manifest = manifest.model_copy(
                update={"spend": spend_of(meter, setup.plan), "answered_by": answered_by}
            )
            recorder.finish(manifest, choice.winner, body(manifest, target.prompt, choice.winner))
        if keeper:
            await in_thread(lambda: log_run(keeper.repo, manifest))


async def _search(setup: Setup, scorer: Scorer, recorder: Recorder) -> SearchRecord:
    """The seeds' winners: from other machines, from before an interruption, or searched for now."""
    if setup.parts:
        setup.parts.adopt(recorder, scorer.gateway.meter)
        return setup.parts.record
    if finished := recorder.folder.search():
        return finished
    recorder.restart_trials()
    recorder.batch("baseline", "validation", setup.plan.validation_cost(setup.plan.target.prompt).calls)
    baseline, plan = await score_baseline(setup.plan, scorer)
    recorder.step("trials")
    outcomes = await search_seeds(plan, scorer, baseline, setup.algorithm, recorder)
    record = SearchRecord(
        run_id=recorder.status.run_id,
        target=plan.target.name,
        setup=setup.digest,
        budget=plan.budget.stated(),
        all_seeds=plan.all_seeds,
        outcomes=tuple(outcomes),
        spend=spend_of(scorer.gateway.meter, plan),
    )
    recorder.searched(record)
    return record


async def _judge(
    keeper: Keeper, declared: Declaration, choice: Choice, setup: Setup, scorer: Scorer, recorder: Recorder
) -> dict[str, Any]:
    """Opens the holdout, and returns the manifest's fields that follow from the ledger."""
    meter, needed = scorer.gateway.meter, choice.cost_per_case * setup.plan.holdout_scores
    # A scoring that the budget cannot finish would be spent for nothing. One already open is partly paid for.
    if not needed.within(meter.cap - meter.spent) and not await in_thread(
        lambda: keeper.has_opened(declared.run_id)
    ):
        raise InputError(
            f"The holdout needs {needed.calls:,.0f} calls and {terminal.dollars(needed.usd)}, which is more than is "
            "left of search.budget, so it stays closed. Raise the budget, commit, and run the same command."
        )
    recorder.batch("finalising", "holdout", needed.calls)
    logged = await score_on_holdout(keeper, declared, scorer)
    if logged.was_recorded:
        terminal.note(f"Run {logged.scoring.opening.run_id} scored this candidate; its verdict stands.")
    return claims(logged.scoring, logged.scorings_used)

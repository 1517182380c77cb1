"""One target's run, from the checks before any call to the manifest."""

from __future__ import annotations

from dataclasses import dataclass, replace

from promptsearch import terminal
from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError
from promptsearch.models.gateway import Gateway
from promptsearch.proof.holdout import score_on_holdout
from promptsearch.proof.keeper import Declaration, Keeper
from promptsearch.records.journal import Journal
from promptsearch.records.manifest import Manifest
from promptsearch.records.run import SearchRecord
from promptsearch.review.pull_request import body
from promptsearch.run.options import Options
from promptsearch.run.recorder import Recorder
from promptsearch.run.setup import Setup
from promptsearch.run.summary import declaration, spend_of, unproven_manifest
from promptsearch.runs.folder import JOURNALS, RunFolder
from promptsearch.runs.log import log_run
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.setup import make_scorer
from promptsearch.search.choice import Choice
from promptsearch.search.move import objection_to_move
from promptsearch.search.seeds import score_baseline, score_old_model, search_seeds
from promptsearch.search.worth import block_worth
from promptsearch.stats.claims import claims


async def run_target(setup: Setup, options: Options, folder: RunFolder) -> None:
    plan, target = setup.plan, setup.plan.target
    setup.check_keys()
    keeper = None if options.search_only else Keeper(target, options.config)
    with folder.claimed():
        unfinished = setup.unfinished_in(folder)
        known_id = setup.run_id or (unfinished.run_id if unfinished else None)
        log = await in_thread(lambda: keeper.check(known_id)) if keeper else None
        config = None if options.config == Options.config else str(options.config)
        status = setup.start(folder, unfinished, log).model_copy(update={"config": config})

        replies, spending = (Journal(folder.path / name) for name in JOURNALS)
        gateway = Gateway(plan.models, plan.meter(spending), target.project.config.search.concurrency)
        gateway.keep_replies_in(replies)
        recorder = Recorder(folder, status, lambda: spend_of(gateway.meter, plan), plan.seeds, plan.minutes)
        async with recorder.running(), gateway:
            manifest = await _Run(setup, options, make_scorer(target, gateway), recorder, keeper).to_verdict()
        if keeper:
            await in_thread(lambda: log_run(keeper.repo, manifest))


@dataclass(frozen=True)
class _Run:
    setup: Setup
    options: Options
    scorer: Scorer
    recorder: Recorder
    keeper: Keeper | None
    """None when the holdout stays closed."""

    async def to_verdict(self) -> Manifest:
        setup, keeper, gateway = self.setup, self.keeper, self.scorer.gateway
        plan, target = setup.plan, setup.plan.target

        found = await self._search()

        self.recorder.step("finalising")
        old = await score_old_model(plan, self.scorer) if keeper and target.migrate_to else None
        choice = Choice.among(found.outcomes, target, old)
        if (
            old
            and choice.chosen
            and (rejection := await objection_to_move(choice.winner, old.prompt, plan, self.scorer))
        ):
            terminal.note(f"The move is rejected: {rejection.detail}.")
            choice = replace(choice, chosen=None, rejection=rejection)
        worth = await block_worth(plan, self.scorer, choice) if keeper and choice.chosen else ()
        manifest = unproven_manifest(setup, self.recorder.status.run_id, found, choice, worth, keeper)
        manifest = manifest.model_copy(
            update={"answered_by": tuple(sorted({*gateway.versions, *found.answered_by}))}
        )

        if keeper and choice.chosen:
            declared = declaration(setup, manifest, choice, choice.chosen, self.options)
            manifest = await self._judge(keeper, declared, choice, manifest)

        manifest = manifest.model_copy(update={"spend": spend_of(gateway.meter, plan)})
        self.recorder.finish(manifest, choice.winner, body(manifest, target.prompt, choice.winner))
        return manifest

    async def _search(self) -> SearchRecord:
        """The seeds' winners: from other machines, from before an interruption, or searched for now."""
        setup, scorer, recorder = self.setup, self.scorer, self.recorder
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
            answered_by=tuple(sorted(scorer.gateway.versions)),
            spend=spend_of(scorer.gateway.meter, plan),
        )
        recorder.searched(record)
        return record

    async def _judge(
        self, keeper: Keeper, declared: Declaration, choice: Choice, manifest: Manifest
    ) -> Manifest:
        """Opens the holdout, and fills in what follows from the ledger."""
        meter, needed = self.scorer.gateway.meter, choice.cost_per_case * self.setup.plan.holdout_scores
        # A scoring that the budget cannot finish would be spent for nothing. One that is open is partly paid for.
        meter.reserve("holdout", needed)
        is_affordable = needed.within(meter.cap - meter.spent) and meter.seconds_left > 0
        if not (is_affordable or await in_thread(lambda: keeper.has_opened(declared.run_id))):
            raise InputError(
                f"The holdout needs {needed.calls:,.0f} calls, {terminal.dollars(needed.usd)} and the time for them, "
                "which is more than is left of search.budget, so it stays closed. Raise the budget, commit, and "
                "run the same command."
            )
        self.recorder.batch("finalising", "holdout", needed.calls)
        logged = await score_on_holdout(keeper, declared, self.scorer)
        opening = logged.scoring.opening
        if logged.was_recorded:
            terminal.note(
                f"Run {opening.run_id} scored this candidate; its verdict stands. See `promptsearch history`."
            )
        if not opening.rule.has_terms_of(keeper.target.rule):
            terminal.note(
                "It was judged under another margin, tolerance or floor. To propose it, restore those."
            )
        if moved := opening.inputs.moved(keeper.inputs):
            terminal.note(
                f"Since then {', '.join(moved)} changed, so it is stale. Add holdout cases to score it anew."
            )
        return manifest.model_copy(update=claims(logged.scoring, logged.scorings_used))

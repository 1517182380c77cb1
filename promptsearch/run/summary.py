"""What a run says before the holdout has spoken: its manifest so far, and its declaration."""

from __future__ import annotations

from collections import Counter

from promptsearch.budget.meter import Meter
from promptsearch.proof.keeper import Declaration, Keeper
from promptsearch.records.manifest import (
    BlockWorth,
    ConstraintReport,
    Costs,
    Manifest,
    Spend,
    ValidationReport,
    split_reference,
)
from promptsearch.records.record import rounded
from promptsearch.records.run import SearchRecord
from promptsearch.run.options import Options
from promptsearch.run.setup import Setup
from promptsearch.search.choice import Choice
from promptsearch.search.plan import Plan
from promptsearch.stats.intervals import mean


def spend_of(meter: Meter, plan: Plan) -> Spend:
    usd = rounded(max(0.0, meter.spent.usd)) if plan.priced else None
    return Spend(calls=round(meter.spent.calls), usd=usd, minutes=round(meter.minutes, 2))


def unproven_manifest(
    setup: Setup,
    run_id: str,
    found: SearchRecord,
    choice: Choice,
    worth: tuple[BlockWorth, ...],
    keeper: Keeper | None,
) -> Manifest:
    target = setup.plan.target
    baseline = rounded(mean(choice.baseline_scores))
    rejections = sum((Counter(outcome.rejections) for outcome in found.outcomes), Counter[str]())
    rejections.update([choice.rejection.reason] if choice.rejection else [])
    return Manifest(
        run_id=run_id,
        target=target.name,
        verdict="skipped" if choice.chosen or target.is_above_goal(baseline) else "no_candidate",
        unproven=keeper is None,
        seeds=tuple(outcome.seed for outcome in found.outcomes),
        task=target.task_settings,
        proposer=setup.proposer,
        family=setup.family,
        spb_risk=setup.family == "same",
        convergent_instructions=choice.convergent,
        judge=target.judge_settings,
        tuning_cases=split_reference(target.evalset.digest, "tuning"),
        holdout_cases=split_reference(target.evalset.digest, "holdout"),
        holdout_scorings_per_quarter=target.project.config.holdout.scorings_per_quarter,
        rule=target.rule,
        finalists=choice.finalists,
        budget=Costs(tokens=choice.winner.tokens, baseline_tokens=target.prompt.tokens),
        constraints=ConstraintReport(
            passed=choice.rejection is None,
            rejected_candidates=rejections.total(),
            reject_reasons=dict(sorted(rejections.items())),
            max_added_p95_ms=target.settings.constraints.max_added_p95_ms,
        ),
        validation=ValidationReport(
            baseline=baseline,
            cases=len(choice.gains),
            fixed=sum(gain > 0 for gain in choice.gains),
            broken=sum(gain < 0 for gain in choice.gains),
            block_worth=worth,
        ),
        anchor_prompt=target.anchor.text if target.rule.objective == "cost" else None,
        prompt_digest=choice.winner.digest,
        inputs=keeper.inputs if keeper else target.fingerprint(),
        pipeline_sha=keeper.commit if keeper else None,
    )


def declaration(
    setup: Setup, manifest: Manifest, choice: Choice, chosen: str, options: Options
) -> Declaration:
    proposer = manifest.proposer
    answered = [
        each.removeprefix("proposer: ") for each in manifest.answered_by if each.startswith("proposer: ")
    ]
    return Declaration(
        manifest.run_id,
        choice.prompts,
        chosen,
        finalists=choice.finalists,
        seeds=manifest.seeds,
        proposer={**proposer, "answered_by": [*answered]} if proposer and answered else proposer,
        family=manifest.family,
        convergent=choice.convergent,
        strict_resolution=options.strict_resolution,
        id_is_fixed=setup.run_id is not None,
    )

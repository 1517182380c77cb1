"""Scores a target's prompts on one split, within the budget."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from promptsearch import terminal
from promptsearch.budget.cost import Cost, total
from promptsearch.budget.estimate import estimate_case_cost
from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import meter_of
from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, Split
from promptsearch.gate.outcome import Failure, Outcome
from promptsearch.gate.prompts import EvalOptions
from promptsearch.ledger.log import Log
from promptsearch.ledger.recorded import versions_of
from promptsearch.models.model import Model
from promptsearch.prompt.prompt import Prompt
from promptsearch.proof.git_keeper import GitKeeper
from promptsearch.proof.holdout import score_on_holdout
from promptsearch.proof.keeper import Declaration, Keeper, Origin
from promptsearch.records.record import BASELINE, rounded
from promptsearch.records.run_id import for_target, next_run_id
from promptsearch.runtime import Runtime
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.result import ScoredCase, eval_means
from promptsearch.scoring.sampling import as_sent
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import mean
from promptsearch.target import Target, check_sizes, check_target
from promptsearch.variant import Variant


def check_before_calls(
    target: Target, prompts: Sequence[Prompt], models: Mapping[str, Model], split: Split
) -> None:
    """Makes the checks that need no key, so that a pull request from a fork gets them too."""
    check_sizes(target, {split: getattr(target.settings.min_cases, split)})
    Grader(target)
    seen = (*target.evalset.tuning, *target.evalset.validation)
    for prompt in prompts:
        check_target(replace(target, live=target.live.with_prompt(prompt)))
        if prompt != target.prompt and not target.settings.application:
            _check_columns(prompt, seen)

    each = [Cost(1)] * len(prompts)
    if seen:
        case_cost = estimate_case_cost(target, models)
        each = [case_cost.of(target.live.with_prompt(prompt)) for prompt in prompts]
    needed = total(each) * (target.evalset.sizes()[split] * target.repeats)
    if not needed.within(meter_of(target, models).cap):
        raise InputError(
            f"{target.project.config_path}: search.budget is too small to score `{target.name}` on {split}. "
            f"That takes about {math.ceil(needed.calls)} calls and {terminal.dollars(needed.usd)}. Raise it."
        )


async def measure(runtime: Runtime, prompts: Sequence[Prompt], options: EvalOptions) -> list[Outcome]:
    """Scores each prompt, and holds it to the target's threshold and floors."""
    target, outcomes = runtime.target, []
    keeper = GitKeeper(target, options.config) if options.split == "holdout" else None
    async with runtime:
        for prompt in prompts:
            terminal.note(f"Scoring {prompt.path} on the {options.split} cases of `{target.name}`.")
            if keeper:
                outcome = await _on_holdout(keeper, prompt, runtime.scorer)
            else:
                outcome = await _on_seen(target, prompt, runtime.scorer, options.split)
            outcomes.append(outcome.held_to(target.settings))
    return outcomes


async def _on_seen(target: Target, prompt: Prompt, scorer: Scorer, split: Split) -> Outcome:
    cases, variant = getattr(target.evalset, split), target.live.with_prompt(prompt)
    repeats = (await as_sent(target, scorer, ((variant, case, "eval/0") for case in cases))).repeats
    with budget_needed(f"{prompt.path} was being scored"):
        results = await scorer.score((variant, case, f"eval/{n}") for case in cases for n in range(repeats))
    failures = (_failure(case, results[i * repeats : (i + 1) * repeats]) for i, case in enumerate(cases))
    return Outcome(
        target.name,
        split,
        "scored",
        prompt=prompt.path,
        score=rounded(mean(result.score for result in results)),
        cases=len(cases),
        repeats=repeats,
        evals={label: rounded(score) for label, score in eval_means(results).items()},
        failures=tuple(sorted((each for each in failures if each.score < 1), key=lambda each: each.score)),
    )


async def _on_holdout(keeper: Keeper, prompt: Prompt, scorer: Scorer) -> Outcome:
    target, log = keeper.target, await in_thread(keeper.ledger.read)
    run_id = next_run_id({scoring.opening.run_id for scoring in log.scorings}, "eval")
    run_id = for_target(run_id, target.project.config, target.name)
    declared = Declaration(Origin(run_id, "eval"), {BASELINE: target.live.with_prompt(prompt)}, BASELINE)
    await _learn_versions(log, target, declared.variants[BASELINE], scorer)
    logged = await score_on_holdout(keeper, declared, scorer)
    opening = logged.scoring.opening
    if logged.was_recorded:
        terminal.note(f"Run {opening.run_id} scored this prompt; its score stands.")
    entry = logged.scoring.scores[opening.chosen]
    return Outcome(
        target.name,
        "holdout",
        "scored",
        prompt=prompt.path,
        score=entry.score,
        cases=len(entry.cases),
        repeats=opening.repeats,
        evals=entry.evals,
        scorings_used=logged.scorings_used,
    )


async def _learn_versions(log: Log, target: Target, variant: Variant, scorer: Scorer) -> None:
    """Scores one seen case when a recorded score came through an alias, which may now mean another version."""
    names = {str(each.get("model")) for each in (target.task_settings, target.judge_settings) if each}
    recorded = (each for each in log.scorings if each.opening.prompts.get(BASELINE) == variant.digest)
    answered = {name for each in recorded for found in versions_of(each).values() for name in found}
    if answered - names:
        with budget_needed("the models' versions were being checked"):
            await scorer.score((variant, case, "eval/0") for case in target.evalset.seen[:1])


def _failure(case: Case, repeats: Sequence[ScoredCase]) -> Failure:
    worst, score = min(repeats, key=lambda result: result.score), mean(result.score for result in repeats)
    return Failure(case.place, case.id, rounded(score), case.input, worst.output.text, worst.reason)


def _check_columns(prompt: Prompt, cases: Sequence[Case]) -> None:
    """Refuses a prompt that needs a column which the cases lack. Loading checked only the live prompt."""
    for case in cases:
        if missing := (prompt.variables or {"input"}) - case.variables.keys():
            raise InputError(
                f"{prompt.path} needs `{min(missing)}`, which the case at {case.place} does not give it. "
                "Add the column, or change the prompt. A prompt never sees the expected answer."
            )

"""What each changed block is worth: how much validation loses when it is left out."""

import random
from collections.abc import Iterator

from promptsearch.budget.estimate import HEADROOM
from promptsearch.budget.meter import OutOfBudget
from promptsearch.budget.plan import Plan
from promptsearch.errors import InputError
from promptsearch.prompt.edits import Difference
from promptsearch.prompt.prompt import Prompt, example_block
from promptsearch.proof.choice import Choice
from promptsearch.records.manifest import BlockWorth
from promptsearch.records.record import rounded
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import differences, mean, paired_interval
from promptsearch.variant import Variant

LEAST_CASES = 20
"""Fewer say nothing. When the budget is short, fewer blocks are measured instead."""


async def block_worth(plan: Plan, scorer: Scorer, choice: Choice) -> tuple[BlockWorth, ...]:
    """Scores the winner without each change, on the budget set aside for that and never on the holdout's."""
    winner, validation = choice.winner.variant, plan.target.evalset.validation
    calls = int(min(choice.winner.case_cost.times_in(plan.evidence_cost), 1e9))
    variants = list(_without_each_change(winner, plan.target.live))[
        : calls // min(LEAST_CASES, len(validation))
    ]
    if not variants:
        return ()
    sample = random.Random(0).sample(range(len(validation)), min(len(validation), calls // len(variants)))
    try:
        with scorer.gateway.meter.reserve(choice.cost_per_case * (plan.holdout_scores * HEADROOM)):
            results = await scorer.score(
                (variant, validation[i], "search/0") for _, variant in variants for i in sample
            )
    except OutOfBudget:
        return ()
    whole, clusters = [choice.winner.scores[i] for i in sample], [validation[i].cluster for i in sample]
    found = []
    for index, (block, _) in enumerate(variants):
        without = results[index * len(sample) : (index + 1) * len(sample)]
        gains = differences(whole, [result.score for result in without])
        low, high = map(rounded, paired_interval(gains, clusters))
        found.append(
            BlockWorth(block=block, worth=rounded(mean(gains)), interval=(low, high), cases=len(gains))
        )
    return tuple(found)


def _without_each_change(winner: Variant, baseline: Variant) -> Iterator[tuple[str, Variant]]:
    for name in winner.changed_from(baseline):
        label = f"{name}: " if len(winner.texts) > 1 else ""
        for block, text in _undone(winner.text(name), baseline.text(name)):
            yield label + block, winner.with_prompt(text, name)


def _undone(winner: Prompt, baseline: Prompt) -> Iterator[tuple[str, Prompt]]:
    """Each change, with the winner as it would be without it."""
    difference = Difference(baseline.instructions, winner.instructions)
    for edit in difference.edits:
        try:
            variant = winner.revise(difference.without(edit))
        except InputError:
            continue
        if variant.instructions and variant.tags == winner.tags:
            yield edit.new or f"Removed: {edit.old}", variant
    # One example among many moves too few cases to be measured.
    if new := [each for each in winner.examples if each not in baseline.examples]:
        name = example_block(new[0]) if len(new) == 1 else f"The {len(new)} new examples"
        yield name, winner.revise(examples=[each for each in winner.examples if each not in new])

"""What each changed block is worth: how much validation loses when it is left out."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from promptsearch.budget.estimate import HEADROOM
from promptsearch.budget.meter import OutOfBudget
from promptsearch.budget.plan import Plan
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.prompt.edits import Difference
from promptsearch.prompt.prompt import Prompt, example_block
from promptsearch.proof.choice import Choice
from promptsearch.records.manifest import BlockWorth
from promptsearch.records.record import rounded
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import mean, paired_interval
from promptsearch.variant import Variant

LEAST_CASES = 20
"""Fewer say nothing. When the budget is short, fewer blocks are measured instead."""


async def block_worth(plan: Plan, scorer: Scorer, choice: Choice) -> tuple[BlockWorth, ...]:
    """Finds the changes whose worth is clear. It spends at most what was set aside, and never the holdout's part."""
    winner, validation = choice.winner.variant, plan.target.evalset.validation
    calls = int(min(choice.winner.case_cost.times_in(plan.evidence_cost), 1e9))
    variants = list(_without_each_change(winner, plan.target.live))
    if len(variants) == 1 and variants[0][1] == choice.baseline.variant:
        return tuple(_if_clear(variants[0][0], dict(enumerate(choice.gains)), validation))
    variants = variants[: calls // min(LEAST_CASES, len(validation))]
    if not variants:
        return ()
    sample = random.Random(0).sample(range(len(validation)), min(len(validation), calls // len(variants)))
    gains = choice.gains
    # Where all changes together show nothing, one of them will not.
    if not _if_clear("", {i: gains[i] for i in sample}, validation):
        return ()

    async def losses(variant: Variant, positions: Sequence[int]) -> dict[int, float]:
        results = await scorer.score((variant, validation[i], "search/0") for i in positions)
        return {i: choice.winner.scores[i] - each.score for i, each in zip(positions, results, strict=True)}

    found: list[BlockWorth] = []
    holdout = choice.cost_per_case * (plan.holdout_scores * HEADROOM)
    with suppress(OutOfBudget), scorer.gateway.meter.reserve(holdout):
        for block, variant in variants:
            # A change that matters shows on the cases that were fixed. Only then are the others paid for.
            fixed = await losses(variant, [i for i in sample if gains[i] > 0])
            if _if_clear(block, dict.fromkeys(sample, 0.0) | fixed, validation):
                others = await losses(variant, [i for i in sample if i not in fixed])
                found += _if_clear(block, fixed | others, validation)
    return tuple(found)


def _if_clear(block: str, gains: Mapping[int, float], validation: Sequence[Case]) -> list[BlockWorth]:
    """The block's worth, from its gain on the cases at some positions. Empty unless the interval is above zero."""
    values = list(gains.values())
    low, high = map(rounded, paired_interval(values, [validation[i].cluster for i in gains]))
    worth = BlockWorth(block=block, worth=rounded(mean(values)), interval=(low, high), cases=len(values))
    return [worth] if low > 0 else []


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

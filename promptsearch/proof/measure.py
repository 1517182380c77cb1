"""Scores prompts side by side on a holdout."""

from __future__ import annotations

from collections.abc import Sequence

from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.unseal import unseal
from promptsearch.prompt.prompt import Prompt
from promptsearch.scoring.result import Result
from promptsearch.scoring.scorer import Scorer


async def measure(
    scorer: Scorer, prompts: Sequence[Prompt], holdout: SealedHoldout, repeats: int, draw: str
) -> dict[Prompt, list[list[Result]]]:
    """Each prompt's results by case and repeat.

    The prompts take turns on each case, and turns at going first, so that drift and load fall on all alike.
    """
    cases = unseal(holdout)
    order = [
        (prompts[(turn + index + repeat) % len(prompts)], index, repeat)
        for repeat in range(repeats)
        for index in range(len(cases))
        for turn in range(len(prompts))
    ]
    results = await scorer.score((prompt, cases[i], f"{draw}/{n}") for prompt, i, n in order)
    found = dict(zip(order, results, strict=True))
    return {p: [[found[p, i, n] for n in range(repeats)] for i in range(len(cases))] for p in prompts}

"""Judges a winner on held-out cases without a ledger. Nothing can be proposed on such a verdict."""

from __future__ import annotations

from dataclasses import dataclass

from promptsearch.budget.meter import OutOfBudget
from promptsearch.errors import InputError
from promptsearch.prompt.prompt import Prompt
from promptsearch.proof.measure import measure
from promptsearch.records.record import rounded
from promptsearch.records.terms import Verdict
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.decision import verdict_of
from promptsearch.stats.intervals import differences, mean, paired_interval
from promptsearch.target import Target


@dataclass(frozen=True)
class HeldOut:
    """The baseline and the search's winner on cases that the search never saw."""

    verdict: Verdict
    cases: int
    base_score: float
    winner_score: float
    interval: tuple[float, float]
    """The paired 95% interval of the gain."""


async def judge_unlogged(target: Target, winner: Prompt, scorer: Scorer, least: int) -> HeldOut | None:
    """None when fewer than `least` independent cases are unseen."""
    prompts, holdout = (target.prompt, winner), target.evalset.holdout
    holdout = holdout.without({hash_ for prompt in prompts for hash_ in holdout.quoted_in(prompt.content)})
    if len(set(holdout.clusters)) < least:
        return None
    scorer.gateway.meter.release()
    try:
        results = await measure(scorer, prompts, holdout, target.repeats, "holdout")
    except OutOfBudget as cap:
        raise InputError(f"The budget ({cap}) ran out on the held-out cases. Raise it.") from None
    before, after = ([mean(each.score for each in case) for case in results[prompt]] for prompt in prompts)
    gains = differences(after, before)
    interval = paired_interval(gains, holdout.clusters)
    return HeldOut(
        verdict=verdict_of(mean(gains), interval, target.rule),
        cases=len(gains),
        base_score=rounded(mean(before)),
        winner_score=rounded(mean(after)),
        interval=(rounded(interval.low), rounded(interval.high)),
    )

"""Holds a proposed candidate to today's cases. The choice that its run made on validation stands."""

import itertools
from collections.abc import Sequence

from promptsearch.budget.meter import budget_needed
from promptsearch.evalset.case import Case
from promptsearch.ledger.log import Log
from promptsearch.ledger.recorded import measurement
from promptsearch.proof.holdout import Logged, score_on_holdout
from promptsearch.proof.keeper import Declaration, Keeper, Origin
from promptsearch.proof.pool import score_on_pool
from promptsearch.records.entries import OpenEntry, Scoring
from promptsearch.records.record import ANCHOR, BASELINE, UNCHANGED
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import Interval, differences, mean, paired_interval
from promptsearch.target import Target
from promptsearch.variant import Variant


async def recheck(candidate: Variant, first: OpenEntry, log: Log, keeper: Keeper, scorer: Scorer) -> Logged:
    """Scores what the ledger lacks for the candidate that `first` chose. The other seeds' winners stay out."""
    target = keeper.target
    variants = {BASELINE: target.baseline, first.chosen: candidate}
    if target.migrate_to:
        variants[UNCHANGED] = target.live
    if target.anchor != target.live:
        variants[ANCHOR] = target.anchor
    taken = {scoring.opening.run_id for scoring in log.scorings}
    run_ids = (f"{first.run_id}-r{number}" for number in itertools.count(1))
    origin = Origin(
        next(each for each in run_ids if each not in taken),
        seeds=first.seeds,
        proposer=first.proposer,
        family=first.family,
        strict_resolution=first.strict_resolution,
        refreshes=first.run_id,
    )
    declared = Declaration(origin, variants, first.chosen, first.finalists, first.convergent)
    score = score_on_pool if target.rule.disagreements else score_on_holdout
    return await score(keeper, declared, scorer)


def gains_on_new_cases(first: OpenEntry, scoring: Scoring) -> list[float]:
    """The candidate's gain on each case that `first` did not have. Empty if no recorded score stands beside them."""
    opening, known = scoring.opening, set(first.cases.measured.split())
    if scoring.missing or measurement(first) != measurement(opening):
        return []
    gains = differences(scoring.scores[opening.chosen].cases, scoring.scores[BASELINE].cases)
    # On a pool, only the first inputs have scores.
    return [
        gain for case, gain in zip(opening.cases.measured.split(), gains, strict=False) if case not in known
    ]


async def regressions(candidate: Variant, cases: Sequence[Case], target: Target, scorer: Scorer) -> int:
    """Counts the cases, of tuning and validation, on which the candidate does worse than the baseline."""

    async def score(variant: Variant, case: Case) -> float:
        results = await scorer.score((variant, case, f"search/{n}") for n in range(target.repeats))
        return mean(result.score for result in results)

    with budget_needed("the cases that must not regress were being scored"):
        return sum([await score(candidate, case) < await score(target.baseline, case) for case in cases])


async def validation_gain(candidate: Variant, target: Target, scorer: Scorer) -> tuple[float, Interval]:
    """The candidate's gain on validation as the task answers today, with its interval."""
    cases = target.evalset.validation
    with budget_needed("the validation cases were being scored"):
        new, old = [
            await scorer.mean_scores(each, cases, target.repeats) for each in (candidate, target.baseline)
        ]
    gains = differences(new, old)
    return mean(gains), paired_interval(gains, [case.cluster for case in cases])

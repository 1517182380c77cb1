"""Scores the declared variants on the holdout and logs the scores. No case or output leaves this module."""

from collections.abc import Sequence
from dataclasses import dataclass

from promptsearch.budget.meter import budget_needed
from promptsearch.concurrency import in_thread
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.evalset.unseal import unseal
from promptsearch.ledger.log import Log
from promptsearch.models.model import Model
from promptsearch.proof.keeper import Declaration, Keeper
from promptsearch.records.entries import ScoreEntry, Scoring
from promptsearch.records.record import BASELINE, now, rounded
from promptsearch.scoring.result import ScoredCase, eval_means
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import mean, p95_ms
from promptsearch.variant import Variant


@dataclass(frozen=True)
class Logged:
    """A complete scoring, as the ledger now has it."""

    scoring: Scoring
    scorings_used: int
    was_recorded: bool
    """The ledger had the scores already, so no call was made."""


async def score_on_holdout(keeper: Keeper, declared: Declaration, scorer: Scorer) -> Logged:
    """Logs the opening, scores the variants that the ledger has no score of yet, and logs those scores."""
    scoring, holdout = await in_thread(lambda: keeper.open(declared))
    missing = _missing(scoring, declared, keeper.target.live)
    cure = "Raise it, commit, and run the same command: it scores only what is missing."
    with keeper.in_private(scoring, scorer.gateway), budget_needed("the holdout was being scored", cure):
        results = await _measure(scorer, list(dict.fromkeys(missing.values())), holdout, scoring)
    entries = [
        _entry(
            keeper, scoring, name, variant, holdout, results[variant], scorer.gateway.models[variant.model]
        )
        for name, variant in missing.items()
    ]

    def current(log: Log) -> Scoring:
        return next(each for each in log.scorings if each.hash == scoring.hash)

    log = await in_thread(
        lambda: keeper.ledger.append(lambda log: [e for e in entries if e.name in current(log).missing])
    )
    keeper.forget_replies(scoring)
    return Logged(current(log), log.used_by(current(log)), was_recorded=not missing)


def _missing(scoring: Scoring, declared: Declaration, live: Variant) -> dict[str, Variant]:
    """Finds the variants still to score. An earlier run's scoring may know them by other seeds' names."""
    by_digest = {variant.digest: variant for name, variant in declared.variants.items() if name != BASELINE}
    missing = {name: by_digest.get(scoring.opening.prompts[name], live) for name in scoring.missing}
    if BASELINE in missing:
        missing[BASELINE] = declared.variants[BASELINE]
    return missing


async def _measure(
    scorer: Scorer, variants: Sequence[Variant], holdout: SealedHoldout, scoring: Scoring
) -> dict[Variant, list[list[ScoredCase]]]:
    """Returns each variant's results by case and repeat.

    The variants take turns on each case, and turns at going first, so that drift and load fall on all alike.
    """
    cases, repeats = unseal(holdout), range(scoring.opening.repeats)
    order = [
        (variants[(turn + index + repeat) % len(variants)], index, repeat)
        for repeat in repeats
        for index in range(len(cases))
        for turn in range(len(variants))
    ]
    results = await scorer.score((each, cases[i], f"holdout/{scoring.hash}/{n}") for each, i, n in order)
    found = dict(zip(order, results, strict=True))
    return {each: [[found[each, i, n] for n in repeats] for i in range(len(cases))] for each in variants}


def _entry(
    keeper: Keeper,
    scoring: Scoring,
    name: str,
    variant: Variant,
    holdout: SealedHoldout,
    by_case: Sequence[Sequence[ScoredCase]],
    model: Model,
) -> ScoreEntry:
    opening, results = scoring.opening, [result for repeats in by_case for result in repeats]
    cases = tuple(rounded(mean(result.score for result in repeats)) for repeats in by_case)
    judged = {
        label: tuple(
            tuple(rounded(r.grades[label].score) for r in each if label in r.grades) for each in by_case
        )
        for label in keeper.target.judges
    }
    is_live = name == BASELINE and variant.digest == keeper.target.live.digest
    return ScoreEntry(
        time=now(),
        run_id=opening.run_id,
        target=opening.target,
        opening=scoring.hash,
        name=name,
        revision=keeper.target.location.revision if is_live else f"{opening.run_id}/{name}",
        prompt=variant.digest,
        evalset=opening.inputs.evalset,
        task=opening.task_of(name),
        judge=opening.judge,
        answered_by=tuple(sorted(frozenset().union(*(result.versions for result in results)))),
        score=rounded(mean(cases)),
        cases=cases,
        clusters=holdout.clusters,
        must_not_regress=holdout.must_not_regress,
        evals={label: rounded(score) for label, score in eval_means(results).items()},
        judged=judged,
        tokens=variant.tokens,
        p95_ms=round(p95_ms([result.seconds for result in results]), 1) if model.is_timed else None,
        cost_per_1k_usd=rounded(mean(result.task_usd for result in results) * 1000) if model.price else None,
    )

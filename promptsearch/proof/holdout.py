"""Scores the declared prompts on the holdout and logs the scores. No case or output leaves this module."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from promptsearch import terminal
from promptsearch.budget.meter import OutOfBudget
from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.ledger import Log
from promptsearch.models.model import Model
from promptsearch.prompt.prompt import Prompt
from promptsearch.proof.keeper import Declaration, Keeper
from promptsearch.proof.measure import measure
from promptsearch.records.entries import ScoreEntry, Scoring
from promptsearch.records.journal import Journal
from promptsearch.records.record import BASELINE, now, rounded
from promptsearch.scoring.migration import task_role
from promptsearch.scoring.result import Result, eval_means
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import mean, p95_ms


@dataclass(frozen=True)
class Logged:
    scoring: Scoring
    scorings_used: int
    was_recorded: bool
    """The ledger had the scores already, so no call was made."""


async def score_on_holdout(keeper: Keeper, declared: Declaration, scorer: Scorer) -> Logged:
    scoring, holdout = await in_thread(lambda: keeper.open(declared))
    # An earlier run's scoring may know the same prompts by other seeds' names.
    by_digest = {prompt.digest: prompt for name, prompt in declared.prompts.items() if name != BASELINE}
    missing = {
        name: declared.prompts[name]
        if name == BASELINE
        else by_digest.get(scoring.opening.prompts[name], keeper.target.prompt)
        for name in scoring.missing
    }
    # Holdout outputs are journalled inside .git, where no artifact upload finds them.
    replies = keeper.repo.state_dir / f"holdout-{scoring.hash[:16]}.jsonl"
    replies.parent.mkdir(parents=True, exist_ok=True)
    scorer.gateway.keep_replies_in(Journal(replies))
    scorer.gateway.meter.release()
    results = await _measure(scorer, list(dict.fromkeys(missing.values())), holdout, scoring)
    models = scorer.gateway.models
    entries = [
        _entry(keeper, scoring, name, prompt, holdout, results[prompt], models[task_role(prompt)])
        for name, prompt in missing.items()
    ]

    def current(log: Log) -> Scoring:
        return next(each for each in log.scorings if each.hash == scoring.hash)

    log = await in_thread(
        lambda: keeper.ledger.append(lambda log: [e for e in entries if e.name in current(log).missing])
    )
    replies.unlink(missing_ok=True)
    return Logged(current(log), log.used_by(current(log)), was_recorded=not missing)


async def _measure(
    scorer: Scorer, prompts: Sequence[Prompt], holdout: SealedHoldout, scoring: Scoring
) -> dict[Prompt, list[list[Result]]]:
    try:
        with terminal.hushed():
            return await measure(scorer, prompts, holdout, scoring.opening.repeats, f"holdout/{scoring.hash}")
    except PromptsearchError as error:
        # A server's or an eval's complaint may quote the case.
        raise type(error)(error.public) from None
    except OutOfBudget as cap:
        raise InputError(
            f"search.budget.{cap} ran out while the holdout was being scored. Raise it, commit, and run the "
            "same command: it scores only what is missing."
        ) from None


def _entry(
    keeper: Keeper,
    scoring: Scoring,
    name: str,
    prompt: Prompt,
    holdout: SealedHoldout,
    by_case: Sequence[Sequence[Result]],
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
    is_live = name == BASELINE and prompt.digest == keeper.target.prompt.digest
    return ScoreEntry(
        time=now(),
        run_id=opening.run_id,
        target=opening.target,
        opening=scoring.hash,
        name=name,
        revision=keeper.target.location.revision if is_live else f"{opening.run_id}/{name}",
        prompt=prompt.digest,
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
        tokens=prompt.tokens,
        p95_ms=round(p95_ms([result.seconds for result in results]), 1) if model.is_timed else None,
        cost_per_1k_usd=rounded(mean(result.task_usd for result in results) * 1000) if model.price else None,
    )

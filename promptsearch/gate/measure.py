"""Scores what the gate was given, and the base's variant beside it."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import replace

from promptsearch.compare.measure import Bench, NeverAnswered, SideResults
from promptsearch.compare.result import comparison_of
from promptsearch.compare.sides import Side
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.evalset.case import Case
from promptsearch.gate.holdout import on_holdout
from promptsearch.gate.outcome import Failure, Outcome
from promptsearch.gate.subject import EvalOptions, GatedTarget
from promptsearch.records.record import rounded
from promptsearch.scoring.result import ScoredCase, eval_means
from promptsearch.stats.intervals import mean


def measure(subject: GatedTarget, options: EvalOptions) -> list[Outcome]:
    """Scores each side, and holds it to the threshold, the floors and the base."""
    bench = Bench(subject.today, options.split, guards=subject.base is not None)
    bench.admit_all(subject.sides)
    if options.split == "holdout":
        bench.check_budget()
        outcomes = asyncio.run(on_holdout(subject, options.config))
    else:
        outcomes = asyncio.run(_on_seen(subject, bench))
    return [outcome.held_to(subject.today.settings) for outcome in outcomes]


async def _on_seen(subject: GatedTarget, bench: Bench) -> list[Outcome]:
    """A base that can never run again is left out: a change that replaces a retired model must be able to pass.

    Any other failure of the base is an error, or a worse change would pass during an outage.
    """
    base, why_not = subject.base, subject.why_no_base
    before: SideResults | None = None
    with contextlib.ExitStack() as stack:
        old: Side | None = None
        if base and any(base.changes_in(side.target) for side in subject.sides):
            old = stack.enter_context(base.side(subject.today))
            try:
                bench.admit(old)
            except InputError as error:
                old, why_not = None, f"{base.name} cannot be run on today's cases: {error}"
        bench.check_budget()
        measured = [await bench.measure(side) for side in subject.sides]
        if base and old:
            try:
                before = await bench.measure(old)
            except PromptsearchError as error:
                if base.runs_like(subject.today) or not isinstance(error, NeverAnswered):
                    raise _unchecked(base.name, error) from None
                why_not = f"{base.name} could not be run: {error}"

    outcomes = []
    for each in measured:
        changed = tuple(base.changes_in(each.side.target)) if base else ()
        outcome = replace(_outcome(each, bench), changed=changed, not_compared=why_not)
        if before and changed:
            outcome = replace(outcome, comparison=comparison_of(bench, [before, each]))
        outcomes.append(outcome)
    return outcomes


def _unchecked(base: str, cause: PromptsearchError) -> PromptsearchError:
    """Never a MissingKey, which would pass as a fork's: the change's own keys were there."""
    error = PromptsearchError(f"The change is not checked, because {base} could not be scored. {cause}")
    error.exit_code = cause.exit_code
    return error


def _outcome(measured: SideResults, bench: Bench) -> Outcome:
    results = measured.on(bench.cases)
    failures = (_failure(case, measured.results[case]) for case in bench.cases)
    return Outcome(
        bench.today.name,
        bench.split,
        "scored",
        prompt=measured.side.path,
        score=rounded(mean(result.score for result in results)),
        cases=len(bench.cases),
        repeats=len(results) // len(bench.cases),
        evals={label: rounded(score) for label, score in eval_means(results).items()},
        failures=tuple(sorted((each for each in failures if each.score < 1), key=lambda each: each.score)),
    )


def _failure(case: Case, repeats: Sequence[ScoredCase]) -> Failure:
    worst, score = min(repeats, key=lambda result: result.score), mean(result.score for result in repeats)
    return Failure(case.place, case.id, rounded(score), case.input, worst.output.text, worst.reason)

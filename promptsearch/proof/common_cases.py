"""Tries the chosen prompt on the commonest seen cases, which may be most of the rows and are not in the holdout."""

from collections import defaultdict
from dataclasses import replace

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case
from promptsearch.evalset.weights import commonest
from promptsearch.proof.choice import Choice
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.intervals import differences
from promptsearch.stats.rows import gain_over_rows, loss_over_rows
from promptsearch.target import Target


async def held_to_common_cases(choice: Choice, target: Target, scorer: Scorer) -> Choice:
    """Withdraws a choice that is worse over the tuning and validation rows as given."""
    if choice.chosen is None:
        return choice
    evalset = target.evalset
    # Rows of a log differ in their ids and times, and are one message all the same.
    copies: dict[object, list[Case]] = defaultdict(list)
    for case in (*evalset.validation, *evalset.tuning):
        copies[case.input, case.expected].append(case)
    cases = [each[0] for each in copies.values()]
    weights = [sum(evalset.weights.get(case.key, 1) for case in each) for each in copies.values()]
    common = [cases[at] for at in commonest(weights)]
    if not common and not evalset.weights:
        return choice

    gains = dict(zip(evalset.validation, choice.gains, strict=True))
    unscored = [case for case in common if case not in gains]
    with budget_needed("the commonest cases were being scored"):
        after = await scorer.mean_scores(choice.winner.variant, unscored, target.repeats)
        before = await scorer.mean_scores(choice.baseline.variant, unscored, target.repeats)
    gains |= zip(unscored, differences(after, before), strict=True)
    gain = gain_over_rows(weights, {at: gains[case] for at, case in enumerate(cases) if case in gains})
    for loss in loss_over_rows(gain, target.rule.bar):
        terminal.note(f"The chosen prompt is rejected: on tuning and validation, {loss}.")
        return replace(choice, chosen=None, rejection=Rejection("common_cases", loss))
    return choice

"""Tries the chosen prompt on the tuning cases of rare labels, whose loss the other splits are too small to show."""

from dataclasses import replace

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import Plan
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case, label_positions
from promptsearch.evalset.splits import Evalset
from promptsearch.proof.choice import Choice
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.labels import LEAST_COLLAPSE, fallen_among

FEW_CASES = 6
"""With so many validation cases, the guard there can see a label's loss."""
RARE_PART = 1 / 4
"""A rare label has at most this part of the commonest's cases. Where labels are many and even, none is rare."""
MOST_CASES = 24
"""So many tuning cases are scored at most, those of the rarest labels first."""


async def held_to_rare_labels(choice: Choice, plan: Plan, scorer: Scorer) -> Choice:
    """Withdraws a choice that loses a rare label, over all of that label's tuning and validation cases."""
    target, evalset = plan.target, plan.target.evalset
    rare = _tuning_cases_of_rare_labels(evalset)
    added = list(dict.fromkeys(case for cases in rare.values() for case in cases))
    needed = choice.cost_per_case * (plan.holdout_scores + len(added) * target.repeats)
    if choice.chosen is None or not added or not scorer.gateway.meter.can_pay_for(needed):
        return choice
    with budget_needed("the cases of rare labels were being scored"):
        before, after = [
            [*side.scores, *await scorer.mean_scores(side.variant, added, target.repeats)]
            for side in (choice.baseline, choice.winner)
        ]
    cases = [*evalset.validation, *added]
    labels, clusters = label_positions(cases, evalset.guarded_labels), [case.cluster for case in cases]
    if not (fallen := "; ".join(fallen_among(rare, labels, before, after, clusters, target.rule))):
        return choice
    terminal.note(f"The chosen prompt is rejected: on tuning and validation, {fallen}.")
    return replace(choice, chosen=None, rejection=Rejection("label", fallen))


def _tuning_cases_of_rare_labels(evalset: Evalset) -> dict[str, list[Case]]:
    """They are chosen by their counts alone: to choose by results would make chance look like a loss."""
    seen, tuning, validation = (
        label_positions(cases, evalset.guarded_labels)
        for cases in (evalset.seen, evalset.tuning, evalset.validation)
    )
    commonest = max(map(len, seen.values()), default=0)
    rare: dict[str, list[Case]] = {}
    for label in sorted(tuning, key=lambda label: len(seen[label])):
        is_rare = len(validation.get(label, ())) < FEW_CASES and len(seen[label]) <= RARE_PART * commonest
        has_room = sum(map(len, rare.values())) + len(tuning[label]) <= MOST_CASES
        if is_rare and has_room and len(seen[label]) >= LEAST_COLLAPSE:
            rare[label] = [evalset.tuning[at] for at in tuning[label]]
    return rare

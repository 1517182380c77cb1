"""Tries the chosen prompt on the tuning cases of rare labels, whose loss the other splits are too small to show."""

from dataclasses import replace

from promptsearch import terminal
from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import Plan
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import label_positions
from promptsearch.proof.choice import Choice
from promptsearch.scoring.scorer import Scorer
from promptsearch.stats.labels import LEAST_COLLAPSE, Positions, fallen_among

FEW_CASES = 6
"""With so many validation cases, the guard there can see a label's loss."""
RARE_PART = 1 / 4
"""A rare label has at most this part of the commonest's cases. Where labels are many and even, none is rare."""
MOST_CASES = 24
"""So many tuning cases are scored at most, those of the rarest labels first."""


async def held_to_rare_labels(choice: Choice, plan: Plan, scorer: Scorer) -> Choice:
    """Withdraws a choice that loses a rare label, over all of that label's tuning and validation cases."""
    target, evalset = plan.target, plan.target.evalset
    tuning = label_positions(evalset.tuning, evalset.guarded_labels)
    rare = rare_labels(tuning, label_positions(evalset.validation, evalset.guarded_labels))
    added = list(dict.fromkeys(evalset.tuning[at] for label in rare for at in tuning[label]))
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


def rare_labels(tuning: Positions, validation: Positions) -> list[str]:
    """The labels to try. Their counts alone decide: to choose by results would make chance look like a loss."""
    seen = {
        label: len(tuning.get(label, ())) + len(validation.get(label, ())) for label in {*tuning, *validation}
    }
    commonest = max(seen.values(), default=0)
    rare, room = [], MOST_CASES
    for label in sorted(tuning, key=seen.__getitem__):
        is_rare = len(validation.get(label, ())) < FEW_CASES and seen[label] <= RARE_PART * commonest
        if is_rare and len(tuning[label]) <= room and seen[label] >= LEAST_COLLAPSE:
            rare.append(label)
            room -= len(tuning[label])
    return rare

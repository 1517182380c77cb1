"""The choice among the finalists, made on validation alone."""

from dataclasses import dataclass

from promptsearch.budget.cost import Cost, total
from promptsearch.constraints import Rejection
from promptsearch.matching import convergent_blocks
from promptsearch.prompt.blocks import fold
from promptsearch.records.record import ANCHOR, BASELINE
from promptsearch.records.terms import Convergent, Finalist
from promptsearch.scoring.validation import Finalists, Validated
from promptsearch.stats.decision import Contender, choose, rank
from promptsearch.stats.intervals import differences
from promptsearch.target import Target
from promptsearch.variant import Variant


@dataclass(frozen=True)
class Choice:
    """Which finalist the holdout is to judge, and what else is scored beside it."""

    variants: dict[str, Variant]
    """All that a scoring covers, by name."""
    cost_per_case: Cost
    """Of scoring all of them on one holdout case once."""
    ranking: dict[str, Finalist]
    chosen: str | None
    """The finalist that is worth a scoring, if any."""
    baseline: Validated
    winner: Validated
    """The chosen finalist, or else the best one."""
    convergent: tuple[Convergent, ...]
    rejection: Rejection | None = None
    """Why the finalist that validation chose is not worth a scoring after all."""

    @property
    def gains(self) -> list[float]:
        """The winner's gain on each validation case."""
        return differences(self.winner.scores, self.baseline.scores)


def choose_among(finalists: Finalists, target: Target) -> Choice:
    """Ranks the finalists, and applies the target's rule."""
    baseline, by_name = finalists.baseline, finalists.by_name
    contenders = {
        name: Contender(each.scores, each.variant.tokens, each.saving) for name, each in by_name.items()
    }
    ranking = rank(contenders, baseline.scores, [case.cluster for case in target.evalset.validation])
    chosen = None if finalists.rejection else choose(ranking, target.rule)
    winner = by_name[chosen or max(ranking, key=lambda name: (ranking[name].score, -ranking[name].tokens))]

    variants = {BASELINE: baseline.variant} | {name: each.variant for name, each in by_name.items()}
    costs = {each.variant: each.case_cost for each in (*by_name.values(), baseline)}
    if (anchor := target.anchor) != target.live:
        variants[ANCHOR] = anchor
        growth = max(1, anchor.tokens / baseline.variant.tokens)
        costs[anchor] = Cost(baseline.case_cost.calls, baseline.case_cost.usd * growth)

    convergent = _convergent(winner.variant, target.live, finalists)
    return Choice(
        variants, total(costs.values()), ranking, chosen, baseline, winner, convergent, finalists.rejection
    )


def _convergent(winner: Variant, live: Variant, finalists: Finalists) -> tuple[Convergent, ...]:
    """Finds the blocks that several seeds added to the same text, and that no live text has."""
    found: list[Convergent] = []
    seeded = [(each.seed, each.variant) for each in finalists.by_name.values() if each.seed is not None]
    for name, text in winner.texts:
        found += convergent_blocks(text, live.text(name), {seed: each.text(name) for seed, each in seeded})
    return tuple(each for each in found if fold(each.text) not in fold(live.content))

"""The choice among the seeds' winners, made on validation alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from promptsearch.budget.cost import Cost, total
from promptsearch.constraints import Rejection
from promptsearch.matching import convergent_blocks
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.record import ANCHOR, BASELINE, UNCHANGED, rounded, seed_name
from promptsearch.records.run import SeedOutcome
from promptsearch.records.terms import Convergent, Finalist
from promptsearch.search.trial import Trial
from promptsearch.stats.decision import Contender, choose, rank
from promptsearch.stats.intervals import differences, mean
from promptsearch.target import Target


@dataclass(frozen=True)
class Choice:
    prompts: dict[str, Prompt]
    """All that a scoring covers, by name."""
    finalists: dict[str, Finalist]
    chosen: str | None
    """The finalist that is worth a scoring, if any."""
    winner: Prompt
    """The chosen prompt, or else the best that the search found."""
    baseline_scores: Sequence[float]
    winner_scores: Sequence[float]
    convergent: tuple[Convergent, ...]
    case_costs: dict[Prompt, Cost]
    """What scoring one case once was seen to cost, for each distinct prompt."""
    rejection: Rejection | None = None
    """Why the finalist that validation chose is not worth a scoring after all."""

    @property
    def gains(self) -> list[float]:
        return differences(self.winner_scores, self.baseline_scores)

    @property
    def cost_per_case(self) -> Cost:
        """Of scoring every prompt on one holdout case once."""
        return total(self.case_costs.values())

    @classmethod
    def among(cls, outcomes: Sequence[SeedOutcome], target: Target, old: Trial | None = None) -> Choice:
        """`old` is the live prompt on the model that a migration leaves. It is then the baseline."""
        live, validation = target.prompt, target.evalset.validation
        # Seeds that ran on different machines each measured the live prompt.
        baseline = [rounded(mean(each)) for each in zip(*(each.baseline for each in outcomes), strict=True)]
        winners = {each.seed: replace(live, text=each.prompt) for each in outcomes}
        prompts = {BASELINE: live, **{seed_name(seed): prompt for seed, prompt in winners.items()}}
        contenders = {
            seed_name(each.seed): Contender(
                each.scores if each.trial else baseline, winners[each.seed].tokens, each.saving
            )
            for each in outcomes
        }
        costs = {live: Cost(*outcomes[0].baseline_case_cost)}
        costs |= {winners[each.seed]: Cost(*each.case_cost) for each in outcomes if each.trial}
        if old:
            contenders[UNCHANGED] = Contender(baseline, live.tokens)
            prompts |= {BASELINE: old.prompt, UNCHANGED: live}
            baseline, costs[old.prompt] = old.scores(validation), old.case_cost
        if (anchor := target.anchor) != live:
            prompts[ANCHOR] = anchor
            costs[anchor] = Cost(costs[live].calls, costs[live].usd * max(1, anchor.tokens / live.tokens))

        finalists = rank(contenders, baseline, [case.cluster for case in validation])
        chosen = choose(finalists, target.rule)
        best = chosen or max(finalists, key=lambda name: (finalists[name].score, -finalists[name].tokens))
        convergent = convergent_blocks(prompts[best], live, winners)
        return cls(
            prompts, finalists, chosen, prompts[best], baseline, contenders[best].scores, convergent, costs
        )

"""The choice among the seeds' winners, made on validation alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from promptsearch.evidence.convergence import Convergent, convergent_blocks
from promptsearch.evidence.decision import Contender, Finalist, choose, rank
from promptsearch.evidence.record import BASELINE, rounded, seed_name
from promptsearch.evidence.run_records import SeedOutcome
from promptsearch.evidence.statistics import differences, mean
from promptsearch.models.cost import Cost, total
from promptsearch.prompt.prompt import Prompt
from promptsearch.target import Target


@dataclass(frozen=True)
class Choice:
    prompts: dict[str, Prompt]
    """The baseline and each seed's winner."""
    by_seed: dict[int, Prompt]
    finalists: dict[str, Finalist]
    chosen: str | None
    """The finalist that is worth a scoring, if any."""
    winner: Prompt
    """The chosen prompt, or else the best that the search found."""
    baseline_scores: list[float]
    winner_scores: Sequence[float]
    case_costs: dict[Prompt, Cost]
    """What scoring one case once was seen to cost, for each distinct prompt."""

    @property
    def gains(self) -> list[float]:
        return differences(self.winner_scores, self.baseline_scores)

    @property
    def cost_per_case(self) -> Cost:
        """Of scoring every prompt on one holdout case once."""
        return total(self.case_costs.values())

    @property
    def convergent(self) -> tuple[Convergent, ...]:
        return convergent_blocks(self.winner, self.prompts[BASELINE], self.by_seed)

    @classmethod
    def among(cls, outcomes: Sequence[SeedOutcome], target: Target) -> Choice:
        # Seeds that ran on different machines each measured the baseline.
        baseline = [
            rounded(mean(scores)) for scores in zip(*(each.baseline for each in outcomes), strict=True)
        ]
        winners = {seed_name(each.seed): replace(target.prompt, text=each.prompt) for each in outcomes}
        contenders = {
            name: Contender(each.scores if each.trial else baseline, prompt.tokens)
            for each, (name, prompt) in zip(outcomes, winners.items(), strict=True)
        }
        finalists = rank(contenders, baseline, [case.cluster for case in target.evalset.validation])
        chosen = choose(finalists, target.rule)
        best = chosen or max(finalists, key=lambda name: (finalists[name].score, -finalists[name].tokens))
        prompts = {BASELINE: target.prompt, **winners}
        costs = {target.prompt: Cost(*outcomes[0].baseline_case_cost)}
        costs |= {winners[seed_name(each.seed)]: Cost(*each.case_cost) for each in outcomes if each.trial}
        by_seed = {each.seed: winners[seed_name(each.seed)] for each in outcomes}
        return cls(
            prompts, by_seed, finalists, chosen, winners[best], baseline, contenders[best].scores, costs
        )

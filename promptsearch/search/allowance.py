"""One seed's share of the budget.

It is charged for every result at the price first paid, also when the reply came from the journal or from
another seed. So a seed's course depends only on the replies: not on timing, retries or a resume.
"""

from __future__ import annotations

from promptsearch.models.cost import Cost
from promptsearch.models.meter import Meter, OutOfBudget
from promptsearch.prompt.prompt import Prompt
from promptsearch.search.plan import Plan


class Allowance:
    def __init__(self, plan: Plan, meter: Meter, name: str) -> None:
        self._plan, self._meter, self._name = plan, meter, name
        self.spent = Cost()
        self.kept = Cost()
        """What the leader's validation and holdout will take."""

    @property
    def spare(self) -> Cost:
        return self._plan.share - self.spent - self.kept

    @property
    def used(self) -> float:
        """From 0 to 1."""
        return 1 / max(1.0, self.spent.times_in(self._plan.share - self.kept))

    def require(self, cost: Cost) -> None:
        if not cost.within(self.spare):
            raise OutOfBudget("calls" if cost.calls > self.spare.calls else "usd")

    def charge(self, cost: Cost) -> None:
        self.spent += cost

    def keep(self, cost: Cost) -> None:
        self.kept = cost
        self._meter.reserve(self._name, cost)

    def finishing(self, prompt: Prompt, validations_left: int) -> Cost:
        """What it takes to bring `prompt` to a verdict."""
        return self._plan.case_cost.of(prompt) * (validations_left * 1.02) + self._plan.holdout_cost(prompt)
